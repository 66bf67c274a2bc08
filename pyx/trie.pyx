"""Growing the trie of contexts, one depth at a time.

State s has the arcs first[s]..first[s + 1], sorted by symbol, and link[s] is its context without the oldest symbol.
An *occurrence* is one place where a context starts: its position in the low 32 bits, and the symbols that come next in
the high 32, so that most depths are counted without touching the text.
"""
from libc.stdint cimport INT32_MAX, int64_t, uint64_t
from libc.stdlib cimport qsort
from libc.string cimport memcpy, memset

from markovbias._core.common cimport START, count_t, flag_t, index_t, pause_at_times, prefetch, symbol_t

import numpy as np

cdef enum:
    LOOKAHEAD = 12  # items between a prefetch and its use


cdef inline uint64_t load_symbols(uint64_t occurrence, const symbol_t* codes, Py_ssize_t n_codes, Py_ssize_t depth,
                                  int bits, int n_digits) noexcept nogil:
    """Pack the next symbols as digits. Digit 0 ends the context; symbol x is digit x + 1."""
    cdef Py_ssize_t position = occurrence & 0xFFFFFFFFU, k
    occurrence = position
    for k in range(min(n_digits, n_codes - position - depth)):
        occurrence |= <uint64_t>max(codes[position + depth + k] + 1, 0) << (32 + k * bits)
    return occurrence


cdef int compare(const void* a, const void* b) noexcept nogil:
    return (<const symbol_t*>a)[0] - (<const symbol_t*>b)[0]


cdef inline void sort_digits(symbol_t* digits, Py_ssize_t n) noexcept nogil:
    cdef Py_ssize_t i, j
    cdef symbol_t digit
    if n > 64:
        qsort(digits, n, sizeof(symbol_t), compare)
        return
    for i in range(1, n):
        digit = digits[i]
        j = i
        while j and digits[j - 1] > digit:
            digits[j] = digits[j - 1]
            j -= 1
        digits[j] = digit


def split_groups(uint64_t[::1] occurrences not None, const index_t[::1] begins not None,
                 const count_t[::1] sizes not None, const symbol_t[::1] codes not None, Py_ssize_t depth,
                 Py_ssize_t n_symbols):
    """Sort each context's group of occurrences by the next symbol, in place.

    Returns the number of arcs of each context, and each arc's symbol, count and first occurrence.
    """
    cdef int bits = int(n_symbols).bit_length(), n_digits = 32 // bits, shift = 32 + depth % n_digits * bits
    cdef uint64_t mask = (1 << bits) - 1
    capacity = min(np.sum(sizes), len(sizes) * n_symbols)
    n_arcs_array, arc_array = np.zeros(len(sizes), np.int32), np.empty((3, capacity), np.int32)
    cdef index_t[::1] n_arcs = n_arcs_array
    cdef index_t[:, ::1] arcs = arc_array
    cdef count_t[::1] tally = np.zeros(n_symbols + 1, np.int32)
    cdef symbol_t[::1] digits = np.empty(n_symbols + 2, np.int32)
    cdef uint64_t[::1] scratch = np.empty(np.max(sizes), np.uint64)
    cdef uint64_t* group
    cdef Py_ssize_t g, i, size, n_seen, filled, digit, arc = 0

    with nogil:
        if depth % n_digits == 0:
            for g in range(sizes.shape[0]):
                if g + LOOKAHEAD < sizes.shape[0]:
                    prefetch(&codes[0] + (occurrences[begins[g + LOOKAHEAD]] & 0xFFFFFFFFU) + depth)
                for i in range(begins[g], begins[g] + sizes[g]):
                    if i + LOOKAHEAD < begins[g] + sizes[g]:
                        prefetch(&codes[0] + (occurrences[i + LOOKAHEAD] & 0xFFFFFFFFU) + depth)
                    occurrences[i] = load_symbols(occurrences[i], &codes[0], codes.shape[0], depth, bits, n_digits)
                    pause_at_times(i)

        for g in range(sizes.shape[0]):
            group, size, n_seen = &occurrences[begins[g]], sizes[g], 0
            if size > n_symbols:  # then looking through every digit is cheaper than noting each new one
                for i in range(size):
                    tally[group[i] >> shift & mask] += 1
                    pause_at_times(i)
                for digit in range(n_symbols + 1):
                    digits[n_seen] = digit
                    n_seen += tally[digit] > 0
            else:
                for i in range(size):
                    digit = group[i] >> shift & mask
                    digits[n_seen] = digit
                    n_seen += tally[digit] == 0
                    tally[digit] += 1
                sort_digits(&digits[0], n_seen)
            filled = 0
            for i in range(n_seen):
                digit = digits[i]
                if digit:
                    arcs[0, arc], arcs[1, arc], arcs[2, arc] = digit - 1, tally[digit], begins[g] + filled
                    arc += 1
                    n_arcs[g] += 1
                tally[digit], filled = filled, filled + tally[digit]
            if n_seen > 1:
                for i in range(size):
                    digit = group[i] >> shift & mask
                    scratch[tally[digit]] = group[i]
                    tally[digit] += 1
                    pause_at_times(i)
                memcpy(group, &scratch[0], size * sizeof(uint64_t))
            for i in range(n_seen):
                tally[digits[i]] = 0
    return n_arcs_array, arc_array[0, :arc], arc_array[1, :arc], arc_array[2, :arc]


cdef inline index_t locate(const symbol_t* symbol, index_t arc, index_t n, symbol_t wanted) noexcept nogil:
    """Return the last of the n arcs from `arc` whose symbol is not above `wanted`."""
    cdef index_t half
    if wanted < n and symbol[arc + wanted] == wanted:  # a full row, such as the root's
        return arc + wanted
    while n > 1:
        half = n >> 1
        arc += half if symbol[arc + half] <= wanted else 0
        n -= half
    return arc


def match_arcs(const index_t[::1] first not None, const index_t[::1] link not None,
               const symbol_t[::1] symbol not None, index_t[::1] shorter not None, index_t begin, index_t end):
    """For each arc of the states begin..end, write to `shorter` the link's arc on the same symbol.

    Returns whether every arc has one, as in any tree of real counts.
    """
    cdef index_t state, arc, other, low, n
    cdef index_t[256] arc_on
    cdef bint complete = True, small
    with nogil:
        memset(arc_on, 0, sizeof(arc_on))
        for state in range(begin, end):
            if state + 2 * LOOKAHEAD < end:
                prefetch(&first[link[state + 2 * LOOKAHEAD]])
                prefetch(&symbol[0] + first[link[state + LOOKAHEAD]])
            low = first[link[state]]
            n = first[link[state] + 1] - low
            small = 0 < n <= 32 and symbol[low + n - 1] < 256
            for other in range(low, low + n * small):  # cheaper than a search for each arc
                arc_on[symbol[other]] = other
            for arc in range(first[state], first[state + 1]):
                other = arc_on[symbol[arc] & 255] if small else locate(&symbol[0], low, n, symbol[arc])
                complete &= (0 <= other - low < n) & (symbol[other] == symbol[arc])
                shorter[arc] = other
    return complete


def link_children(const flag_t[::1] grown not None, const index_t[::1] shorter not None, index_t[::1] target not None,
                  index_t[::1] child_link not None, index_t first_arc, index_t first_child):
    """Point one depth's arcs at their next states: a new state where `grown`, else where the shorter arc leads."""
    cdef index_t i, inherited, n_children = 0
    with nogil:
        for i in range(grown.shape[0]):
            inherited = target[shorter[first_arc + i]] if first_arc else 0
            target[first_arc + i] = first_child + n_children if grown[i] else inherited
            if n_children < child_link.shape[0]:
                child_link[n_children] = inherited
            n_children += grown[i]


def retrace(const index_t[::1] first not None, const symbol_t[::1] symbol not None, const index_t[::1] target not None,
            const symbol_t[::1] codes not None, const int64_t[::1] places not None, index_t start, Py_ssize_t depth):
    """Return the state and the arc at which the training symbol at each of the rising `places` was counted."""
    step_array = np.zeros((2, len(places)), np.int32)
    cdef index_t[:, ::1] steps = step_array
    cdef index_t arc = 0, source = 0, state = 0
    cdef Py_ssize_t i, t = 0
    with nogil:
        for i in range(places.shape[0]):
            if t < places[i] - depth:
                t, state = places[i] - depth, 0
            while t <= places[i]:
                if codes[t] < 0:
                    state = start if codes[t] == START else 0
                else:
                    source, arc = state, locate(&symbol[0], first[state], first[state + 1] - first[state], codes[t])
                    state = target[arc]
                t += 1
            steps[0, i], steps[1, i] = source, arc
    return step_array[0], step_array[1]


def arcs_on(const index_t[::1] first not None, const symbol_t[::1] symbol not None, const index_t[::1] states not None,
            const symbol_t[::1] codes not None):
    """Return each state's arc on the code beside it, which it must have."""
    arc_array = np.empty(len(states), np.int32)
    cdef index_t[::1] arcs = arc_array
    cdef Py_ssize_t t
    with nogil:
        for t in range(states.shape[0]):
            arcs[t] = locate(&symbol[0], first[states[t]], first[states[t] + 1] - first[states[t]], codes[t])
    return arc_array


def run_sums(const count_t[::1] values not None, const index_t[::1] bounds not None):
    """Sum the values over each run, empty runs included. A sum too large for a count is given as the largest."""
    sum_array = np.empty(len(bounds) - 1, np.int32)
    cdef count_t[::1] sums = sum_array
    cdef Py_ssize_t run, i, total
    with nogil:
        for run in range(sums.shape[0]):
            total = 0
            for i in range(bounds[run], bounds[run + 1]):
                total += values[i]
            sums[run] = min(total, INT32_MAX)
            pause_at_times(run)
    return sum_array


def first_occurrences(const symbol_t[::1] codes not None, symbol_t end):
    """Return where the empty context occurs: before each symbol, or with an `end` mark, at each start instead of it."""
    array = np.empty(len(codes), np.uint64)
    cdef uint64_t[::1] occurrences = array
    cdef Py_ssize_t t, n = 0
    with nogil:
        for t in range(codes.shape[0]):
            occurrences[n] = t
            n += (codes[t] >= 0) & (codes[t] != end) | (codes[t] == START) & (end >= 0)
            pause_at_times(t)
    return array[:n]
