"""A model's alphabet, as it is written in a `TextView`."""

import unicodedata
from collections.abc import Iterable

import numpy as np

from ..data.alphabet import Alphabet
from ..data.sequences import Symbols, code_points
from ..models.automaton import Automaton
from ..models.base import Model
from ..runtime.arrays import Array
from ..runtime.errors import require
from .glyphs import base_letter
from .search import Changes
from .text import FOREIGN, STRAIGHT_QUOTES, Change, Style, TextView


def codes_of(points: Array, alphabet: Alphabet) -> Array:
    return alphabet.lookup(Symbols("char", points, np.array([len(points)])))


class Script:
    """`alphabet` has the model's codes. Views have only straight quotes, so the model's commonest stand for those."""

    def __init__(self, model: Model, noise: Iterable[str]) -> None:
        frequencies = dict(zip(model.alphabet_.plain_symbols, model._frequencies().tolist()))
        has_marks = any("\u0300" <= char <= "\u036f" for char in frequencies)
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
        self.alphabet = Alphabet(names.values(), "char", closed=False)
        self.frequencies = dict(zip(self.alphabet.symbols, frequencies.values()))
        known = frozenset(self.frequencies)
        self.style = Style(known | {" "}, frozenset(noise) - known, lower_case=not any(map(str.isupper, known)))

    def kept(self, view: TextView) -> Array:
        """The model's codes for a view. A foreign letter is read as its base letter, if the model has that."""
        points, foreign = view.points.copy(), np.flatnonzero(view.flags & FOREIGN)
        distinct, which = np.unique(points[foreign], return_inverse=True)
        points[foreign] = np.array([ord(base_letter(chr(point))) for point in distinct], np.uint32)[which]
        return codes_of(points, self.alphabet)

    def is_foreign(self, text: str, model: Automaton, n_jobs: int | None) -> bool:
        """Whether the model predicts a text of some length hardly better than its letters' frequencies would."""
        shares = np.array([share for share in self.frequencies.values() if share])
        entropy = -shares @ np.log(shares)
        if len(text) < 200 or entropy < 2.5:  # small alphabets, such as DNA's, are hard to predict at best
            return False
        codes = codes_of(code_points(text), self.alphabet)
        return bool(model._costs(codes, n_jobs).clip(max=6).mean() > 0.85 * entropy)

    def changes(self, text: str, found: Changes, done: int) -> list[Change]:
        """A search's changes from `done` on, in characters, each cut down to what differs."""
        clean, changes = self.alphabet.decode(found.clean.clip(0)), []
        confidences = [None] * len(found.start) if found.confidence is None else found.confidence.tolist()
        spans = (array.tolist() for array in (found.start, found.end, found.begin, found.stop))
        for start, end, begin, stop, confidence in zip(*spans, confidences):
            while start < end and begin < stop and text[end - 1] == clean[stop - 1]:
                end, stop = end - 1, stop - 1
            while start < end and begin < stop and text[start] == clean[begin]:
                start, begin = start + 1, begin + 1
            if start >= done and (start < end or begin < stop):
                changes.append(Change(start, end, clean[begin:stop], confidence))
                done = end
        return changes
