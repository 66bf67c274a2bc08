"""What decoders and samplers know of a model: the moves that leave a state."""
from libc.stdint cimport uint64_t

from markovbias._core.common cimport index_t, reserve, state_t, symbol_t
from markovbias._core.table cimport Head


cdef struct Move:
    state_t target
    symbol_t symbol
    float cost


cdef struct Wanted:
    # A move is wanted if its cost plus its symbol's surcharge is within the budget.
    float budget
    float least_surcharge
    const float* surcharge


cdef class Machine:
    cdef readonly Py_ssize_t n_symbols
    cdef readonly state_t start  # before a sequence
    cdef readonly state_t root   # after an unknown symbol
    cdef Move* moves             # a stack: callers pop what they asked for by resetting `n_moves`
    cdef Py_ssize_t n_moves, capacity
    cdef uint64_t[::1] seen
    cdef uint64_t visit
    cdef const index_t[:, ::1] cells
    cdef const Head* table

    cdef int push_moves(self, state_t state, const Wanted* wanted) except -1 nogil
    cdef int push_moves_on(self, state_t state, symbol_t symbol, float budget) except -1 nogil
    cdef int settle(self, state_t* state, state_t* key) except -1 nogil
    cdef int tick(self) except -1 nogil
    cdef index_t row_of(self, state_t state) noexcept nogil
    cdef int push_row(self, const Head* table, index_t row, const Wanted* wanted) except -1 nogil

    cdef inline int push(self, state_t target, symbol_t symbol, float cost) except -1 nogil:
        reserve(&self.moves, &self.capacity, self.n_moves + 1, sizeof(Move))
        self.moves[self.n_moves] = Move(target, symbol, cost)
        self.n_moves += 1
        return 0


cdef class AutomatonMachine(Machine):
    pass


cdef struct Slot:
    state_t key
    index_t value
    unsigned int round


cdef class StateIndex:
    cdef Slot* slots
    cdef Py_ssize_t capacity
    cdef int bits
    cdef unsigned int round

    cdef int clear(self, Py_ssize_t n_keys) except -1 nogil

    cdef inline index_t setdefault(self, state_t key, index_t value) noexcept nogil:
        cdef Py_ssize_t at = <uint64_t>key * 0x9E3779B97F4A7C15ULL >> (64 - self.bits)
        while self.slots[at].round == self.round:
            if self.slots[at].key == key:
                return self.slots[at].value
            at = (at + 1) & ((1LL << self.bits) - 1)
        self.slots[at] = Slot(key, value, self.round)
        return value
