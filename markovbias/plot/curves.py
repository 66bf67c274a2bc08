"""How prediction improves with the number of contexts."""

from collections.abc import Mapping
from typing import Any

from .canvas import axes, literal


def nnl_curves(curves: Mapping[str, Mapping[int, float]], ax: Any = None) -> Any:
    """Draw NNL against contexts. `curves` maps each model's name to its NNL by number of contexts."""
    ax = axes(ax)
    for name, curve in curves.items():
        ax.plot(*zip(*sorted(curve.items())), marker="o", markersize=3, label=literal(name))
    ax.set(xscale="log", xlabel="contexts", ylabel="NNL")
    ax.grid(alpha=0.3)
    ax.legend()
    return ax
