"""The model of clean text as the corrector uses it: its characters, and its mixture with a model of a sample."""

import unicodedata
from collections.abc import Iterable

import numpy as np

from .._core.machine import Machine
from ..data.alphabet import Alphabet
from ..data.sequences import START, Sequences, Symbols, code_points, distinct_points
from ..decoding.lookahead import Lookahead
from ..models.automaton import Automaton
from ..models.base import Model
from ..models.table import Table
from ..runtime.arrays import Array
from ..runtime.errors import require
from .glyphs import base_letter
from .mixture import Admixture, mixed_costs, mixing_share
from .view import EDGE, STRAIGHT_QUOTES, Style, as_read
lazy from ..models.vlmm import VLMM

UNSEEN_COST = 12.0  # the most that any character costs, and what one costs that the model has never seen
MAX_SAMPLE = 2**21
_SAMPLE_DEPTH = 9
_LEAST_SAMPLE = 400  # characters, for a held-out part to say anything
_COMPOSING_MARKS = (
    "\u0300\u0301\u0302\u0303\u0308\u030a\u030c\u0327\u0328"  # the commonest that Unicode joins to letters
)
_HELD_OUT = 5  # one part in so many


def codes_of(points: Array, alphabet: Alphabet) -> Array:
    return alphabet.lookup(Symbols("char", points, np.array([len(points)])))


class Predictor:
    """`alphabet` has the model's codes. Views have only straight quotes, so the model's commonest stand for those.

    Args:
        needed: Characters that a repair may write, even if the model has never seen them.
        noise: Characters that may be edited although the model lacks them; None for any symbol.
    """

    def __init__(self, model: Model, needed: Iterable[str], noise: Iterable[str] | None, merge: bool) -> None:
        frequencies = dict(zip(model.alphabet_.plain_symbols, model.symbol_frequencies().tolist()))
        has_marks = not set(frequencies).isdisjoint(_COMPOSING_MARKS)
        require(
            not has_marks or any(unicodedata.decomposition(char) for char in frequencies if char.isalpha()),
            'the model was fitted to text with decomposed accents; fit it to unicodedata.normalize("NFC", text)',
        )
        names = {char: char for char in frequencies}
        for straight in "'\"":
            if kin := [char for char in names if STRAIGHT_QUOTES.get(char, char) == straight]:
                commonest = max(kin, key=frequencies.__getitem__)
                names |= {straight: commonest} if straight in kin else {}
                names[commonest] = straight
        self.frequencies = dict(zip(names.values(), frequencies.values()))
        lower_case, has_punctuation = not any(map(str.isupper, names)), "," in names or "." in names
        extra = sorted(
            {char for char in needed if has_punctuation and not (lower_case and char.isupper())} - {*names.values()}
        )
        self.model, self._merge = model, merge
        if extra and isinstance(model, Automaton) and not model.alphabet_.marks:
            self.model = _with_more_symbols(model, [*names.values(), *extra])
            self.frequencies |= dict.fromkeys(extra, 0.0)
        self.alphabet = Alphabet(self.frequencies, "char", closed=False)
        self.spelling = code_points("".join(self.frequencies) + " ").astype(np.uint32)
        known = frozenset(self.frequencies)
        open_to_repair = frozenset("0123456789|" if noise is None else noise) - known
        self.style = Style(known | {" "}, open_to_repair, lower_case, noise is None and has_punctuation)
        self.lookahead = Lookahead(self.model)
        self._sample: Admixture | None = None

    @property
    def characters(self) -> str:
        """Commonest first."""
        return "".join(sorted(self.frequencies, key=lambda char: -self.frequencies[char]))

    @property
    def sample_share(self) -> float:
        return self._sample.share if self._sample else 0

    def codes(self, points: Array) -> Array:
        """A letter that the model lacks is read as its base letter, and an edge starts a sequence."""
        codes = codes_of(points, self.alphabet)
        strangers = np.flatnonzero(codes < 0)
        distinct, which = np.unique(points[strangers], return_inverse=True)
        stand_ins = [self.alphabet.index.get(base_letter(chr(point)), -1) for point in distinct.tolist()]
        codes[strangers] = np.array(stand_ins, np.int32)[which]
        codes[points == ord(EDGE[0])] = START
        return codes

    def costs(self, codes: Array, n_jobs: int | None = 1) -> Array:
        """Of each code, in nats."""
        costs = self.model.code_costs(codes, n_jobs)
        if self._sample:
            costs = mixed_costs(costs, self._sample.model.code_costs(codes, n_jobs), self._sample.share)
        return costs.clip(0, UNSEEN_COST)

    def machine(self) -> Machine:
        machine = self.model.machine(self._merge)
        return self._sample.machine(machine) if self._sample else machine

    def adapt_to(self, sample: str, n_jobs: int | None) -> None:
        """Only an automaton can be mixed."""
        if len(sample) < _LEAST_SAMPLE or not isinstance(self.model, Automaton) or self.model.alphabet_.marks:
            return

        def fitted(codes: Array) -> VLMM:
            return VLMM(_SAMPLE_DEPTH, n_jobs=n_jobs).fitted_copy(
                self.alphabet, Sequences(codes, np.array([0, len(codes)]))
            )

        codes = self.codes(code_points(EDGE[0] + as_read(sample[:MAX_SAMPLE], self.style)).astype(np.uint32))
        cut = len(codes) - min(len(codes) // _HELD_OUT, 2**15)
        if codes[:cut].max() < 0:
            return
        held_out = np.append(np.int32(START), codes[cut:])
        share = mixing_share(*(each.code_costs(held_out, n_jobs) for each in (self.model, fitted(codes[:cut]))))
        model = fitted(codes)
        rows = model.smoothing_.rows(model.trie_, model.selected_, model.trie_.target)
        self._sample = Admixture.of(model.frozen(), rows, share)


def characters_of(text: str) -> str:
    """Those that the search would see in a text."""
    return "".join(map(chr, distinct_points(code_points(as_read(text[:MAX_SAMPLE]))).tolist())) if text else ""


def _with_more_symbols(model: Automaton, symbols: list[str]) -> Automaton:
    """A symbol that has no arc anywhere costs what the root leaves for such symbols."""
    table = Table(len(symbols), model.table.first, model.table.cells)
    return Automaton(Alphabet(symbols, "char", closed=False), table, model.memory)
