"""The functions behind include/markovbias.h."""
from cpython.pycapsule cimport PyCapsule_GetContext, PyCapsule_New, PyCapsule_SetContext
from cpython.ref cimport Py_DECREF, Py_INCREF

from markovbias._core.common cimport prefetch, symbol_t
from markovbias._core.table cimport fill_costs, follow, link_of
from markovbias.capi cimport MARKOVBIAS_CAPSULE_NAME, MARKOVBIAS_VERSION

cdef enum:
    LOOKAHEAD = 16


cdef float step(const markovbias_automaton* self, index_t* state, symbol_t code) noexcept nogil:
    cdef const Walker* walker = <const Walker*>self.data
    if not 0 <= code < self.n_symbols:
        state[0] = 0
        return walker.unknown_cost
    cdef float cost = follow(walker.table, state, code)
    if code == self.end:
        state[0] = self.start
    prefetch(walker.table + state[0])  # it arrives while the caller steps its other hypotheses
    prefetch(walker.table + state[0] + 3)
    return cost


cdef void costs(const markovbias_automaton* self, index_t state, float* out) noexcept nogil:
    cdef const Head* table = (<const Walker*>self.data).table
    fill_costs(table, table + state, 0, out, self.n_symbols)


cdef float end_cost(const markovbias_automaton* self, index_t state) noexcept nogil:
    return follow((<const Walker*>self.data).table, &state, self.end) if self.end >= 0 else 0


cdef inline void look_ahead(const markovbias_automaton* self, const index_t* states, size_t n_left) noexcept nogil:
    cdef const Head* table = (<const Walker*>self.data).table
    if n_left > LOOKAHEAD:
        prefetch(table + states[LOOKAHEAD])
        prefetch(table + link_of(table + states[LOOKAHEAD // 2]))


cdef void step_many(const markovbias_automaton* self, index_t* states, const symbol_t* codes, size_t n,
                    float* out) noexcept nogil:
    cdef size_t i
    for i in range(n):
        look_ahead(self, states + i, n - i)
        out[i] = step(self, states + i, codes[i])


cdef void costs_many(const markovbias_automaton* self, const index_t* states, size_t n, float* out) noexcept nogil:
    cdef size_t i
    for i in range(n):
        look_ahead(self, states + i, n - i)
        costs(self, states[i], out + i * self.n_symbols)


cdef void end_costs(const markovbias_automaton* self, const index_t* states, size_t n, float* out) noexcept nogil:
    cdef size_t i
    for i in range(n):
        look_ahead(self, states + i, n - i)
        out[i] = end_cost(self, states[i])


cdef void release(object capsule) noexcept:
    Py_DECREF(<object>PyCapsule_GetContext(capsule))


cdef class CAutomaton:
    def __init__(self, cells not None, n_symbols, end, start, unknown_cost):
        self.cells = cells
        self.walker = Walker(<const Head*>&self.cells[0, 0], unknown_cost)
        self.view = markovbias_automaton(MARKOVBIAS_VERSION, n_symbols, end, start, &self.walker,
                                         step, costs, end_cost, step_many, costs_many, end_costs)

    def capsule(self):
        """The capsule owns a reference to the table, so it may outlive the model."""
        capsule = PyCapsule_New(&self.view, MARKOVBIAS_CAPSULE_NAME, release)
        Py_INCREF(self)
        PyCapsule_SetContext(capsule, <void*>self)
        return capsule
