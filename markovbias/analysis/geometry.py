"""How Markovian a state space is."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ..data.containers import plain
from ..models.dynamics import Dynamics, DynamicsLike, FunctionDynamics, as_dynamics
from ..runtime.arrays import Array
from ..runtime.errors import require, require_count

_MAX_STATES = 2**17


@dataclass(frozen=True)
class Geometry:
    """In a Markovian state space, `suffix_distances` falls fast, and a `contraction_bound` below 1 guarantees that."""

    suffix_distances: Array  # [n]: the RMS distance between states whose last n symbols agree; NaN if no two do
    fixed_points: Array | None  # a row for each symbol; None if the dynamics are a function
    contraction_bound: float | None

    @property
    def decay(self) -> float:
        """The mean factor by which each further shared symbol shrinks the distance, over the first four."""
        n = min(int(np.count_nonzero(np.isfinite(self.suffix_distances))) - 1, 4)
        spread = self.suffix_distances[0]
        return float((self.suffix_distances[n] / spread) ** (1 / n)) if n > 0 and spread > 0 else np.nan


def state_geometry(dynamics: DynamicsLike, codes: ArrayLike, max_suffix: int = 10) -> Geometry:
    """Measure the states that some dynamics, or any function from codes to states, reach along `codes`."""
    require_count("max_suffix", max_suffix, maximum=1000)
    driven: Dynamics = as_dynamics(dynamics)
    codes = np.asarray(plain(codes))[:_MAX_STATES]
    require(codes.size, "there are no symbols")
    states = driven.states(codes).astype(np.float64)
    distances = np.full(max_suffix + 1, np.nan)
    at = np.flatnonzero(codes >= 0)
    group = np.zeros(len(at), np.int64)
    for length in range(max_suffix + 1):
        _, group, sizes = np.unique(group, return_inverse=True, return_counts=True)
        shared = sizes[group] > 1
        if not shared.any():
            break
        means = np.column_stack([np.bincount(group, column) for column in states[at].T]) / sizes[:, None]
        at, group = at[shared], group[shared]
        # Within a group, the mean squared distance of pairs is twice the unbiased variance.
        squares = ((states[at] - means[group]) ** 2).sum(axis=1) * sizes[group] / (sizes[group] - 1)
        distances[length] = np.sqrt(2 * squares.mean())
        goes_on = (at >= length) & (codes[(at - length).clip(0)] >= 0)
        at, group = at[goes_on], group[goes_on] * (int(codes.max()) + 1) + codes[at[goes_on] - length]
    if isinstance(driven, FunctionDynamics):
        return Geometry(distances, None, None)
    return Geometry(distances, driven.fixed_points(), driven.contraction_bound)
