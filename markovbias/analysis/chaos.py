"""The chaos game representation of a sequence, as points and as a matrix of word counts."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from .._core.histories import count_words
from ..data.alphabet import DNA, PROTEIN, Alphabet
from ..data.containers import Many, plain
from ..data.sequences import MAX_LENGTH, UNKNOWN, Input, read_symbols, text_of
from ..models.dynamics import FractalDynamics
from ..runtime.arrays import Array
from ..runtime.blocks import spans
from ..runtime.errors import require, require_choice, require_count

MAX_WORD_BITS = 28
_SKIPPED, _FOREIGN = -2, -3
_LETTERS_PER_BLOCK = 2**22
_RESIDUES = {"dna": ("ATCG", DNA), "protein": ("".join(PROTEIN.symbols), PROTEIN)}  # row by row from the bottom left


@dataclass(frozen=True)
class _Letters:
    """A sequence whose codes are `code_of[letters]`, so that bytes are counted without being converted first."""

    symbols: tuple[Any, ...]
    letters: Array
    code_of: Array


def chaos_game(
    sequence: Input,
    alphabet: Literal["dna", "protein"] | Iterable[Any] | None = "dna",
    *,
    layout: Literal["grid", "polygon"] | ArrayLike = "grid",
    ratio: float | None = None,
) -> Array:
    """One point for each symbol. An ambiguous residue has none, and puts the game back to the centre.

    Args:
        alphabet: "dna" (A, C, G, T clockwise from the origin), "protein", the symbols, or None for those that occur.
        layout: Where the symbols lie: on a square "grid", on a "polygon", or at the given vertices.
        ratio: The contraction. By default, the largest at which the symbols' regions do not overlap.
    """
    text = _read(sequence, alphabet)
    vertices, dividing_ratio = _vertices(len(text.symbols), layout)
    require(len(vertices) == len(text.symbols), f"{len(text.symbols)} symbols need as many vertices")
    parts = (text.code_of.take(text.letters[block]) for block in spans(len(text.letters), _LETTERS_PER_BLOCK))
    codes = np.concatenate([np.empty(0, np.int32), *(part[part != _SKIPPED] for part in parts)])
    dynamics = FractalDynamics(vertices, dividing_ratio if ratio is None else ratio)
    points, done = np.empty((np.count_nonzero(codes >= 0), dynamics.n_units), np.float32), 0
    for block, states in dynamics.state_blocks(codes):
        shown = states.compress(codes[block] >= 0, axis=0)
        points[done : done + len(shown)], done = shown, done + len(shown)
    return points


def frequency_matrix(
    sequence: Input, k: int = 8, alphabet: Literal["dna", "protein"] | Iterable[Any] | None = "dna"
) -> Array:
    """The count of every word of `k` symbols, in the cell [y, x] where the chaos game on a grid puts it."""
    require_count("k", k)
    text = _read(sequence, alphabet)
    side = _grid_side(len(text.symbols))
    bits = (side * side - 1).bit_length()
    require(bits * k <= MAX_WORD_BITS, f"k can be at most {MAX_WORD_BITS // bits} for {len(text.symbols)} symbols")
    counts, window = np.zeros(1 << bits * k, np.int32), (0, 0)
    for block in spans(len(text.letters), _LETTERS_PER_BLOCK):
        window = count_words(text.letters, text.code_of, block.start, block.stop, k, bits, counts, window)
    # Split each symbol into its row and column, and make the newest symbol the coarsest.
    by_symbol = counts.reshape((1 << bits,) * k)[(slice(side * side),) * k].reshape((side, side) * k)
    return by_symbol.transpose(*range(2 * k - 2, -1, -2), *range(2 * k - 1, 0, -2)).reshape(side**k, side**k)


def _grid_side(n_symbols: int) -> int:
    return max(math.isqrt(n_symbols - 1) + 1, 2)


def _vertices(n: int, layout: str | ArrayLike) -> tuple[Array, float]:
    if not isinstance(layout, str):
        return np.asarray(layout), 0.5
    require_choice("layout", layout, "grid", "polygon")
    if layout == "grid":
        side = _grid_side(n)
        return np.column_stack(np.divmod(np.arange(n), side)[::-1]) / (side - 1), 1 / side
    angles = 2 * np.pi * np.arange(n) / n
    return np.column_stack([np.sin(angles), np.cos(angles)]), 0.5 / np.cos(angles[: n // 4 + 1]).sum()


def _read(given: Input, alphabet: str | Iterable[Any] | None) -> _Letters:
    sequence = plain(given)
    if isinstance(alphabet, str) and alphabet in _RESIDUES:
        return _read_residues(sequence, alphabet)
    symbols = read_symbols(
        sequence,
        "char" if isinstance(sequence, str | Many) and all(isinstance(item, str) for item in sequence[:1]) else "token",
    )
    require(alphabet is not None or len(symbols.values), "there are no symbols")
    known = Alphabet.infer(symbols) if alphabet is None else Alphabet(alphabet, symbols.kind)
    letters = (known.encode(symbols).codes.clip(UNKNOWN) + 1).view(np.uint32)
    return _Letters(known.symbols, letters, np.arange(UNKNOWN, len(known), dtype=np.int32))


def _read_residues(sequence: Input, name: str) -> _Letters:
    """Either case is read, U counts as T in DNA, and white space is passed over."""
    if isinstance(sequence, list) and (symbols := read_symbols(sequence, "char")).kind == "char":
        gaps = np.cumsum(symbols.lengths[:-1])  # which break the game between two sequences
        sequence = text_of(np.insert(np.asarray(symbols.values), gaps, ord("-")))
    if not isinstance(sequence, str | bytes):
        raise ValueError(f"a {name} sequence is a string or bytes; for other symbols, pass `alphabet`")
    data = sequence.encode("ascii", "replace") if isinstance(sequence, str) else sequence
    require(len(data) <= MAX_LENGTH, f"the sequence has over {MAX_LENGTH:,} symbols; split it")
    order, residues = _RESIDUES[name]
    code_of = np.full(256, _FOREIGN, np.int32)
    code_of[list(b" \t\r\n")] = _SKIPPED
    for alias, meant in residues.aliases.items():
        code_of[ord(alias)] = UNKNOWN if meant is None else order.index(meant)
    if foreign := data.translate(None, bytes(np.flatnonzero(code_of != _FOREIGN).tolist())):
        at = data.index(foreign[:1])
        raise ValueError(
            f"{sequence[at : at + 1]!r} at position {at} is not {name}; for other symbols, pass `alphabet`"
        )
    return _Letters(tuple(order), np.frombuffer(data, np.uint8), code_of)
