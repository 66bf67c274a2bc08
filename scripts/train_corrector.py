"""Refits all that the corrector ships: the channel's counts and strength, the ranker, and the gate on risk.

micromamba create -p nltk -c conda-forge --no-deps nltk_data
ABC=nltk/lib/nltk_data/corpora/abc
python scripts/render_pairs.py DATA/prose/eng_train.txt{,} $ABC/{science,rural}.txt --books 90 -o english.jsonl
python scripts/render_pairs.py --nltk nltk/lib/nltk_data --books 12 --pages 2 -o others.jsonl
OPENBLAS_NUM_THREADS=1 python scripts/train_corrector.py DATA nltk/lib/nltk_data english.jsonl others.jsonl

Confusion counts come only from open collections and from printed pairs. The ranker, whose features name no letter or
word, learns from every training split. No test split is read. With --leave-out, it is trained without one collection
and tried on that one, which is how to choose between designs.
"""

import argparse
import multiprocessing
import re
import sys
from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from corpora import TRAINED
from lessons import ENGLISH, OTHERS, Teacher, jobs, language_of
from look_alikes import look_alikes
from training_text import (
    Pair,
    Sources,
    documents,
    short_pairs,
)

import markovbias as mb
from markovbias.correction.alignment import aligned_pieces
from markovbias.correction.assembly import Assembly
from markovbias.correction.confusions import ConfusionCounts, keys_of
from markovbias.correction.experience import Experience
from markovbias.correction.pairs import FLOOR, confusion_counts
from markovbias.correction.prior import FILE, MIN_CONFIDENCE, Prior
from markovbias.correction.ranker import Examples, Ranker
from markovbias.correction.strings import Tally
from markovbias.decoding.chunks import Chunk
from markovbias.languages.catalogue import LANGUAGES

sys.path.append(str(Path(__file__).parent.parent / "benchmarks"))
from ocr_measures import broken_and_mended, removed, split

OPEN = {"tapus_fr": 0.5, "icelandic": 0.5, "archiscribe_de": 0.25}  # each one's weight in the pool
OF_PRINTED_LANGUAGE = 0.3, 0.1  # in an alphabet that has no other source, and in the Latin one
POOL, POOL_ERROR_RATE = 200_000, 0.012  # every source is scaled to this many characters, with this share of errors
HIDDEN_UNITS = 192, 48
ROUNDS = (0.15, 6000), (1, 20_000)  # the share of the text, and the steps of training
RISKS = 0.4, 0.3, 0.2, 0.15, 0.1  # below the last, most of the words that count as broken are errors in the truth
MOST_HARM = 0.02  # right words broken for each wrong word mended

sources: Sources


def pooled_counts() -> ConfusionCounts:
    def scaled(pairs: list[Pair], weight: float, most_by_chance: int = 2) -> ConfusionCounts:
        counts = confusion_counts(aligned_pieces(pairs))
        scale = weight * POOL * POOL_ERROR_RATE / sum(counts.errors.values())
        errors = {sides: (n - 1) * scale for sides, n in counts.errors.items() if n > most_by_chance}
        return ConfusionCounts(
            errors, Tally(counts.chances.keys, counts.chances.counts * weight * POOL / counts.chances_of(""))
        )

    total = scaled(misread_words(sources.lines("hathitrust_en")), 1.5)
    for name, weight in OPEN.items():
        total += scaled(sources.lines(name), weight)
    for engine, weight in ("tesseract", 2), ("ocrad", 0.5), ("gocr", 0.5):  # the other books are the ranker's
        books = sources.books_in("en")[::2]
        total += scaled([(each["noisy"], each["clean"]) for each in books if each["engine"] == engine], weight)
    for language in TRAINED:
        weight = OF_PRINTED_LANGUAGE[LANGUAGES[language].script == "Latin"]
        total += scaled([(each["noisy"], each["clean"]) for each in sources.books_in(language)[::2]], weight, 1)
    is_common = total.chances.counts > 5
    errors = {sides: n for sides, n in total.errors.items() if n > 0.8}
    return ConfusionCounts(errors, Tally(total.chances.keys[is_common], total.chances.counts[is_common]))


def misread_words(lines: list[Pair]) -> list[Pair]:
    """That truth is often another edition, so a difference counts only where the OCR's word is no word."""
    import wordfreq

    def is_word(word: str, least: float) -> bool:
        return word.isalpha() and wordfreq.zipf_frequency(word, "en") > least

    pieces = short_pairs(lines, 1)
    kept = (
        (noisy if is_word(clean, 3) and not is_word(noisy, 3.3) and not is_old(noisy, clean) else clean, clean)
        for noisy, clean in pieces
    )
    return list(documents(list(kept), 1000))


def is_old(noisy: str, clean: str) -> bool:
    """Whether the two differ as old and modern spelling do, or by the punctuation that this collection sets apart."""
    plain = (re.sub(r"(.)\1", r"\1", re.sub("[aeiouy'kz-]|s(?=e)", "", word.lower())) for word in (noisy, clean))
    return (len(set(plain)) == 1 and len(noisy) != len(clean)) or bool(re.search(r"(?:^| )\W(?: |$)", noisy))


def fitted_strength(prior: Prior) -> float:
    """The α under which a few pages' counts best predict the errors of the pages after them."""
    books = [[(each["noisy"], each["clean"])] for each in sources.books_in("en")[1:40:2]] + [
        sources.lines(name)[:60] for name in ENGLISH
    ]
    start, halves = Assembly(prior)("en").confusions, []
    for book in books:
        pieces = list(short_pairs(book, 300))
        halves.append(
            [
                confusion_counts(aligned_pieces(half))
                for half in (pieces[: len(pieces) // 2], pieces[len(pieces) // 2 :])
            ]
        )

    def log_likelihood(strength: float) -> float:
        total = 0.0
        for seen, unseen in halves:
            rules = start.updated(seen, strength, FLOOR)
            for sides, p in zip(rules.spellings, rules.probability.tolist()):
                total += unseen.errors.get(sides, 0) * np.log(p / 1e-6)
            total -= rules.probability @ unseen.chances[keys_of(rules.clean)]
        return total

    return max([12, 25, 50, 100, 200, 400, 800, 1600], key=log_likelihood)


def untrained(counts: ConfusionCounts) -> Prior:
    """Its ranker goes by the noisy-channel score alone."""

    def by_score(features: tuple[str, ...]) -> Ranker:
        layer = np.zeros((len(features) + 1, 4), np.float32)
        layer[features.index("joint score")], layer[-1] = 4, -2
        return Ranker(features, (np.array([[0], [8]], np.float32).repeat(len(features), axis=1), layer))

    prior = Prior(look_alikes(), counts, 400, by_score(("joint score",)), 1)
    evidence = Assembly(prior)("en").ranked([Chunk("tbe hovse", 0, 0, 9)], Experience(), 1)[1].evidence
    return replace(prior, ranker=by_score(tuple(evidence.features)))


def trained(prior: Prior, lessons: list[Examples], n_steps: int) -> Prior:
    every = Examples.joined(lessons)
    ranker = Ranker.untrained(prior.ranker.features, every.features[::7], HIDDEN_UNITS, 0)
    ranker = ranker.trained(every, n_steps, rate=3e-3, pull=0.5, batch=1024)
    return replace(prior, ranker=ranker)


def loss(ranker: Ranker, found: Examples) -> float:
    confidence = ranker.judge(found.features).confidence.clip(1e-5, 1 - 1e-5)
    return -float(np.average(np.log(np.where(found.gains > 0, confidence, 1 - confidence)), weights=found.weights))


def print_worth(ranker: Ranker, lessons: list[Examples]) -> None:
    """By how much the loss rises when a feature is shuffled."""
    every, rng = Examples.joined(lessons), np.random.default_rng(0)
    rows = rng.permutation(len(every.gains))[:60_000]
    some = every.take(rows)
    base, worth = loss(ranker, some), Counter()
    for column, name in enumerate(ranker.features):
        shuffled = some.features.copy()
        shuffled[:, column] = rng.permutation(shuffled[:, column])
        worth[name] = loss(ranker, replace(some, features=shuffled)) / base - 1
    print("\n".join(f"{rise:8.2%}  {name}" for name, rise in worth.most_common()))


def lesson(job: tuple[str, str], prior: Prior, scale: float) -> Examples:
    return Teacher(sources, *job, prior, scale).lesson()


def collected(prior: Prior, scale: float, left_out: str | None) -> list[Examples]:
    with multiprocessing.get_context("fork").Pool() as pool:
        wanted = [job for job in jobs(sources) if job[0] != left_out]
        return pool.map(partial(lesson, prior=prior, scale=scale), wanted, 1)


def outcome(prior: Prior, collection: str, part: str) -> tuple[float, float]:
    """With no set-up: the errors removed, in percent, and the right words broken for each wrong word mended."""
    noisy, clean = split(sources.data, collection, part)
    edits, _ = Assembly(prior)(language_of(collection)).read(Chunk(noisy, 0, 0, len(noisy)), Experience(), None)
    corrected = mb.apply_edits(noisy, [edit for edit in edits if edit.confidence >= MIN_CONFIDENCE])
    broken, mended = broken_and_mended(corrected, noisy, clean)
    return removed(corrected, noisy, clean), broken / max(mended, 1)


def gated(prior: Prior) -> Prior:
    """The loosest gate that is safe on a development split."""
    for most_risk in RISKS:
        prior = replace(prior, most_risk=most_risk)
        gain, harm = outcome(prior, "icdar17_en", "dev")
        print(f"a risk of up to {most_risk}: {gain:.1f}% of errors removed, {harm:.1%} broken", flush=True)
        if harm <= MOST_HARM:
            break
    return prior


def arguments(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    for name in "data", "nltk":
        parser.add_argument(name, type=Path)
    parser.add_argument("printed", nargs="+", type=Path)
    return parser


def main() -> None:
    global sources
    parser = arguments(__doc__)
    parser.add_argument(
        "--leave-out", choices=ENGLISH + OTHERS, help="train without this collection, try it, and save nothing"
    )
    args = parser.parse_args()
    sources = Sources(args.data, args.nltk, tuple(args.printed))

    prior = untrained(pooled_counts())
    prior = replace(prior, strength=fitted_strength(prior))
    print(f"strength {prior.strength}", flush=True)
    # The ranker steers the adapting, and so its own examples. A rough one comes first.
    for scale, n_steps in ROUNDS:
        lessons = collected(prior, scale, args.leave_out)
        prior = trained(prior, lessons, n_steps)
    print_worth(prior.ranker, lessons)
    prior = gated(prior)
    if args.leave_out:
        gain, harm = outcome(prior, args.leave_out, "train")
        print(f"{args.leave_out}, left out: {gain:.1f}% of errors removed, {harm:.1%} broken")
    else:
        prior.save(FILE)


if __name__ == "__main__":
    main()
