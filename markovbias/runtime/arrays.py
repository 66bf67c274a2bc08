"""Array types, and the few array idioms that many modules share."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

type Array = NDArray[Any]
type Seed = int | np.random.Generator | np.random.RandomState | None


def generator_of(seed: Seed) -> np.random.Generator:
    return np.random.default_rng(seed.randint(2**31, size=4) if isinstance(seed, np.random.RandomState) else seed)


def whole_seed(seed: Seed) -> int | None:
    """A seed that can be used several times, with the same draws each time."""
    return seed if seed is None or isinstance(seed, int | np.integer) else int(generator_of(seed).integers(2**63))


def bounds_of(sizes: Array, dtype: type = np.int32) -> Array:
    """Return where consecutive runs of these sizes start, and where the last one ends."""
    bounds: Array = np.zeros(len(sizes) + 1, dtype)
    np.cumsum(sizes, out=bounds[1:])
    return bounds


def owners(bounds: Array) -> Array:
    """Return the run that each item belongs to."""
    return np.repeat(np.arange(len(bounds) - 1, dtype=np.int32), np.diff(bounds))


def ranges(starts: Array, sizes: Array) -> Array:
    """Concatenate `arange(start, start + size)` over all pairs."""
    bounds = bounds_of(sizes, np.int64)
    return np.asarray(np.arange(bounds[-1]) + np.repeat(starts - bounds[:-1], sizes))


def largest(values: Array, n: int) -> Array:
    """The places of the n largest values, largest first. In a tie the earlier comes first."""
    contenders = np.arange(len(values)) if n >= len(values) else _contenders(values, n)
    return contenders[np.argsort(-values[contenders], kind="stable")]


def _contenders(values: Array, n: int) -> Array:
    least = np.partition(values, -n)[-n]
    above = np.flatnonzero(values > least)
    return np.append(above, np.flatnonzero(values == least)[: n - len(above)])


def into_costs(probability: Array) -> Array:
    """Turn probabilities into costs in nats, in place. Zero costs infinity."""
    with np.errstate(divide="ignore"):
        np.log(probability, out=probability)
    return np.subtract(0, probability, out=probability)


def aligned(values: ArrayLike) -> Array:
    """A copy that starts on a cache line, so that no vector load straddles two."""
    values = np.asarray(values)
    raw = np.empty(values.nbytes + 64, np.uint8)
    copy = raw[-raw.ctypes.data % 64 :][: values.nbytes].view(values.dtype).reshape(values.shape)
    copy[...] = values
    return copy
