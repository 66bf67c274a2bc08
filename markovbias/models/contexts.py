"""A readable view of a tree's contexts."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, overload

import numpy as np

from ..data.alphabet import Alphabet
from ..runtime.arrays import Array, largest
from .trie import Trie


@dataclass(frozen=True)
class Context:
    context: Any  # oldest symbol first
    count: int  # how many training symbols came after it
    surprise: float  # eq. 6 of the correction paper
    distribution: (
        Array  # of the next symbol, in the order of the alphabet: its share of `counts`, or eq. 8 under "laplace"
    )
    at_start: bool  # whether it reaches back to the start mark
    counts: Array  # how often each symbol came after it


class Contexts(Sequence[Context]):
    """A list whose entries are made on demand, since a tree can have millions.

    A distribution here is the context's own. Under back-off, the model's row for it serves only the histories that no
    longer context matches, so it depends on the rest of the tree, and says little about what follows the context.
    """

    def __init__(self, alphabet: Alphabet, trie: Trie, gamma: float, states: Array, surprises: Array) -> None:
        self._alphabet, self._trie, self._gamma = alphabet, trie, gamma
        self._states, self._surprises = states, surprises
        self._parent, self._arc = trie.parents()

    def __len__(self) -> int:
        return len(self._states)

    @overload
    def __getitem__(self, index: int) -> Context: ...

    @overload
    def __getitem__(self, index: slice) -> list[Context]: ...

    def __getitem__(self, index: int | slice) -> Context | list[Context]:
        if isinstance(index, slice):
            return [self._describe(state) for state in self._states[index].tolist()]
        return self._describe(int(self._states[index]))

    def __repr__(self) -> str:
        return f"<{len(self):,} contexts>"

    def _describe(self, state: int) -> Context:
        arcs, prefix = [], state
        while prefix:
            arcs.append(self._arc[prefix])
            prefix = self._parent[prefix]
        codes = self._trie.symbol[arcs[::-1]]
        at_start = bool(arcs) and bool(codes[0] == self._alphabet.end)
        context = self._alphabet.decode(codes[int(at_start) :])
        counts, own = np.zeros(len(self._alphabet), np.int32), self._trie.arcs_of(slice(state, state + 1))
        counts[self._trie.symbol[own]] = self._trie.count[own]
        mass = counts + (self._gamma if counts.any() else 1.0)
        return Context(context, int(counts.sum()), float(self._surprises[state]), mass / mass.sum(), at_start, counts)


def context_label(context: Context) -> str:
    symbols = context.context
    return "^" * context.at_start + repr(symbols.tolist() if hasattr(symbols, "tolist") else symbols)


def likeliest(context: Any, alphabet: Alphabet, n: int = 3) -> str:
    """The commonest next symbols of a context or a cluster, each with its probability and its count."""
    codes = [code for code in largest(context.counts, n) if context.counts[code]]
    return ", ".join(f"{alphabet.symbols[c]!r} {context.distribution[c]:.2f} ({context.counts[c]:,})" for c in codes)


def suffix_order(contexts: Sequence[Context]) -> list[tuple[Context, int, int]]:
    """Contexts depth first, each with its depth and its suffix's place in the list. The root's suffix is itself."""
    keyed = [((*((0, symbol) for symbol in each.context[::-1]), *[(1, 0)] * each.at_start), each) for each in contexts]
    keyed.sort(key=lambda pair: pair[0])
    place = {key: i for i, (key, _) in enumerate(keyed)}
    return [(each, len(key), place[key[:-1]]) for key, each in keyed]


def tree_text(contexts: Sequence[Context], alphabet: Alphabet) -> str:
    return "\n".join(
        f"{'  ' * depth}{context_label(each)} ({each.count:,}): {likeliest(each, alphabet)}"
        for each, depth, _ in suffix_order(contexts)
    )
