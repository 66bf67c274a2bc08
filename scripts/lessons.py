"""The examples that the ranker learns from: each collection, in each setting that a user may be in."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np
from corpora import TRAINED
from training_text import (
    Pair,
    Sources,
    documents,
    in_period_style,
    respelled,
    short_pairs,
    with_blind_spot,
    with_habit,
    with_noise,
    with_odd_name,
    with_quirks,
    with_slips,
)

import markovbias as mb
from markovbias.correction.alignment import aligned_pieces
from markovbias.correction.assembly import Assembly
from markovbias.correction.experience import Experience
from markovbias.correction.pairs import examples_of, held_out_trials
from markovbias.correction.passages import LanguageChoice, by_language
from markovbias.correction.pipeline import LEAST_TO_ADAPT, Pipeline
from markovbias.correction.prior import Prior, shipped_second_ranker
from markovbias.correction.ranker import Examples
from markovbias.correction.rescorers import Rescorer
from markovbias.correction.view import as_read
from markovbias.decoding.chunks import Chunk
from markovbias.languages.catalogue import LANGUAGES, UNKNOWN
from markovbias.papers import letters_only

ENGLISH = ["icdar17_en", "overproof_en", "acl_en", "oldbooks3_en", "oldbooks5_en"]
OTHERS = ["icdar17_fr", "icelandic", "nzz_de", "poleval_pl", "icdar19_bg", "archiscribe_de", "tapus_fr", "dta2_de"]
OTHERS += ["dta0_de", "icdar19_nl"]
STYLES = str.lower, str.lower, str.upper, str.title, letters_only
MADE_UP = ["printed", "habits", "slips", "words", "own slips", "restyled", "recurring names", "respelled", "oddities"]
MADE_UP += ["strangers"]


def language_of(collection: str) -> str:
    return "is" if collection == "icelandic" else collection[-2:] if collection in OTHERS else "en"


def examples(pipeline: Pipeline, pairs: Iterator[Pair] | list[Pair], weight: float = 1) -> Examples:
    short, found = [], []
    for noisy, clean in pairs:
        if len(noisy) < LEAST_TO_ADAPT:
            short.append((noisy, clean))
        else:
            found.append(examples_of(pipeline, [noisy], [clean]))
    found += [examples_of(pipeline, *zip(*short[at : at + 500])) for at in range(0, len(short), 500)]
    joined = Examples.joined(found)
    return replace(joined, weights=weight * joined.weights)


def spread(pairs: list[Pair], length: int, n_runs: int = 4) -> list[Pair]:
    """About so many characters, in a few runs."""
    n_taken = max(int(len(pairs) * min(length / sum(len(noisy) for noisy, _ in pairs), 1)) // n_runs, 1)
    return [pair for run in range(n_runs) for pair in pairs[run * len(pairs) // n_runs :][:n_taken]]


class Teacher:
    """Makes one lesson. Each setting is a method, and `scale` is the share of the text to use."""

    def __init__(
        self,
        sources: Sources,
        collection: str,
        setting: str,
        prior: Prior,
        scale: float,
        rescorer: Rescorer | None = None,
    ) -> None:
        self.rescorer = rescorer
        self.sources, self.collection, self.setting, self.prior, self.scale = sources, collection, setting, prior, scale
        self.language = collection if collection in LANGUAGES else language_of(collection)
        self.default, self.rng = self.pipeline(), np.random.default_rng(list(f"{collection}{setting}".encode()))
        self.train = sources.lines(collection) if collection in ENGLISH + OTHERS else []

    def pipeline(self, language: str | None = None, **options: object) -> Pipeline:
        return Assembly(self.prior, n_jobs=1, rescorer=self.rescorer, **options)(language or self.language)

    def lesson(self) -> Examples:
        if self.rescorer and not self.default.rescoring:  # it failed its exam
            return Examples(np.empty((0, len(shipped_second_ranker().features)), np.float32), *np.empty((4, 0)))
        found = getattr(self, self.setting.replace(" ", "_"))()
        return found if self.rescorer else thinned(found, self.prior.ranker.features.index("joint score"), self.rng)

    def some(self, length: int) -> list[Pair]:
        return spread(self.train, int(self.scale * length))

    def drawn(self, name: str, n: float) -> list[str]:
        sentences = self.sources.sentences[name]
        return [sentences[at] for at in self.rng.integers(len(sentences), size=int(self.scale * n))]

    def slipped(self, text: str, *counts: int) -> Pair:
        """With any of these numbers of slips."""
        return with_slips(text, self.default.confusions, self.rng.choice(counts), self.rng)

    def misread(self, text: str) -> Pair:
        if (kind := self.rng.random()) < 0.2:
            return self.misread_always((text, text)) if kind < 0.08 else with_quirks(text, self.rng)
        pair = with_noise(text, self.default.confusions, self.rng)
        return self.misread_always(pair) if self.rng.random() < 0.1 else pair

    def misread_always(self, pair: Pair) -> Pair:
        return with_blind_spot(pair, self.prior.look_alikes, self.rng)

    def whole(self) -> Examples:
        return examples(self.default, documents(self.some(600_000 if self.language == "en" else 300_000), 150_000), 4)

    def pages(self) -> Examples:
        share = 0.15 if self.language == "en" else 0.04
        pieces = self.sources.with_oddities(list(short_pairs(self.some(120_000), 80)), share, self.rng)
        return examples(self.default, documents(pieces, 2500), 2)

    def in_collection(self) -> Examples:
        """Pages and lines, after learning from all of them."""
        text = list(short_pairs(self.some(100_000), 80))
        noisy = " ".join(noisy for noisy, _ in text)
        learned = self.default.experience_of(Chunk(noisy, 0, 0, len(noisy)), Experience(), 1)
        pieces = [*documents(text[: len(text) // 3], 2500), *text[len(text) // 3 :: 3]]
        return examples(replace(self.default, collection=learned), pieces, 1.5)

    def lines(self) -> Examples:
        return examples(
            self.default, [*short_pairs(self.some(50_000), 70), *short_pairs(self.some(50_000)[::-1], 400)], 0.5
        )

    def sample(self) -> Examples:
        sample = " ".join(clean for _, clean in self.train[: len(self.train) // 2])[:400_000]
        pipeline = self.pipeline(samples={self.language: sample})
        return examples(
            pipeline, documents(spread(self.train[len(self.train) // 2 :], int(self.scale * 80_000)), 100_000), 2
        )

    def pairs(self) -> Examples:
        sizes = (300_000 if self.collection in ENGLISH else 150_000), 20_000
        pairs = [{self.language: aligned_pieces(self.some(size))} for size in sizes]
        pairs.append({UNKNOWN: aligned_pieces(self.some(self.rng.choice([12_000, 40_000])))})  # as if we lacked it
        trials = (
            trial for own in pairs for fold in held_out_trials(self.prior, own, 1, self.rescorer) for trial in fold
        )
        return Examples.joined(
            [
                examples(pipeline, [(noisy, clean), (clean[: int(self.scale * 10_000)],) * 2], 1.5)
                for pipeline, noisy, clean in trials
                if pipeline.rescoring or not self.rescorer
            ]
        )

    def own_model(self) -> Examples:
        cut = len(self.train) * 3 // 4
        pipeline = self.pipeline(
            UNKNOWN, model=mb.VLMM(n_jobs=1).fit(as_read(" ".join(clean for _, clean in self.train[:cut])))
        )
        held_out = spread(self.train[cut:], int(self.scale * 70_000))
        short = [*short_pairs(held_out[::6], 70), *((clean, clean) for _, clean in short_pairs(held_out[::3], 70))]
        return examples(
            pipeline,
            [*documents(held_out, 100_000), *short, (" ".join(clean for _, clean in held_out)[:20_000],) * 2],
            0.7,
        )

    def foreign(self) -> Examples:
        """Someone has said that it is English."""
        text = [*documents(self.some(8000), 4000), *short_pairs(self.some(3000), 100)]
        return examples(self.pipeline("en"), [(noisy, noisy) for noisy, _ in text], 0.5)

    def strangers(self) -> Examples:
        """Languages that we lack, where the identifier takes them for kin that we have, or in a quotation."""
        parts = []
        for text in self.sources.strangers[:: round(1 / self.scale)]:
            for language, passages in by_language(text, LanguageChoice()).items():
                if language in TRAINED and len(passages) > 2000:
                    pairs = [(passages[:6000],) * 2, *short_pairs([(passages[6000:9000],) * 2], 90)]
                    parts.append(examples(self.pipeline(language), pairs))
        return Examples.joined(parts)

    def passages(self, n: int, lengths: list[int]) -> Iterator[str]:
        text = " ".join(self.sources.prose(self.language).split())
        for at in self.rng.integers(len(text) - max(lengths), size=max(int(self.scale * n), 1)):
            yield text[at : at + self.rng.choice(lengths)].split(" ", 1)[-1].rsplit(" ", 1)[0]

    def period_prose(self) -> Examples:
        """Clean, with a little noise, and with much. A collection may mix periods, and states of print."""
        pieces = []
        for passage in self.passages(70, [300, 1200, 2500, 2500, 5000, 12_000]):
            clean, state = in_period_style(passage, self.rng), self.rng.choice(3, p=[0.4, 0.2, 0.4])
            pieces.append(self.misread(clean) if state == 2 else self.slipped(clean, state * len(clean) // 500))
        return examples(
            self.default, [*pieces[::2], *documents(pieces[1::4], 12_000), *documents(pieces[3::4], 50_000)], 1.5
        )

    def prose_lines(self) -> Examples:
        sentences = re.split(r"(?<=[.!?])\s+|\n", self.sources.prose(self.language))
        drawn = (sentences[at][:400] for at in self.rng.integers(len(sentences), size=int(self.scale * 2200)))
        styled = (in_period_style(each, self.rng) if self.rng.random() < 0.1 else each for each in drawn if each)
        return examples(self.default, [self.slipped(each, 0, 0, 0, 0, 0, 1, 1, 2, 4) for each in styled], 1.5)

    def truth(self) -> Examples:
        return examples(self.default, ((clean, clean) for _, clean in documents(self.some(300_000), 50_000)), 4)

    def true_lines(self) -> Examples:
        """A word list lacks many old and inflected forms, and one sentence cannot show that they are the text's own."""
        text = " ".join(clean for _, clean in self.some(400_000)) or self.sources.prose(self.language)
        sentences = re.split(r"(?<=[.!?])\s+|\n", text)
        return examples(self.default, [(each[:400],) * 2 for each in sentences[: int(self.scale * 5000)] if each], 1.5)

    def printed(self) -> Examples:
        books, parts = self.sources.books_in(self.language)[1::2], []
        for book in books[: max(int(self.scale * len(books)), 1)]:
            pair, confidences = (book["noisy"], book["clean"]), np.array(book["confidences"], float)
            if len(confidences) and self.rng.random() < 0.6:
                parts.append(examples_of(self.default, [pair[0]], [pair[1]], confidences))
            else:
                pieces = self.sources.with_oddities(list(short_pairs([pair], 70)), 0.15, self.rng)
                parts.append(examples(self.default, documents(pieces, self.rng.choice([60, 500, 2000, 20_000]))))
        return Examples.joined(parts)

    def noise(self) -> Examples:
        text, pairs = " ".join(self.sources.clean[self.collection].split()), []
        for at in self.rng.integers(len(text) - 30_000, size=int(self.scale * 60)):
            pair = self.misread(text[at : at + self.rng.choice([3000, 10_000, 30_000])])
            pieces = self.sources.with_oddities(list(short_pairs([pair], 70)), 0.08, self.rng)
            pairs += documents(pieces, self.rng.choice([300, 2000, 40_000, 40_000, 40_000]))
        return examples(self.default, pairs, 0.7)

    def habits(self) -> Examples:
        sentences = self.sources.sentences["novels"][::3] + self.sources.sentences["news"]
        return examples(self.default, [with_habit(sentences, self.rng) for _ in range(int(self.scale * 1500))])

    def slips(self) -> Examples:
        sentences = self.drawn("novels", 10_000) + self.drawn("news", 3000)
        cut = (" ".join(each.split()[: self.rng.integers(3, 25)]) for each in sentences)
        pairs = [self.slipped(each, 1, 1, 1, 2, 3, 5) for each in cut]
        mixed = self.sources.with_oddities(pairs[::3], 0.6, self.rng)
        return examples(
            self.default, [*pairs[1::3], *pairs[2::3], *documents(mixed[::2], 50), *documents(mixed[1::2], 400)], 1.5
        )

    def words(self) -> Examples:
        parts = []
        for n_words in self.rng.choice([2, 10, 50, 1000], int(self.scale * 80)):
            listed, others = (
                self.rng.choice(self.sources.names + self.sources.rare_words, n).tolist() for n in (n_words, 100)
            )
            pairs = []
            for sentence, word, other in zip(
                self.drawn("novels", 100 / self.scale), self.rng.choice(listed, 100), others
            ):
                head = self.slipped(sentence[:150].rsplit(" ", 1)[0], 0, 0, 2)
                tail = self.slipped(word, 1) if self.rng.random() < 0.3 else (other, other)
                pairs.append((f"{head[0]} {tail[0]} and", f"{head[1]} {tail[1]} and"))
            parts.append(examples(self.pipeline(words=listed), documents(pairs, self.rng.choice([50, 300, 3000])), 2))
        return Examples.joined(parts)

    def own_slips(self) -> Examples:
        parts, sentences = [], self.sources.sentences["novels"]
        for spelled, step in product((str, letters_only), (3, 20, 200)):
            pipeline = self.pipeline(UNKNOWN, model=mb.VLMM(n_jobs=1).fit(spelled(" ".join(sentences[::2][::step]))))
            held_out = self.rng.choice(len(sentences) // 2, int(self.scale * 1000)) * 2 + 1
            cut = (" ".join(sentences[at].split()[: self.rng.integers(3, 25)]) for at in held_out)
            pairs = [self.slipped(each, 0, 0, 1, 2, 3) for each in cut]
            text = spelled(" ".join(sentences[1::2]))
            for at in self.rng.integers(len(text) - 30_000, size=max(int(self.scale * 24), 3)):
                clean = text[at : at + self.rng.choice([1500, 4000, 4000, 25_000])]
                pairs.append((clean, clean) if self.rng.random() < 0.3 else self.misread(clean))
            parts.append(examples(pipeline, pairs))
        return Examples.joined(parts)

    def restyled(self) -> Examples:
        pairs, text = [], " ".join(f"{self.sources.clean['novels']} {self.sources.clean['news'][:1_000_000]}".split())
        for at in self.rng.integers(len(text) - 9000, size=int(self.scale * 900)):
            passage = text[at : at + self.rng.choice([60, 120, 300, 1500, 5000])].split(" ", 1)[-1].rsplit(" ", 1)[0]
            clean = STYLES[self.rng.integers(len(STYLES))](passage)
            pairs.append(self.misread(clean) if self.rng.random() < 0.4 else (clean, clean))
        return examples(self.default, pairs)

    def recurring_names(self) -> Examples:
        texts = [
            with_odd_name(self.sources.sentences["novels"], self.default.confusions, self.rng)
            for _ in range(int(self.scale * 900))
        ]
        slips = (self.slipped(each, 0, 0, 1, 3) for each in texts)
        return examples(self.default, slips)

    def respelled(self) -> Examples:
        pairs, text = [], " ".join(self.sources.clean["novels"].split())
        for at in self.rng.integers(len(text) - 9000, size=int(self.scale * 900)):
            n_old, n_new = self.rng.choice([60, 120, 250, 600, 3000]), self.rng.choice([0, 0, 300, 1500])
            old, new = respelled(text[at : at + n_old], self.rng), text[at + 5000 : at + 5000 + n_new]
            noisy = self.misread(new)[0] if new and self.rng.random() < 0.2 else new
            pairs.append((f"{noisy} {old}", f"{new} {old}"))
        return examples(self.default, pairs)

    def clean_lines(self) -> Examples:
        return examples(
            self.default,
            [(each, each) for each in self.drawn(self.collection, 20_000 if self.collection == "novels" else 7000)],
            2,
        )

    def clean_text(self) -> Examples:
        text = self.sources.clean[self.collection]
        starts = self.rng.integers(len(text) - 30_000, size=int(self.scale * 40))
        return examples(
            self.default,
            [(text[at : at + self.rng.choice([600, 600, 2000, 2000, 8000, 20_000])],) * 2 for at in starts],
            2,
        )

    def oddities(self) -> Examples:
        pieces = list(short_pairs([(each, each) for each in self.drawn("novels", 8000)], 30))
        pieces = self.sources.with_oddities(pieces, 0.5, self.rng) + [
            (self.sources.oddity(self.rng),) * 2 for _ in range(int(self.scale * 6000))
        ]
        return examples(
            self.default,
            [*documents(pieces[::2], 50), *documents(pieces[1::4], 300), *documents(pieces[3::4], 3000)],
            2,
        )


def thinned(found: Examples, score: int, rng: np.random.Generator) -> Examples:
    """Most candidates are hopeless. A few of those, with more weight, teach as much as all."""
    kept_share = np.where((found.features[:, score] < -3) & (found.gains <= 0), 0.3, 1)
    kept = rng.random(len(kept_share)) < kept_share
    return replace(found, weights=found.weights / kept_share).take(kept)


def jobs(sources: Sources) -> Iterator[tuple[str, str]]:
    yield from (
        (name, setting)
        for setting in ("pairs", "whole", "pages", "in collection", "lines", "sample", "truth")
        for name in ENGLISH + OTHERS
    )
    yield from ((name, setting) for setting in ("own model", "foreign") for name in OTHERS[:8])
    yield from ((language, setting) for language in TRAINED for setting in ("printed", "period prose", "prose lines"))
    yield from ((name, "true lines") for name in [*OTHERS, "fr"])
    yield from ((name, "noise") for name in ("novels", "news"))
    yield from ((name, "own model") for name in ENGLISH[:2])
    yield from (("made up", setting) for setting in MADE_UP)
    yield from ((name, setting) for setting in ("clean lines", "clean text") for name in sources.sentences)
