"""Exact assignment to centres, and k-means++ seeding, both through a tree of boxes."""
cimport cython
from libc.float cimport FLT_MAX
from libc.math cimport INFINITY

from markovbias._core.boxtree cimport MAX_DEPTH, WIDE, Node
from markovbias._core.common cimport pause, prefetch, symbol_t

import numpy as np

ctypedef fused real_t:
    float
    double

cdef enum:
    LANES = 16


cdef struct Lane:
    index_t label, node, slot
    double distance


cdef inline float under_half(double squared_distance) noexcept nogil:
    """The square of just under half the distance, safe from rounding to single precision."""
    return 0.2499 * squared_distance if squared_distance > 1e-30 else 0


@cython.final
cdef class Codebook:
    """It is exact from the start, and fast once each of its `n_parts` has been surveyed."""

    def __init__(self, centres not None, path):
        self.centres, self.tree = centres, BoxTree(centres, path)
        self.storage = np.zeros((len(centres), 2 * RINGS), np.int32)
        self.surroundings = <Surroundings*>&self.storage[0, 0]

    @property
    def n_parts(self):
        return self.tree.nodes[0].n_children

    def survey(self, index_t part):
        cdef index_t[MAX_DEPTH] nodes, places
        nodes[0], places[0] = 0, part
        with nogil:
            self.survey_child(nodes, places, 0)

    cdef int survey_child(self, index_t* nodes, index_t* places, Py_ssize_t depth) except -1 nogil:
        """For each centre under a node's child, find how far it is from everything outside its lowest ancestors.

        Whatever beats a guess lies within twice the guess's distance of it, so a search can start at such an ancestor.
        """
        cdef double[WIDE] distances
        cdef double outside = FLT_MAX
        cdef Py_ssize_t level, ring, k
        cdef index_t child = self.tree.nodes[nodes[depth]].children[places[depth]]
        if child >= 0:
            for k in range(self.tree.nodes[child].n_children):
                nodes[depth + 1], places[depth + 1] = child, k
                self.survey_child(nodes, places, depth + 1)
            return 0
        for level in range(depth + 1):
            self.tree.distances(&self.tree.nodes[nodes[level]], &self.centres[~child, 0], 0, distances)
            distances[places[level]] = INFINITY
            for k in range(WIDE):
                outside = min(outside, distances[k])
            ring = depth - level
            if ring < RINGS:
                self.surroundings[~child].reach[ring] = under_half(outside)
                self.surroundings[~child].node[ring] = nodes[level]
        if self.centres.shape[1] > 8:  # a box is then much nearer than anything in it, so the true gap is worth finding
            outside = FLT_MAX
            self.tree.nearest(0, &self.centres[~child, 0], 0, &outside, ~child)
            self.surroundings[~child].reach[0] = under_half(outside)
            return pause() if child & 255 == 0 else 0
        return 0

    cdef index_t start_node(self, const double* x, index_t guess, double* distance) noexcept nogil:
        """Write the squared distance to a guess. Return the node that any nearer centre is under, or -1 if none is."""
        cdef const double* centre = &self.centres[guess, 0]
        cdef double total = 0
        cdef Py_ssize_t d
        for d in range(self.centres.shape[1]):
            total += (x[d] - centre[d]) * (x[d] - centre[d])
        distance[0] = total
        cdef const Surroundings* around = &self.surroundings[guess]
        cdef index_t node = 0
        for d in reversed(range(1, RINGS)):
            node = around.node[d - 1] if total < around.reach[d] else node
        return -1 if total < around.reach[0] else node

    cdef index_t assign_one(self, const double* x, index_t guess, double* distance) noexcept nogil:
        """Return the nearest centre. A good guess makes it faster, and a bad one does no harm."""
        cdef index_t node = self.start_node(x, guess, distance)
        return guess if node < 0 else self.tree.nearest(node, x, guess, distance, -1)

    def assign(self, const real_t[:, ::1] points not None, index_t[::1] labels not None,
               double[::1] distances not None):
        """Replace each guess in `labels` by the nearest centre, and write the squared distance to it."""
        cdef double[::1] x = np.empty(points.shape[1])
        cdef Py_ssize_t i, d
        with nogil:
            for i in range(points.shape[0]):
                for d in range(points.shape[1]):
                    x[d] = points[i, d]
                labels[i] = self.assign_one(&x[0], labels[i], &distances[i])

    def assign_sequence(self, const float[:, ::1] states not None, const symbol_t[::1] codes not None,
                        index_t[::1] memo not None, index_t[::1] labels not None):
        """Write the nearest centre of the state after each code, guessing where the same centre and code led last.

        Several stretches go through each stage in turn, so that their cache misses overlap.
        """
        cdef double[:, ::1] x = np.empty((LANES, states.shape[1]))
        cdef Lane[LANES] lanes
        cdef Lane* lane
        cdef bint is_large = self.centres.shape[0] * self.centres.shape[1] > 2 ** 15  # for the nearer caches
        cdef Py_ssize_t[LANES] unsettled
        cdef Py_ssize_t step, i, k, d, n_lanes, n_unsettled, n = states.shape[0], stretch = (n + LANES - 1) // LANES
        with nogil:
            for i in range(LANES):
                lanes[i].label = 0
            for step in range(stretch):
                n_lanes, n_unsettled = (n - step + stretch - 1) // stretch, 0
                for i in range(n_lanes):
                    lane = &lanes[i]
                    lane.slot = (<unsigned>lane.label * 31U + <unsigned>codes[i * stretch + step]) % <unsigned>len(memo)
                    lane.label = memo[lane.slot]
                    if is_large:
                        prefetch(&self.surroundings[lane.label])
                        prefetch(&self.centres[lane.label, 0])
                        prefetch(&self.centres[lane.label, states.shape[1] - 1])
                    for d in range(states.shape[1]):
                        x[i, d] = states[i * stretch + step, d]
                for i in range(n_lanes):
                    lanes[i].node = self.start_node(&x[i, 0], lanes[i].label, &lanes[i].distance)
                    unsettled[n_unsettled] = i
                    n_unsettled += lanes[i].node >= 0
                for k in range(n_unsettled if is_large else 0):
                    self.tree.fetch(lanes[unsettled[k]].node)
                for k in range(n_unsettled):
                    lane = &lanes[unsettled[k]]
                    lane.label = self.tree.nearest(lane.node, &x[unsettled[k], 0], lane.label, &lane.distance, -1)
                for i in range(n_lanes):
                    labels[i * stretch + step] = memo[lanes[i].slot] = lanes[i].label


@cython.final
cdef class Seeder:
    """Exact k-means++. Each child of each node knows its points' total weight, and how far the furthest of them is from
    its nearest seed, so a new seed visits only the boxes that it can improve."""
    cdef BoxTree tree
    cdef const double[:, ::1] points
    cdef double[:, ::1] furthest, weight
    cdef readonly double time

    def __init__(self, points not None, path):
        self.points, self.tree = points, BoxTree(points, path)
        self.furthest, self.weight = np.full((self.tree.n_nodes, WIDE), INFINITY), np.zeros((self.tree.n_nodes, WIDE))

    cdef void add_seed(self, index_t number, const double* seed) noexcept nogil:
        cdef const Node* node = &self.tree.nodes[number]
        cdef double[WIDE] distances
        cdef double furthest, weight
        cdef index_t k, j, child
        self.tree.distances(node, seed, 0, distances)
        for k in range(node.n_children):
            if distances[k] >= self.furthest[number, k]:
                continue
            child = node.children[k]
            if child < 0:
                furthest = weight = distances[k]
            else:
                self.add_seed(child, seed)
                furthest = weight = 0
                for j in range(self.tree.nodes[child].n_children):
                    furthest, weight = max(furthest, self.furthest[child, j]), weight + self.weight[child, j]
            self.furthest[number, k], self.weight[number, k] = furthest, weight

    cdef index_t draw(self, double uniform) noexcept nogil:
        """Return a point with a chance in proportion to its weight, or -1 if every point is a seed's equal."""
        cdef index_t k, chosen, node = 0
        cdef double left = 0
        for k in range(WIDE):
            left += uniform * self.weight[0, k]
        while node >= 0:
            chosen = -1
            for k in range(WIDE):
                if self.weight[node, k] > 0:
                    chosen = k
                    if left < self.weight[node, k]:
                        break
                    left -= self.weight[node, k]
            if chosen < 0:
                return -1
            node = self.tree.nodes[node].children[chosen]
        return ~node

    def seeds(self, const double[:, ::1] draws not None):
        """Turn each pair of a uniform and an exponential draw into a further seed, while distinct points are left.

        Returns the seeds and their times. Seeds come at a rate of the total weight, and the first at time 0.
        """
        seed_array, time_array = np.empty(len(draws), np.int32), np.empty(len(draws))
        cdef index_t[::1] seeds = seed_array
        cdef double[::1] times = time_array
        cdef Py_ssize_t k, n = 0
        cdef double total
        with nogil:
            while n < draws.shape[0]:
                if self.furthest[0, 0] == INFINITY:
                    seeds[n] = <index_t>(draws[n, 0] * self.points.shape[0])
                else:
                    seeds[n], total = self.draw(draws[n, 0]), 0
                    for k in range(WIDE):
                        total += self.weight[0, k]
                    self.time = self.time + draws[n, 1] / total if seeds[n] >= 0 else INFINITY
                if seeds[n] < 0:
                    break
                self.add_seed(0, &self.points[seeds[n], 0])
                times[n], n = self.time, n + 1
                if self.points.shape[0] > 1 << 18:
                    pause()
        return seed_array[:n], time_array[:n]


def cluster_sums(const double[:, ::1] points not None, const index_t[::1] labels not None,
                 const double[:, ::1] centres not None):
    """Sum each cluster's offsets from its centre, which stays accurate for tiny clumps far from the origin."""
    sum_array = np.zeros_like(centres)
    cdef double[:, ::1] sums = sum_array
    cdef Py_ssize_t i, d
    with nogil:
        for i in range(points.shape[0]):
            for d in range(points.shape[1]):
                sums[labels[i], d] += points[i, d] - centres[labels[i], d]
    return sum_array
