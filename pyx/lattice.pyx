"""The paths that a beam search kept, and the edits and confidences that follow from them.

Nodes and steps are listed by position. Node 0 lies before the start, and the last node after the end.
"""
cimport cython
from libc.math cimport INFINITY, exp, expf, logf
from libc.stdlib cimport free
from libc.string cimport memcmp, memset

import numpy as np

cdef enum:
    LONGEST_EDIT = 8  # neighbouring changes are joined into one edit up to this length


cdef inline double log_add(double a, double b) noexcept nogil:
    if a < b:
        a, b = b, a
    return a + logf(1 + expf(b - a)) if b > a - 16 else a


@cython.final
cdef class Lattice:
    """`kept` is the input in the model's codes, and `sharpness` scales costs into log-probabilities."""

    def __init__(self, rule_cells not None, kept not None, sharpness):
        self.rule_cells, self.kept, self.sharpness = rule_cells, kept, sharpness
        self.rules = <const Rule*>&self.rule_cells[0, 0]
        self.first_node, self.first_step = np.zeros((2, len(kept) + 2), np.int32)

    def __dealloc__(self):
        free(self.nodes)
        free(self.steps)
        free(self.shares)

    cdef int spell(self, const Step* step, symbol_t* out) noexcept nogil:
        """Write a step's clean symbols, and return how many there are."""
        cdef index_t k, position = self.nodes[step.source].position
        if step.label >= 0:
            for k in range(MAX_CLEAN):
                out[k] = self.rules[step.label].clean[k]
            return self.rules[step.label].n_clean
        if position < 0 or position == self.kept.shape[0]:
            return 0
        out[0] = self.kept[position] if step.label == KEEP else SUBSTITUTE - step.label
        return 1

    cdef void weigh(self) noexcept nogil:
        """Run forward-backward. Going backward first lets the forward pass skip the many dead ends."""
        cdef Py_ssize_t i
        cdef const Step* step
        cdef Node* nodes = self.nodes
        for i in range(self.n_nodes):
            nodes[i].forward = nodes[i].backward = -INFINITY
        nodes[0].forward = nodes[self.n_nodes - 1].backward = 0
        for i in reversed(range(self.n_steps)):
            step = &self.steps[i]
            if nodes[step.target].backward > -INFINITY:
                nodes[step.source].backward = log_add(nodes[step.source].backward,
                                                      nodes[step.target].backward - self.sharpness * step.slack)
        for i in range(self.n_steps):
            step = &self.steps[i]
            if nodes[step.target].backward > -INFINITY:
                nodes[step.target].forward = log_add(nodes[step.target].forward,
                                                     nodes[step.source].forward - self.sharpness * step.slack)

    cdef double mass(self, index_t begin, index_t end, const symbol_t* text, Py_ssize_t length) except -1 nogil:
        """Return the posterior of the paths that read the input begin..end as `text`, by whichever rules."""
        cdef Py_ssize_t i, k, n, base = self.first_node[begin], width = length + 1
        cdef Py_ssize_t size = (self.first_node[end + 1] - base) * width
        cdef symbol_t[MAX_CLEAN] spelled
        cdef const Step* step
        cdef const Node* node
        cdef double share, total = 0
        # shares[node, k] is the part of the node's forward mass that has spelled text[:k] since `begin`.
        reserve(&self.shares, &self.share_capacity, size, sizeof(double))
        memset(self.shares, 0, size * sizeof(double))
        for i in range(base, self.first_node[begin + 1]):
            self.shares[(i - base) * width] = 1
        for i in range(self.first_step[begin + 1], self.first_step[end + 1]):
            step = &self.steps[i]
            node = &self.nodes[step.target]
            if node.backward == -INFINITY or step.source < base:
                continue
            n = self.spell(step, spelled)
            for k in range(width - n):
                share = self.shares[(step.source - base) * width + k]
                if share and memcmp(spelled, text + k, n * sizeof(symbol_t)) == 0:
                    share *= exp(self.nodes[step.source].forward - self.sharpness * step.slack - node.forward)
                    self.shares[(step.target - base) * width + k + n] += share
        for i in range(self.first_node[end], self.first_node[end + 1]):
            share = self.shares[(i - base) * width + length]
            if share:
                total += share * exp(self.nodes[i].forward + self.nodes[i].backward - self.nodes[0].backward)
        return min(total, 1)

    def best_edits(self, index_t margin):
        """Return the best path's clean symbols, its edits, and their confidences.

        An edit is the start and end of what it replaces, and of its replacement among the clean symbols. With a
        `margin`, adjacent changes form one edit, and paths that place the same change up to `margin` steps away agree.
        """
        cdef Py_ssize_t n = self.kept.shape[0], n_steps = 0, n_edits = 0, i, stop, left, right
        clean_array, edit_array = np.empty(MAX_CLEAN * (n + 1), np.int32), np.empty((n, 4), np.int32)
        confidence_array = np.empty(n)
        cdef symbol_t[::1] clean = clean_array
        cdef index_t[:, ::1] edits = edit_array
        cdef double[::1] confidence = confidence_array
        cdef index_t[::1] path, noisy_at, clean_at
        path, noisy_at, clean_at = np.zeros((3, n + 2), np.int32)
        cdef index_t node = self.steps[self.nodes[self.n_nodes - 1].best_step].source
        with nogil:
            self.weigh()
            while self.nodes[node].position > 0:
                n_steps += 1
                path[n - n_steps] = self.nodes[node].best_step
                node = self.steps[self.nodes[node].best_step].source
            for i in range(n_steps):
                path[i] = path[n - n_steps + i]
                noisy_at[i + 1] = self.nodes[self.steps[path[i]].target].position
                clean_at[i + 1] = clean_at[i] + self.spell(&self.steps[path[i]], &clean[clean_at[i]])
            i = 0
            while i < n_steps:
                stop = i + 1
                if self.steps[path[i]].label != KEEP:
                    while margin and stop < min(n_steps, i + LONGEST_EDIT) and self.steps[path[stop]].label != KEEP:
                        stop += 1
                    left, right = max(i - margin, 0), min(stop + margin, n_steps)
                    confidence[n_edits] = self.mass(noisy_at[left], noisy_at[right], &clean[clean_at[left]],
                                                    clean_at[right] - clean_at[left])
                    edits[n_edits, 0], edits[n_edits, 1] = noisy_at[i], noisy_at[stop]
                    edits[n_edits, 2], edits[n_edits, 3] = clean_at[i], clean_at[stop]
                    n_edits += 1
                i = stop
        return clean_array[:clean_at[n_steps]], edit_array[:n_edits], confidence_array[:n_edits]
