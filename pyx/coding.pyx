"""Turning symbols' numbers and tokens into codes, and the other passes over users' lists."""
from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t

from markovbias._core.common cimport UNKNOWN, pause_at_times, symbol_t

import numpy as np

ctypedef fused number_t:
    uint8_t
    uint32_t
    int32_t
    int64_t


def look_up(const number_t[::1] numbers not None, const symbol_t[::1] table not None,
            const int64_t[::1] bounds not None, Py_ssize_t gap, symbol_t[::1] codes not None):
    """Write the numbers' codes, leaving `gap` places free at each bound between sequences. Count the unknown ones.

    A number outside the table gets its last entry. The outer bounds may lie beyond the numbers.
    """
    cdef uint64_t last = table.shape[0] - 1
    cdef Py_ssize_t t, sequence, n_unknown = 0
    cdef symbol_t code
    with nogil:
        for sequence in range(bounds.shape[0] - 1):
            for t in range(max(bounds[sequence], 0), min(bounds[sequence + 1], numbers.shape[0])):
                code = codes[t + sequence * gap] = table[min(<uint64_t><int64_t>numbers[t], last)]
                n_unknown += code == UNKNOWN
    return n_unknown


def occurring(const number_t[::1] numbers not None, Py_ssize_t limit):
    """Return the distinct numbers, in order. All must lie in 0..limit."""
    seen_array = np.zeros(limit, np.uint8)
    cdef uint8_t[::1] seen = seen_array
    cdef Py_ssize_t t
    with nogil:
        for t in range(numbers.shape[0]):
            seen[numbers[t]] = True
    return np.flatnonzero(seen_array)


def token_codes(tokens not None, dict index not None):
    array = np.empty(len(tokens), np.int32)
    cdef symbol_t[::1] codes = array
    cdef Py_ssize_t t = 0
    for token in tokens:
        code = index.get(token)
        codes[t], t = UNKNOWN if code is None else code, t + 1
    return array


def types_of(items not None):
    cdef Py_ssize_t t = 0
    types, last = set(), None
    for item in items:
        if type(item) is not last:
            last = type(item)
            types.add(last)
        t += 1
        pause_at_times(t)
    return types


def lengths_of(items not None):
    array = np.empty(len(items), np.int64)
    cdef int64_t[::1] lengths = array
    cdef Py_ssize_t i
    for i, item in zip(range(lengths.shape[0]), items):
        lengths[i] = len(item)
        pause_at_times(i)
    return array
