"""Exact most-probable-path decoding.

Arcs are grouped by target and label, so that the channel's cost is added once a group. Within a group they are tiled
by source, four states to a vector. No back-pointers are kept: the way back is worked out from the scores.
"""
from libc.math cimport INFINITY

from markovbias._core.common cimport index_t

cdef extern from "minplus.h" nogil:
    float cheapest_arrival(const float* scores, const index_t* sources, const float* costs, Py_ssize_t n)

TILE = 4


cdef class Trellis:
    cdef const index_t[::1] first_group, label, first_tile, source
    cdef const float[:, ::1] cost

    def __init__(self, first_group not None, label not None, first_tile not None, source not None, cost not None):
        self.first_group, self.label, self.first_tile = first_group, label, first_tile
        self.source, self.cost = source, cost

    cdef inline float arrival(self, index_t group, const float* scores) noexcept nogil:
        cdef index_t tile = self.first_tile[group]
        return cheapest_arrival(scores, &self.source[tile], &self.cost[tile, 0], self.first_tile[group + 1] - tile)

    def forward(self, const float[:, ::1] label_costs not None, const index_t[::1] observed not None,
                float[:, ::1] scores not None):
        """Fill scores[t + 1] from scores[t], each less its least score. Returns how many symbols some path explains."""
        cdef Py_ssize_t t = 0, state, n_states = self.first_group.shape[0] - 1
        cdef const float* channel
        cdef float* reached
        cdef float best, least
        cdef index_t group
        with nogil:
            while t < observed.shape[0]:
                channel, reached, least = &label_costs[observed[t], 0], &scores[t + 1, 0], INFINITY
                for state in range(n_states):
                    best = INFINITY
                    for group in range(self.first_group[state], self.first_group[state + 1]):
                        if channel[self.label[group]] < INFINITY:
                            best = min(best, self.arrival(group, &scores[t, 0]) + channel[self.label[group]])
                    reached[state], least = best, min(least, best)
                if least == INFINITY:
                    break
                for state in range(n_states):
                    reached[state] -= least
                t += 1
        return t

    def backward(self, const float[:, ::1] label_costs not None, const index_t[::1] observed not None,
                 const float[:, ::1] scores not None, index_t state, index_t[::1] labels not None):
        """Write the labels of the best path that ends in `state`, and return the state that it starts in."""
        cdef Py_ssize_t t
        cdef index_t group, tile, k, source = 0
        cdef float best, cost
        with nogil:
            for t in reversed(range(observed.shape[0])):
                best = INFINITY
                for group in range(self.first_group[state], self.first_group[state + 1]):
                    for tile in range(self.first_tile[group], self.first_tile[group + 1]):
                        for k in range(4):
                            cost = scores[t, self.source[tile] + k] + self.cost[tile, k]
                            cost += label_costs[observed[t], self.label[group]]
                            if cost < best:
                                best, source, labels[t] = cost, self.source[tile] + k, self.label[group]
                state = source
        return state
