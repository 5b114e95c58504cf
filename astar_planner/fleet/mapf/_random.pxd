"""Seeded random numbers (SplitMix64), which are the same on every machine."""

from libc.stdint cimport int32_t, uint32_t, uint64_t


cdef inline uint32_t random_bits(uint64_t* state) noexcept nogil:
    state[0] += 0x9E3779B97F4A7C15ULL
    cdef uint64_t bits = (state[0] ^ state[0] >> 30) * 0xBF58476D1CE4E5B9ULL
    return (bits ^ bits >> 27) * 0x94D049BB133111EBULL >> 32


cdef inline int32_t random_below(uint64_t* state, int32_t limit) noexcept nogil:
    return <uint64_t>random_bits(state) * limit >> 32


cdef inline double random_fraction(uint64_t* state) noexcept nogil:
    return random_bits(state) / 4294967296.0
