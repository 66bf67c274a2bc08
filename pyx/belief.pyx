"""Prediction, sampling and the forward algorithm, for any machine."""
from libc.math cimport INFINITY, exp, log, pow
from libc.stdlib cimport free, qsort

from markovbias._core.common cimport START, UNKNOWN, index_t, reserve, state_t, symbol_t
from markovbias._core.machine cimport Machine, Move, StateIndex, Wanted

import numpy as np

cdef double NEGLIGIBLE = 1e-15


cdef struct Guess:
    state_t state
    double probability


cdef struct Ranked:
    double weight
    Py_ssize_t symbol


cdef int likelier_first(const void* a, const void* b) noexcept nogil:
    cdef const Ranked* x = <const Ranked*>a
    cdef const Ranked* y = <const Ranked*>b
    return (x.weight < y.weight) - (x.weight > y.weight) or (x.symbol > y.symbol) - (x.symbol < y.symbol)


cdef class Belief:
    """A distribution over a machine's states, given the symbols so far. A deterministic machine has one state in it."""
    cdef Machine machine
    cdef StateIndex index
    cdef Guess* guesses
    cdef Ranked* ranking
    cdef Py_ssize_t n_guesses, capacity, ranking_capacity
    cdef float[::1] no_surcharge

    def __init__(self, Machine machine not None):
        self.machine, self.index = machine, StateIndex()
        self.no_surcharge = np.zeros(machine.n_symbols, np.float32)
        self.restart(machine.start)

    def __dealloc__(self):
        free(self.guesses)
        free(self.ranking)

    cdef int restart(self, state_t state) except -1 nogil:
        reserve(&self.guesses, &self.capacity, 1, sizeof(Guess))
        self.guesses[0], self.n_guesses = Guess(state, 1), 1
        return 0

    cdef double observe(self, symbol_t symbol) except -1 nogil:
        """Move on by one symbol, and return its probability. An impossible symbol resets the state."""
        cdef Py_ssize_t i, k, begin, n, n_old = self.n_guesses
        cdef double total = 0, probability
        cdef state_t key
        cdef index_t at
        self.machine.tick()
        self.machine.n_moves = 0
        for i in range(n_old):
            begin = self.machine.n_moves
            self.machine.push_moves_on(self.guesses[i].state, symbol, INFINITY)
            reserve(&self.guesses, &self.capacity, n_old + self.machine.n_moves, sizeof(Guess))
            for k in range(begin, self.machine.n_moves):
                probability = self.guesses[i].probability * exp(-self.machine.moves[k].cost)
                self.guesses[n_old + k] = Guess(self.machine.moves[k].target, probability)
                total += probability
        if total == 0:
            self.restart(self.machine.root)
            return 0

        self.index.clear(self.machine.n_moves)
        n = 0
        for i in range(n_old, n_old + self.machine.n_moves):
            probability = self.guesses[i].probability / total
            if probability > NEGLIGIBLE:
                self.machine.settle(&self.guesses[i].state, &key)
                at = self.index.setdefault(key, n)
                if at == n:
                    self.guesses[n] = Guess(self.guesses[i].state, 0)
                    n += 1
                self.guesses[at].probability += probability
        self.n_guesses = n
        return total

    cdef int predict(self, double* probabilities) except -1 nogil:
        cdef Wanted everything = Wanted(INFINITY, 0, &self.no_surcharge[0])
        cdef Py_ssize_t i, k
        cdef Move move
        for i in range(self.machine.n_symbols):
            probabilities[i] = 0
        for i in range(self.n_guesses):
            self.machine.n_moves = 0
            self.machine.push_moves(self.guesses[i].state, &everything)
            for k in range(self.machine.n_moves):
                move = self.machine.moves[k]
                probabilities[move.symbol] += self.guesses[i].probability * exp(-move.cost)
        return 0

    cdef int keep_likeliest(self, double* weights, Py_ssize_t top_k) except -1 nogil:
        cdef Py_ssize_t i, n = self.machine.n_symbols
        reserve(&self.ranking, &self.ranking_capacity, n, sizeof(Ranked))
        for i in range(n):
            self.ranking[i] = Ranked(weights[i], i)
        qsort(self.ranking, n, sizeof(Ranked), likelier_first)
        for i in range(top_k, n):
            weights[self.ranking[i].symbol] = 0
        return 0

    def read(self, const symbol_t[::1] codes not None, float unknown_cost, float[::1] costs not None):
        """Move on by `codes`, and write what each costs."""
        cdef Py_ssize_t t
        with nogil:
            for t in range(codes.shape[0]):
                if codes[t] >= 0:
                    costs[t] = -log(self.observe(codes[t]))
                else:
                    self.restart(self.machine.start if codes[t] == START else self.machine.root)
                    costs[t] = unknown_cost if codes[t] == UNKNOWN else 0

    def distribution(self):
        """Return the probability of each symbol coming next."""
        array = np.empty(self.machine.n_symbols)
        cdef double[::1] probabilities = array
        with nogil:
            self.predict(&probabilities[0])
        return array / array.sum()

    def sample(self, const double[::1] draws not None, double temperature, Py_ssize_t top_k, symbol_t end):
        """Turn each uniform draw into a symbol, and move on by it. After `end`, a new sequence starts."""
        array = np.empty(len(draws), np.int32)
        cdef symbol_t[::1] codes = array
        cdef Py_ssize_t t, i, n = self.machine.n_symbols
        cdef double[::1] weights = np.empty(n)
        cdef double total, largest
        with nogil:
            for t in range(draws.shape[0]):
                self.predict(&weights[0])
                if top_k < n:
                    self.keep_likeliest(&weights[0], top_k)
                if temperature != 1:
                    largest = 0
                    for i in range(n):
                        largest = max(largest, weights[i])
                    for i in range(n):
                        weights[i] = pow(weights[i] / largest, 1 / temperature)
                total = 0
                for i in range(n):
                    total += weights[i]
                total *= draws[t]
                codes[t] = 0
                for i in range(n):
                    if weights[i] > 0:
                        codes[t] = i
                        total -= weights[i]
                        if total < 0:
                            break
                self.observe(codes[t])
                if codes[t] == end:
                    self.restart(self.machine.start)
        return array
