"""Curves of how well models predict."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ..analysis.anomalies import Surprise
from ..analysis.bias import BiasReport, BiasRow
from ..analysis.selection import Selection
from .canvas import axes, literal


def nnl_curves(curves: Mapping[str, Mapping[int, float]], ax: Any = None) -> Any:
    """Draw NNL against contexts. `curves` maps each model's name to its NNL by number of contexts."""
    ax = axes(ax)
    for name, curve in curves.items():
        ax.plot(*zip(*sorted(curve.items())), marker="o", markersize=3, label=literal(name))
    return _by_contexts(ax)


def bias_report(report: BiasReport, ax: Any = None) -> Any:
    """Draw a report's NNL against contexts, with one standard deviation over the runs on either side."""
    ax, curves = axes(ax), report.curves()
    sizes = [row.n_contexts for row in curves["FPM"]]
    for name, rows in curves.items():
        level = {"linestyle": "--", "marker": ""} if rows[0].n_contexts is None else {}
        draw_spread(ax, sizes, rows * (len(sizes) // len(rows)), label=name, **level)
    ax.axhline(report.untrained, color="black", linestyle="-.", linewidth=1, label="best without training")
    ax.axhline(report.memoryless, color="grey", linestyle=":", label="no memory")
    ax.set_title(f"Training bought {report.training_share:.0%} of the gain")
    return _by_contexts(ax)


def suffix_distances(report: BiasReport, ax: Any = None) -> Any:
    """Draw how the distance between states falls with their shared suffix, at each stage of training."""
    ax = axes(ax)
    for stage, runs in enumerate(zip(*report.geometry)):
        distances = np.mean([each.suffix_distances for each in runs], axis=0)
        ax.semilogy(distances, marker="o", markersize=3, label=f"stage {stage}" if stage else "untrained")
    ax.set(xlabel="length of the shared suffix", ylabel="distance between states")
    return _finished(ax)


def selection_path(selection: Selection, ax: Any = None) -> Any:
    """Draw the criterion against the size of the tree, with the choice marked."""
    ax, best = axes(ax), selection.scores.argmin()
    ax.plot(selection.n_contexts, selection.scores, drawstyle="steps-post")
    ax.plot(selection.n_contexts[best], selection.scores[best], "o", label=f"cutoff {selection.cutoff:.3g}")
    _by_contexts(ax).set_ylabel("held-out NNL" if selection.criterion == "cv" else selection.criterion.upper())
    return ax


def surprise(measured: Surprise, ax: Any = None) -> Any:
    """Draw the surprise of each window along a sequence, at the window's middle."""
    ax, n = axes(ax), len(measured.windows)
    window = len(measured.costs) - n + 1
    ax.plot(np.arange(n) + (window - 1) / 2, measured.windows, linewidth=0.8, label=f"window of {window:,}")
    ax.axhline(measured.costs.mean(), color="grey", linestyle=":", label="mean")
    ax.set(xlabel="position", ylabel="surprise, nats per symbol")
    return _finished(ax)


def draw_spread(ax: Any, places: Sequence[int | None], rows: Sequence[BiasRow], **style: Any) -> Any:
    means, spreads = np.array([(row.mean, row.std) for row in rows]).T
    [line] = ax.plot(places, means, **{"marker": "o", "markersize": 3} | style)
    ax.fill_between(places, means - spreads, means + spreads, color=line.get_color(), alpha=0.2, linewidth=0)
    return line


def _by_contexts(ax: Any) -> Any:
    ax.set(xscale="log", xlabel="contexts", ylabel="NNL")
    return _finished(ax)


def _finished(ax: Any) -> Any:
    ax.grid(alpha=0.3)
    ax.legend()
    return ax
