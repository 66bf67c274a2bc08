"""The cheapest path through states of which any can follow any other, at a price."""
from libc.stdint cimport int16_t, int32_t, int64_t

from markovbias._core.common cimport flag_t

import numpy as np


def cheapest_states(const int16_t[:, ::1] costs not None, const int32_t[::1] switch not None,
                    const int64_t[::1] document not None, const int32_t[:, ::1] entry not None,
                    const int32_t[:, ::1] extra not None):
    """Return a state for each row of `costs`.

    Changing state at row i costs switch[i] and the document's `entry` for the new state. A negative `switch` starts
    afresh. Every row also costs its document's `extra`.
    """
    cdef Py_ssize_t i, k, best = 0, n = costs.shape[0], n_states = costs.shape[1]
    path_array = np.empty(n, np.int64)
    cdef int64_t[::1] path = path_array
    cdef flag_t[:, ::1] is_entered = np.empty((n, n_states), np.uint8)
    cdef int32_t[::1] total = np.zeros(n_states, np.int32)
    cdef int32_t least = 0, entering, staying
    with nogil:
        for i in range(n):
            for k in range(n_states):
                entering, staying = max(switch[i], 0) + entry[document[i], k], total[k] - least
                is_entered[i, k] = switch[i] < 0 or entering < staying
                total[k] = (entering if is_entered[i, k] else staying) + costs[i, k] + extra[document[i], k]
            best = 0
            for k in range(n_states):
                best = k if total[k] < total[best] else best
            path[i], least = best, total[best]
        for i in reversed(range(n - 1)):
            if not is_entered[i + 1, path[i + 1]]:
                path[i] = path[i + 1]
    return path_array
