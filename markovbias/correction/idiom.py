"""A text's own language: its period's spelling, its capitals, quotes and spacing, its names.

A symbol that follows a context c times, where the context has N successors of T kinds, gets

    P(x | context) = (c − 1 + (T + θ T) · P(x | shorter context)) / (N + θ T)

Each count is one less, so that no place vouches for itself, and the text can be priced by its own model. That lets
expectation maximisation find how far to trust it, λ, against the model of the language. An error that recurs does
vouch for itself, so this model only speaks to the ranker, and is kept out of the search.
"""

from dataclasses import dataclass

import numpy as np

from .._core.trie import run_sums
from ..models.automaton import Automaton
from ..models.table import Rows
from ..models.trie import Growth, grow_trie
from ..runtime.arrays import Array, into_costs
from .mixture import mixed_costs, mixing_share
from .predictor import UNSEEN_COST, Predictor

_DEPTH = 7  # about a word and its neighbour's edge
_ESCAPE = 1.0  # θ, as Witten and Bell have it
_MOST_TO_FIT, _RUN = 2**14, 2**10  # characters, which are plenty for one number


@dataclass(frozen=True)
class Idiom:
    model: Automaton
    share: float  # λ
    gain: float  # of the mixture over the language's model, in nats a character

    @staticmethod
    def of(points: Array, predictor: Predictor, n_jobs: int | None) -> Idiom:
        codes, alphabet = predictor.codes(points), predictor.alphabet
        trie = grow_trie(codes, len(alphabet), Growth(_DEPTH, 2), n_jobs, bool)
        n_arcs = np.diff(trie.first)
        total = (run_sums(trie.count, trie.first) + _ESCAPE * n_arcs).clip(1e-9).astype(np.float32)
        rest = np.where(n_arcs, (1 + _ESCAPE) * n_arcs / total, 1).astype(np.float32)
        own = ((trie.count - 1) / total.repeat(n_arcs)).astype(np.float32)
        rest[0] /= len(alphabet)
        own[: n_arcs[0]] += rest[0]
        for level in trie.level_spans()[1:]:
            arcs = trie.arcs_of(level)
            own[arcs] += rest[level].repeat(n_arcs[level]) * own.take(trie.shorter[arcs])
        flat = np.arange(len(rest)) == 0
        rows = Rows(trie.first, trie.link, flat, into_costs(rest), trie.symbol, into_costs(own), trie.target)
        model = Automaton(alphabet, rows.pack(trie.n_symbols, n_jobs), _DEPTH)
        some = codes[np.arange(len(codes)) // _RUN % (1 + len(codes) // _MOST_TO_FIT) == 0]
        main, mine = predictor.costs(some), model.code_costs(some, 1).clip(0, UNSEEN_COST)
        share = mixing_share(main, mine)
        return Idiom(model, share, float(np.mean(main - mixed_costs(main, mine, share))))

    def costs(self, codes: Array) -> Array:
        return self.model.code_costs(codes, 1).clip(0, UNSEEN_COST)
