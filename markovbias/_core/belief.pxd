from markovbias._core.common cimport state_t, symbol_t
from markovbias._core.draws cimport RowSampler
from markovbias._core.machine cimport Machine


cdef class Belief:
    cdef Machine machine
    cdef state_t state
    cdef RowSampler sampler
    cdef Py_ssize_t n_drawn
    cdef float[::1] no_surcharge, costs

    cdef int restart(self, state_t state) except -1 nogil
    cdef double observe(self, symbol_t symbol) except -1 nogil
    cdef int predict(self, double* probabilities) except -1 nogil
    cdef void add_moves(self, double weight, double* probabilities) noexcept nogil
    cdef symbol_t draw_from_all(self, double draw, double temperature, double* weights,
                                symbol_t[::1] likeliest) except -1 nogil
