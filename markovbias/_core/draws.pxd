from libc.stdint cimport uint64_t

from markovbias._core.common cimport index_t, symbol_t
from markovbias._core.table cimport Head


cdef class RowSampler:
    cdef const index_t[:, ::1] cells
    cdef const Head* table
    cdef double[::1] sums
    cdef double temperature
    cdef Py_ssize_t n_symbols
    cdef uint64_t random

    cdef double uniform(self) noexcept nogil
    cdef double mass(self, index_t row) noexcept nogil
    cdef symbol_t propose(self, index_t row) noexcept nogil
    cdef symbol_t draw(self, index_t row, double seed) noexcept nogil
