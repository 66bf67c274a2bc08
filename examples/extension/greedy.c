/* Someone else's C extension, which continues a sequence with its likeliest symbols, without the GIL. */
#include <Python.h>
#include <markovbias.h>

static PyObject *continuation(PyObject *module, PyObject *args) {
    PyObject *capsule;
    markovbias_state state;
    int32_t codes[8] = {0};
    if (!PyArg_ParseTuple(args, "Oi", &capsule, &state)) return NULL;
    const markovbias_automaton *model = markovbias_from_capsule(capsule);
    if (!model) return NULL;
    float *costs = PyMem_Malloc(model->n_symbols * sizeof(float));
    if (!costs) return PyErr_NoMemory();

    Py_BEGIN_ALLOW_THREADS
    for (int t = 0; t < 8; t++) {
        model->costs(model, state, costs);
        for (int32_t code = 0; code < model->n_symbols; code++)
            if (costs[code] < costs[codes[t]]) codes[t] = code;
        model->step(model, &state, codes[t]);
    }
    Py_END_ALLOW_THREADS

    PyMem_Free(costs);
    return PyBytes_FromStringAndSize((const char *)codes, sizeof codes);
}

static PyMethodDef methods[] = {{"continuation", continuation, METH_VARARGS, "Eight codes, as int32 bytes."}, {0}};
static PyModuleDef definition = {PyModuleDef_HEAD_INIT, "greedy", NULL, -1, methods};

PyMODINIT_FUNC PyInit_greedy(void) { return PyModule_Create(&definition); }
