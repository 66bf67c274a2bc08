from markovbias._core.common cimport index_t, prefetch

cdef enum:
    WIDE = 8  # children of a node
    MAX_DEPTH = 56

ctypedef unsigned (*Measure)(const double*, const double*, const double*, Py_ssize_t, double, double*) noexcept nogil


cdef struct Node:
    Py_ssize_t low, high    # where its children's corners start among the coordinates
    index_t children[WIDE]  # a node, or the complement of a point
    index_t n_children


cdef class BoxTree:
    cdef Node* nodes
    cdef double* coordinates
    cdef object storage
    cdef Py_ssize_t n_nodes, capacity, n_coordinates
    cdef readonly Py_ssize_t n_dims
    cdef Measure measure

    cdef index_t nearest(self, index_t node, const double* x, index_t guess, double* distance,
                         index_t excluded) noexcept nogil

    cdef inline unsigned distances(self, const Node* node, const double* x, double limit, double* out) noexcept nogil:
        return self.measure(x, self.coordinates + node.low, self.coordinates + node.high, self.n_dims, limit, out)

    cdef inline void fetch(self, index_t node) noexcept nogil:
        cdef Py_ssize_t d
        for d in range(self.n_dims):
            prefetch(self.coordinates + self.nodes[node].low + d * WIDE)
            prefetch(self.coordinates + self.nodes[node].high + d * WIDE)
