"""Prediction, sampling and the forward algorithm, for any machine."""
from libc.math cimport INFINITY, exp, log, pow
from libc.stdlib cimport free

from markovbias._core.common cimport START, UNKNOWN, index_t, reserve, state_t, symbol_t
from markovbias._core.draws cimport RowSampler
from markovbias._core.machine cimport Machine, Move, StateIndex, Wanted

import numpy as np

cdef double NEGLIGIBLE = 1e-15
cdef Py_ssize_t LEAST_FOR_SAMPLER = 2 ** 16  # symbols gone through, before its fresh memory pays


cdef struct Guess:
    state_t state
    double probability


cdef inline bint is_worse(const double* weights, symbol_t a, symbol_t b) noexcept nogil:
    return weights[a] < weights[b] or (weights[a] == weights[b] and a > b)


cdef inline void sift_down(const double* weights, symbol_t* heap, Py_ssize_t at, Py_ssize_t size) noexcept nogil:
    cdef Py_ssize_t child = 2 * at + 1
    while child < size:
        child += child + 1 < size and is_worse(weights, heap[child + 1], heap[child])
        if is_worse(weights, heap[at], heap[child]):
            break
        heap[at], heap[child], at, child = heap[child], heap[at], child, 2 * child + 1


cdef void select_likeliest(const double* weights, Py_ssize_t n, symbol_t* heap, Py_ssize_t k) noexcept nogil:
    """Write the k likeliest of n symbols, in any order. The first symbols win a tie."""
    cdef Py_ssize_t i
    for i in range(k):
        heap[i] = i
    for i in reversed(range(k // 2 if k < n else 0)):
        sift_down(weights, heap, i, k)
    for i in range(k, n):
        if weights[i] > weights[heap[0]]:
            heap[0] = i
            sift_down(weights, heap, 0, k)


cdef class Belief:
    """A distribution over a machine's states, given the symbols so far. A deterministic machine has one state in it."""
    cdef Machine machine
    cdef StateIndex index
    cdef Guess* guesses
    cdef RowSampler sampler
    cdef Py_ssize_t n_guesses, capacity, n_drawn
    cdef float[::1] no_surcharge

    def __init__(self, Machine machine not None):
        self.machine, self.index = machine, StateIndex()
        self.no_surcharge = np.zeros(machine.n_symbols, np.float32)
        self.restart(machine.start)

    def __dealloc__(self):
        free(self.guesses)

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

    cdef symbol_t draw_from_all(self, double draw, double temperature, double* weights,
                                symbol_t[::1] likeliest) except -1 nogil:
        """Draw among as many symbols as `likeliest` has room for."""
        cdef Py_ssize_t i, n = likeliest.shape[0]
        cdef double total = 0, largest = 0
        cdef symbol_t symbol = 0
        self.predict(weights)
        select_likeliest(weights, self.machine.n_symbols, &likeliest[0], n)
        for i in range(n):
            largest = max(largest, weights[likeliest[i]])
        for i in range(n):
            if temperature != 1:
                weights[likeliest[i]] = pow(weights[likeliest[i]] / largest, 1 / temperature)
            total += weights[likeliest[i]]
        total *= draw
        for i in range(n):
            if weights[likeliest[i]] > 0 and total >= 0:
                symbol = likeliest[i]
                total -= weights[symbol]
        return symbol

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
        cdef Py_ssize_t t, n = self.machine.n_symbols
        cdef double[::1] weights = np.empty(n)
        cdef symbol_t[::1] likeliest = np.empty(min(top_k, n), np.int32)
        cdef bint by_row = top_k >= n and self.machine.row_of(self.guesses[0].state) >= 0
        by_row &= (self.n_drawn + 64) * n > LEAST_FOR_SAMPLER
        self.n_drawn += draws.shape[0]
        if by_row and (self.sampler is None or self.sampler.temperature != temperature):
            self.sampler = RowSampler(self.machine.cells, n, temperature)
        with nogil:
            for t in range(draws.shape[0]):
                codes[t] = self.sampler.draw(self.machine.row_of(self.guesses[0].state), draws[t]) if by_row else -1
                if codes[t] < 0:
                    codes[t] = self.draw_from_all(draws[t], temperature, &weights[0], likeliest)
                self.observe(codes[t])
                if codes[t] == end:
                    self.restart(self.machine.start)
        return array
