"""Pricing a reading through the channel: the cheapest way in which its clean characters become the noisy ones."""
from libc.math cimport INFINITY
from libc.stdint cimport uint64_t

import numpy as np

cdef enum:
    LONGEST = 40  # characters on either side
    UNLISTED = -1
    KEPT = -2

MAX_LENGTH = LONGEST
cdef uint64_t GOLDEN = 0x9E3779B97F4A7C15ULL


cdef struct Cell:
    float cost
    index_t rule
    int n_noisy, n_clean


cdef inline void relax(Cell* cell, float cost, index_t rule, int n_noisy, int n_clean) noexcept nogil:
    if cost < cell.cost:
        cell[0] = Cell(cost, rule, n_noisy, n_clean)


cdef inline Listing* listing_of(RuleIndex rules, int64_t noisy, int64_t clean) noexcept nogil:
    """The rule's place in the table, or the empty one where it would go."""
    cdef Listing* table = &rules.listings[0]
    cdef Py_ssize_t mask = rules.listings.shape[0] - 1, at = ((noisy * GOLDEN + clean) * GOLDEN >> 40) & mask
    while table[at].rule >= 0 and (table[at].noisy != noisy or table[at].clean != clean):
        at = (at + 1) & mask
    return table + at


cdef class RuleIndex:
    """A character that is replaced, added or lost in a way that no rule lists costs `unlisted_cost`."""

    def __init__(self, noisy not None, clean not None, cost not None, unlisted_cost):
        self.noisy, self.clean, self.cost, self.unlisted_cost = noisy, clean, cost, unlisted_cost
        listings = np.empty(4 << len(cost).bit_length(), [("noisy", "i8"), ("clean", "i8"), ("rule", "i4")])
        listings["rule"], self.listings = -1, listings
        cdef index_t rule
        cdef int64_t key
        for rule in range(self.cost.shape[0]):
            key = self.clean[rule, 0] | <int64_t>self.clean[rule, 1] << 21 | <int64_t>self.clean[rule, 2] << 42
            listing_of(self, self.noisy[rule], key)[0] = Listing(self.noisy[rule], key, rule)

    def align(self, const uint32_t[::1] noisy not None, const int64_t[::1] noisy_bounds not None,
              const uint32_t[::1] clean not None, const int64_t[::1] clean_bounds not None):
        """Return each pair's cost, and its errors: the pair, the rule or -1, and the spans in `noisy` and `clean`.

        Unlisted errors that touch are given as one, which is how a new rule of several characters is discovered.
        """
        cost_array = np.full(len(noisy_bounds) - 1, np.inf, np.float32)
        error_array = np.empty((len(noisy) + len(clean), 6), np.int32)
        cdef float[::1] costs = cost_array
        cdef index_t[:, ::1] errors = error_array
        cdef Cell[LONGEST + 1][LONGEST + 1] cells
        cdef Cell cell
        cdef Py_ssize_t pair, n = 0
        cdef index_t i, j, a, b
        cdef bint goes_on
        with nogil:
            for pair in range(costs.shape[0]):
                a, b = noisy_bounds[pair], clean_bounds[pair]
                i, j = noisy_bounds[pair + 1] - a, clean_bounds[pair + 1] - b
                if max(i, j) > LONGEST:
                    continue
                fill(self, &noisy[a], i, &clean[b], j, cells)
                costs[pair], goes_on = cells[i][j].cost, False
                while i or j:
                    cell = cells[i][j]
                    if cell.rule != KEPT:
                        if not (goes_on and cell.rule == UNLISTED):
                            errors[n, 0], errors[n, 1], errors[n, 3], errors[n, 5] = pair, cell.rule, a + i, b + j
                            n += 1
                        errors[n - 1, 2], errors[n - 1, 4] = a + i - cell.n_noisy, b + j - cell.n_clean
                    i, j, goes_on = i - cell.n_noisy, j - cell.n_clean, cell.rule == UNLISTED
        return cost_array, error_array[:n].copy()


cdef void fill(RuleIndex rules, const uint32_t* noisy, int n_noisy, const uint32_t* clean, int n_clean,
               Cell (*cells)[LONGEST + 1]) noexcept nogil:
    cdef int64_t noisy_key, clean_key
    cdef int i, j, k, read, spelled, head = 0, tail = 0, shorter = min(n_noisy, n_clean)
    cdef index_t rule
    cdef float cost
    while tail < shorter and noisy[n_noisy - 1 - tail] == clean[n_clean - 1 - tail]:
        tail += 1
    while head < shorter - tail and noisy[head] == clean[head]:
        head += 1
    for i in range(n_noisy + 1):
        for j in range(n_clean + 1):
            cells[i][j].cost = INFINITY if i or j else 0
    for i in range(n_noisy + 1):
        # What both sides share at their ends is only context, for a rule that reaches past it.
        for j in range(n_clean + 1):
            if (i != j and min(i, j) < head) or (n_noisy - i != n_clean - j and min(n_noisy - i, n_clean - j) < tail):
                continue
            cost = cells[i][j].cost
            if i < n_noisy and j < n_clean:
                k = noisy[i] == clean[j]
                relax(&cells[i + 1][j + 1], cost + (0 if k else rules.unlisted_cost), KEPT if k else UNLISTED, 1, 1)
            if i < n_noisy:
                relax(&cells[i + 1][j], cost + rules.unlisted_cost, UNLISTED, 1, 0)
            if j < n_clean:
                relax(&cells[i][j + 1], cost + rules.unlisted_cost, UNLISTED, 0, 1)
            noisy_key = 0
            for read in range(min(<int>SPAN, n_noisy - i) + 1 if i <= n_noisy - tail else 0):
                noisy_key |= <int64_t>noisy[i + read - 1] << 21 * (read - 1) if read else 0
                clean_key = 0
                for spelled in range(min(<int>SPAN, n_clean - j) + 1 if i + read >= head else 0):
                    clean_key |= <int64_t>clean[j + spelled - 1] << 21 * (spelled - 1) if spelled else 0
                    rule = listing_of(rules, noisy_key, clean_key).rule
                    if rule >= 0:
                        relax(&cells[i + read][j + spelled], cost + rules.cost[rule], rule, read, spelled)


def shared_ends(const uint32_t[::1] text not None, const int64_t[::1] start not None, const int64_t[::1] end not None,
                const uint32_t[::1] other not None, const int64_t[::1] bounds not None):
    """Return how many characters each span of `text` shares with its string of `other`, at the start and at the end."""
    shared_array = np.empty((2, len(start)), np.int64)
    cdef int64_t[:, ::1] shared = shared_array
    cdef Py_ssize_t i, head, tail, most
    with nogil:
        for i in range(start.shape[0]):
            head, tail, most = 0, 0, min(end[i] - start[i], bounds[i + 1] - bounds[i])
            while tail < most and text[end[i] - 1 - tail] == other[bounds[i + 1] - 1 - tail]:
                tail += 1
            while head < most - tail and text[start[i] + head] == other[bounds[i] + head]:
                head += 1
            shared[0, i], shared[1, i] = head, tail
    return shared_array


def hashes(const uint32_t[::1] text not None, const int64_t[::1] start not None, const int64_t[::1] end not None):
    """Return a hash of each span."""
    hash_array = np.empty(len(start), np.uint64)
    cdef uint64_t[::1] found = hash_array
    cdef uint64_t key
    cdef Py_ssize_t i, t
    with nogil:
        for i in range(start.shape[0]):
            key = 0
            for t in range(start[i], end[i]):
                key = ((key ^ key >> 31) + text[t] + 1) * GOLDEN
            found[i] = key
    return hash_array
