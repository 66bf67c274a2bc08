from markovbias._core.boxtree cimport BoxTree
from markovbias._core.common cimport index_t

cdef enum:
    RINGS = 4


cdef struct Surroundings:
    # A point within reach[k] of this centre, squared, has its nearest under node[k - 1]; for k = 0, it is this one.
    float reach[RINGS]
    index_t node[RINGS]


cdef class Codebook:
    cdef BoxTree tree
    cdef const double[:, ::1] centres
    cdef Surroundings* surroundings
    cdef index_t[:, ::1] storage

    cdef int survey_child(self, index_t* nodes, index_t* places, Py_ssize_t depth) except -1 nogil
    cdef index_t start_node(self, const double* x, index_t guess, double* distance) noexcept nogil
    cdef index_t assign_one(self, const double* x, index_t guess, double* distance) noexcept nogil
