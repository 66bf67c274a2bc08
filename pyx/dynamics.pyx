"""Driving a state with symbols. A negative code puts it back to the initial state."""
from libc.math cimport fabsf
from libc.string cimport memcpy

import numpy as np

from markovbias.runtime.arrays import aligned

cdef extern from "recurrence.h" nogil:
    enum: LANES

    ctypedef struct Layer:
        const float* recurrent
        const float* inputs
        Py_ssize_t n_units, stride
        int activation

    ctypedef void (*Recur)(const Layer*, const float*, const symbol_t*, float*) noexcept nogil
    int widest_path()
    Recur recur_one_on(int path)
    Recur recur_lanes_on(int path)

cdef enum:
    WARM_UP = 128

WIDEST_PATH = widest_path()


cdef inline void copy(float* to, const float* source, Py_ssize_t n) noexcept nogil:
    if 4 <= n <= 8:  # two overlapping moves, where a call would cost more than the step
        memcpy(to, source, 16)
        memcpy(to + n - 4, source + n - 4, 16)
    else:
        memcpy(to, source, n * sizeof(float))


cdef class Stepper:
    cdef void step(self, const float* state, symbol_t symbol, float* reached) noexcept nogil:
        pass

    cdef void run(self, const symbol_t* codes, Py_ssize_t n, float* state, float* spare, float* out) noexcept nogil:
        cdef float* current = state
        cdef Py_ssize_t t
        for t in range(n):
            if codes[t] < 0:
                copy(spare, &self.initial[0], self.size)
            else:
                self.step(current, codes[t], spare)
            current, spare = spare, current
            copy(out + t * self.n_units, current, self.n_units)
        if current != state:
            copy(state, current, self.size)

    cdef Py_ssize_t run_ahead(self, const symbol_t* codes, Py_ssize_t n, float* state, float* scratch,
                              float* out) noexcept nogil:
        """Do some of what `run` does in a faster way, and return for how many codes."""
        return 0

    def initial_state(self):
        return aligned(self.initial)

    def drive(self, const symbol_t[::1] codes not None, float[::1] state not None, float[:, ::1] out not None):
        """Write the units' activities after each code, and leave `state` ready for the next block."""
        cdef float[::1] scratch = aligned(np.zeros(3 * LANES * self.size, np.float32))
        cdef Py_ssize_t done, n = codes.shape[0]
        with nogil:
            done = self.run_ahead(&codes[0], n, &state[0], &scratch[0], &out[0, 0])
            self.run(&codes[0] + done, n - done, &state[0], &scratch[0], &out[0, 0] + done * self.n_units)


cdef class FractalStepper(Stepper):
    """An iterated function system. With a `memory`, the units are worked out afresh from the last symbols."""
    cdef const float[:, ::1] shifts
    cdef float ratio

    def __init__(self, shifts not None, ratio, centre, memory):
        self.shifts, self.ratio, self.memory = shifts, ratio, memory
        self.n_units, self.size = len(centre), len(centre) + memory
        self.initial = np.concatenate([centre, np.full(memory, -1)], dtype=np.float32)

    cdef inline void contract(self, const float* state, symbol_t symbol, float* reached) noexcept nogil:
        cdef const float* shift = &self.shifts[symbol, 0]
        cdef float value, ratio = self.ratio
        cdef Py_ssize_t i
        for i in range(self.n_units):
            value = ratio * state[i] + shift[i]
            reached[i] = 0 if fabsf(value) < <float>1e-30 else value  # denormals are slow

    cdef void step(self, const float* state, symbol_t symbol, float* reached) noexcept nogil:
        cdef Py_ssize_t i
        if not self.memory:
            self.contract(state, symbol, reached)
            return
        copy(reached, &self.initial[0], self.n_units)
        for i in range(self.n_units, self.size):
            reached[i] = state[i + 1] if i + 1 < self.size else symbol
            if reached[i] >= 0:
                self.contract(reached, <symbol_t>reached[i], reached)


cdef class RecurrentStepper(Stepper):
    """Eq. 1 of the correction paper. The arrays' rows are padded to whole vectors."""
    cdef const float[:, ::1] recurrent, inputs
    cdef Layer layer
    cdef Recur recur_one, recur_lanes

    def __init__(self, recurrent not None, inputs not None, initial not None, activation, path):
        self.recurrent, self.inputs, self.initial = recurrent, inputs, initial
        self.n_units, self.size = recurrent.shape
        self.layer = Layer(&self.recurrent[0, 0], &self.inputs[0, 0], self.n_units, self.size, activation)
        self.recur_one, self.recur_lanes = recur_one_on(path), recur_lanes_on(path)

    cdef void step(self, const float* state, symbol_t symbol, float* reached) noexcept nogil:
        self.recur_one(&self.layer, state, &symbol, reached)

    cdef Py_ssize_t run_ahead(self, const symbol_t* codes, Py_ssize_t n, float* state, float* scratch,
                              float* out) noexcept nogil:
        """Drive several stretches at once, each but the first from a guess made a little earlier.

        Most nets forget the guess. A stretch counts only if it did start where the one before it ended.
        """
        cdef Py_ssize_t t, lane, i, size = self.size, stretch = (n - WARM_UP) // LANES
        cdef float* current = scratch
        cdef float* spare = scratch + LANES * size
        cdef float* guessed = spare + LANES * size
        cdef symbol_t[LANES] symbols
        if stretch < WARM_UP:
            return 0
        for lane in range(LANES):
            copy(current + lane * size, state, size)
        for t in range(WARM_UP + stretch):
            if t == WARM_UP:
                copy(guessed, current, LANES * size)
            for lane in range(LANES):
                symbols[lane] = max(codes[lane * stretch + t], 0)
            self.recur_lanes(&self.layer, current, symbols, spare)
            current, spare = spare, current
            for lane in range(LANES):
                if codes[lane * stretch + t] < 0:
                    copy(current + lane * size, &self.initial[0], size)
                if t >= WARM_UP or lane == 0:
                    copy(out + (lane * stretch + t) * self.n_units, current + lane * size, self.n_units)
        for lane in range(LANES):
            copy(state, current + lane * size, size)
            for i in range(self.n_units if lane + 1 < LANES else 0):
                if not fabsf(guessed[(lane + 1) * size + i] - state[i]) <= 3e-6:
                    return WARM_UP + (lane + 1) * stretch
        return WARM_UP + LANES * stretch
