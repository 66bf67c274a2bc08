"""How far each context's distribution lies from its suffix's."""
from libc.math cimport log

from markovbias._core.common cimport count_t, index_t, pause_at_times

import numpy as np


def divergences(const index_t[::1] first not None, const index_t[::1] link not None,
                const index_t[::1] shorter not None, const count_t[::1] count not None,
                const count_t[::1] total not None, double gamma, Py_ssize_t n_symbols):
    """Return each state's Kullback-Leibler divergence from its link, with `gamma` added to every count.

    Only the state's own arcs are visited: the other symbols' terms follow from one sum over the link's arcs.
    """
    divergence_array = np.zeros(len(link))
    cdef double[::1] divergence = divergence_array, sum_of_logs = np.zeros(len(link))
    cdef double[::1] log_count = np.log(np.maximum(np.asarray(count) + gamma, 1e-300))
    cdef double log_gamma = log(gamma) if gamma else 0, seen, unseen, mass
    cdef index_t state, arc
    with nogil:
        for state in range(link.shape[0]):
            seen, unseen = 0, 0
            pause_at_times(state)
            for arc in range(first[state], first[state + 1]):
                sum_of_logs[state] += log_count[arc] - log_gamma
                if state:
                    seen += (count[arc] + gamma) * (log_count[arc] - log_count[shorter[arc]])
                    unseen += log_count[shorter[arc]] - log_gamma
            mass = total[state] + gamma * n_symbols
            if state and mass:
                divergence[state] = max(0, (seen + gamma * (unseen - sum_of_logs[link[state]])) / mass
                                        + log((total[link[state]] + gamma * n_symbols) / mass))
    return divergence_array
