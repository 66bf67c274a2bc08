"""Hierarchical smoothing of a tree of counts.

A state mixes its own counts with its link's distribution:

    P(x | s) = (own(s, x) + escape(s) P(x | link)) / (sum of own(s, .) + escape(s))

Both `own` and `escape` are weighted sums of a few features of the counts. Kneser-Ney and Dirichlet smoothing are
particular weights. States of one class (depth and kind) share their weights: `weights[class, OWN or ESCAPE, feature]`.
"""
from libc.math cimport sqrtf

from markovbias._core.common cimport count_t, flag_t, index_t, pause_at_times, prefetch

import numpy as np

cdef enum:
    OWN = 0
    ESCAPE = 1
    FEATURES = 8
    KINDS = 4
    LOOKAHEAD = 16
    SMALL = 48
    MAX_STEPS = 1024  # more than any tree is deep

N_FEATURES, N_KINDS = FEATURES, KINDS


cdef inline void work_out(count_t count, count_t distinct, float* features) noexcept nogil:
    """`distinct` is Kneser-Ney's continuation count: in how many longer contexts the symbol was seen."""
    cdef float repeats = count - distinct
    features[0] = count == 1
    features[1] = (distinct == 1) & (count > 1)
    features[2] = distinct == 2
    features[3] = distinct >= 3
    features[4] = max(distinct - 3, 0)
    features[5] = repeats
    features[6] = sqrtf(repeats)
    features[7] = 0  # the constant, which belongs to the state


cdef float[SMALL][SMALL][FEATURES] of_small_counts
for small_count in range(SMALL):
    for small_distinct in range(small_count + 1):
        work_out(small_count, small_distinct, of_small_counts[small_count][small_distinct])


cdef inline const float* describe_arc(count_t count, count_t distinct, float* spare) noexcept nogil:
    if 0 <= distinct <= count < SMALL:
        return of_small_counts[count][distinct]
    work_out(count, distinct, spare)
    return spare


cdef inline float dot(const float* a, const float* b) noexcept nogil:
    return ((a[0] * b[0] + a[4] * b[4]) + (a[2] * b[2] + a[6] * b[6])
            + ((a[1] * b[1] + a[5] * b[5]) + (a[3] * b[3] + a[7] * b[7])))


cdef class Counts:
    """A tree of counts, seen through the states that are `active`. The others defer wholly to their links."""
    cdef const index_t[::1] first, link, shorter
    cdef const count_t[::1] count, total
    cdef const flag_t[::1] active
    cdef count_t[::1] distinct

    def __init__(self, first not None, link not None, shorter not None, count not None, total not None,
                 active not None):
        cdef index_t state, arc
        self.first, self.link, self.shorter = first, link, shorter
        self.count, self.total, self.active = count, total, active
        self.distinct = count.copy()
        with nogil:
            for state in range(1, self.link.shape[0]):
                pause_at_times(state)
                if self.active[state]:
                    for arc in range(self.first[state], self.first[state + 1]):
                        self.distinct[self.shorter[arc]] -= max(self.count[arc] - 1, 0)

    @property
    def continuation_counts(self):
        return np.asarray(self.distinct)

    cdef inline int describe_state(self, index_t state, float* features) noexcept nogil:
        """Sum the features of a state's arcs, and return the state's kind."""
        cdef float[FEATURES] spare, sums
        cdef const float* of_arc
        cdef index_t arc
        cdef int k
        for k in range(FEATURES):
            sums[k] = k == FEATURES - 1
        for arc in range(self.first[state], self.first[state + 1]):
            of_arc = describe_arc(self.count[arc], self.distinct[arc], spare)
            for k in range(FEATURES):
                sums[k] += of_arc[k]
        for k in range(FEATURES):
            features[k] = sums[k]
        cdef bint deterministic = features[0] + features[1] + features[2] + features[3] == 1
        return deterministic + 2 * (self.total[state] == self.total[self.link[state]])

    def smooth(self, index_t begin, index_t end, const float[:, :, ::1] weights not None, float root_floor,
               float[::1] probability not None, float[::1] backoff not None):
        """Write the arcs' probabilities and the back-off weights of one depth's states. Shallower ones come first."""
        cdef float[FEATURES] features
        cdef float escape, scale, inherited
        cdef const float* own
        cdef const float* of_arc
        cdef index_t state, arc
        cdef int kind
        with nogil:
            for state in range(begin, end):
                if state + LOOKAHEAD < end:
                    prefetch(&self.total[self.link[state + LOOKAHEAD]])
                kind = self.describe_state(state, features)
                own = &weights[kind, OWN, 0]
                scale, backoff[state] = 0, 1
                if self.active[state]:
                    escape = dot(&weights[kind, ESCAPE, 0], features)
                    features[FEATURES - 1] = 0
                    scale = 1 / (dot(own, features) + escape)
                    backoff[state] = escape * scale
                for arc in range(self.first[state], self.first[state + 1]):
                    prefetch(&probability[self.shorter[min(arc + 3 * LOOKAHEAD, self.shorter.shape[0] - 1)]])
                    of_arc = describe_arc(self.count[arc], self.distinct[arc], features)
                    inherited = probability[self.shorter[arc]] if state else root_floor
                    probability[arc] = dot(own, of_arc) * scale + backoff[state] * inherited

    def describe(self, const index_t[::1] states not None, const index_t[::1] arcs not None):
        """Return the kind and features of each of `states`, and the features of each of `arcs`."""
        kind_array = np.empty(len(states), np.int32)
        state_array = np.empty((len(states), FEATURES), np.float32)
        arc_array = np.empty((len(arcs), FEATURES), np.float32)
        cdef index_t[::1] kind = kind_array
        cdef float[:, ::1] of_state = state_array, of_arc = arc_array
        cdef Py_ssize_t i
        with nogil:
            for i in range(states.shape[0]):
                kind[i] = self.describe_state(states[i], &of_state[i, 0])
            for i in range(arcs.shape[0]):
                work_out(self.count[arcs[i]], self.distinct[arcs[i]], &of_arc[i, 0])
        return kind_array, state_array, arc_array


def held_out_gradient(const index_t[::1] bounds not None, const float[::1] repeats not None,
                      const index_t[::1] classes not None, const float[:, ::1] of_state not None,
                      const float[:, ::1] of_arc not None, const float[:, :, ::1] weights not None,
                      double root_floor):
    """Return the gradient, in the weights, of the cost of held-out events.

    Event i has the steps bounds[i]..bounds[i + 1], deepest state first, and counts repeats[i] times.
    """
    gradient_array = np.zeros_like(weights)
    cdef float[:, :, ::1] gradient = gradient_array
    cdef double[MAX_STEPS][4] saved
    cdef Py_ssize_t event, step, k, i
    cdef double p, escape, scale, pull
    cdef float on_arc, on_own, on_escape
    cdef const float* w
    cdef float* g
    with nogil:
        for event in range(bounds.shape[0] - 1):
            p = root_floor
            for step in reversed(range(bounds[event], bounds[event + 1])):
                i, w = step - bounds[event], &weights[classes[step], OWN, 0]
                escape = dot(w + FEATURES, &of_state[step, 0])
                scale = 1 / (dot(w, &of_state[step, 0]) - w[FEATURES - 1] + escape)
                saved[i][0], saved[i][1], saved[i][2] = scale, escape * scale, p
                p = dot(w, &of_arc[step, 0]) * scale + escape * scale * p
                saved[i][3] = p
            pull = -repeats[event] / max(p, 1e-20)  # the gradient is single precision
            for step in range(bounds[event], bounds[event + 1]):
                i, g = step - bounds[event], &gradient[classes[step], OWN, 0]
                on_arc = pull * saved[i][0]
                on_own, on_escape = on_arc * saved[i][3], on_arc * (saved[i][2] - saved[i][3])
                for k in range(FEATURES):
                    g[k] += on_arc * of_arc[step, k] - on_own * of_state[step, k]
                for k in range(FEATURES):
                    g[FEATURES + k] += on_escape * of_state[step, k]
                pull *= saved[i][1]
    return gradient_array


def add_to_shorter(count_t[::1] counts not None, const index_t[::1] shorter not None, index_t n_root_arcs):
    """Add each arc's count to every arc down its back-off chain."""
    cdef index_t arc
    with nogil:
        for arc in reversed(range(n_root_arcs, counts.shape[0])):
            if counts[arc]:
                counts[shorter[arc]] += counts[arc]
