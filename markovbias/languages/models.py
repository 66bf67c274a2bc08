"""Models of each language's characters. English is bundled, and `scripts/build_english.py` rebuilds it."""

from pathlib import Path

import numpy as np

from ..data.alphabet import Alphabet
from ..data.sequences import code_points, text_of
from ..models.automaton import Automaton
from ..models.table import Table
from ..runtime.arrays import Array
from ..runtime.blocks import Progress, reporting
from ..runtime.storage import read_model
from .cache import BUILDING, cached
from .catalogue import ENGLISH, LANGUAGES, known_language
from .word_lists import list_file, word_list
lazy from ..models.vlmm import VLMM
lazy from .babble import babble

_ENGLISH_FILE = Path(__file__).with_name("english.npz")
_DEPTH, _CUTOFF = 8, 4  # the lexicon knows whole words, so longer contexts only make the model slower to open
_opened: dict[str, Automaton] = {}


def english() -> Automaton:
    """The bundled model of English characters. It is loaded once, and cannot be changed."""
    return language_model(ENGLISH)


def language_model(language: str, *, n_jobs: int | None = None, progress: Progress = False) -> Automaton:
    """The model of a language's characters, by its code. It is built from a word list on first use, and cached."""
    code = known_language(language)

    def build() -> dict[str, Array]:
        model = _bundled() if code == ENGLISH else _from_word_list(code, n_jobs, progress)
        symbols, table = code_points("".join(model.alphabet_.symbols)), model.table
        return {"symbols": symbols, "first": table.first, "cells": table.cells, "memory": np.array(model.memory)}

    with BUILDING:
        if code not in _opened:
            arrays = cached(f"model-{code}", _ENGLISH_FILE if code == ENGLISH else list_file(code), build)
            alphabet = Alphabet(text_of(arrays["symbols"]), closed=False)
            table = Table(len(alphabet), arrays["first"], arrays["cells"])
            _opened[code] = Automaton(alphabet, table, int(arrays["memory"]))
        return _opened[code]


def language_of(model: object) -> str | None:
    """If it is one of our models that is open, or a copy of one, or of the bundled one."""
    cells = getattr(getattr(model, "table", None), "cells", None)
    if cells is None or len(cells) < 2**17:
        return None
    for code, own in [*_opened.items()]:
        if cells is own.table.cells or np.array_equal(cells, own.table.cells):
            return code
    return ENGLISH if ENGLISH not in _opened and np.array_equal(cells, english().table.cells) else None


def _bundled() -> Automaton:
    kind = VLMM  # importing a class is what lets its files be read
    with _ENGLISH_FILE.open("rb") as stream:
        model = read_model(stream, stream.name)
    assert isinstance(model, kind)
    return model.to_automaton()


def _from_word_list(code: str, n_jobs: int | None, progress: Progress) -> Automaton:
    with reporting(progress, 3, f"building {LANGUAGES[code].name}") as advance:
        word_list(code)
        advance(1)
        text = babble(code)
        advance(1)
        model = VLMM(_DEPTH, cutoff=_CUTOFF, n_jobs=n_jobs).fit(text).to_automaton()
        advance(1)
    return model
