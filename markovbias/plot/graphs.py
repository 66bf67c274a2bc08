"""Drawing a small automaton."""

from collections import defaultdict
from typing import Any

import numpy as np

from ..errors import require
from ..models.automaton import Automaton
from ..models.stochastic import StochasticAutomaton
from .canvas import axes, symbols_label

MAX_STATES = 40


def automaton(model: Automaton | StochasticAutomaton, min_probability: float = 0.05, ax: Any = None) -> Any:
    """Draw the states on a circle. An arrow's width is its probability, and the unlikely ones are left out.

    A stochastic automaton's states show their likeliest symbols; a deterministic one's symbols are on its arrows.
    """
    n = model.n_states
    require(n <= MAX_STATES, f"{n:,} states are too many to draw; use a model with at most {MAX_STATES}")
    weights: defaultdict[tuple[int, int], float] = defaultdict(float)
    carried: defaultdict[tuple[int, int], list[int]] = defaultdict(list)
    if isinstance(model, StochasticAutomaton):
        weights.update(((source, target), p) for source, target, p in zip(*model.transitions()))
        likeliest = ([code for code in np.argsort(-row)[:4] if row[code] >= row.max() / 4] for row in model.emissions())
        names = ["\n".join(symbols_label(model.alphabet_, [code]) for code in codes) for codes in likeliest]
    else:
        probabilities, targets = model.transitions()
        for source, code in np.argwhere(probabilities >= min_probability):
            weights[source, targets[source, code]] += probabilities[source, code]
            carried[source, targets[source, code]].append(code)
        names = ["start", *map(str, range(1, n))]

    ax, angles = axes(ax), 2 * np.pi * np.arange(n) / n
    places = np.column_stack([np.sin(angles), np.cos(angles)])
    circle = {"boxstyle": "circle,pad=0.4", "facecolor": "#e8f0fa", "edgecolor": "#345"}
    nodes = [
        ax.text(*place, name, ha="center", va="center", fontsize=8, bbox=circle) for place, name in zip(places, names)
    ]
    for (source, target), weight in weights.items():
        if weight < min_probability:
            continue
        start, end, style = places[source], places[target], {"color": "#345", "linewidth": 0.3 + 3 * weight}
        if source == target:
            turn = np.linspace(0, 2 * np.pi, 40)
            ax.plot(*(1.17 * start + 0.11 * np.column_stack([np.sin(turn), np.cos(turn)])).T, **style, alpha=0.7)
            middle = 1.34 * start
        else:
            ends = {"patchA": nodes[source].get_bbox_patch(), "patchB": nodes[target].get_bbox_patch()}
            arrow = {"arrowstyle": "-|>", "connectionstyle": "arc3,rad=0.15", "alpha": 0.7, **ends, **style}
            ax.annotate("", end, start, arrowprops=arrow, zorder=4)
            middle = (start + end) / 2 + 0.075 * (end - start)[::-1] * (1, -1)
        label = ",".join(symbols_label(model.alphabet_, [code]) for code in carried[source, target])
        ax.text(*middle, label, ha="center", va="center", fontsize=9, color="#a03020", zorder=5)
    ax.set(xlim=(-1.45, 1.45), ylim=(-1.45, 1.45), aspect="equal")
    ax.set_axis_off()
    return ax
