# cython: binding=False, always_allow_keywords=False
"""Stepping states that a caller holds. They come from outside, so each is checked before it is used."""
cimport cython
from cpython.bytes cimport PyBytes_AsString, PyBytes_FromStringAndSize
from libc.math cimport isfinite
from libc.stdint cimport int64_t, uint8_t, uint64_t
from libc.string cimport memcmp, memcpy

from markovbias._core.capi cimport CAutomaton
from markovbias._core.common cimport BREAK, index_t, symbol_t
from markovbias._core.continuous cimport ContinuousMachine

import numpy as np

from markovbias.runtime.arrays import aligned

FOREIGN_STATE = "this is not a state of the model; begin with `start`, and use the states that steps return"


cdef class Steps:
    """`index` has the code of each symbol, and `code_of_stranger` is asked about any other."""
    cdef dict index
    cdef object code_of_stranger
    cdef Py_ssize_t n_symbols
    cdef symbol_t end
    cdef readonly object start, dtype

    def __init__(self, alphabet, code_of_stranger):
        self.index, self.code_of_stranger, self.n_symbols = alphabet.index, code_of_stranger, len(alphabet)
        self.end = alphabet.end if alphabet.marks else -1

    cdef bint knows(self, const void* state) noexcept nogil:
        return False

    cdef void follow(self, void* states, const symbol_t* codes, Py_ssize_t n, float* costs) noexcept nogil:
        pass

    cdef void fill(self, const void* states, Py_ssize_t n, float* costs) noexcept nogil:
        pass

    cdef inline symbol_t code_of(self, symbol) except? -1:
        code = self.index.get(symbol)
        return self.code_of_stranger(symbol) if code is None else code

    cdef int check(self, const uint8_t[:, ::1] states) except -1 nogil:
        cdef Py_ssize_t i
        for i in range(states.shape[0]):
            if not self.knows(&states[i, 0]):
                with gil:
                    raise ValueError(FOREIGN_STATE)
        return 0

    def step_many(self, uint8_t[:, ::1] states not None, const symbol_t[::1] codes not None, float[::1] costs not None):
        """Move each state, a row of bytes, along its code, in place."""
        with nogil:
            self.check(states)
            self.follow(&states[0, 0], &codes[0], states.shape[0], &costs[0])

    def costs_many(self, const uint8_t[:, ::1] states not None, float[:, ::1] costs not None):
        with nogil:
            self.check(states)
            self.fill(&states[0, 0], states.shape[0], &costs[0, 0])


@cython.final
cdef class AutomatonSteps(Steps):
    """A state is its offset in the table. `heads` has a bit for each cell, set where a state starts."""
    cdef readonly CAutomaton automaton
    cdef const uint8_t[::1] heads

    def __init__(self, alphabet, code_of_stranger, cells, heads not None, start, unknown_cost):
        super().__init__(alphabet, code_of_stranger)
        self.automaton = CAutomaton(cells, self.n_symbols, self.end, start, unknown_cost)
        self.heads, self.start, self.dtype = heads, start, np.dtype(np.int32)

    cdef inline bint is_head(self, uint64_t offset) noexcept nogil:
        return offset >> 3 < <uint64_t>self.heads.shape[0] and self.heads[offset >> 3] >> (offset & 7) & 1

    cdef bint knows(self, const void* state) noexcept nogil:
        return self.is_head((<const index_t*>state)[0])

    cdef void follow(self, void* states, const symbol_t* codes, Py_ssize_t n, float* costs) noexcept nogil:
        cdef Py_ssize_t i
        self.automaton.view.step_many(&self.automaton.view, <index_t*>states, codes, n, costs)
        for i in range(n):
            costs[i] = 0 if codes[i] == BREAK else costs[i]

    cdef void fill(self, const void* states, Py_ssize_t n, float* costs) noexcept nogil:
        self.automaton.view.costs_many(&self.automaton.view, <const index_t*>states, n, costs)

    cdef inline index_t unpack(self, int64_t state) except -1:
        if not self.is_head(state):
            raise ValueError(FOREIGN_STATE)
        return state

    def step(self, state, symbol, /):
        cdef index_t offset = self.unpack(state)
        cdef symbol_t code = self.code_of(symbol)
        cdef float cost
        self.follow(&offset, &code, 1, &cost)
        return cost, offset

    def costs(self, state, float[::1] costs not None, /):
        cdef index_t offset = self.unpack(state)
        self.fill(&offset, 1, &costs[0])


@cython.final
cdef class ContinuousSteps(Steps):
    """A state is the bytes of its vector. This has scratch memory, so only calls that hold the GIL may share it."""
    cdef ContinuousMachine machine
    cdef float[::1] current, reached
    cdef Py_ssize_t n_bytes
    cdef float unknown_cost

    def __init__(self, alphabet, code_of_stranger, ContinuousMachine machine not None, unknown_cost):
        super().__init__(alphabet, code_of_stranger)
        self.machine, self.unknown_cost = machine, unknown_cost
        self.n_bytes = (machine.stepper.n_units + machine.stepper.memory) * sizeof(float)
        self.current, self.reached = (aligned(np.zeros(machine.slot_size, np.float32)) for _ in range(2))
        memcpy(&self.current[0], machine.vectors, machine.slot_size * sizeof(float))
        self.start = PyBytes_FromStringAndSize(<char*>machine.vectors, self.n_bytes)
        self.dtype = np.dtype((np.void, self.n_bytes))

    cdef bint knows(self, const void* state) noexcept nogil:
        cdef const float* vector = <const float*>state
        cdef Py_ssize_t i, n_units = self.machine.stepper.n_units
        for i in range(n_units + self.machine.stepper.memory):
            if not (isfinite(vector[i]) if i < n_units else -1 <= vector[i] < self.n_symbols):
                return False
        return True

    cdef const float* load(self, const void* state) noexcept nogil:
        """A decoder often tries several symbols from one state, which is then read out only once."""
        if memcmp(&self.current[0], state, self.n_bytes):
            memcpy(&self.current[0], state, self.n_bytes)
            self.machine.read_out(&self.current[0])
        return &self.current[0]

    cdef void follow(self, void* states, const symbol_t* codes, Py_ssize_t n, float* costs) noexcept nogil:
        cdef Py_ssize_t i
        cdef char* state
        cdef bint restarts
        for i in range(n):
            state, restarts = <char*>states + i * self.n_bytes, codes[i] < 0 or codes[i] == self.end
            if codes[i] < 0:
                costs[i] = 0 if codes[i] == BREAK else self.unknown_cost
            else:
                costs[i] = self.machine.cost_of(self.load(state), codes[i])
                self.machine.stepper.step(&self.current[0], codes[i], &self.reached[0])
            memcpy(state, self.machine.vectors if restarts else &self.reached[0], self.n_bytes)

    cdef void fill(self, const void* states, Py_ssize_t n, float* costs) noexcept nogil:
        cdef Py_ssize_t i
        for i in range(n):
            self.machine.all_costs(self.load(<const char*>states + i * self.n_bytes), costs + i * self.n_symbols)

    cdef bytes unpack(self, state):
        """Return a copy that nobody else has seen yet, so that it may be written to."""
        given = bytes(state) if isinstance(state, np.void) else state
        if not (isinstance(given, bytes) and len(given) == self.n_bytes and self.knows(PyBytes_AsString(given))):
            raise ValueError(FOREIGN_STATE)
        return PyBytes_FromStringAndSize(PyBytes_AsString(given), self.n_bytes)

    def step(self, state, symbol, /):
        cdef bytes vector = self.unpack(state)
        cdef symbol_t code = self.code_of(symbol)
        cdef float cost
        self.follow(PyBytes_AsString(vector), &code, 1, &cost)
        return cost, vector

    def costs(self, state, float[::1] costs not None, /):
        cdef bytes vector = self.unpack(state)
        self.fill(PyBytes_AsString(vector), 1, &costs[0])
