"""Finding the stretches of training data that are copies of earlier ones.

`bits[trigram]` is the information of a symbol after two others, by their hash.
"""
from libc.stdint cimport int64_t, uint32_t, uint64_t
from libc.string cimport memcmp

from markovbias._core.common cimport count_t, index_t, pause_at_times, symbol_t

import numpy as np

cdef enum:
    TRIGRAM_BITS = 16
    REACH = 256        # how far a match goes from its seed, which bounds the work on repetitive data
    MISMATCH = 5       # what a misread symbol takes from a match's score, to which an equal one adds 1
    GIVE_UP = 16       # how far the score may fall below its best

cdef uint64_t GOLDEN = 0x9E3779B97F4A7C15ULL


cdef struct Entry:
    uint32_t check
    index_t place  # plus one, so that 0 is an empty entry


cdef class FirstPlaces:
    """Where each hash was first seen. Once it is nearly full, it takes no more."""
    cdef uint32_t[:, ::1] cells
    cdef Py_ssize_t room
    cdef int shift

    def __init__(self, n_expected):
        n_bits = (2 * n_expected + 16).bit_length()
        self.cells, self.shift, self.room = np.zeros((1 << n_bits, 2), np.uint32), 64 - n_bits, 3 << n_bits - 2

    cdef inline index_t setdefault(self, uint64_t key, index_t place) noexcept nogil:
        cdef Entry* entries = <Entry*>&self.cells[0, 0]
        key = (key ^ key >> 29) * GOLDEN
        cdef Py_ssize_t at = key >> self.shift
        while entries[at].place:
            if entries[at].check == <uint32_t>key:
                return entries[at].place - 1
            at = (at + 1) & (self.cells.shape[0] - 1)
        if self.room:
            entries[at], self.room = Entry(<uint32_t>key, place + 1), self.room - 1
        return place


cdef inline uint64_t bigram_before(const symbol_t* codes, Py_ssize_t t) noexcept nogil:
    """Every sequence follows a negative code, and no context reaches past that."""
    return (<uint64_t>codes[t - 1] * GOLDEN + (codes[t - 2] if codes[t - 1] >= 0 else 0)) * GOLDEN


cdef inline Py_ssize_t trigram_at(const symbol_t* codes, Py_ssize_t t) noexcept nogil:
    return (bigram_before(codes, t) + codes[t]) * GOLDEN >> (64 - TRIGRAM_BITS)


cdef inline double information(const symbol_t* codes, Py_ssize_t begin, Py_ssize_t end,
                               const float* bits) noexcept nogil:
    cdef Py_ssize_t t
    cdef double total = 0
    for t in range(begin, end):
        total += bits[trigram_at(codes, t)] if codes[t] >= 0 else 0
    return total


def trigram_bits(const symbol_t[::1] codes not None, Py_ssize_t stride):
    """Return `bits`, from every `stride`-th symbol. Trigrams that share a hash only seem to say less."""
    count_array, context_array = np.zeros((2, 1 << TRIGRAM_BITS), np.int32), np.zeros(1 << TRIGRAM_BITS, np.int32)
    cdef count_t[:, ::1] counts = count_array
    cdef index_t[::1] context_of = context_array
    cdef Py_ssize_t i, t, trigram
    with nogil:
        for i in range((codes.shape[0] - 1) // stride):
            t = 1 + i * stride
            if codes[t] >= 0:
                trigram = trigram_at(&codes[0], t)
                context_of[trigram] = bigram_before(&codes[0], t) >> (64 - TRIGRAM_BITS)
                counts[0, trigram] += 1
                counts[1, context_of[trigram]] += 1
    return np.log2((count_array[1, context_array] + 1) / (count_array[0] + 0.5), dtype=np.float32).clip(0)


def first_equals(const symbol_t[::1] codes not None, const int64_t[::1] bounds not None,
                 const float[::1] bits not None):
    """Return for each sequence the first that is equal to it, and the information of each such first one."""
    first_array, bits_array = np.arange(len(bounds) - 1, dtype=np.int32), np.zeros(len(bounds) - 1, np.float32)
    cdef index_t[::1] first = first_array
    cdef float[::1] of_sequence = bits_array
    cdef FirstPlaces seen = FirstPlaces(len(first))
    cdef Py_ssize_t i, t, other, size
    cdef uint64_t key
    with nogil:
        for i in range(first.shape[0]):
            pause_at_times(i)
            key, size = 0, bounds[i + 1] - bounds[i]
            for t in range(bounds[i], bounds[i + 1]):
                key = (key + codes[t]) * GOLDEN
                key ^= key >> 32
            other = seen.setdefault(key, i)
            if other == i or bounds[other + 1] - bounds[other] != size:
                continue
            if memcmp(&codes[bounds[other]], &codes[bounds[i]], size * sizeof(symbol_t)) == 0:
                first[i] = other
                if not of_sequence[other]:
                    of_sequence[other] = information(&codes[0], bounds[i], bounds[i + 1], &bits[0])
    return first_array, bits_array


cdef inline Py_ssize_t extend(const symbol_t* one, const symbol_t* other, Py_ssize_t step,
                              Py_ssize_t most) noexcept nogil:
    """How far two sequences go on agreeing, but for a few misread symbols."""
    cdef Py_ssize_t n, length = 0, score = 0, best = 0
    for n in range(most):
        if one[n * step] < 0 or other[n * step] < 0 or score < best - GIVE_UP:
            break
        score += 1 if one[n * step] == other[n * step] else -MISMATCH
        if score > best:
            best, length = score, n + 1
    return length


cdef inline double agreement(const symbol_t* codes, Py_ssize_t begin, Py_ssize_t end, Py_ssize_t lag,
                             const float* bits) noexcept nogil:
    """The information that a match explains, less what it costs to say where it fails."""
    cdef Py_ssize_t t
    cdef double total = 0
    for t in range(begin, end):
        if codes[t] != codes[t - lag]:
            total -= MISMATCH
        elif trigram_at(codes, t) == trigram_at(codes, t - lag):
            total += bits[trigram_at(codes, t)]
    return total


cdef inline index_t find(index_t* origin, index_t place) noexcept nogil:
    while origin[place] != place:
        origin[place] = origin[origin[place]]
        place = origin[place]
    return place


def join_passages(const symbol_t[::1] codes not None, const float[::1] bits not None, Py_ssize_t least_length,
                  double least_bits, int seed_length, int sampling_bits, index_t[::1] origin not None):
    """Join each symbol of a passage to its match in an earlier one, if the match is this long and this informative.

    `origin` is a union-find forest, and is left flat. A match starts from a seed that agrees exactly. One seed in
    2^sampling_bits is looked up, chosen by its hash. Returns how many symbols are now copies.
    """
    cdef FirstPlaces seen = FirstPlaces(len(codes) >> sampling_bits)
    cdef Py_ssize_t t, k, earlier, begin, end, n_held = 0, refused = 0, n_copied = 0, n = codes.shape[0]
    cdef uint64_t seed = 0, sampled = ((1ULL << sampling_bits) - 1) << 32
    cdef index_t one, other
    cdef int shift = 63 // seed_length + 1  # so that a symbol has left the hash after `seed_length` steps
    with nogil:
        for t in range(n):
            pause_at_times(t)
            seed = (seed << shift) + (codes[t] + 1) * GOLDEN
            n_held = n_held + 1 if codes[t] >= 0 else 0
            if (seed ^ seed >> 32) * GOLDEN & sampled or n_held < seed_length:
                continue
            earlier = seen.setdefault(seed, t)
            if earlier == t or t < refused or find(&origin[0], t) == find(&origin[0], earlier):
                continue
            begin = t - extend(&codes[t - 1], &codes[earlier - 1], -1, min(earlier, REACH))
            end = t + extend(&codes[t], &codes[earlier], 1, min(n - t, REACH))
            if end - begin < least_length or agreement(&codes[0], begin, end, t - earlier, &bits[0]) < least_bits:
                refused = end
                continue
            for k in range(begin, end):
                one, other = find(&origin[0], k), find(&origin[0], k - t + earlier)
                origin[max(one, other)] = min(one, other)
        for t in range(n):
            origin[t] = origin[origin[t]]
            n_copied += origin[t] != t
    return n_copied
