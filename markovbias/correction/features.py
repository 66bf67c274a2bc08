"""The evidence about each candidate, as named numbers. None names a letter or a word, so they serve any language.

The noisy-channel score of a reading is  (its gain under a model) − (its cost in the channel),  in nats. It is given
under the model of characters and under one of words, with what might speak against either.
"""

import copy
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np

from .._core.confusions import hashes
from ..languages.lexicon import Lexicon
from ..runtime.arrays import Array, bounds_of, ranges
from .candidates import MOST_SLACK, RARE_WORD, Candidates
from .characters import Kind, described, in_words, is_letter, runs
from .confusions import Confusions
from .glyphs import base_letter
from .idiom import Idiom
from .mixture import mixed_costs
from .predictor import Predictor
from .respelling import is_respelling
from .rivals import Rivals
from .scan import Scan, shapes_of
from .strings import Strings, paired
from .view import FIRM
from .vocabulary import Vocabulary

Features = Iterator[tuple[str, Array]]

_LEFT, _RIGHT = 9, 5  # characters of context that the model sees
_REACHES = {"line": 40, "passage": 400, "pages": 6000}
_PAGE = 1500
_UNLISTED_WORD = 20.0  # what the rarest listed word costs, and a little more
_COST_PER_LETTER, _COST_OF_NUMBER, _COST_OF_MARK = 0.6, 8.0, 3.0  # rough prices for what no list has
_ROMAN = re.compile(
    r"\W*(?:(?=[ivxlc]{2})c{0,3}(?:x[cl]|l?x{0,3})(?:i[xv]|v?i{0,3})|(?=[IVXLCDM]{2})M*(?:C[MD]|D?C*)(?:X[CL]|L?X*)(?:I[XV]|V?I*))\W*"
)
_MARKS = {"stops": [Kind.STOP], "commas": [Kind.COMMA], "colons": [Kind.COLON], "dashes": [Kind.DASH]}
_MARKS |= {"quotes": [Kind.APOSTROPHE, Kind.QUOTE], "brackets": [Kind.BRACKET], "symbols": [Kind.SYMBOL]}
_GROUPS = {
    "spaces": [Kind.SPACE],
    "small letters": [Kind.LOWER],
    "capitals": [Kind.UPPER],
    "digits": [Kind.DIGIT],
} | _MARKS


@dataclass(frozen=True)
class Knowledge:
    """All that is known besides the document itself."""

    predictor: Predictor
    has_corpus: bool
    lexicon: Lexicon | None
    start: Confusions  # the channel before any of this noisy text was seen
    trusted: Vocabulary  # the user's words, and those of clean samples
    earlier: Vocabulary  # the same document's, before this chunk
    collection: Vocabulary  # which may hold the document
    searched: list[Lexicon]  # for whole words


class Evidence:
    """`features` describes the candidates, and `errors` are the rules that each one needs.

    `before` and `after` are the whole tokens that each one touches, between two spaces.
    """

    def __init__(
        self,
        scan: Scan,
        found: Candidates,
        best: Candidates,
        is_searched: Array,
        confusions: Confusions,
        known: Knowledge,
    ) -> None:
        self._scan, self._found, self._known, self._is_searched = scan, found, known, is_searched
        self._document = scan.document.take(found.start)
        self.first, self.stop = first, stop = found.tokens(scan)
        self.rivals = Rivals(scan.breaks, first, stop)
        begin, end = scan.view.spans.take(self._document, axis=0).T
        self._reaches = {
            name: (np.maximum(first - n, begin), np.minimum(stop + n, end)) for name, n in _REACHES.items()
        }
        self._source = np.concatenate([scan.points, found.after.points])
        self._core = len(scan.points) + found.after.start, len(scan.points) + found.after.end
        self.before = Strings.cut(self._source, (first - 1, stop + 1))
        self.after = Strings.cut(self._source, (first - 1, found.start), self._core, (found.end, stop + 1))

        self.features: dict[str, Array] = {
            "slack": found.slack.clip(max=MOST_SLACK + 2),
            "from a lexicon": found.is_word,
        }
        self.features |= dict(self._channel(confusions)) | dict(self._model(best, None)) | dict(self._edit())
        self.features |= dict(self._phrases())
        for side, strings in ("before", self.before), ("after", self.after):
            self.features |= {f"{name}, {side}": value for name, value in self._tokens(strings, side == "before")}
        self.features |= dict(self._scores())
        self.features |= dict(self._setting()) | dict(self.other_errors(self._posterior))

    def reviewed(self, draft: Candidates, confidence: Array, idiom: Idiom) -> Evidence:
        """After a first ranking, which has made the `draft`, and says how likely the other candidates are."""
        again = copy.copy(self)
        again.features = self.features | dict(self._model(draft, idiom))
        again.features |= dict(again._scores())
        again.features |= dict(again.other_errors(confidence / self.rivals.total(confidence).clip(1)))
        return again

    def _channel(self, confusions: Confusions) -> Features:
        found, n = self._found, len(self.first)
        # A rule may have a character of context on either side.
        begin, end = np.maximum(found.start - 2, self.first - 1), np.minimum(found.end + 2, self.stop + 1)
        self.noisy, self.noisy_start = Strings.cut(self._source, (begin, end)), begin
        self.clean = Strings.cut(self._source, (begin, found.start), self._core, (found.end, end))
        sides = self.noisy.points, self.noisy.bounds, self.clean.points, self.clean.bounds
        cost, self.errors = confusions.index.align(*sides)
        owner, rule = self.errors[:, 0], self.errors[:, 1]
        of_rule = np.append(confusions.cost, np.float32(confusions.unlisted_cost))
        of_error, self._rule = of_rule.take(rule), np.full(n, -1)
        order = np.argsort(of_error, stable=True)
        self._rule[owner[order]] = rule[order]  # the dearest is written last
        yield "channel cost", cost.clip(max=50)
        yield "noise of the channel", np.full(n, np.log(confusions.scale))
        yield "errors", np.bincount(owner, minlength=n)
        yield "cost before adapting", self._known.start.index.align(*sides)[0].clip(max=50)
        n_respelled = np.bincount(owner, is_respelling(self.noisy, self.clean, self.errors), n)
        yield "respelling", n_respelled / np.bincount(owner, minlength=n).clip(1)
        yield "unlisted errors", np.bincount(owner, rule < 0, n)
        yield "dearest error", of_rule.take(self._rule)

    def _model(self, best: Candidates, idiom: Idiom | None) -> Features:
        """The context is the best reading so far, since the neighbours may be misread too."""
        predictor, draft = self._known.predictor, best.made_to(self._scan.points)
        shifts = bounds_of(best.after.sizes - (best.end - best.start), np.int64)
        left = (self.first + shifts[best.end.searchsorted(self.first - 1, "right")]).clip(1, len(draft))
        right = (self.stop + shifts[best.start.searchsorted(self.stop, "right")]).clip(0, len(draft) - 1)
        edge, zero = np.zeros_like(left), len(draft)
        totals = []
        for side, strings in ("before", self.before), ("after", self.after):
            middle = zero + strings.start, zero + strings.end
            context = (
                (edge, edge + 1),
                ((left - _LEFT).clip(0), left - 1),
                middle,
                (right + 1, (right + _RIGHT).clip(max=zero)),
            )
            windows = Strings.cut(np.append(draft, strings.points), *context)
            costs = predictor.costs(codes := predictor.codes(windows.points))
            in_idiom = idiom.costs(codes) if idiom else costs
            mixed = mixed_costs(costs, in_idiom, idiom.share) if idiom else costs
            inside = ranges(windows.start + left - (left - _LEFT).clip(0), strings.sizes)
            own, own_in_idiom = costs.take(inside), in_idiom.take(inside)
            own[strings.start] = own_in_idiom[strings.start] = 0
            totals.append((windows.sums(costs), strings.sums(own), windows.sums(in_idiom), windows.sums(mixed)))
            yield f"dearest character in the idiom, {side}", np.maximum.reduceat(own_in_idiom, strings.start)
            yield f"cost of a character, {side}", totals[-1][1] / (strings.sizes - 1)
            yield f"dearest character, {side}", np.maximum.reduceat(own, strings.start)
        names = "model gain", "model gain in the tokens", "gain in the idiom", "gain in the mixture"
        yield from ((name, (before - after).clip(-20, 50)) for name, before, after in zip(names, *totals))
        yield "trust in the idiom", np.full(len(left), idiom.share if idiom else 0)
        yield "worth of the idiom", np.full(len(left), idiom.gain if idiom else 0)

    def _phrases(self) -> Features:
        """How often the document has each short string that the edit unmakes, and each that it makes.

        A spelling holds for page after page, where a misreading is outnumbered by the right form even on its own.
        """
        scan, found = self._scan, self._found
        begin, end = scan.view.spans.take(self._document, axis=0).T
        nearby = np.maximum(found.start - _PAGE, begin), np.minimum(found.end + _PAGE, end)
        for phrases, (side, core) in product(
            scan.phrases, (("before", (found.start, found.end)), ("after", self._core))
        ):
            n = phrases.length
            windows = Strings.cut(
                self._source, (found.start - n + 1, found.start), core, (found.end, found.end + n - 1)
            )
            n_inside, lower = windows.sizes - n + 1, described(windows.points)[1]
            spans = ((first.repeat(n_inside), stop.repeat(n_inside)) for first, stop in ((begin, end), nearby))
            firsts, both = bounds_of(n_inside)[:-1], phrases.counts(lower, ranges(windows.start, n_inside), *spans)
            overall, on_page = (np.log1p((counts - (side == "before")).clip(0)) for counts in both)
            yield f"count of its strings of {n}, {side}", np.add.reduceat(overall, firsts) / n_inside
            yield f"count of its rarest string of {n}, {side}", np.minimum.reduceat(overall, firsts)
            yield f"count on the page of its rarest string of {n}, {side}", np.minimum.reduceat(on_page, firsts)

    def _edit(self) -> Features:
        scan, found = self._scan, self._found
        removed = Strings.cut(scan.points, (found.start, found.end))
        lowered, unaccented = [], []
        for side, strings in ("removed", removed), ("added", found.after):
            kinds, lower = described(strings.points)
            counts = np.bincount(strings.owner * np.int64(16) + kinds, minlength=16 * len(strings)).reshape(-1, 16)
            lowered.append(hashes(lower, strings.start, strings.end))
            yield from ((f"{name} {side}", counts[:, group].sum(axis=1)) for name, group in _GROUPS.items())
            distinct, which = np.unique(lower, return_inverse=True)
            bases = np.array([ord(base_letter(chr(point))) for point in distinct.tolist()], np.uint32).take(which)
            unaccented.append(hashes(bases, strings.start, strings.end))
            document, rarest = self._document.take(strings.owner), np.ones(len(strings))
            n_read = np.diff(scan.view.spans).ravel().take(document)
            np.minimum.at(
                rarest, strings.owner, (scan.characters[paired(document, lower)] + (side == "added")) / (n_read + 300)
            )
            yield f"share of the rarest character {side}", np.log(rarest.clip(1e-5))
            yield f"accents {side}", strings.sums(bases != lower)
        yield "only the case changes", lowered[0] == lowered[1]
        yield "only accents change", (unaccented[0] == unaccented[1]) & (lowered[0] != lowered[1])
        for side, at in ("left", found.start - 1), ("right", found.end):
            kind = scan.kinds.take(at)
            yield from (
                (f"{name} on the {side}", kind == group[0]) for name, group in _GROUPS.items() if name != "symbols"
            )
        previous, following = scan.kinds.take(self.first - 2), scan.kinds.take(self.stop + 1)
        yield "after a sentence", previous == Kind.STOP
        yield "after a word", is_letter(previous)
        yield "after a number", previous == Kind.DIGIT
        yield "before a capital", following == Kind.UPPER
        yield "before a small letter", following == Kind.LOWER
        yield "starts a paragraph", scan.view.flags.take(self.first - 1) & FIRM > 0
        yield "ends a paragraph", scan.view.flags.take(self.stop) & FIRM > 0
        yield "engine's doubt", scan.doubt.take((found.start + found.end - 1) // 2)
        yield "roman numeral", np.array([bool(_ROMAN.fullmatch(text)) for text in self.before.texts()], bool)

    def _tokens(self, strings: Strings, is_input: bool) -> Features:
        """The input's own words are left out of the document's counts."""
        scan, known, n = self._scan, self._known, len(strings)
        kinds, lower = described(strings.points)
        in_word = in_words(kinds)
        in_word[strings.start] = in_word[strings.end - 1] = False
        start, end = runs(in_word)
        owner, word = strings.owner.take(start), hashes(lower, start, end)
        document, n_letters = self._document.take(owner), np.diff(bounds_of(is_letter(kinds))[[start, end]], axis=0)[0]
        n_words, is_number = np.bincount(owner, minlength=n), n_letters == 0

        def least(values: Array, empty: float) -> Array:
            found = np.full(n, np.inf)
            np.minimum.at(found, owner, values.astype(float))
            return np.where(n_words, found, empty)

        listed = known.lexicon.costs(lower, start, end) if known.lexicon else np.full(len(start), np.inf)
        listed = np.where(is_number, _COST_OF_NUMBER, listed)
        own = scan.words[paired(document, word)] + known.earlier.tally[word]
        count, trusted = (np.maximum(own, known.collection.tally[word]) - is_input).clip(0), known.trusted.tally[word]
        n_read = np.maximum(scan.n_words.take(document) + known.earlier.total, known.collection.total)
        unseen = np.exp(-_UNLISTED_WORD - _COST_PER_LETTER * (end - start))
        cost = -np.log(np.exp(-listed) + count / (2 * n_read) + trusted / known.trusted.total + unseen)
        is_mark = (kinds > Kind.DIGIT) & ~in_word
        yield (
            "word cost",
            np.bincount(owner, cost, n) + _COST_OF_MARK * strings.sums(is_mark * (1 + (kinds == Kind.SYMBOL))),
        )
        yield "rarest listed word", -least(-listed.clip(max=_UNLISTED_WORD), 0) * bool(known.lexicon)
        yield "unlisted words", np.bincount(owner, listed == np.inf, n) * bool(known.lexicon)
        yield "count in the document", np.log1p(least(count, 0))
        spelled = scan.spellings[paired(document, hashes(strings.points, start, end))] - is_input
        yield "count in this case", np.log1p(least(spelled.clip(0), 0))
        yield "count in trusted text", np.log1p(least(trusted, 0))
        yield "words", n_words
        yield "shortest word", least(end - start, 0).clip(max=12)
        yield "marks", strings.sums(is_mark)
        yield (
            "digits among letters",
            np.bincount(owner, ~is_number & (n_letters < end - start - 0.5) & self._has_digit(kinds, start, end), n),
        )
        yield "capitals", strings.sums(kinds == Kind.UPPER) / strings.sums(is_letter(kinds)).clip(1)
        yield "inner capitals", strings.sums(np.append(False, (kinds[1:] == Kind.UPPER) & (kinds[:-1] == Kind.LOWER)))
        yield "capitalised", -least(-(kinds.take(start) == Kind.UPPER).astype(float), 0)
        yield "length", np.log(strings.sizes - 1)

        # How often the first word follows the one before it, and the last precedes the one after it.
        padded, bounds = np.append(word, np.uint64(0)), bounds_of(n_words, np.int64)
        around = np.append(scan.word_hash, np.uint64(0))
        previous = around[scan.word_end.searchsorted(self.first, "right") - 1]
        following = around[scan.word_start.searchsorted(self.stop)]
        pairs = (previous, padded[bounds[:-1]]), (padded[bounds[1:] - 1], following)
        n_pairs = sum((scan.word_pairs[paired(paired(self._document, a), b)] - is_input).clip(0) for a, b in pairs)
        yield "count with its neighbours", np.log1p(n_pairs * (n_words > 0))

        # The document's own habits of spacing and punctuation.
        shapes = (
            scan.shapes[paired(self._document.take(strings.owner[1:-1]), shapes_of(strings.points, kinds))] - is_input
        )
        shapes = np.concatenate([[np.inf], shapes.clip(0), [np.inf]])
        shapes[strings.start] = shapes[strings.end - 1] = np.inf
        yield "count of its rarest shape", np.log1p(np.minimum.reduceat(shapes, strings.start).clip(max=3000))

    @staticmethod
    def _has_digit(kinds: Array, start: Array, end: Array) -> Array:
        sums = bounds_of(kinds == Kind.DIGIT)
        return np.asarray(sums[end] > sums[start])

    def _scores(self) -> Features:
        features = self.features
        word_gain = (features["word cost, before"] - features["word cost, after"]).clip(-25, 40)
        scores = {
            "character": features["model gain"],
            "word": word_gain,
            "mixture": features["gain in the mixture"],
            "joint": (features["gain in the mixture"] + word_gain) / 2,
        }
        for name, gain in scores.items():
            score = gain - features["channel cost"]
            yield f"{name} score", score.clip(-20, 30)
            yield f"{name} score, behind the best", self.rivals.behind_the_best(score)
        odds = np.exp(score.clip(-30, 30))
        rivals = self.rivals.total(odds)
        self._posterior = odds / (1 + rivals)
        yield "share among rivals", np.log(odds / rivals).clip(-10)
        is_respelled = features["respelling"] == 1
        yield "rival respellings", np.log(self.rivals.total(odds * is_respelled) + 1e-4).clip(max=12)
        yield "posterior", self._posterior
        for n in 2, 3:
            before, after = (
                features[f"count on the page of its rarest string of {n}, {side}"] for side in ("before", "after")
            )
            yield f"commoner on the page, by strings of {n}", after - before
        yield "rivals", np.log(self.rivals.total(np.ones(len(odds))))
        yield (
            "commoner in the document",
            features["count in the document, after"] - features["count in the document, before"],
        )

    def _setting(self) -> Features:
        """What kind of text a candidate stands in, and what is known of it."""
        scan, known, n = self._scan, self._known, len(self.first)
        everywhere, is_rare = scan.sums(np.ones(len(scan.points))), scan.word_cost > RARE_WORD
        is_small, is_quote = scan.kinds.take(scan.word_start) == Kind.LOWER, scan.kinds == Kind.QUOTE
        follows_word = np.roll(scan.in_word, 1)
        counts = {
            "rare words": scan.sums(is_rare & is_small, scan.word_start),
            "rare names": scan.sums(is_rare & ~is_small, scan.word_start),
            "common words": scan.sums(scan.word_cost < 7, scan.word_start),
            "capitals": scan.sums(scan.kinds == Kind.UPPER),
            "marks": scan.sums(scan.kinds > Kind.DIGIT),
            "opening quotes": scan.sums(is_quote & ~follows_word & np.roll(scan.in_word, -1)),
            "closing quotes": scan.sums(is_quote & follows_word),
        }
        yield from self._rates(counts, everywhere)
        costs = scan.sums(scan.costs)
        for where in _REACHES:
            yield f"model cost in the {where}", (self._near(costs, where) + 16) / (self._near(everywhere, where) + 8)

        words = scan.word_start.searchsorted([self.first, self.stop, *scan.view.spans.take(self._document, axis=0).T])
        costs = bounds_of((16 * scan.word_cost.clip(max=_UNLISTED_WORD)).astype(int), np.int64)
        for reach in 1, 3:
            left, right = np.maximum(words[0] - reach, words[2]), np.minimum(words[1] + reach, words[3])
            yield f"cost of the {reach} words before", (costs[words[0]] - costs[left]) / 16 / (words[0] - left).clip(1)
            yield f"cost of the {reach} words after", (costs[right] - costs[words[1]]) / 16 / (right - words[1]).clip(1)
        n_words = np.maximum(scan.n_words.take(self._document) + 3, known.collection.counts.total())
        yield "length of the document", np.log(n_words.clip(max=5000))
        yield "has a corpus", np.full(n, known.has_corpus)
        yield "depth of the lexicon", np.full(n, known.lexicon.dearest if known.lexicon else 0)
        yield "weight of the sample", np.full(n, known.predictor.sample_share)
        yield "trusted words", np.full(n, np.log(known.trusted.total))

    def other_errors(self, posterior: Array) -> Features:
        """Errors come in patches, and an engine repeats its habits. A candidate is no evidence for itself."""
        scan, features, start = self._scan, self.features, self._found.start
        # Only a changed letter shows that a text is noisy. Odd spacing or punctuation may be just its style.
        changes_letter = features["small letters added"] + features["capitals added"] > 0
        is_sure, is_respelled = features["joint score"] > 4, features["respelling"] == 1
        counts = {
            "respellings": scan.sums(self._posterior * is_respelled, start),
            "misread letters": scan.sums(posterior * changes_letter * is_sure * ~is_respelled, start),
            "other errors": scan.sums(posterior * ~changes_letter, start),
        }
        yield from self._rates(counts, scan.sums(self._is_searched))

        _, rule = np.unique(paired(self._document, self._rule + 1), return_inverse=True)
        change = paired(paired(self._document, self.before.hashes()), self.after.hashes())
        _, kind, repeats = np.unique(change, return_inverse=True, return_counts=True)
        self.repeats, is_listed = repeats.take(kind), self._rule >= 0

        def among(groups: Array, values: Array) -> Array:
            return np.bincount(groups, values).take(groups)

        others = among(rule, posterior) - posterior
        in_other_words = among(rule, posterior / self.repeats) - among(kind, posterior / self.repeats)
        yield "same error elsewhere", np.log(0.1 + others.clip(0) * is_listed)
        yield "same error in other words", np.log(0.1 + in_other_words.clip(0) * is_listed)
        yield "share of the same error that is likely", (others + 0.2) / (among(rule, np.ones(len(rule)))) * is_listed
        # A spelling belongs to some neighbouring letters, and a misreading comes beside any.
        for side, at in ("left", start - 1), ("right", self._found.end):
            _, beside = np.unique(paired(rule, scan.lower.take(at)), return_inverse=True)
            alike = among(beside, self._posterior) - self._posterior
            yield (
                f"same error with the same {side}",
                alike / (among(rule, self._posterior) - self._posterior + 1) * is_listed,
            )
        # A misreading is usually a rare variant of a form that the document has; a period's spelling is consistent.
        is_variant = posterior * (features["commoner in the document"] > 0)
        yield "same error in variants", (among(rule, is_variant) - is_variant + 0.5) / (others + 1) * is_listed

    def _rates(self, counts: dict[str, Array], chances: Array) -> Features:
        for where in _REACHES:
            length = self._near(chances, where) + 40
            for name, sums in counts.items():
                yield f"{name} in the {where}", np.log((self._near(sums, where) + 0.2) / length)

    def _near(self, sums: Array, where: str) -> Array:
        """Of some of `Scan.sums`, the part that lies around each candidate's tokens."""
        left, right = self._reaches[where]
        return np.asarray((sums[right] - sums[self.stop] + sums[self.first] - sums[left]) / 256)
