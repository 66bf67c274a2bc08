"""A model mixed with a cache of one document's text.

The cache is a table whose rows sum to less than one. What is left, `rest`, follows the main model. A state is the main
model's in its low 32 bits and the cache's in the high ones.
"""
from libc.math cimport INFINITY, expf, logf
from libc.stdint cimport uint64_t

from markovbias._core.common cimport index_t, state_t, symbol_t
from markovbias._core.machine cimport Machine, Move, Wanted
from markovbias._core.table cimport Head, follow

import numpy as np

cdef float LEEWAY = 0.7  # a mixture is at most twice as likely as its likelier part


cdef class MixtureMachine(Machine):
    cdef Machine main
    cdef const float[::1] rest
    cdef uint64_t[::1] mixed

    def __init__(self, Machine main not None, cells not None, rest not None):
        super().__init__(main.n_symbols)
        self.main, self.cells, self.rest, self.start, self.root = main, cells, rest, main.start, main.root
        self.table, self.mixed = <const Head*>&self.cells[0, 0], np.empty(main.n_symbols, np.uint64)
        self.mixed[:] = 0

    cdef int settle(self, state_t* state, state_t* key) except -1 nogil:
        cdef state_t of_main = state[0] & 0xFFFFFFFFU
        self.main.settle(&of_main, key)
        key[0] = state[0]
        return 0

    cdef inline int mix(self, const Move* move, index_t row, index_t target, float cached,
                        float budget) except -1 nogil:
        cdef float cost = move.cost
        if cached < INFINITY or self.rest[row] < 1:
            cost = -logf(expf(-cached) + self.rest[row] * expf(-cost))
        return self.push(<state_t>target << 32 | move.target, move.symbol, cost) if cost <= budget else 0

    cdef int push_moves_on(self, state_t state, symbol_t symbol, float budget) except -1 nogil:
        cdef index_t row = state >> 32, target = row
        cdef float cached = follow(self.table, &target, symbol)
        self.main.n_moves = 0
        self.main.push_moves_on(state & 0xFFFFFFFFU, symbol, INFINITY if cached <= budget + LEEWAY else budget)
        return self.mix(self.main.moves, row, target, cached, budget) if self.main.n_moves else 0

    cdef int push_moves(self, state_t state, const Wanted* wanted) except -1 nogil:
        """Push what the main model wants, and then what only the cache does."""
        cdef index_t target, row = state >> 32
        cdef Py_ssize_t k, begin = self.n_moves, n_cached, n_kept
        cdef const Move* move
        cdef symbol_t symbol
        cdef float cached
        self.push_row(self.table, row, wanted)
        n_cached, self.main.n_moves = self.n_moves - begin, 0
        self.main.push_moves(state & 0xFFFFFFFFU, wanted)
        for k in range(self.main.n_moves):
            move, target = &self.main.moves[k], row
            self.mixed[move.symbol], cached = self.visit, follow(self.table, &target, move.symbol)
            self.mix(move, row, target, cached, wanted.budget - wanted.surcharge[move.symbol])
        for k in range(begin, begin + n_cached):
            symbol = self.moves[k].symbol
            if self.mixed[symbol] != self.visit:
                self.push_moves_on(state, symbol, wanted.budget - wanted.surcharge[symbol])
        n_kept = self.n_moves - begin - n_cached
        for k in range(begin, begin + n_kept):
            self.moves[k] = self.moves[k + n_cached]
        self.n_moves = begin + n_kept
        return 0
