from markovbias._core.common cimport index_t, state_t, symbol_t
from markovbias._core.dynamics cimport Stepper
from markovbias._core.machine cimport Machine


cdef class ContinuousMachine(Machine):
    cdef Stepper stepper
    cdef float* vectors
    cdef Py_ssize_t n_slots, slot_size
    cdef state_t next_slot
    cdef state_t[5] first_slot  # of each of the last ticks, oldest first

    cdef void read_out(self, float* vector) noexcept nogil
    cdef float cost_of(self, const float* vector, symbol_t symbol) noexcept nogil
    cdef void all_costs(self, const float* vector, float* costs) noexcept nogil
    cdef float* vector(self, state_t state) noexcept nogil
    cdef int make_room(self) except -1 nogil
    cdef state_t after(self, state_t state, index_t symbol) noexcept nogil
