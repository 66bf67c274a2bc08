"""Someone else's Cython extension, which scores codes with a markovbias model and without the GIL."""
from markovbias.capi cimport markovbias_automaton, markovbias_from_capsule, markovbias_state


def total_cost(capsule, const int[::1] codes not None):
    cdef const markovbias_automaton* model = markovbias_from_capsule(capsule)
    cdef markovbias_state state = model.start
    cdef double total = 0
    cdef Py_ssize_t t
    with nogil:
        for t in range(codes.shape[0]):
            total += model.step(model, &state, codes[t])
        total += model.end_cost(model, state)
    return total


def step_all(capsule, markovbias_state[::1] states not None, const int[:, ::1] codes not None):
    """Step several hypotheses in turn, as a beam does: each by its own column of codes. Returns the summed cost."""
    cdef const markovbias_automaton* model = markovbias_from_capsule(capsule)
    cdef double total = 0
    cdef Py_ssize_t t, i
    with nogil:
        for t in range(codes.shape[0]):
            for i in range(codes.shape[1]):
                total += model.step(model, &states[i], codes[t, i])
    return total
