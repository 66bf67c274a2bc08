"""Reading and writing the n-gram lines of an ARPA file. On reading, a run of words is known by a 64-bit hash."""
from cpython.bytes cimport PyBytes_FromStringAndSize
from libc.math cimport NAN, fabs, llround
from libc.stdint cimport int64_t, uint8_t, uint64_t
from libc.stdlib cimport free
from libc.string cimport memcpy

from markovbias._core.common cimport index_t, prefetch, reserve, symbol_t

import numpy as np

cdef enum:
    LOOKAHEAD = 16
    DECIMALS = 10_000_000
    LONGEST_NUMBER = 16


cdef struct Entry:
    uint64_t context, word
    float log_p, backoff
    int64_t line


ENTRY = np.dtype([("context", "u8"), ("word", "u8"), ("log_p", "f4"), ("backoff", "f4"), ("line", "i8")])


cdef inline uint64_t extend(uint64_t context, uint64_t word) noexcept nogil:
    cdef uint64_t mixed = (context ^ word) * 0x9E3779B97F4A7C15ULL + 1
    return (mixed ^ mixed >> 32) * 0xD6E8FEB86659FD93ULL


cdef inline bint is_blank(uint8_t byte) noexcept nogil:
    return byte == c" " or byte == c"\t"


cdef inline const uint8_t* past_blanks(const uint8_t* at) noexcept nogil:
    while is_blank(at[0]):
        at += 1
    return at


cdef inline bint ends_field(uint8_t byte) noexcept nogil:
    return byte <= c" " and (is_blank(byte) or byte == c"\n")


cdef float read_number(const uint8_t** at) noexcept nogil:
    """Move past a field, and return its value or NaN. Only plain decimals are common enough to be read here."""
    cdef const uint8_t* start = at[0]
    cdef const uint8_t* end = start + (start[0] == c"-")
    cdef double digits = 0, scale = 0
    cdef bint is_plain = c"0" <= end[0] <= c"9"
    while not ends_field(end[0]):
        if end[0] == c"." and not scale:
            scale = 1
        else:
            is_plain &= c"0" <= end[0] <= c"9"
            digits, scale = 10 * digits + (end[0] - c"0"), 10 * scale
        end += 1
    at[0] = past_blanks(end)
    if is_plain and end - start < 30:
        return (-digits if start[0] == c"-" else digits) / max(scale, 1)
    with gil:
        try:
            return max(min(float(start[:end - start]), 1e30), -1e30)
        except ValueError:
            return NAN


def parse(const uint8_t[::1] data not None, Py_ssize_t begin, Py_ssize_t order, int64_t line):
    """Read from `begin` up to a line that starts with a backslash. `data` must end in a line feed.

    Returns an array of `ENTRY`, where reading stopped, and the line number there. A bad line's `log_p` is NaN.
    """
    array = np.empty((data.shape[0] - begin) // 2 + 1, ENTRY)
    cdef Entry[::1] entries = array
    cdef Entry* entry = &entries[0]
    cdef const uint8_t* at = &data[0] + begin
    cdef Py_ssize_t k
    with nogil:
        while at < &data[0] + data.shape[0]:
            at = past_blanks(at)
            if at[0] == c"\\":
                break
            if at[0] != c"\n":
                entry[0] = Entry(0, 0, read_number(&at), 0, line)
                for k in range(order):
                    entry.context, entry.word = extend(entry.context, entry.word) if k else 0, 0xCBF29CE484222325ULL
                    entry.log_p = NAN if at[0] == c"\n" else entry.log_p
                    while not ends_field(at[0]):
                        entry.word, at = (entry.word ^ at[0]) * 0x100000001B3ULL, at + 1
                    at = past_blanks(at)
                if at[0] != c"\n":
                    entry.backoff = read_number(&at)
                while at[0] != c"\n":
                    entry.log_p, at = NAN, at + 1
                entry += 1
            at, line = at + 1, line + 1
    return array[:entry - &entries[0]].copy(), at - &data[0], line


def extended(const uint64_t[:] contexts not None, const uint64_t[:] words not None):
    """Return the hash of each context followed by its word. The empty context's hash is 0."""
    array = np.empty(len(words), np.uint64)
    cdef uint64_t[::1] hashes = array
    cdef Py_ssize_t i
    with nogil:
        for i in range(words.shape[0]):
            hashes[i] = extend(contexts[i], words[i])
    return array


cdef class HashIndex:
    """Numbers up to `capacity` hashes from 1, in the order that they are added."""
    cdef uint64_t[:, ::1] slots  # a hash and its number; 0 is free
    cdef uint64_t size

    def __init__(self, capacity):
        self.slots = np.zeros((capacity * 3 // 2 + 1, 2), np.uint64)

    cdef inline Py_ssize_t home(self, uint64_t key) noexcept nogil:
        return (key >> 32) * <uint64_t>self.slots.shape[0] >> 32

    def find(self, const uint64_t[:] keys not None, bint add=False):
        """Return each hash's number, or 0 if it was missing."""
        array = np.empty(len(keys), np.int32)
        cdef index_t[::1] numbers = array
        cdef Py_ssize_t i, at
        with nogil:
            for i in range(keys.shape[0]):
                prefetch(&self.slots[self.home(keys[min(i + LOOKAHEAD, keys.shape[0] - 1)]), 0])
                at = self.home(keys[i])
                while self.slots[at, 1] and self.slots[at, 0] != keys[i]:
                    at = at + 1 if at + 1 < self.slots.shape[0] else 0
                numbers[i] = self.slots[at, 1]
                if add:
                    self.size += 1
                    self.slots[at, 0], self.slots[at, 1] = keys[i], self.size
        return array


cdef char* write_number(char* at, double value) noexcept nogil:
    """Seven decimals, less any trailing zeros, of a value below 100 in size."""
    cdef unsigned digits = llround(fabs(value) * DECIMALS), place = DECIMALS
    at[0] = c"-"
    at += value < 0 and digits > 0
    while place <= digits // 10:
        place *= 10
    while digits or place >= DECIMALS:
        at[0] = c"."
        at += place == DECIMALS // 10
        at[0] = c"0" + digits // place
        at, digits, place = at + 1, digits % place, place // 10
    return at


def lines(const index_t[::1] first not None, const symbol_t[::1] symbol not None, const index_t[::1] parent not None,
          const symbol_t[::1] newest not None, const float[::1] log_p not None, const float[::1] backoff,
          const uint8_t[::1] words not None, const int64_t[::1] word_bounds not None, index_t begin, index_t end):
    """Return a line for each arc of the states begin..end. A state's context is its parent's and its `newest` word."""
    cdef char* text = NULL
    cdef char* context = NULL
    cdef char* at
    cdef Py_ssize_t size = 0, capacity = 0, context_capacity = 0, length, filled, n
    cdef index_t state, above, arc
    try:
        with nogil:
            for state in range(begin, end):
                above, length = state, 0
                while above:
                    length += word_bounds[newest[above] + 1] - word_bounds[newest[above]] + 1
                    above = parent[above]
                reserve(&context, &context_capacity, length + 1, 1)
                above, filled = state, length
                while above:
                    n = word_bounds[newest[above] + 1] - word_bounds[newest[above]]
                    context[filled - 1], filled = c" ", filled - n - 1
                    memcpy(context + filled, &words[word_bounds[newest[above]]], n)
                    above = parent[above]
                for arc in range(first[state], first[state + 1]):
                    n = word_bounds[symbol[arc] + 1] - word_bounds[symbol[arc]]
                    reserve(&text, &capacity, size + length + n + 2 * LONGEST_NUMBER, 1)
                    at = write_number(text + size, log_p[arc])
                    at[0] = c"\t"
                    memcpy(at + 1, context, length)
                    memcpy(at + 1 + length, &words[word_bounds[symbol[arc]]], n)
                    at += 1 + length + n
                    if backoff is not None:
                        at[0] = c"\t"
                        at = write_number(at + 1, backoff[arc])
                    at[0], size = c"\n", at + 1 - text
        return PyBytes_FromStringAndSize(text, size)
    finally:
        free(text)
        free(context)
