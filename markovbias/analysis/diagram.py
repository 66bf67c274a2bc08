"""A small model as nodes and edges, for any way of drawing it."""

from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from ..data.alphabet import Alphabet
from ..models.automaton import Automaton
from ..models.base import Model
from ..models.contexts import context_label, likeliest, suffix_order
from ..models.machines import PredictionMachine
from ..models.stochastic import StochasticAutomaton
from ..models.vlmm import VLMM
from ..runtime.errors import require


@dataclass(frozen=True)
class Diagram:
    nodes: list[str]
    edges: list[tuple[int, int, str, float]]  # source, target, label and probability


def symbol_label(alphabet: Alphabet, code: int) -> str:
    label = str(alphabet.symbols[code])
    return "␣" if label == " " else label if label.isprintable() else repr(label)


def tree_diagram(model: VLMM, n_contexts: int) -> Diagram:
    """The most surprising contexts, depth first. An edge leads from a suffix, with the share of its count."""
    listed = suffix_order(model.top_contexts(n_contexts))
    nodes = [f"{context_label(each)}\n{likeliest(each, model.alphabet_, 2)}" for each, _, _ in listed]
    edges = [(parent, i, "", each.count / listed[parent][0].count) for i, (each, _, parent) in enumerate(listed) if i]
    return Diagram(nodes, edges)


def automaton_diagram(drawn: Model, min_probability: float, max_states: int) -> Diagram:
    """A stochastic automaton's states show their likeliest symbols; a deterministic one's symbols are on its edges."""
    if not isinstance(drawn, VLMM | PredictionMachine | Automaton | StochasticAutomaton):
        raise ValueError(
            f"a {type(drawn).__name__} has no graph; extract one with a PredictionMachine over its dynamics"
        )
    model = drawn.to_automaton()
    n, alphabet = model.n_states, model.alphabet_
    require(n <= max_states, f"{n:,} states are too many to draw; use a model with at most {max_states:,}")
    if isinstance(model, StochasticAutomaton):
        commonest = ([code for code in np.argsort(-row)[:4] if row[code] >= row.max() / 4] for row in model.emissions())
        nodes = ["\n".join(symbol_label(alphabet, code) for code in codes) for codes in commonest]
        arcs = zip(*(array.tolist() for array in model.transitions()))
        return Diagram(nodes, [(source, target, "", p) for source, target, p in arcs if p >= min_probability])
    probabilities, targets = model.transitions()
    carried = defaultdict[tuple[int, int], list[int]](list)
    for source, code in np.argwhere(probabilities >= min_probability).tolist():
        carried[source, int(targets[source, code])].append(code)
    edges = [
        (*ends, ",".join(symbol_label(alphabet, code) for code in codes), float(probabilities[ends[0], codes].sum()))
        for ends, codes in carried.items()
    ]
    return Diagram(["root", *map(str, range(1, n))], edges)
