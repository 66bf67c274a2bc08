"""The long-run distribution of a Markov chain that is known only by its action on a vector."""

from collections.abc import Callable

import numpy as np

from ..runtime.arrays import Array

_KRYLOV_SIZE = 40
_MAX_RESTARTS = 200
_TOLERANCE = 2e-7  # the transitions are stored in single precision


def stationary_distribution(step: Callable[[Array], Array], n_states: int) -> Array:
    """Solve `step(p) = p` by restarted GMRES, from state 0.

    Every correction lies in the range of `step - identity`, so a periodic or reducible chain gives the time average
    of a run from state 0, where repeated stepping would oscillate or crawl.
    """

    def imbalance(mass: Array) -> Array:
        change = step(mass) - mass
        result: Array = change - change.sum() * distribution  # rounding must not create or lose mass
        return result

    distribution = np.zeros(n_states)
    distribution[0] = 1
    for _ in range(_MAX_RESTARTS):
        residual = imbalance(distribution)
        if abs(residual).sum() < _TOLERANCE:
            distribution = distribution.clip(0)
            return np.asarray(distribution / distribution.sum())
        distribution = distribution + _krylov_correction(imbalance, -residual)
    raise ValueError("the automaton mixes too slowly for its stationary distribution to be found")


def _krylov_correction(operator: Callable[[Array], Array], wanted: Array) -> Array:
    """The vector in the Krylov space of `wanted` that `operator` maps closest to it."""
    basis, hessenberg = np.zeros((_KRYLOV_SIZE + 1, len(wanted))), np.zeros((_KRYLOV_SIZE + 1, _KRYLOV_SIZE))
    basis[0] = wanted / np.linalg.norm(wanted)
    for k in range(_KRYLOV_SIZE):
        image = operator(basis[k])
        hessenberg[: k + 1, k] = basis[: k + 1] @ image
        image -= hessenberg[: k + 1, k] @ basis[: k + 1]
        hessenberg[k + 1, k] = np.linalg.norm(image)
        if hessenberg[k + 1, k] < _TOLERANCE:
            break
        basis[k + 1] = image / hessenberg[k + 1, k]
    correction: Array = np.linalg.lstsq(hessenberg, basis @ wanted, rcond=1e-8)[0] @ basis[:-1]
    return correction
