"""A tree of bounding boxes over points, eight to a node, for exact nearest-neighbour search.

States of a driven net lie in clumps within clumps. Splitting at the middle of the widest side follows the gaps between
them, and tight boxes then rule out most of the tree in any number of dimensions.
"""
cimport cython
from libc.math cimport INFINITY
from libc.stdlib cimport free

from markovbias._core.common cimport pause, reserve

import numpy as np

from markovbias.runtime.arrays import aligned

cdef extern from "distances.h" nogil:
    Measure measure_on(int path)
    int lowest_bit "__builtin_ctz"(unsigned bits)

cdef enum:
    MAX_UNEVEN_DEPTH = MAX_DEPTH - 16  # below this, sets are halved, so that recursion is bounded whatever the points


cdef struct Part:
    index_t begin, end


cdef struct Query:
    const double* x
    double distance
    index_t best, excluded


@cython.final
cdef class Builder:
    """Sorts a copy of the points, so that each part of the tree is a run of them."""
    cdef BoxTree tree
    cdef double[:, ::1] points
    cdef index_t[::1] order
    cdef double[:, :, :, ::1] boxes  # [depth, part, low or high, dimension]
    cdef double* coordinates
    cdef Py_ssize_t n_dims, capacity

    def __init__(self, BoxTree tree, points):
        self.tree, self.points, self.order = tree, np.array(points, order="C"), np.arange(len(points), dtype=np.int32)
        self.n_dims = points.shape[1]
        self.boxes = np.empty((MAX_DEPTH, WIDE, 2, self.n_dims))

    def __dealloc__(self):
        free(self.coordinates)

    cdef void bound(self, Part part, Py_ssize_t depth, Py_ssize_t k) noexcept nogil:
        cdef double* low = &self.boxes[depth, k, 0, 0]
        cdef double* high = &self.boxes[depth, k, 1, 0]
        cdef Py_ssize_t i, d
        cdef const double* point
        for d in range(self.n_dims):
            low[d], high[d] = INFINITY, -INFINITY
        for i in range(part.begin, part.end):
            point = &self.points[i, 0]
            for d in range(self.n_dims):
                low[d], high[d] = min(low[d], point[d]), max(high[d], point[d])

    cdef index_t split(self, Part part, const double* low, const double* high, bint evenly) noexcept nogil:
        cdef Py_ssize_t d, widest = 0, i = part.begin, j = part.end - 1
        for d in range(self.n_dims):
            widest = d if high[d] - low[d] > high[widest] - low[widest] else widest
        cdef double middle = low[widest] / 2 + high[widest] / 2
        if evenly or not low[widest] < middle <= high[widest]:
            return part.begin + (part.end - part.begin) // 2
        while True:
            while self.points[i, widest] < middle:
                i += 1
            while self.points[j, widest] >= middle:
                j -= 1
            if i > j:
                return i
            self.order[i], self.order[j] = self.order[j], self.order[i]
            for d in range(self.n_dims):
                self.points[i, d], self.points[j, d] = self.points[j, d], self.points[i, d]

    cdef index_t add_node(self, Part whole, Py_ssize_t depth) except -1 nogil:
        cdef Part[WIDE] parts
        cdef Py_ssize_t k, d, largest, n = 1, n_dims = self.n_dims
        cdef bint is_leaf = whole.end - whole.begin <= WIDE
        cdef index_t cut, child, number = self.tree.n_nodes
        parts[0] = whole
        if whole.end - whole.begin > 1 << 14:
            pause()
        if is_leaf:
            n = whole.end - whole.begin
            for k in range(n):
                parts[k] = Part(whole.begin + k, whole.begin + k + 1)
        for k in range(n):
            self.bound(parts[k], depth, k)
        while n < WIDE and not is_leaf:
            largest = 0
            for k in range(n):
                largest = k if parts[k].end - parts[k].begin > parts[largest].end - parts[largest].begin else largest
            if parts[largest].end - parts[largest].begin <= WIDE:
                break
            cut = self.split(parts[largest], &self.boxes[depth, largest, 0, 0], &self.boxes[depth, largest, 1, 0],
                             depth >= MAX_UNEVEN_DEPTH)
            parts[n], parts[largest].end = Part(cut, parts[largest].end), cut
            self.bound(parts[largest], depth, largest)
            self.bound(parts[n], depth, n)
            n += 1

        cdef Py_ssize_t low = self.tree.n_coordinates, high = low + (0 if is_leaf else n_dims * WIDE)
        self.tree.n_nodes, self.tree.n_coordinates = number + 1, high + n_dims * WIDE
        reserve(&self.tree.nodes, &self.tree.capacity, self.tree.n_nodes, sizeof(Node))
        reserve(&self.coordinates, &self.capacity, self.tree.n_coordinates, sizeof(double))
        self.tree.nodes[number].low, self.tree.nodes[number].high, self.tree.nodes[number].n_children = low, high, n
        for d in range(n_dims):
            for k in range(WIDE):
                self.coordinates[low + d * WIDE + k] = self.boxes[depth, k, 0, d] if k < n else INFINITY
                self.coordinates[high + d * WIDE + k] = self.boxes[depth, k, 1, d] if k < n else INFINITY
        for k in range(n):
            if parts[k].end - parts[k].begin == 1:
                child = ~self.order[parts[k].begin]
            else:
                child = self.add_node(parts[k], depth + 1)
            self.tree.nodes[number].children[k] = child
        return number


cdef void descend(BoxTree tree, const Node* node, Query* query) noexcept nogil:
    cdef double[WIDE] distances
    cdef unsigned bits = tree.distances(node, query.x, query.distance, distances)
    cdef int k = lowest_bit(bits >> WIDE)
    cdef index_t child
    bits &= (1 << node.n_children) - 1
    while bits:
        bits &= ~(1 << k)
        if distances[k] <= query.distance:
            child = node.children[k]
            if child >= 0:
                descend(tree, &tree.nodes[child], query)
            elif ~child != query.excluded and (distances[k] < query.distance or ~child < query.best):
                query.best, query.distance = ~child, distances[k]
        k = lowest_bit(bits | 1 << WIDE)


@cython.final
cdef class BoxTree:
    """Built once from finite float64 points, and then only read, by any number of threads."""

    def __init__(self, points not None, path):
        cdef Builder builder = Builder(self, points)
        cdef Part everything = Part(0, len(points))
        self.n_dims, self.measure = points.shape[1], measure_on(path)
        with nogil:
            builder.add_node(everything, 0)
        self.storage = aligned(<double[:self.n_coordinates]>builder.coordinates)
        cdef double[::1] view = self.storage
        self.coordinates = &view[0]

    def __dealloc__(self):
        free(self.nodes)

    cdef index_t nearest(self, index_t node, const double* x, index_t guess, double* distance,
                         index_t excluded) noexcept nogil:
        """Improve on a guess and its squared distance, among the points under a node. Ties go to the lowest index."""
        cdef Query query = Query(x, distance[0], guess, excluded)
        descend(self, &self.nodes[node], &query)
        distance[0] = query.distance
        return query.best
