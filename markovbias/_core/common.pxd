"""Numeric types, reserved codes and memory helpers that every kernel shares."""
from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.stdlib cimport realloc

ctypedef int32_t symbol_t
ctypedef int32_t index_t  # a state, an arc or a position
ctypedef int32_t count_t
ctypedef int64_t state_t  # what a Machine hands out; its meaning is the machine's own
ctypedef uint8_t flag_t

cdef enum:
    UNKNOWN = -1  # a symbol outside the alphabet: it resets the state
    START = -2    # precedes every sequence
    BREAK = -3    # an ambiguous residue: it resets the state, and costs nothing

cdef extern from *:
    bint expect "__builtin_expect"(bint condition, bint expected) noexcept nogil
    void prefetch "__builtin_prefetch"(const void* address) noexcept nogil


cdef inline int reserve(void* pointer, Py_ssize_t* capacity, Py_ssize_t needed, size_t item_size) except -1 nogil:
    """Make the array whose address is stored at `pointer` hold `needed` items."""
    cdef void* grown
    if expect(needed > capacity[0], False):
        grown = realloc((<void**>pointer)[0], 2 * needed * item_size)
        if grown == NULL:
            with gil:
                raise MemoryError()
        (<void**>pointer)[0] = grown
        capacity[0] = 2 * needed
    return 0


cdef inline int pause() except -1 nogil:
    """Let Ctrl-C through, in a loop that cannot be cut into blocks."""
    with gil:
        from markovbias.runtime.threads import stop_if_abandoned
        stop_if_abandoned()
    return 0


cdef inline int pause_at_times(Py_ssize_t n_done) except -1 nogil:
    return pause() if expect((n_done + 1) & 0xFFFFF == 0, False) else 0
