"""The words of a document, a collection or a user."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..languages.lexicon import WORD, Lexicon
from ..runtime.arrays import Array
from .strings import Strings, Tally

_MOST_WORDS = 2**16
_SMALLEST_TEXT = 1000  # words; in a shorter text, a share says how short the text is, not how common the word
_NOTABLE = 1.5  # nats by which a word must be commoner here than in the lexicon, to be worth a second search


@dataclass(frozen=True)
class Vocabulary:
    """How often each word, in lower case, was read."""

    counts: Counter[str] = field(default_factory=Counter)
    _own_words: dict[int, Lexicon] = field(default_factory=dict, repr=False, compare=False)

    @staticmethod
    def of(text: str) -> Vocabulary:
        return Vocabulary(Counter(WORD.findall(text.lower())))

    def __add__(self, other: Vocabulary) -> Vocabulary:
        """Only the commonest words are kept, so that memory is bounded."""
        counts = self.counts + other.counts
        return Vocabulary(Counter(dict(counts.most_common(_MOST_WORDS // 2))) if len(counts) > _MOST_WORDS else counts)

    @cached_property
    def total(self) -> int:
        return max(self.counts.total(), _SMALLEST_TEXT)

    @cached_property
    def tally(self) -> Tally:
        """The counts, by each word's hash."""
        hashes = Strings.of(list(self.counts)).hashes()
        order = np.argsort(hashes)
        return Tally(hashes[order], np.fromiter(self.counts.values(), int, len(order))[order])

    def own_words(self, lexicon: Lexicon | None, least_count: int) -> Lexicon:
        """Those that a search of the lexicon would miss, or would find too dear."""
        if least_count not in self._own_words:
            shares = {
                word: n / self.total for word, n in self.counts.items() if n >= least_count and not word.isdigit()
            }
            if lexicon:
                gains = listed_costs(shares, lexicon) + np.log(list(shares.values()))
                shares = {word: shares[word] for word, gain in zip(shares, gains.tolist()) if gain > _NOTABLE}
            self._own_words[least_count] = Lexicon.of(shares)
        return self._own_words[least_count]


def listed_costs(words: Iterable[str], lexicon: Lexicon) -> Array:
    """Of lower-case words. One that is not listed costs infinity."""
    spans = Strings.of(list(words))
    return lexicon.costs(spans.points, spans.start, spans.end)
