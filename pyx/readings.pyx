"""The distinct readings of each word in a lattice.

Any path is the best one but for detours, and each detour ends in a step that is not its target's best. So going back
from every such step finds every reading. A reading's slack is what the best path with it costs over the best of all.
"""
cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport uint32_t, uint64_t

from markovbias._core.common cimport flag_t, index_t, symbol_t
from markovbias._core.lattice cimport KEEP, MAX_CLEAN, Lattice, Step
from markovbias._core.machine cimport StateIndex

import numpy as np

cdef enum:
    LONGEST_DETOUR = 64  # steps on either side
    LETTERS_PER_READING = 16  # on average, at the most


@cython.final
cdef class Readings:
    """`points` is the input, and `spelling` has the code point of each of the model's symbols.

    A word ends at a step that leaves a symbol with `ends_word` as it is.
    """
    cdef Lattice lattice
    cdef StateIndex known
    cdef const uint32_t[::1] points, spelling
    cdef const flag_t[::1] ends_word
    cdef index_t[:, ::1] spans  # where each reading starts and ends in the input, and where it ends in `text`
    cdef uint32_t[::1] text
    cdef float[::1] slack
    cdef Py_ssize_t n_found, n_letters

    def __init__(self, Lattice lattice not None, points not None, spelling not None, ends_word not None):
        self.lattice, self.points, self.spelling, self.ends_word = lattice, points, spelling, ends_word
        self.known, capacity = StateIndex(), len(points) + 16
        self.known.clear(capacity)
        self.spans, self.slack = np.empty((capacity, 3), np.int32), np.empty(capacity, np.float32)
        self.text = np.empty(LETTERS_PER_READING * capacity, np.uint32)

    def within(self, float most_slack):
        """Return the spans, the text and the slacks of the readings that differ from the input, and how many of them
        are the best path's. Those come first.
        """
        cdef Lattice lattice = self.lattice
        cdef const Step* steps = lattice.steps
        cdef index_t[::1] route = np.empty(len(self.points) + 2 * LONGEST_DETOUR + 3, np.int32)
        cdef index_t[::1] best_next = np.empty(lattice.n_nodes, np.int32)
        cdef float[::1] rest = np.empty(lattice.n_nodes, np.float32)  # the least slack from a node to the end
        cdef flag_t[::1] on_best = np.empty(lattice.n_nodes, np.uint8)
        cdef index_t i, first, stop, step, n_best, last = lattice.n_nodes - 1, node = last
        with nogil:
            rest[:], on_best[:] = INFINITY, False
            rest[last] = 0
            for i in reversed(range(lattice.n_steps)):
                if steps[i].slack + rest[steps[i].target] < rest[steps[i].source]:
                    rest[steps[i].source], best_next[steps[i].source] = steps[i].slack + rest[steps[i].target], i
            first = stop = route.shape[0]
            while node:
                first -= 1
                on_best[node], route[first] = True, lattice.nodes[node].best_step
                node = steps[route[first]].source
            self.add_words(&route[first], stop - first, 0)
            n_best = self.n_found

            for i in range(lattice.n_steps):
                if i == lattice.nodes[steps[i].target].best_step or steps[i].slack + rest[steps[i].target] > most_slack:
                    continue
                first, stop, route[LONGEST_DETOUR] = LONGEST_DETOUR, LONGEST_DETOUR + 1, i
                while first and steps[route[first]].source:
                    node = steps[route[first]].source
                    step = lattice.nodes[node].best_step
                    if on_best[node] and self.is_boundary(&steps[step]):
                        break
                    first -= 1
                    route[first] = step
                while stop < 2 * LONGEST_DETOUR and not self.is_boundary(&steps[route[stop - 1]]):
                    route[stop] = best_next[steps[route[stop - 1]].target]
                    stop += 1
                self.add_words(&route[first], stop - first, steps[i].slack + rest[steps[i].target])
        found = np.asarray(self.spans)[:self.n_found], np.asarray(self.text)[:self.n_letters]
        return found[0], found[1].copy(), np.asarray(self.slack)[:self.n_found], n_best

    cdef inline bint is_boundary(self, const Step* step) noexcept nogil:
        cdef symbol_t[MAX_CLEAN] spelled
        cdef index_t n, at = self.lattice.nodes[step.target].position - 1
        if at < 0 or at >= self.points.shape[0]:
            return True
        if not self.ends_word[at] or step.label == KEEP:
            return self.ends_word[at]
        n = self.lattice.spell(step, spelled)
        return n > 0 and self.spelling[spelled[n - 1]] == self.points[at]

    cdef void add_words(self, const index_t* route, Py_ssize_t n_steps, float slack) noexcept nogil:
        cdef Py_ssize_t i, begin = 0
        cdef bint is_changed = False
        for i in range(n_steps):
            is_changed |= self.lattice.steps[route[i]].label != KEEP
            if self.is_boundary(&self.lattice.steps[route[i]]):
                if is_changed:
                    self.add(route + begin, i + 1 - begin, slack)
                begin, is_changed = i + 1, False

    cdef void add(self, const index_t* route, Py_ssize_t n_steps, float slack) noexcept nogil:
        cdef symbol_t[MAX_CLEAN] spelled
        cdef const Step* step
        cdef Py_ssize_t i, k, at = self.n_letters
        cdef index_t position, start = self.lattice.nodes[self.lattice.steps[route[0]].source].position, end = start
        if self.n_found == self.slack.shape[0] or at + MAX_CLEAN * n_steps > self.text.shape[0]:
            return
        for i in range(n_steps):
            step = &self.lattice.steps[route[i]]
            position = self.lattice.nodes[step.source].position
            end = min(self.lattice.nodes[step.target].position, self.points.shape[0])
            if step.label != KEEP:
                for k in range(self.lattice.spell(step, spelled)):
                    self.text[at], at = self.spelling[spelled[k]], at + 1
            elif position < end:
                self.text[at], at = self.points[position], at + 1
        cdef uint64_t key = <uint64_t>start << 32 | end
        for k in range(self.n_letters, at):
            key = ((key ^ key >> 31) + self.text[k]) * 0x9E3779B97F4A7C15ULL
        i = self.known.setdefault(key, self.n_found)
        if i < self.n_found:
            self.slack[i] = min(self.slack[i], slack)
            return
        self.spans[i, 0], self.spans[i, 1], self.spans[i, 2], self.slack[i] = start, end, at, slack
        self.n_found, self.n_letters = i + 1, at
