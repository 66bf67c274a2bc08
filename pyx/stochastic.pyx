"""A hidden Markov model as a machine: a move is a transition, and a symbol that the state reached emits."""
from libc.math cimport INFINITY

from markovbias._core.common cimport index_t, state_t, symbol_t
from markovbias._core.machine cimport Machine, Wanted
from markovbias._core.table cimport Head, follow


cdef class StochasticMachine(Machine):
    """Transitions are listed by source, cheapest first. One last source holds the start distribution."""
    cdef const index_t[::1] first, target, emission_row
    cdef const float[::1] cost

    def __init__(self, first not None, target not None, cost not None, cells not None, emission_row not None,
                 n_symbols):
        super().__init__(n_symbols)
        self.first, self.target, self.cost, self.cells, self.emission_row = first, target, cost, cells, emission_row
        self.table = <const Head*>&self.cells[0, 0]
        self.start = self.root = len(emission_row)

    cdef inline state_t source(self, state_t state) noexcept nogil:
        """A dead end starts again."""
        return state if self.first[state] < self.first[state + 1] else self.start

    cdef int push_moves(self, state_t state, const Wanted* wanted) except -1 nogil:
        cdef Wanted emitted = wanted[0]
        cdef Py_ssize_t arc, k, begin
        state = self.source(state)
        for arc in range(self.first[state], self.first[state + 1]):
            emitted.budget, begin = wanted.budget - self.cost[arc], self.n_moves
            if emitted.budget < wanted.least_surcharge:
                break
            self.push_row(self.table, self.emission_row[self.target[arc]], &emitted)
            for k in range(begin, self.n_moves):
                self.moves[k].target = self.target[arc]
                self.moves[k].cost += self.cost[arc]
        return 0

    cdef int push_moves_on(self, state_t state, symbol_t symbol, float budget) except -1 nogil:
        cdef index_t arc, row
        cdef float cost
        state = self.source(state)
        for arc in range(self.first[state], self.first[state + 1]):
            if self.cost[arc] > budget:
                break
            row = self.emission_row[self.target[arc]]
            cost = self.cost[arc] + follow(self.table, &row, symbol)
            if cost <= budget and cost < INFINITY:
                self.push(self.target[arc], symbol, cost)
        return 0
