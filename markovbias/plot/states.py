"""Pictures of state spaces."""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike

from ..analysis.diagram import symbol_label
from ..data.sequences import Input
from ..models.machines import PredictionMachine
from ..runtime.errors import import_extra, require, require_count
from .canvas import axes, literal

_MAX_LABELS = 64
_MAX_POINTS = 200_000


def chaos_game(points: ArrayLike, ax: Any = None) -> Any:
    """Draw the points that `markovbias.chaos_game` returns."""
    ax, points = axes(ax), np.asarray(points)
    require(points.ndim == 2 and points.shape[1] == 2, f"expected points in the plane, not the shape {points.shape}")
    if len(points) > _MAX_POINTS:  # dots would merge into a solid square
        counts, x, y = np.histogram2d(points[:, 0], points[:, 1], bins=512)
        frequency_matrix(counts.T, ax).images[-1].set_extent((x[0], x[-1], y[0], y[-1]))
    else:
        ax.plot(*points.T, ".", color="black", markersize=min(3, 200 / np.sqrt(len(points) + 1)), markeredgewidth=0)
    ax.set(aspect="equal", xticks=[], yticks=[])
    return ax


def frequency_matrix(counts: ArrayLike, ax: Any = None) -> Any:
    """Draw what `markovbias.frequency_matrix` returns. Darker is commoner."""
    ax, shade = axes(ax), np.log1p(np.asarray(counts))
    ax.imshow(shade, cmap="gray_r", origin="lower", extent=(0, 1, 0, 1), vmax=np.quantile(shade, 0.999) or None)
    ax.set(xticks=[], yticks=[])
    return ax


def state_space(machine: PredictionMachine, sequence: Input, suffix_length: int = 1, ax: Any = None) -> Any:
    """Draw a machine's states along a sequence, coloured by the last symbols. The commonest suffixes are named.

    States of more than two units are projected on their first two principal components.
    """
    require_count("suffix_length", suffix_length)
    codes = machine.alphabet_.encode_one(sequence)[0][:_MAX_POINTS]
    require(len(codes) >= suffix_length, "the sequence is shorter than the suffix")
    windows = sliding_window_view(codes, suffix_length)
    known = windows.min(axis=1) >= 0
    require(known.any(), "the machine knows no suffix of the sequence")
    states = machine.dynamics_.states(codes)[suffix_length - 1 :][known]
    suffixes, group, counts = np.unique(windows[known], axis=0, return_inverse=True, return_counts=True)

    name = "unit" if states.shape[1] <= 2 else "component"
    if states.shape[1] > 2:
        centred = states - states.mean(axis=0)
        states = centred @ np.linalg.eigh(centred.T @ centred)[1][:, ::-1]
    states = np.pad(states, ((0, 0), (0, 1)))[:, :2]

    ax, group = axes(ax), group.ravel()
    colours = import_extra("matplotlib", "plot").colormaps["turbo"](0.1 + np.arange(len(counts)) * 0.618034 % 1 * 0.8)
    ax.scatter(*states.T, c=colours[group], s=2, linewidths=0, rasterized=True)
    backing = {"boxstyle": "round,pad=0.1", "facecolor": "white", "alpha": 0.75, "linewidth": 0}
    for each in np.argsort(-counts, kind="stable")[:_MAX_LABELS]:
        label = literal(
            (" " * (machine.alphabet_.kind != "char")).join(
                symbol_label(machine.alphabet_, code) for code in suffixes[each]
            )
        )
        ax.text(*states[group == each].mean(axis=0), label, ha="center", va="center", fontsize=8, bbox=backing)
    ax.set(xlabel=f"{name} 1", ylabel=f"{name} 2", aspect="equal")
    return ax
