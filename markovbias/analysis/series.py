"""Turning a real-valued series into symbols."""

import numpy as np
from numpy.typing import ArrayLike

from ..data.containers import plain
from ..runtime.arrays import Array
from ..runtime.errors import require, require_count


def symbolize(series: ArrayLike, cuts: ArrayLike | None = None, *, quantiles: int | ArrayLike | None = None) -> Array:
    """Give each value the number of cut points at or below it.

    Args:
        cuts: The cut points.
        quantiles: Instead, cut at these quantiles of the series, or into this many equally frequent symbols.
    """
    values = np.asarray(plain(series), np.float64)
    require(values.ndim == 1, f"a series has one dimension, not {values.ndim}")
    missing = np.flatnonzero(np.isnan(values))
    require(not len(missing), f"the series has no value at position {missing[:1].sum()}; fill or drop it")
    require((cuts is None) != (quantiles is None), "give either cuts or quantiles")
    if isinstance(quantiles, int | np.integer):
        require_count("quantiles", quantiles, minimum=2)
        quantiles = np.arange(1, quantiles) / quantiles
    if quantiles is not None:
        require(len(values), "an empty series has no quantiles")
        cuts = np.quantile(values, np.asarray(quantiles))
    points = np.sort(np.asarray(cuts, np.float64).ravel())
    require(not np.isnan(points).any(), "a cut point is NaN")
    return np.searchsorted(points, values, "right")
