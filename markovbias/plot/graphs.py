"""Drawing a tree of contexts, or a small automaton."""

from typing import Any

import numpy as np

from ..analysis.diagram import automaton_diagram, tree_diagram
from ..models.base import Model
from ..models.vlmm import VLMM
from .canvas import axes, literal

MAX_STATES = 40
_FACE = {"facecolor": "#e8f0fa", "edgecolor": "#345"}


def tree(model: VLMM, n_contexts: int = 20, ax: Any = None) -> Any:
    """Draw the most surprising contexts, each to the right of its suffix, with its likeliest next symbols."""
    ax, diagram = axes(ax), tree_diagram(model, n_contexts)
    places = np.zeros((len(diagram.nodes), 2))
    for parent, child, _, share in diagram.edges:  # a first child shares its parent's row
        places[child] = places[parent, 0] + 1, places[child - 1, 1] - (child > parent + 1)
        corner = places[parent, 0], places[child, 1]
        ax.plot(*zip(places[parent], corner, places[child]), color="#345", linewidth=0.4 + 2 * share)
    for place, label in zip(places, diagram.nodes):
        ax.text(*place, literal(label), ha="center", va="center", fontsize=7, bbox={"boxstyle": "round", **_FACE})
    ax.set(xlim=(-0.5, places[:, 0].max() + 0.5), ylim=(places[:, 1].min() - 0.5, 0.5))
    ax.set_axis_off()
    return ax


def automaton(model: Model, min_probability: float = 0.05, ax: Any = None) -> Any:
    """Draw the automaton on a circle. An arrow's width is its probability, and the unlikely ones are left out."""
    diagram = automaton_diagram(model, min_probability, MAX_STATES)
    ax, angles = axes(ax), np.linspace(0, 2 * np.pi, len(diagram.nodes), endpoint=False)
    places, circle = np.column_stack([np.sin(angles), np.cos(angles)]), {"boxstyle": "circle,pad=0.4", **_FACE}
    nodes = [
        ax.text(*place, literal(label), ha="center", va="center", fontsize=8, bbox=circle)
        for place, label in zip(places, diagram.nodes)
    ]
    for source, target, label, weight in diagram.edges:
        start, end, style = (
            places[source],
            places[target],
            {"color": "#345", "linewidth": 0.3 + 3 * weight, "alpha": 0.7},
        )
        if source == target:
            turn = np.linspace(0, 2 * np.pi, 40)
            ax.plot(*(1.17 * start + 0.11 * np.column_stack([np.sin(turn), np.cos(turn)])).T, **style)
            middle = 1.34 * start
        else:
            ends = {"patchA": nodes[source].get_bbox_patch(), "patchB": nodes[target].get_bbox_patch()}
            arrow = {"arrowstyle": "-|>", "connectionstyle": "arc3,rad=0.15", **ends, **style}
            ax.annotate("", end, start, arrowprops=arrow, zorder=4)
            middle = (start + end) / 2 + 0.075 * (end - start)[::-1] * (1, -1)
        ax.text(*middle, literal(label), ha="center", va="center", fontsize=9, color="#a03020", zorder=5)
    ax.set(xlim=(-1.45, 1.45), ylim=(-1.45, 1.45), aspect="equal")
    ax.set_axis_off()
    return ax
