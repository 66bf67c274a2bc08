"""The ARPA format of back-off n-gram models, which KenLM and SRILM read and write."""

import math
import re
from collections.abc import Iterator
from typing import Any

import numpy as np

from ..alphabet import END, UNKNOWN_COST, Alphabet
from ..arrays import bounds_of, owners
from ..errors import require, require_choice
from ..files import PathLike
from ..models.automaton import MAX_DEPTH, Automaton
from ..models.base import Model
from ..models.table import Rows
from ..models.vlmm import VLMM
from ..sequences import Unit
from .text import read_text, write_text

_MARKS = ("<s>", "</s>", "<unk>")
_NEVER = -99.0
_NATS = -math.log(10)  # a cost, per unit of log10 probability
_ESCAPED = re.compile(r"<U\+([0-9A-F]{4,6})>")
_SPLIT = re.compile(r"[^ \t]+").findall


def write_arpa(model: Model, path: PathLike | None) -> None:
    """Write a VLMM that backs off. A white-space character is spelled like `<U+0020>`."""
    if not isinstance(model, VLMM):
        raise ValueError(f"ARPA holds only trees of contexts, such as a VLMM's, and not a {type(model).__name__}")
    require(
        model._smoothing.weights is not None,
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
    require(word not in _MARKS, f"ARPA reserves the token {word!r}; rename it")
    return word


def _lines(model: VLMM, words: list[str]) -> Iterator[str]:
    trie = model._trie
    rows = model._smoothing.rows(trie, model._selected, trie.target)
    state_of, grown = owners(trie.first), trie.grown()
    log_p, backoff = np.minimum(rows.cost / _NATS, 0), np.where(grown, rows.escape[trie.target] / _NATS, 0)
    unigrams = {"<unk>": (UNKNOWN_COST / _NATS, 0.0), "<s>": (_NEVER, 0.0), "</s>": (_NEVER, 0.0)}
    unigrams |= dict.fromkeys(words, (rows.escape[0] / _NATS, 0.0))
    unigrams |= {words[trie.symbol[arc]]: (log_p[arc], backoff[arc]) for arc in range(trie.first[1])}
    unigrams["<s>"], unigrams["</s>"] = (_NEVER, unigrams["</s>"][1]), (unigrams["</s>"][0], 0.0)

    levels = [arcs for arcs in map(trie.arcs_of, trie.level_spans()) if arcs.stop > arcs.start]
    sizes = [len(unigrams), *(arcs.stop - arcs.start for arcs in levels[1:])] + [0] * (len(levels) == 1)
    yield "\\data\\\n" + "".join(f"ngram {n}={size}\n" for n, size in enumerate(sizes, 1)) + "\n\\1-grams:\n"
    yield "".join(f"{p:.7g}\t{word}\t{weight:.7g}\n" for word, (p, weight) in unigrams.items())
    contexts = ["<s>" if words[code] == "</s>" else words[code] for code in trie.symbol[levels[0]][grown[levels[0]]]]
    for n, arcs in enumerate(levels[1:], 2):
        places = (state_of[arcs] - trie.levels[n - 1]).tolist()
        grams = [f"{contexts[place]} {words[code]}" for place, code in zip(places, trie.symbol[arcs].tolist())]
        line = "{:.7g}\t{}\t{:.7g}\n" if n < len(levels) else "{:.7g}\t{}\n"
        yield f"\n\\{n}-grams:\n" + "".join(map(line.format, log_p[arcs].tolist(), grams, backoff[arcs].tolist()))
        contexts = [grams[arc] for arc in np.flatnonzero(grown[arcs]).tolist()]
    yield "\n\\2-grams:\n" * (len(levels) == 1) + "\n\\end\\\n"  # KenLM needs two orders


def read_arpa(path: PathLike, *, unit: Unit = None, marks: bool | None = None, space: str | None = None) -> Automaton:
    """Read an ARPA file, which may be gzipped. An unknown symbol costs what `<unk>` does.

    Args:
        unit: "char" or "token". By default, characters if every word is one.
        marks: Whether sequences are scored between `<s>` and `</s>`. By default, if `</s>` has a probability.
        space: The word that stands for a space in a model of characters, such as "_".
    """
    require_choice("unit", unit, "char", "token", None)
    entries = list(_entries(path))
    unigrams = {words[0]: log_p for _, words, log_p, _ in entries if len(words) == 1}
    names = [word for word in unigrams if word not in _MARKS]
    chars = [
        " " if word == space else _ESCAPED.sub(lambda match: chr(min(int(match[1], 16), 0x10FFFF)), word)
        for word in names
    ]
    unit = unit or ("char" if all(len(char) == 1 for char in chars) else "token")
    has_end = unigrams.get("</s>", _NEVER) > _NEVER
    require(has_end or not marks, f"{path} gives </s> no probability, so it has no marks")
    symbols = [*(chars if unit == "char" else names), *[END] * has_end]
    alphabet = Alphabet(symbols, unit, closed=False, marks=has_end if marks is None else marks)

    code = {word: i for i, word in enumerate(names)} | dict.fromkeys(["<s>", "</s>"] * has_end, len(names))
    costs: dict[tuple[int, ...], float] = {}
    escapes: dict[tuple[int, ...], float] = {(): math.inf}
    order = max(len(words) for _, words, _, _ in entries)
    for line, words, log_p, backoff in entries:
        require(all(word in unigrams for word in words), f"{path}, line {line}: a word is missing from the 1-grams")
        if all(word in code for word in words) and "<s>" not in words[1:] and "</s>" not in words[:-1]:
            gram = tuple(map(code.__getitem__, words))
            require(gram[:-1] in escapes, f"{path}, line {line}: the n-gram's context is not listed")
            if words != ["<s>"]:
                costs[gram] = log_p * _NATS
            if len(words) < order and words[-1] != "</s>":
                escapes[gram] = backoff * _NATS
    table = _rows(costs, escapes).pack(len(alphabet))
    return Automaton(alphabet, table, order - 1, unigrams.get("<unk>", UNKNOWN_COST / _NATS) * _NATS)


def _entries(path: PathLike) -> Iterator[tuple[int, list[str], float, float]]:
    """Yield each n-gram's line number, words, log10 probability and back-off weight."""
    declared: dict[int, int] = {}
    order, n_found = -1, 0  # before \data\
    for number, line in enumerate(read_text(path).split("\n"), 1):
        fields = _SPLIT(line)
        if not fields or (order < 0 and fields != ["\\data\\"]):
            continue
        if fields[0].startswith("\\"):
            require(
                n_found == declared.get(order, 0),
                f"{path}, line {number}: the header promises {declared.get(order)} {order}-grams, not {n_found}",
            )
            if fields == ["\\end\\"] and order == len(declared) and declared.get(1):
                return
            order, n_found = order + 1, 0
            expected = f"\\{order}-grams:" if order else "\\data\\"
            require(fields == [expected] and order <= MAX_DEPTH, f"{path}, line {number}: expected {expected}")
        elif order == 0:
            match = re.fullmatch(r"\s*ngram\s+(\d{1,9})\s*=\s*(\d{1,18})\s*", line)
            if not match:
                raise ValueError(f"{path}, line {number}: expected `ngram N=COUNT`")
            declared[int(match[1])] = int(match[2])
        else:
            try:
                log_p, backoff = float(fields[0]), float(fields[order + 1]) if len(fields) > order + 1 else 0.0
            except ValueError:
                log_p = backoff = math.nan
            if not (order < len(fields) <= order + 2 and log_p <= 1e-4 and backoff < 100):
                raise ValueError(
                    f"{path}, line {number}: expected a log-probability, {order} words and perhaps a weight"
                )
            n_found += 1
            yield number, fields[1 : order + 1], max(log_p, _NEVER), max(backoff, _NEVER)
    raise ValueError(f"{path} is not a whole ARPA file: it needs \\data\\, its n-grams and \\end\\")


def _rows(costs: dict[tuple[int, ...], float], escapes: dict[tuple[int, ...], float]) -> Rows:
    """`escapes` lists the contexts, shortest first."""
    state = {context: number for number, context in enumerate(escapes)}

    def longest_state(gram: tuple[int, ...]) -> int:
        while gram not in state:
            gram = gram[1:]
        return state[gram]

    source, symbol, target = np.array([(state[gram[:-1]], gram[-1], longest_state(gram)) for gram in costs], np.int32).T
    by_source = np.lexsort((symbol, source))
    return Rows(
        first=bounds_of(np.bincount(source, minlength=len(state))),
        link=np.array([longest_state(context[1:]) for context in state], np.int32),
        flat=np.arange(len(state)) == 0,
        escape=np.array(list(escapes.values()), np.float32),
        symbol=symbol[by_source],
        cost=np.array(list(costs.values()), np.float32)[by_source],
        target=target[by_source],
    )
