"""Exact assignment to centres, and k-means++ seeding, both through a tree of boxes."""
cimport cython
from libc.float cimport FLT_MAX
from libc.math cimport INFINITY

from markovbias._core.boxtree cimport MAX_DEPTH, WIDE, Node
from markovbias._core.common cimport symbol_t

import numpy as np

ctypedef fused real_t:
    float
    double


cdef inline float under_half(double squared_distance) noexcept nogil:
    """The square of just under half the distance, safe from rounding to single precision."""
    return 0.2499 * squared_distance if squared_distance > 1e-30 else 0


@cython.final
cdef class Codebook:
    def __init__(self, centres not None, path):
        cdef index_t[MAX_DEPTH] nodes, places
        cdef index_t centre
        cdef double gap
        self.centres, self.tree = centres, BoxTree(centres, path)
        self.storage = np.zeros((len(centres), 2 * RINGS), np.int32)
        self.surroundings = <Surroundings*>&self.storage[0, 0]
        with nogil:
            nodes[0] = 0
            self.survey(nodes, places, 0)
            # In many dimensions a box is much nearer than anything in it, so the true gaps are worth finding.
            for centre in range(self.centres.shape[0] if self.centres.shape[1] > 8 else 0):
                gap = FLT_MAX
                self.tree.nearest(0, &self.centres[centre, 0], 0, &gap, centre)
                self.surroundings[centre].reach[0] = under_half(gap)

    cdef void survey(self, index_t* nodes, index_t* places, Py_ssize_t depth) noexcept nogil:
        """For each centre under nodes[depth], find how far it is from everything outside each of its lowest ancestors.

        Whatever beats a guess lies within twice the guess's distance of it, so a search can start at such an ancestor.
        """
        cdef double[WIDE] distances
        cdef double outside
        cdef Py_ssize_t place, level, ring, k
        cdef index_t child
        for place in range(self.tree.nodes[nodes[depth]].n_children):
            child, places[depth] = self.tree.nodes[nodes[depth]].children[place], place
            if child >= 0:
                nodes[depth + 1] = child
                self.survey(nodes, places, depth + 1)
                continue
            outside = FLT_MAX
            for level in range(depth + 1):
                self.tree.distances(&self.tree.nodes[nodes[level]], &self.centres[~child, 0], 0, distances)
                distances[places[level]] = INFINITY
                for k in range(WIDE):
                    outside = min(outside, distances[k])
                ring = depth - level
                if ring < RINGS:
                    self.surroundings[~child].reach[ring] = under_half(outside)
                    self.surroundings[~child].node[ring] = nodes[level]

    cdef index_t assign_one(self, const double* x, index_t guess, double* distance) noexcept nogil:
        """Return the nearest centre. A good guess makes it faster, and a bad one does no harm."""
        cdef const double* centre = &self.centres[guess, 0]
        cdef double total = 0
        cdef Py_ssize_t d
        for d in range(self.centres.shape[1]):
            total += (x[d] - centre[d]) * (x[d] - centre[d])
        distance[0] = total
        cdef const Surroundings* around = &self.surroundings[guess]
        cdef index_t node = 0
        if total < around.reach[0]:
            return guess
        for d in reversed(range(1, RINGS)):
            node = around.node[d - 1] if total < around.reach[d] else node
        return self.tree.nearest(node, x, guess, distance, -1)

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
        """Write the nearest centre of the state after each code, guessing where the same centre and code led last."""
        cdef double[::1] x = np.empty(states.shape[1])
        cdef double distance
        cdef Py_ssize_t t, d, slot
        cdef index_t label = 0
        with nogil:
            for t in range(states.shape[0]):
                for d in range(states.shape[1]):
                    x[d] = states[t, d]
                slot = (<unsigned>label * 31U + <unsigned>codes[t]) % <unsigned>memo.shape[0]
                label = labels[t] = memo[slot] = self.assign_one(&x[0], memo[slot], &distance)


@cython.final
cdef class Seeder:
    """Exact k-means++. Each child of each node knows its points' total weight, and how far the furthest of them is from
    its nearest seed, so a new seed visits only the boxes that it can improve."""
    cdef BoxTree tree
    cdef const double[:, ::1] points
    cdef double[:, ::1] furthest, weight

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

    def seeds(self, const double[::1] uniforms not None):
        """Turn each uniform draw into a further seed, for as long as distinct points are left."""
        seed_array = np.empty(len(uniforms), np.int32)
        cdef index_t[::1] seeds = seed_array
        cdef Py_ssize_t n = 0
        with nogil:
            while n < uniforms.shape[0]:
                if self.furthest[0, 0] == INFINITY:
                    seeds[n] = <index_t>(uniforms[n] * self.points.shape[0])
                else:
                    seeds[n] = self.draw(uniforms[n])
                if seeds[n] < 0:
                    break
                self.add_seed(0, &self.points[seeds[n], 0])
                n += 1
        return seed_array[:n]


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
