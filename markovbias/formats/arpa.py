"""The ARPA format of back-off n-gram models, which KenLM and SRILM read and write."""

import math
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from .._core import ngrams as kernel
from ..data.alphabet import END, UNKNOWN_COST, Alphabet
from ..data.sequences import UNKNOWN, Unit
from ..models.automaton import Automaton
from ..models.base import Model
from ..models.table import Rows
from ..models.vlmm import VLMM
from ..runtime.arrays import Array, bounds_of
from ..runtime.blocks import spans
from ..runtime.errors import naming, require, require_choice
from ..runtime.files import PathLike
from .ngrams import MARKS, NEVER, Ngrams
from .recognition import FOREIGN
from .sources import Source, opened
from .text import write_text

_NATS = -math.log(10)  # a cost, per unit of log10 probability
_ESCAPED = re.compile(r"<U\+([0-9A-F]{4,6})>")
_STATES_PER_BLOCK = 2**14


def write_arpa(model: Model, path: PathLike | None) -> None:
    """Write a VLMM that backs off. A white-space character is spelled like `<U+0020>`."""
    if not isinstance(model, VLMM):
        raise ValueError(f"ARPA holds only trees of contexts, such as a VLMM's, and not a {type(model).__name__}")
    require(
        model.smoothing_.weights is not None,
        f"ARPA gives an unseen symbol a share of a shorter context's probability, which smoothing={model.smoothing!r} "
        'does not; fit with "auto" or "kneser-ney"',
    )
    write_text(_lines(model, [_word(symbol, model.alphabet_) for symbol in model.alphabet_.symbols]), path)


def _word(symbol: Any, alphabet: Alphabet) -> str:
    if symbol is END:
        return "</s>"
    if alphabet.kind == "char":
        return f"<U+{ord(symbol):04X}>" if symbol.isspace() or not symbol.isprintable() else str(symbol)
    word = str(symbol)
    require(word.split() == [word], f"ARPA separates tokens by white space, so it cannot hold the token {word!r}")
    require(word.lower() not in MARKS, f"ARPA reserves the token {word!r}; rename it")
    return word


def _lines(model: VLMM, words: list[str]) -> Iterator[str]:
    trie = model.trie_
    rows = model.smoothing_.rows(trie, model.selected_, trie.target)
    grown, (parent, arc_into) = trie.grown(), trie.parents()
    log_p, backoff = (rows.cost / _NATS).clip(NEVER, 0), (grown * rows.escape[trie.target] / _NATS).clip(NEVER, 0)
    unigrams = {"<unk>": (UNKNOWN_COST / _NATS, 0.0), "<s>": (NEVER, 0.0), "</s>": (NEVER, 0.0)}
    unigrams |= dict.fromkeys(words, (rows.escape[0] / _NATS, 0.0))
    unigrams |= {words[trie.symbol[arc]]: (log_p[arc], backoff[arc]) for arc in range(trie.first[1])}
    unigrams["<s>"], unigrams["</s>"] = (NEVER, unigrams["</s>"][1]), (unigrams["</s>"][0], 0.0)

    levels = [level for level in trie.level_spans() if trie.first[level.stop] > trie.first[level.start]]
    sizes = [len(unigrams), *(trie.first[level.stop] - trie.first[level.start] for level in levels[1:])]
    sizes += [0] * (len(levels) == 1)
    yield "\\data\\\n" + "".join(f"ngram {n}={size}\n" for n, size in enumerate(sizes, 1)) + "\n\\1-grams:\n"
    yield "".join(f"{p:.7g}\t{word}\t{weight:.7g}\n" for word, (p, weight) in unigrams.items())

    spelled = [word.encode() for word in (*words, "<s>")]
    text, bounds = np.frombuffer(b"".join(spelled), np.uint8), bounds_of(np.array(list(map(len, spelled))), np.int64)
    newest = trie.symbol[arc_into]
    newest[newest == model.alphabet_.end] = len(words)  # in a context, the mark stands for the start
    for n, level in enumerate(levels[1:], 2):
        yield f"\n\\{n}-grams:\n"
        arrays = trie.first, trie.symbol, parent, newest, log_p, backoff if n < len(levels) else None, text, bounds
        for block in spans(level.stop - level.start, _STATES_PER_BLOCK):
            yield kernel.lines(*arrays, level.start + block.start, level.start + block.stop).decode()
    yield "\n\\2-grams:\n" * (len(levels) == 1) + "\n\\end\\\n"  # KenLM needs two orders


def read_arpa(
    path: PathLike | Source, *, unit: Unit = None, marks: bool | None = None, space: str | None = None
) -> Automaton:
    """Read an ARPA file, which may be compressed. An unknown symbol costs what `<unk>` does.

    Args:
        unit: "char" or "token". By default, characters if every word is one.
        marks: Whether sequences are scored between `<s>` and `</s>`. By default, if `</s>` has a probability.
        space: The word that stands for a space in a model of characters, such as "_".
    """
    require_choice("unit", unit, "char", "token", None)
    with opened(path) as source:
        if source.format in FOREIGN or source.format == "model":
            raise source.refusal("an ARPA file")
        grams = Ngrams.read(source)
    unigrams = dict(zip(grams.words, grams.log_p[grams.orders[0]].tolist()))
    names = [word for word in unigrams if word not in MARKS]
    chars = [
        " " if word == space else _ESCAPED.sub(lambda match: chr(min(int(match[1], 16), 0x10FFFF)), word)
        for word in names
    ]
    unit = unit or ("char" if all(len(char) == 1 for char in chars) else "token")
    has_end = unigrams.get("</s>", NEVER) > NEVER
    require(has_end or not marks, f"{source.name} gives </s> no probability, so it has no marks")
    symbols = [*(chars if unit == "char" else names), *[END] * has_end]
    with naming(source.name):
        alphabet = Alphabet(symbols, unit, closed=False, marks=has_end if marks is None else marks)

    code = {word: i for i, word in enumerate(names)} | dict.fromkeys(["<s>", "</s>"] * has_end, len(names))
    rows = _rows(grams, np.array([UNKNOWN, *(code.get(word, UNKNOWN) for word in grams.words)], np.int32))
    unknown_cost = unigrams.get("<unk>", UNKNOWN_COST / _NATS) * _NATS
    return Automaton(alphabet, rows.pack(len(alphabet)), len(grams.orders) - 1, unknown_cost)


def _rows(grams: Ngrams, code_of_word: Array) -> Rows:
    """Leave out what can never be reached: n-grams with `<unk>`, or with a mark in a wrong place."""
    start, end = (grams.words.index(mark) + 1 if mark in grams.words else -1 for mark in ("<s>", "</s>"))
    symbol, size = code_of_word.take(grams.word), len(grams.word)
    is_arc, is_state = np.zeros((2, size), bool)
    is_state[0], reached = True, np.zeros(size, np.int32)  # for each n-gram, its longest suffix that is a state
    for order in grams.orders:
        word, usable = grams.word[order], is_state.take(grams.context[order]) & (symbol[order] >= 0)
        is_arc[order] = usable & (word != start)
        if order is not grams.orders[-1]:
            is_state[order] = (usable if order.start == 1 else is_arc[order]) & (word != end)
        reached[order] = np.where(is_state[order], np.arange(order.start, order.stop), reached.take(grams.link[order]))
        if order.start == 1 and min(start, end) > 0:
            reached[end] = reached[start]

    states, arcs, number = np.flatnonzero(is_state), np.flatnonzero(is_arc), np.cumsum(is_state, dtype=np.int32) - 1
    source = number.take(grams.context.take(arcs))
    arcs = arcs.take(np.argsort(source.astype(np.int64) << 32 | symbol.take(arcs)))
    return Rows(
        first=bounds_of(np.bincount(source, minlength=len(states))),
        link=number.take(grams.link.take(states)),
        flat=states == 0,
        escape=grams.backoff.take(states) * _NATS,
        symbol=symbol.take(arcs),
        cost=grams.log_p.take(arcs) * _NATS,
        target=number.take(reached.take(arcs)),
    )
