from markovbias._core.common cimport index_t
from markovbias._core.table cimport Head
from markovbias.capi cimport markovbias_automaton


cdef struct Walker:
    const Head* table
    float unknown_cost


cdef class CAutomaton:
    cdef markovbias_automaton view
    cdef Walker walker
    cdef const index_t[:, ::1] cells
