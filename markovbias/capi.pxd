"""The declarations of include/markovbias.h, which explains them. Compile with `markovbias.get_include()`."""
from libc.stdint cimport int32_t, uint32_t


cdef extern from "markovbias.h":
    const char* MARKOVBIAS_CAPSULE_NAME
    enum:
        MARKOVBIAS_VERSION
        MARKOVBIAS_UNKNOWN

    ctypedef int32_t markovbias_state

    ctypedef struct markovbias_automaton:
        uint32_t version
        int32_t n_symbols
        int32_t end
        markovbias_state start
        const void* data
        float (*step)(const markovbias_automaton*, markovbias_state*, int32_t) noexcept nogil
        void (*costs)(const markovbias_automaton*, markovbias_state, float*) noexcept nogil
        float (*end_cost)(const markovbias_automaton*, markovbias_state) noexcept nogil
        void (*step_many)(const markovbias_automaton*, markovbias_state*, const int32_t*, size_t, float*) noexcept nogil
        void (*costs_many)(const markovbias_automaton*, const markovbias_state*, size_t, float*) noexcept nogil
        void (*end_costs)(const markovbias_automaton*, const markovbias_state*, size_t, float*) noexcept nogil

    const markovbias_automaton* markovbias_from_capsule(object capsule) except NULL
