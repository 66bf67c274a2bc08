"""A hidden Markov model as a machine: a move is a transition, and a symbol that the state reached emits."""
from libc.math cimport INFINITY, exp

from markovbias._core.belief cimport Belief
from markovbias._core.common cimport index_t, pause, state_t, symbol_t
from markovbias._core.machine cimport Machine, Wanted
from markovbias._core.table cimport Head, follow

import numpy as np

cdef double NEGLIGIBLE = 1e-15
cdef Py_ssize_t WORK_BETWEEN_PAUSES = 2 ** 24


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


cdef class Forward(Belief):
    """The forward algorithm. It holds the chance of each state being entered next, and lists those that have one.

    `probability` is each transition's, and must be above zero.
    """
    cdef StochasticMachine hidden
    cdef const double[::1] probability
    cdef double[::1] entering, emitted
    cdef index_t[::1] listed, sources
    cdef Py_ssize_t n_listed, work

    def __init__(self, StochasticMachine machine not None, probability not None):
        self.hidden, self.probability = machine, probability
        self.entering, self.emitted = np.zeros((2, machine.start))
        self.listed, self.sources = np.zeros((2, machine.start + 1), np.int32)
        super().__init__(machine)

    cdef int spread(self, state_t state, double mass) except -1 nogil:
        cdef index_t arc, target, source = self.hidden.source(state)
        cdef Py_ssize_t n = self.n_listed
        for arc in range(self.hidden.first[source], self.hidden.first[source + 1]):
            self.listed[n] = target = self.hidden.target[arc]
            n += self.entering[target] == 0
            self.entering[target] += mass * self.probability[arc]
        self.n_listed = n
        return self.count_work(self.hidden.first[source + 1] - self.hidden.first[source])

    cdef int count_work(self, Py_ssize_t amount) except -1 nogil:
        self.work = (self.work + amount) % WORK_BETWEEN_PAUSES
        return pause() if self.work < amount else 0

    cdef int restart(self, state_t state) except -1 nogil:
        while self.n_listed:
            self.n_listed -= 1
            self.entering[self.listed[self.n_listed]] = 0
        return self.spread(state, 1)

    cdef double observe(self, symbol_t symbol) except -1 nogil:
        cdef Py_ssize_t i, n = self.n_listed
        cdef index_t state, row
        cdef double total = 0
        for i in range(n):
            state = self.sources[i] = self.listed[i]
            row = self.hidden.emission_row[state]
            self.emitted[i] = self.entering[state] * exp(-follow(self.hidden.table, &row, symbol))
            self.entering[state], total = 0, total + self.emitted[i]
        self.n_listed = 0
        if total == 0:
            return self.restart(self.machine.root)
        for i in range(n):
            if self.emitted[i] / total > NEGLIGIBLE:
                self.spread(self.sources[i], self.emitted[i] / total)
        return total

    cdef int predict(self, double* probabilities) except -1 nogil:
        cdef Wanted everything = Wanted(INFINITY, 0, &self.no_surcharge[0])
        cdef Py_ssize_t i
        for i in range(self.n_listed):
            self.machine.n_moves = 0
            self.machine.push_row(self.hidden.table, self.hidden.emission_row[self.listed[i]], &everything)
            self.add_moves(self.entering[self.listed[i]], probabilities)
            self.count_work(self.machine.n_symbols)
        return 0
