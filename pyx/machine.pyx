"""The interface between models and the searches over them, and its form for an automaton.

A Machine holds scratch memory, so each thread makes its own. The model's arrays are only read.
"""
from libc.math cimport INFINITY
from libc.stdlib cimport free
from libc.string cimport memset

from markovbias._core.common cimport prefetch
from markovbias._core.table cimport Arc, arcs_of, find_arc, follow, is_flat, link_of

import numpy as np


cdef class Machine:
    def __init__(self, n_symbols):
        self.n_symbols = n_symbols
        self.seen = np.empty(n_symbols, np.uint64)
        self.seen[:] = 0  # np.zeros lets go of the GIL, and a thread that runs Python is slow to give it back

    def __dealloc__(self):
        free(self.moves)

    cdef int push_moves(self, state_t state, const Wanted* wanted) except -1 nogil:
        """Push the wanted moves that leave a settled state. Several may carry one symbol."""
        return 0

    cdef int push_moves_on(self, state_t state, symbol_t symbol, float budget) except -1 nogil:
        """Push the moves on one symbol that cost no more than `budget`."""
        return 0

    cdef int settle(self, state_t* state, state_t* key) except -1 nogil:
        """Finish computing a move's target. States with equal keys may be merged."""
        key[0] = state[0]
        return 0

    cdef int tick(self) except -1 nogil:
        """Note that the search moved on one position. A state need only outlive four ticks."""
        return 0

    cdef index_t row_of(self, state_t state) noexcept nogil:
        """The row of `table` that is a settled state's whole distribution, or -1 if there is none."""
        return -1

    cdef int push_row(self, const Head* table, index_t row, const Wanted* wanted) except -1 nogil:
        """Push the wanted moves of a table's row. Back-off serves only the symbols that are still missing."""
        cdef const Head* head = table + row
        cdef const Arc* arc
        cdef const float* surcharge = wanted.surcharge
        cdef uint64_t* seen = &self.seen[0]
        cdef uint64_t visit = self.visit + 1
        cdef float spent = 0, left = wanted.budget
        cdef index_t i, target
        self.visit = visit
        while True:
            arc = arcs_of(head)
            for i in range(head.n_arcs):
                if arc[i].cost + surcharge[arc[i].symbol] <= left and seen[arc[i].symbol] != visit:
                    prefetch(table + arc[i].target)
                    self.push(arc[i].target, arc[i].symbol, spent + arc[i].cost)
                seen[arc[i].symbol] = visit
            spent += head.escape
            left = wanted.budget - spent
            if spent == INFINITY or left < wanted.least_surcharge:
                return 0
            if is_flat(head):
                break
            head = table + head.link
        for i in range(self.n_symbols):
            if surcharge[i] <= left and seen[i] != visit:
                target = link_of(head)
                follow(table, &target, i)
                self.push(target, i, spent)
        return 0


cdef class AutomatonMachine(Machine):
    def __init__(self, cells not None, n_symbols, start):
        super().__init__(n_symbols)
        self.cells, self.start = cells, start
        self.table = <const Head*>&self.cells[0, 0]

    cdef int push_moves(self, state_t state, const Wanted* wanted) except -1 nogil:
        return self.push_row(self.table, state, wanted)

    cdef index_t row_of(self, state_t state) noexcept nogil:
        return state

    cdef int settle(self, state_t* state, state_t* key) except -1 nogil:
        cdef const Head* link = self.table + link_of(self.table + state[0])
        prefetch(link)
        prefetch(link + 5)
        key[0] = state[0]
        return 0

    cdef int push_moves_on(self, state_t state, symbol_t symbol, float budget) except -1 nogil:
        cdef const Head* head = self.table + state
        cdef const Arc* arc = find_arc(head, symbol)
        cdef float cost = 0
        cdef index_t target
        while not arc and not is_flat(head):
            cost += head.escape
            if cost > budget:
                return 0
            head = self.table + head.link
            arc = find_arc(head, symbol)
        if arc:
            target, cost = arc.target, cost + arc.cost
        else:
            target = head - self.table
            cost += follow(self.table, &target, symbol)
        if cost <= budget and cost < INFINITY:
            prefetch(self.table + target)
            self.push(target, symbol, cost)
        return 0


cdef class StateIndex:
    """A hash map from states to numbers that is emptied in constant time."""

    def __dealloc__(self):
        free(self.slots)

    cdef int clear(self, Py_ssize_t n_keys) except -1 nogil:
        self.round += 1
        if self.round == 0 or 4 * n_keys >= 1LL << self.bits:
            self.bits = max(self.bits, 8)
            while 4 * n_keys >= 1LL << self.bits:
                self.bits += 1
            reserve(&self.slots, &self.capacity, 1LL << self.bits, sizeof(Slot))
            memset(self.slots, 0, sizeof(Slot) << self.bits)
            self.round = 1
        return 0
