"""The chaotic sequences that prediction machines were first tried on."""

import numpy as np

from ..analysis.series import symbolize
from ..runtime.errors import import_extra, require_count


def load_laser() -> str:
    """The Santa Fe laser's differences, cut at 0 and at their 10% and 90% quantiles: a to d, from falling to rising."""
    differences = np.diff(import_extra("reservoirpy.datasets", "papers").santafe_laser().ravel().astype(np.float64))
    return "".join("abcd"[code] for code in symbolize(differences, [0, *np.quantile(differences, [0.1, 0.9])]))


def feigenbaum(length: int) -> str:
    """The logistic map's sequence at the onset of chaos, over "1" and "2"."""
    require_count("length", length, minimum=0)
    older, newer = "2", "21"
    while len(newer) < length:
        older, newer = newer, newer + older + older
    return newer[:length]
