"""Reading, predicting and sampling, for any machine."""
from libc.math cimport INFINITY, exp, log, pow
from libc.string cimport memset

from markovbias._core.common cimport START, UNKNOWN
from markovbias._core.machine cimport Wanted
from markovbias._core.table cimport fill_costs

import numpy as np

cdef Py_ssize_t LEAST_FOR_SAMPLER = 2 ** 16  # symbols gone through, before its fresh memory pays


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
    """What is known of a machine's state, given the symbols so far. Here the machine is deterministic."""

    def __init__(self, Machine machine not None):
        self.machine, self.no_surcharge = machine, np.zeros(machine.n_symbols, np.float32)
        self.costs = np.empty(machine.n_symbols, np.float32)
        self.restart(machine.start)

    cdef int restart(self, state_t state) except -1 nogil:
        self.state = state
        return 0

    cdef double observe(self, symbol_t symbol) except -1 nogil:
        """Move on by one symbol, and return its probability. An impossible symbol resets the state."""
        cdef state_t key
        self.machine.tick()
        self.machine.n_moves = 0
        self.machine.push_moves_on(self.state, symbol, INFINITY)
        if not self.machine.n_moves:
            return self.restart(self.machine.root)
        self.state = self.machine.moves[0].target
        self.machine.settle(&self.state, &key)
        return exp(-self.machine.moves[0].cost)

    cdef int predict(self, double* probabilities) except -1 nogil:
        """Add to the probability of each symbol coming next."""
        cdef Wanted everything = Wanted(INFINITY, 0, &self.no_surcharge[0])
        self.machine.n_moves = 0
        self.machine.push_moves(self.state, &everything)
        self.add_moves(1, probabilities)
        return 0

    cdef void add_moves(self, double weight, double* probabilities) noexcept nogil:
        cdef Py_ssize_t k
        for k in range(self.machine.n_moves):
            probabilities[self.machine.moves[k].symbol] += weight * exp(-self.machine.moves[k].cost)

    cdef symbol_t draw_from_all(self, double draw, double temperature, double* weights,
                                symbol_t[::1] likeliest) except -1 nogil:
        """Draw among as many symbols as `likeliest` has room for."""
        cdef Py_ssize_t i, n = likeliest.shape[0], n_symbols = self.machine.n_symbols
        cdef Py_ssize_t row = self.machine.row_of(self.state)
        cdef double total = 0, largest = 0
        cdef symbol_t symbol = 0
        if row >= 0:  # then only the chosen costs need turning into probabilities
            fill_costs(self.machine.table, self.machine.table + row, 0, &self.costs[0], n_symbols)
            for i in range(n_symbols):
                weights[i] = -self.costs[i]
        else:
            memset(weights, 0, n_symbols * sizeof(double))
            self.predict(weights)
        select_likeliest(weights, n_symbols, &likeliest[0], n)
        for i in range(n if row >= 0 else 0):
            weights[likeliest[i]] = exp(weights[likeliest[i]])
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
        array = np.zeros(self.machine.n_symbols)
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
        cdef bint by_row = top_k >= n and self.machine.row_of(self.state) >= 0
        by_row &= (self.n_drawn + 64) * n > LEAST_FOR_SAMPLER
        self.n_drawn += draws.shape[0]
        if by_row and (self.sampler is None or self.sampler.temperature != temperature):
            self.sampler = RowSampler(self.machine.cells, n, temperature)
        with nogil:
            for t in range(draws.shape[0]):
                codes[t] = self.sampler.draw(self.machine.row_of(self.state), draws[t]) if by_row else -1
                if codes[t] < 0:
                    codes[t] = self.draw_from_all(draws[t], temperature, &weights[0], likeliest)
                self.observe(codes[t])
                if codes[t] == end:
                    self.restart(self.machine.start)
        return array
