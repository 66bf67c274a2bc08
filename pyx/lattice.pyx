"""The paths that a beam search kept, and the edits and confidences that follow from them.

Nodes and steps are listed by position. Node 0 lies before the start, and the last node after the end.
"""
cimport cython
from libc.math cimport INFINITY, exp, expf, logf
from libc.stdlib cimport free
from libc.string cimport memcmp, memset

from heapq import heappop, heappush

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
        self.first_node, self.first_step = np.empty((2, len(kept) + 3), np.int32)
        self.first_node[:], self.first_step[:] = 0, 0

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

    def paths(self):
        """Yield paths with their posteriors, best first. A path is its steps, from the first symbol to the last.

        Every path is the best one but for some detours, and a detour costs its step's slack. Each path that comes off
        the heap adds those that differ from it by one more detour, nearer the start.
        """
        cdef index_t[::1] route = np.empty(self.kept.shape[0] + 2, np.int32)
        cdef index_t node, step, at, n_taken, n_detours, last, taken
        cdef const Node* nodes = self.nodes
        heap = [(0.0, ())]
        while heap:
            slack, detours = heappop(heap)
            node, at, n_taken, n_detours = self.n_nodes - 1, route.shape[0], 0, len(detours)
            while node:
                step = nodes[node].best_step
                if n_taken < n_detours and self.steps[detours[n_taken]].target == node:
                    step, n_taken = detours[n_taken], n_taken + 1
                at -= 1
                route[at], node = step, self.steps[step].source
            yield np.array(route[at + 1:route.shape[0] - 1]), exp(-self.sharpness * slack - nodes[0].backward)

            last = self.steps[detours[n_detours - 1]].target if detours else self.n_nodes
            for taken in np.asarray(route[at:]).tolist():
                node = self.steps[taken].target
                for step in range(self.first_step[nodes[node].position], self.first_step[nodes[node].position + 1]):
                    if self.steps[step].target == node < last and step != taken:
                        heappush(heap, (slack + max(self.steps[step].slack, 0), (*detours, step)))

    def live_steps(self):
        """Return the steps that lie on a whole path, as (source, target, start, end, label, cost, posterior, clean)."""
        cdef symbol_t[MAX_CLEAN] spelled
        cdef Node source, target
        cdef Step step
        found = []
        for i in range(self.first_step[1], self.first_step[self.kept.shape[0] + 1]):
            step = self.steps[i]
            source, target = self.nodes[step.source], self.nodes[step.target]
            if target.backward > -INFINITY:
                posterior = exp(source.forward - self.sharpness * step.slack + target.backward - self.nodes[0].backward)
                clean = [spelled[k] for k in range(self.spell(&step, spelled))]
                found.append((step.source, step.target, source.position, target.position, step.label,
                              step.slack + target.cost - source.cost, posterior, clean))
        return found

    def edits_along(self, const index_t[::1] path not None, index_t margin):
        """Return a path's clean symbols, its edits, and their confidences.

        An edit is the start and end of what it replaces, and of its replacement among the clean symbols. With a
        `margin`, adjacent changes form one edit, and paths that place the same change up to `margin` steps away agree.
        """
        cdef Py_ssize_t n_steps = path.shape[0], n_edits = 0, i, stop, left, right
        clean_array, edit_array = np.empty(MAX_CLEAN * (n_steps + 1), np.int32), np.empty((n_steps, 4), np.int32)
        confidence_array = np.empty(n_steps)
        cdef symbol_t[::1] clean = clean_array
        cdef index_t[:, ::1] edits = edit_array
        cdef double[::1] confidence = confidence_array
        cdef index_t[::1] noisy_at = np.empty(n_steps + 1, np.int32), clean_at = np.empty(n_steps + 1, np.int32)
        noisy_at[0] = clean_at[0] = 0
        with nogil:
            for i in range(n_steps):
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
