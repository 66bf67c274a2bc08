"""Drawing from a row of a table without going through the alphabet.

A proposal treats back-off as a free move, and is rejected if a longer context has the symbol. What is left is exact.
"""
from libc.math cimport INFINITY, exp

from markovbias._core.table cimport arcs_of, find_arc, is_flat

import numpy as np

cdef enum:
    MAX_PROPOSALS = 100


cdef class RowSampler:
    """`sums` mirrors the table, and is filled as rows are met: a head has its row's mass, an arc a running sum."""

    def __init__(self, cells not None, n_symbols, temperature):
        self.cells, self.sums, self.n_symbols, self.temperature = cells, np.zeros(len(cells)), n_symbols, temperature
        self.table = <const Head*>&self.cells[0, 0]

    cdef double uniform(self) noexcept nogil:
        """SplitMix64."""
        self.random += 0x9E3779B97F4A7C15ULL
        cdef uint64_t bits = (self.random ^ self.random >> 30) * 0xBF58476D1CE4E5B9ULL
        bits = (bits ^ bits >> 27) * 0x94D049BB133111EBULL
        return ((bits ^ bits >> 31) >> 11) / 2.0 ** 53

    cdef double mass(self, index_t row) noexcept nogil:
        cdef const Head* head = self.table + row
        cdef double total = 0, below
        cdef index_t k
        if not self.sums[row]:
            for k in range(head.n_arcs):
                total += exp(-arcs_of(head)[k].cost / self.temperature)
                self.sums[row + 1 + k] = total
            below = 0 if head.n_arcs == self.n_symbols else self.n_symbols if is_flat(head) else self.mass(head.link)
            self.sums[row] = total + below * exp(-head.escape / self.temperature)
        return self.sums[row]

    cdef symbol_t propose(self, index_t row) noexcept nogil:
        """Return a symbol, or -1 for a rejected one."""
        cdef const Head* head = self.table + row
        cdef double point = self.uniform() * self.sums[row]
        cdef index_t half, at = 0, n = head.n_arcs
        cdef symbol_t symbol
        if n and point < self.sums[row + n]:
            while n > 1:
                half = n >> 1
                at += half if self.sums[row + at + half] <= point else 0
                n -= half
            return arcs_of(head)[at].symbol
        symbol = <symbol_t>(self.uniform() * self.n_symbols) if is_flat(head) else self.propose(head.link)
        return -1 if find_arc(head, symbol) else symbol

    cdef symbol_t draw(self, index_t row, double seed) noexcept nogil:
        """Return a symbol, or -1 if the row is too extreme for this method."""
        cdef symbol_t symbol = -1
        cdef int n_proposals = 0
        self.random = <uint64_t>(seed * 2.0 ** 53)
        while symbol < 0 and n_proposals < MAX_PROPOSALS and 1e-200 < self.mass(row) < INFINITY:
            symbol, n_proposals = self.propose(row), n_proposals + 1
        return symbol
