"""Counting strings: the k-mers of a sequence, and the suffixes that lead into each cluster."""
from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t

from markovbias._core.common cimport UNKNOWN, count_t, index_t, pause_at_times, symbol_t

import numpy as np

ctypedef fused letter_t:
    uint8_t
    uint32_t

cdef enum:
    N_EXAMPLES = 32


def count_words(const letter_t[::1] letters not None, const symbol_t[::1] code_of not None, Py_ssize_t begin,
                Py_ssize_t end, int length, int bits, count_t[::1] counts not None, window):
    """Count the words of `length` codes that end in begin..end, each packed `bits` to a code, the newest lowest.

    `UNKNOWN` breaks a word, and any other negative code is passed over. `window` is what the block before returned.
    """
    cdef uint64_t word = window[0], mask = counts.shape[0] - 1
    cdef int64_t n_held = window[1]
    cdef Py_ssize_t t
    cdef symbol_t code
    with nogil:
        for t in range(begin, end):
            code = code_of[letters[t]]
            if code >= 0:
                word, n_held = word << bits | code, n_held + 1
                if n_held >= length:
                    counts[word & mask] += 1
            elif code == UNKNOWN:
                n_held = 0
    return word, n_held


def dominant_suffixes(const symbol_t[::1] codes not None, const index_t[::1] clusters not None, Py_ssize_t n_clusters,
                      Py_ssize_t max_length):
    """Find the longest suffix that most of each cluster's histories share, judging by an even sample of them.

    Returns the suffixes, newest symbol first and padded with -1, and the share of the sample that has each.
    """
    suffix_array, share_array = np.full((n_clusters, max_length), -1, np.int32), np.ones(n_clusters, np.float32)
    cdef symbol_t[:, ::1] suffixes = suffix_array
    cdef float[::1] shares = share_array
    cdef index_t[:, ::1] examples = np.empty((n_clusters + 1, N_EXAMPLES), np.int32)
    cdef count_t[::1] n_seen = np.zeros(n_clusters, np.int32)
    cdef Py_ssize_t t, cluster, slot, back, k, n, n_sampled, n_agreeing, lead
    cdef uint64_t random = 0
    cdef symbol_t symbol, leader = 0
    with nogil:
        for t in range(codes.shape[0]):  # reservoir sampling; the spare row takes the rejects
            cluster, random = clusters[t], random * 6364136223846793005ULL + 1442695040888963407ULL
            n = n_seen[cluster]
            slot = n if n < N_EXAMPLES else <Py_ssize_t>((random >> 32) * (n + 1) >> 32)
            (&examples[0, 0])[cluster * N_EXAMPLES + slot if slot < N_EXAMPLES else n_clusters * N_EXAMPLES] = t
            n_seen[cluster] = n + 1
            pause_at_times(t)
        for cluster in range(n_clusters):
            pause_at_times(N_EXAMPLES * (cluster + 1) - 1)
            n = n_sampled = min(n_seen[cluster], <count_t>N_EXAMPLES)
            for back in range(max_length):
                lead = n_agreeing = 0
                for k in range(n):  # Boyer and Moore's majority vote
                    symbol = codes[examples[cluster, k] - back]
                    leader = leader if lead else symbol
                    lead += 1 if symbol == leader else -1
                for k in range(n):
                    examples[cluster, n_agreeing] = examples[cluster, k]
                    n_agreeing += codes[examples[cluster, k] - back] == leader
                if leader < 0 or 2 * n_agreeing <= n_sampled:
                    break
                n, suffixes[cluster, back], shares[cluster] = n_agreeing, leader, <float>n_agreeing / n_sampled
    return suffix_array, share_array
