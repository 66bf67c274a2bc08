"""Elman nets: their output layers, and real-time recurrent learning.

A layer is a matrix with a row for each unit, and the bias in its last column. The recurrent layer's columns are the
context units and then the symbols.
"""
cimport cython
from libc.math cimport exp, log
from libc.string cimport memcpy

from markovbias._core.common cimport index_t, state_t, symbol_t
from markovbias._core.continuous cimport ContinuousMachine
from markovbias._core.dynamics cimport Stepper
from markovbias._core.machine cimport Wanted

import numpy as np

from markovbias.runtime.arrays import aligned

cdef extern from "products.h" nogil:
    ctypedef void (*Propagate)(const double*, const double*, Py_ssize_t, Py_ssize_t, double*, double*,
                               double*) noexcept nogil
    ctypedef void (*Descend)(double*, double*, const double*, Py_ssize_t, double, double) noexcept nogil
    Propagate propagate_on(int path)
    Descend descend_on(int path)


cdef inline double sigmoid(double x) noexcept nogil:
    return 1 / (1 + exp(min(-x, 200.0)))


cdef inline void weigh_rows(const double* weights, const double* rows, Py_ssize_t n_rows, Py_ssize_t stride,
                            Py_ssize_t width, double* out) noexcept nogil:
    cdef Py_ssize_t i, j
    cdef double total
    for j in range(width):
        total = 0
        for i in range(n_rows):
            total += weights[i] * rows[i * stride + j]
        out[j] = total


@cython.final
cdef class Layer:
    """A feed-forward layer. Its weights are shared with the caller, and its activities are its own."""
    cdef const double* weights
    cdef const double[:, ::1] matrix
    cdef double[::1] activity, error
    cdef Py_ssize_t n_in, n_out

    def __init__(self, matrix not None):
        self.matrix, self.n_out, self.n_in = matrix, matrix.shape[0], matrix.shape[1] - 1
        self.weights = &self.matrix[0, 0]
        self.activity, self.error = np.zeros((2, self.n_out))

    cdef void forward(self, const double* below) noexcept nogil:
        cdef Py_ssize_t i, j
        cdef const double* row
        cdef double total
        for i in range(self.n_out):
            row = self.weights + i * (self.n_in + 1)
            total = row[self.n_in]
            for j in range(self.n_in):
                total += row[j] * below[j]
            self.activity[i] = total
        for i in range(self.n_out):
            self.activity[i] = sigmoid(self.activity[i])

    cdef void backward(self, const double* below, double* error_below, double* gradient) noexcept nogil:
        """From the loss's derivative in this layer's activities, write that in its weights and in the layer below."""
        cdef Py_ssize_t i, j, n_in = self.n_in
        cdef double delta
        for i in range(self.n_out):
            delta = self.error[i] = self.error[i] * self.activity[i] * (1 - self.activity[i])
            for j in range(n_in):
                gradient[i * (n_in + 1) + j] = delta * below[j]
            gradient[i * (n_in + 1) + n_in] = delta
        weigh_rows(&self.error[0], self.weights, self.n_out, n_in + 1, n_in, error_below)


@cython.final
cdef class Readout:
    """The layers above the recurrent one: a hidden layer, if there is one, and the output."""
    cdef Layer hidden, output
    cdef bint has_hidden
    cdef double[::1] state

    def __init__(self, layers):
        self.hidden, self.output, self.has_hidden = Layer(layers[0]), Layer(layers[len(layers) - 1]), len(layers) > 1
        self.state = np.zeros(self.hidden.n_in)

    cdef double forward(self) noexcept nogil:
        """Work out the outputs for `state`, and return their sum, by which eq. 1 of the bias paper divides them."""
        cdef double total = 0
        cdef Py_ssize_t i
        if self.has_hidden:
            self.hidden.forward(&self.state[0])
        self.output.forward(&self.hidden.activity[0] if self.has_hidden else &self.state[0])
        for i in range(self.output.n_out):
            total += self.output.activity[i]
        return total

    cdef double forward_from(self, const float* state) noexcept nogil:
        cdef Py_ssize_t i
        for i in range(self.state.shape[0]):
            self.state[i] = state[i]
        return self.forward()

    def price(self, const float[:, ::1] states not None, const symbol_t[::1] symbols not None):
        """Return the cost of each symbol in the state beside it."""
        cost_array = np.empty(len(symbols), np.float32)
        cdef float[::1] costs = cost_array
        cdef Py_ssize_t t
        cdef double total
        with nogil:
            for t in range(symbols.shape[0]):
                total = self.forward_from(&states[t, 0])
                costs[t] = log(total / self.output.activity[symbols[t]])
        return cost_array


cdef class ElmanMachine(ContinuousMachine):
    cdef Readout readout

    def __init__(self, Stepper stepper not None, Readout readout not None):
        self.readout = readout
        super().__init__(stepper, readout.output.n_out, readout.output.n_out)

    cdef void read_out(self, float* vector) noexcept nogil:
        cdef double total = self.readout.forward_from(vector)
        cdef Py_ssize_t i
        for i in range(self.n_symbols):
            vector[self.stepper.size + i] = log(total / self.readout.output.activity[i])

    cdef int push_moves(self, state_t state, const Wanted* wanted) except -1 nogil:
        cdef index_t symbol
        for symbol in range(self.n_symbols):
            self.push_moves_on(state, symbol, wanted.budget - wanted.surcharge[symbol])
        return 0


@cython.final
cdef class Trainer:
    """Online gradient descent with momentum on half the squared error. `layers` are views of the flat `weights`.

    The derivatives are carried one step late, so that a single pass both uses them and moves them on.
    """
    cdef Readout readout
    cdef double[::1] weights, velocity, gradient, gradient_sum, error, earlier_error, slope, previous, spare, weighted
    cdef const double[::1] initial
    cdef double[:, ::1] sensitivities  # of each unit of the previous state, to each weight of the recurrent layer
    cdef double[:, ::1] jacobian       # of the state, in the previous state
    cdef double rate, momentum
    cdef Py_ssize_t n_units, n_columns
    cdef symbol_t last_symbol
    cdef Propagate propagate
    cdef Descend descend
    cdef readonly double loss, cost

    def __init__(self, weights not None, layers, velocity not None, initial not None, rate, momentum, path):
        self.weights, self.velocity, self.initial, self.readout = weights, velocity, initial, Readout(layers[1:])
        self.rate, self.momentum, self.propagate, self.descend = rate, momentum, propagate_on(path), descend_on(path)
        self.n_units, self.n_columns = layers[0].shape
        width = (layers[0].size + 7) // 8 * 8
        self.sensitivities, self.weighted = aligned(np.zeros((self.n_units, width))), aligned(np.zeros(width))
        self.gradient, self.gradient_sum = np.zeros((2, len(weights)))
        self.error, self.earlier_error, self.slope, self.previous = np.zeros((4, self.n_units))
        self.jacobian, self.spare = np.zeros((self.n_units, self.n_units)), aligned(np.zeros(8 * self.n_units))

    @property
    def total_gradient(self):
        """The sum of every step's gradient, kept only while the rate is 0."""
        return np.array(self.gradient_sum)

    def train(self, const symbol_t[::1] codes not None):
        """Predict, learn from and read each code in turn. A negative code restores the initial state."""
        cdef Py_ssize_t t, i
        with nogil:
            for t in range(codes.shape[0]):
                if codes[t] < 0:
                    self.jacobian[:, :] = 0
                    for i in range(self.n_units):
                        self.readout.state[i], self.slope[i] = self.initial[i], 0
                else:
                    self.differentiate(codes[t])
                    self.carry_back()
                    self.update()
                    self.read(codes[t])

    cdef void differentiate(self, symbol_t wanted) noexcept nogil:
        cdef double total = self.readout.forward(), miss
        cdef Py_ssize_t i, n_recurrent = self.n_units * self.n_columns
        cdef double* state = &self.readout.state[0]
        cdef double* of_output = &self.gradient[n_recurrent]
        self.cost += log(total / self.readout.output.activity[wanted])
        for i in range(self.readout.output.n_out):
            miss = self.readout.output.error[i] = self.readout.output.activity[i] - (i == wanted)
            self.loss += miss * miss / 2
        if self.readout.has_hidden:
            of_output += self.readout.hidden.n_out * (self.n_units + 1)
            self.readout.output.backward(&self.readout.hidden.activity[0], &self.readout.hidden.error[0], of_output)
            self.readout.hidden.backward(state, &self.error[0], &self.gradient[n_recurrent])
        else:
            self.readout.output.backward(state, &self.error[0], of_output)

    cdef void carry_back(self) noexcept nogil:
        """Turn the state's error into the recurrent layer's gradient, and bring the derivatives up to the state."""
        cdef Py_ssize_t i, n = self.n_units
        weigh_rows(&self.error[0], &self.jacobian[0, 0], n, n, n, &self.earlier_error[0])
        self.propagate(&self.jacobian[0, 0], &self.earlier_error[0], n, self.weighted.shape[0],
                       &self.sensitivities[0, 0], &self.weighted[0], &self.spare[0])
        memcpy(&self.gradient[0], &self.weighted[0], n * self.n_columns * sizeof(double))
        for i in range(n):
            self.add_inputs(&self.gradient[i * self.n_columns], self.error[i] * self.slope[i])
            self.add_inputs(&self.sensitivities[i, i * self.n_columns], self.slope[i])

    cdef inline void add_inputs(self, double* row, double factor) noexcept nogil:
        """Add what the recurrent layer last read, which is how a unit depends directly on its own weights."""
        cdef Py_ssize_t j
        for j in range(self.n_units):
            row[j] += factor * self.previous[j]
        row[self.n_units + self.last_symbol] += factor
        row[self.n_columns - 1] += factor

    cdef void update(self) noexcept nogil:
        cdef Py_ssize_t i, n = self.weights.shape[0]
        if self.rate:
            self.descend(&self.weights[0], &self.velocity[0], &self.gradient[0], n, self.rate, self.momentum)
        else:
            for i in range(n):
                self.gradient_sum[i] += self.gradient[i]

    cdef void read(self, symbol_t symbol) noexcept nogil:
        cdef Py_ssize_t i, j, n = self.n_units
        cdef double* state = &self.readout.state[0]
        cdef const double* row
        cdef double total
        self.last_symbol = symbol
        for i in range(n):
            self.previous[i] = state[i]
        for i in range(n):
            row = &self.weights[i * self.n_columns]
            total = row[n + symbol] + row[self.n_columns - 1]
            for j in range(n):
                total += row[j] * self.previous[j]
            state[i] = total
        for i in range(n):
            state[i] = sigmoid(state[i])
        for i in range(n):
            self.slope[i] = state[i] * (1 - state[i])
            for j in range(n):
                self.jacobian[i, j] = self.slope[i] * self.weights[i * self.n_columns + j]
