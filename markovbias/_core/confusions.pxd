"""A channel's rules over code points, found by what they are read as."""
from libc.stdint cimport int64_t, uint32_t

from markovbias._core.common cimport index_t

cdef enum:
    SPAN = 3  # a side has up to this many code points, and is padded with zeros


cdef struct Run:
    index_t begin, end


cdef packed struct Listing:
    int64_t noisy, clean
    index_t rule  # or -1 in an empty place


cdef class RuleIndex:
    cdef const int64_t[::1] noisy  # each side packed 21 bits to a point, the first lowest; sorted
    cdef const uint32_t[:, ::1] clean
    cdef const float[::1] cost
    cdef float unlisted_cost
    cdef Listing[::1] listings  # a hash table of the rules, by both sides

    cdef inline Run read_as(self, const uint32_t* points, int length) noexcept nogil:
        """The rules whose noisy side is these points, cheapest first."""
        cdef int64_t key = 0
        cdef int k
        for k in range(length):
            key |= <int64_t>points[k] << 21 * k
        return Run(self.first_from(key), self.first_from(key + 1))

    cdef inline index_t first_from(self, int64_t key) noexcept nogil:
        cdef index_t half, low = 0, n = self.noisy.shape[0]
        while n > 1:
            half = n >> 1
            low += half if self.noisy[low + half - 1] < key else 0
            n -= half
        return low + 1 if n > 0 and self.noisy[low] < key else low
