from markovbias._core.common cimport symbol_t


cdef class Stepper:
    cdef readonly Py_ssize_t n_units
    cdef readonly Py_ssize_t size  # floats in a state: the units, and then whatever else a step needs
    cdef Py_ssize_t memory         # how many last symbols follow the units, oldest first
    cdef const float[::1] initial

    cdef void step(self, const float* state, symbol_t symbol, float* reached) noexcept nogil
    cdef void run(self, const symbol_t* codes, Py_ssize_t n, float* state, float* spare, float* out) noexcept nogil
    cdef Py_ssize_t run_ahead(self, const symbol_t* codes, Py_ssize_t n, float* state, float* scratch,
                              float* out) noexcept nogil
