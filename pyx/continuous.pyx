"""Machines whose state is a vector.

A state names a slot that holds a vector. A move's target names the same slot and a symbol still to be applied, so the
dynamics run only for the moves that a search keeps. Slot 0 is the initial state; the others form a ring.
"""
from libc.math cimport INFINITY
from libc.stdlib cimport free
from libc.string cimport memcpy

from markovbias._core.common cimport reserve
from markovbias._core.kmeans cimport Codebook
from markovbias._core.machine cimport Wanted
from markovbias._core.table cimport Head, fill_costs, follow

import numpy as np

cdef enum:
    SYMBOL_BITS = 25


cdef class ContinuousMachine(Machine):
    """Each slot has `n_extra` floats after the stepper's, where `read_out` keeps what it needs to price symbols."""

    def __init__(self, Stepper stepper not None, n_symbols, n_extra):
        super().__init__(n_symbols)
        self.stepper, self.slot_size, self.next_slot = stepper, stepper.size + n_extra, 1
        self.first_slot[:] = [1] * 5
        self.make_room()
        memcpy(self.vectors, &stepper.initial[0], stepper.size * sizeof(float))
        self.read_out(self.vectors)

    def __dealloc__(self):
        free(self.vectors)

    cdef void read_out(self, float* vector) noexcept nogil:
        pass

    cdef float cost_of(self, const float* vector, symbol_t symbol) noexcept nogil:
        """By default, `read_out` has left every symbol's cost."""
        return vector[self.stepper.size + symbol]

    cdef void all_costs(self, const float* vector, float* costs) noexcept nogil:
        memcpy(costs, vector + self.stepper.size, self.n_symbols * sizeof(float))

    cdef int push_moves_on(self, state_t state, symbol_t symbol, float budget) except -1 nogil:
        cdef float cost = self.cost_of(self.vector(state), symbol)
        return self.push(self.after(state, symbol), symbol, cost) if cost <= budget and cost < INFINITY else 0

    cdef float* vector(self, state_t state) noexcept nogil:
        cdef state_t slot = state >> SYMBOL_BITS
        return self.vectors + (1 + (slot & (self.n_slots - 1)) if slot else 0) * self.slot_size

    cdef state_t after(self, state_t state, index_t symbol) noexcept nogil:
        return state | (symbol + 1)

    cdef int make_room(self) except -1 nogil:
        """Double the ring. With a copy of it in each half, every live slot is found under the longer mask."""
        cdef Py_ssize_t capacity = 0, n_slots = max(2 * self.n_slots, 16)
        reserve(&self.vectors, &capacity, 1 + n_slots, self.slot_size * sizeof(float))
        memcpy(self.vectors + (1 + self.n_slots) * self.slot_size, self.vectors + self.slot_size,
               self.n_slots * self.slot_size * sizeof(float))
        self.n_slots = n_slots
        return 0

    cdef int settle(self, state_t* state, state_t* key) except -1 nogil:
        cdef symbol_t symbol = (state[0] & ((1 << SYMBOL_BITS) - 1)) - 1
        cdef state_t previous = state[0]
        if symbol >= 0:
            if self.next_slot - self.first_slot[0] == self.n_slots:
                self.make_room()
            state[0] = self.next_slot << SYMBOL_BITS
            self.next_slot += 1
            self.stepper.step(self.vector(previous), symbol, self.vector(state[0]))
            self.read_out(self.vector(state[0]))
        key[0] = state[0]
        return 0

    cdef int tick(self) except -1 nogil:
        cdef int k
        for k in range(4):
            self.first_slot[k] = self.first_slot[k + 1]
        self.first_slot[4] = self.next_slot
        return 0


cdef class QuantizedMachine(ContinuousMachine):
    """A prediction machine: a vector is priced by the table's row for its cluster."""
    cdef Codebook codebook
    cdef const index_t[::1] row_of_cluster
    cdef double[::1] point
    cdef bint merge

    def __init__(self, Stepper stepper not None, Codebook codebook not None, cells not None, row_of_cluster not None,
                 n_symbols, merge):
        self.codebook, self.cells, self.row_of_cluster, self.merge = codebook, cells, row_of_cluster, merge
        self.table, self.point = <const Head*>&self.cells[0, 0], np.empty(stepper.n_units)
        super().__init__(stepper, n_symbols, 1)

    cdef void read_out(self, float* vector) noexcept nogil:
        cdef double distance
        cdef Py_ssize_t i
        for i in range(self.stepper.n_units):
            self.point[i] = vector[i]
        vector[self.stepper.size] = self.codebook.assign_one(&self.point[0], 0, &distance)

    cdef inline index_t row(self, const float* vector) noexcept nogil:
        return self.row_of_cluster[<index_t>vector[self.stepper.size]]

    cdef index_t row_of(self, state_t state) noexcept nogil:
        return self.row(self.vector(state))

    cdef float cost_of(self, const float* vector, symbol_t symbol) noexcept nogil:
        cdef index_t row = self.row(vector)
        return follow(self.table, &row, symbol)

    cdef void all_costs(self, const float* vector, float* costs) noexcept nogil:
        fill_costs(self.table, self.table + self.row(vector), 0, costs, self.n_symbols)

    cdef int settle(self, state_t* state, state_t* key) except -1 nogil:
        ContinuousMachine.settle(self, state, key)
        if self.merge:
            key[0] = self.row_of(state[0])
        return 0

    cdef int push_moves(self, state_t state, const Wanted* wanted) except -1 nogil:
        cdef Py_ssize_t k, begin = self.n_moves
        self.push_row(self.table, self.row_of(state), wanted)
        for k in range(begin, self.n_moves):
            self.moves[k].target = self.after(state, self.moves[k].symbol)
        return 0
