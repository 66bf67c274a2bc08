"""The bundled model of English. `scripts/build_english.py` rebuilds it."""

from functools import cache
from pathlib import Path

import numpy as np

from ..data.alphabet import Alphabet
from ..data.sequences import code_points, text_of
from ..models.automaton import Automaton
from ..models.table import Table
from ..runtime.arrays import Array
from ..runtime.storage import read_model
from .cache import cached

_FILE = Path(__file__).with_name("english.npz")


@cache
def english() -> Automaton:
    """The bundled model of English characters. It is loaded once, and cannot be changed."""
    arrays = cached("model-en", _FILE, _unpacked)
    alphabet = Alphabet(text_of(arrays["symbols"]), closed=False)
    return Automaton(alphabet, Table(len(alphabet), arrays["first"], arrays["cells"]), int(arrays["memory"]))


def is_english_model(model: object) -> bool:
    """Whether it is the bundled model, or a copy of it."""
    cells = getattr(getattr(model, "table", None), "cells", None)
    return (
        cells is not None
        and len(cells) > 2**20
        and (cells is english().table.cells or np.array_equal(cells, english().table.cells))
    )


def _unpacked() -> dict[str, Array]:
    from ..models.vlmm import VLMM

    with _FILE.open("rb") as stream:
        model: VLMM = read_model(stream, stream.name)
    automaton, symbols = model.to_automaton(), code_points("".join(model.alphabet_.symbols))
    table = automaton.table
    return {"symbols": symbols, "first": table.first, "cells": table.cells, "memory": np.array(automaton.memory)}
