"""What can be said of some documents before any search: their tokens and words, and what the model makes of them."""

from collections.abc import Sequence

import numpy as np

from .._core.confusions import hashes
from .._core.words import MAX_LENGTH
from ..languages.lexicon import Lexicon
from ..runtime.arrays import Array, bounds_of, ranges
from .characters import Kind, described, in_words, is_alphanumeric, runs
from .phrases import Phrases
from .predictor import Predictor
from .protection import Protection, is_gibberish
from .strings import Tally, paired
from .view import TextView

_PHRASE_LENGTHS = 2, 3, 6  # the shorter ones show its spelling, and the longest its names and phrases
_LEAST_GIBBERISH = 256  # characters; a shorter document is quick to search whatever it holds
_LETTER_SHAPES = np.array([0, 0, 0, ord("a"), ord("A"), ord("0")] + [0] * len(Kind), np.uint32)


def shapes_of(points: Array, kinds: Array) -> Array:
    """A key for the three characters from each place on, in which all small letters, capitals and digits are alike."""
    plain = np.where(is_alphanumeric(kinds), _LETTER_SHAPES.take(kinds), points).astype(np.uint64)
    return np.asarray(plain[:-2] | plain[1:-1] << np.uint64(21) | plain[2:] << np.uint64(42))


class Scan:
    """A token lies between spaces, and a word is a run of letters and digits. Tallies are kept apart by document."""

    def __init__(
        self,
        view: TextView,
        predictor: Predictor,
        lexicon: Lexicon | None,
        protection: Protection,
        confidences: Sequence[Array | None],
        n_jobs: int | None,
    ) -> None:
        self.view, self.points = view, view.points
        self.kinds, self.lower = described(view.points)
        self.in_word = in_words(self.kinds)
        self.document = np.searchsorted(view.spans[:-1, 1], np.arange(len(view.points)), "right")
        self.codes = predictor.codes(view.points)
        self.costs = predictor.costs(self.codes, n_jobs)
        self.protected = protection.mask(view)
        for start, end in view.spans[np.diff(view.spans).ravel() > _LEAST_GIBBERISH].tolist():
            self.protected[start:end] |= is_gibberish(self.costs[start:end], predictor.alphabet.log_size)

        self.token_start, self.token_end = runs(self.kinds > Kind.SPACE)
        # Where a script has no spaces, or a text has lost them, any character can end a reading.
        self.is_break, sizes = self.kinds <= Kind.SPACE, self.token_end - self.token_start
        self.is_break[ranges(self.token_start[sizes > MAX_LENGTH], sizes[sizes > MAX_LENGTH])] = True
        self.breaks = np.flatnonzero(self.is_break)

        self.word_start, self.word_end = start, end = runs(self.in_word)
        self.word_hash, of_word = hashes(self.lower, start, end), self.document.take(start)
        self.words = Tally.of(paired(of_word, self.word_hash))
        self.spellings = Tally.of(paired(of_word, hashes(self.points, start, end)))
        self.word_pairs = Tally.of(
            paired(paired(of_word, self.word_hash)[:-1], self.word_hash[1:])[np.diff(of_word) == 0]
        )
        self.shapes = Tally.of(paired(self.document[1:-1], shapes_of(self.points, self.kinds)))
        self.characters = Tally.of(paired(self.document, self.lower))
        self.phrases = [Phrases.of(self.lower, length) for length in _PHRASE_LENGTHS]
        self.n_words = np.bincount(of_word, minlength=len(view.spans))
        is_number = self.kinds.take(start) == Kind.DIGIT
        self.word_cost = (
            np.where(is_number, 0, lexicon.costs(self.lower, start, end)) if lexicon else np.zeros(len(start))
        )
        self.doubt = _doubts(view, confidences)

    def sums(self, values: Array, places: Array | None = None) -> Array:
        """Running sums of a value at each place, in whole numbers, so that no document's rounding moves another's."""
        whole = (256 * values).astype(np.int64)
        return bounds_of(
            whole if places is None else np.bincount(places, whole, len(self.points)).astype(int), np.int64
        )


def _doubts(view: TextView, confidences: Sequence[Array | None]) -> Array:
    """The log-odds that an engine was surer of another character, or 0. Engines' scales differ, so only ranks count."""
    doubt = np.zeros(len(view.points), np.float32)
    for number, given in enumerate(confidences):
        if given is not None and len(given):
            own = given.take(view.offsets(number)[:-1], mode="clip")
            known = np.flatnonzero(np.isfinite(own))
            _, which, counts = np.unique(own[known], return_inverse=True, return_counts=True)
            rank = (np.cumsum(counts) - counts / 2 + 10) / (len(known) + 20)
            doubt[view.spans[number, 0] + known] = np.log((1 - rank) / rank)[which]
    return doubt
