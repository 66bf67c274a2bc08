/* Steps through a markovbias automaton from C or C++. There is nothing to link against.
 *
 * `model.scorer().capsule()` returns a capsule that holds a markovbias_automaton. The struct is valid while the capsule
 * is alive. Its functions only read it, allocate nothing and cannot fail, so any thread may call them without the GIL.
 */
#ifndef MARKOVBIAS_H
#define MARKOVBIAS_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define MARKOVBIAS_CAPSULE_NAME "markovbias.automaton"

/* A later version only adds fields at the end, so an extension works with its own version and every later one. */
#define MARKOVBIAS_VERSION 1

/* Any code outside 0..n_symbols-1 is read as this one: a fixed cost, and the context is forgotten. */
#define MARKOVBIAS_UNKNOWN (-1)

/* Equal states have equal futures, and equal the Python scorer's. Pass only `start` and what the steps return. */
typedef int32_t markovbias_state;

typedef struct markovbias_automaton markovbias_automaton;

/* A code is a symbol's place in `alphabet_.symbols`. A cost is a negative natural logarithm, and may be infinite. */
struct markovbias_automaton {
    uint32_t version;
    int32_t n_symbols;
    int32_t end; /* the end mark's code, or -1 if the model does not predict where sequences end */
    markovbias_state start;
    const void *data;

    /* Moves `state` along `code`, and returns the cost. The end mark leads to `start`. */
    float (*step)(const markovbias_automaton *self, markovbias_state *state, int32_t code);
    /* Writes n_symbols costs, one for each code. */
    void (*costs)(const markovbias_automaton *self, markovbias_state state, float *costs);
    /* The cost of ending here; 0 without an end mark. */
    float (*end_cost)(const markovbias_automaton *self, markovbias_state state);

    /* The same for n states. `costs_many` writes n rows of n_symbols. */
    void (*step_many)(const markovbias_automaton *self, markovbias_state *states, const int32_t *codes, size_t n,
                      float *costs);
    void (*costs_many)(const markovbias_automaton *self, const markovbias_state *states, size_t n, float *costs);
    void (*end_costs)(const markovbias_automaton *self, const markovbias_state *states, size_t n, float *costs);
};

#ifdef Py_PYTHON_H
/* Returns NULL, with an exception set, for another kind of object or an older library. This needs the GIL. */
static inline const markovbias_automaton *markovbias_from_capsule(PyObject *capsule) {
    if (!PyCapsule_IsValid(capsule, MARKOVBIAS_CAPSULE_NAME)) {
        PyErr_SetString(PyExc_TypeError, "expected the result of model.scorer().capsule()");
        return NULL;
    }
    const markovbias_automaton *automaton =
        (const markovbias_automaton *)PyCapsule_GetPointer(capsule, MARKOVBIAS_CAPSULE_NAME);
    if (automaton->version < MARKOVBIAS_VERSION) {
        PyErr_SetString(PyExc_RuntimeError, "this extension was built for a later markovbias; upgrade it");
        return NULL;
    }
    return automaton;
}
#endif

#ifdef __cplusplus
}
#endif
#endif
