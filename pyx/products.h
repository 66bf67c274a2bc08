/* The loops that RTRL spends its time in.
 *
 * `propagate` does both products in one pass over the derivatives, in place so that they stay in the cache.
 * `rows` is n by `width`, a multiple of eight. It becomes `matrix` times itself, where `matrix` is n by n. Before that,
 * `weighted` gets `weights` times it. `spare` has room for n vectors. */
#ifndef VECTOR_KERNELS
#include <stddef.h>

typedef void (*Propagate)(const double *matrix, const double *weights, ptrdiff_t n, ptrdiff_t width, double *rows,
                          double *weighted, double *spare);
typedef void (*Descend)(double *weights, double *velocity, const double *gradient, ptrdiff_t n, double rate,
                        double momentum);

#define VECTOR_KERNELS "products.h"
#include "vector_paths.h"

static inline Propagate propagate_on(int path) { return ON_PATH(path, propagate); }
static inline Descend descend_on(int path) { return ON_PATH(path, descend); }
#else

INLINE TARGET void PATH(combine)(const double *matrix, int n_out, ptrdiff_t n, const doubles *column, double *out,
                                 ptrdiff_t width) {
    doubles sums[10];
    for (int k = 0; k < n_out; k++) sums[k] = (doubles){0} + 1e-100; /* keeps fading values from becoming denormal */
    for (ptrdiff_t l = 0; l < n; l++)
        for (int k = 0; k < n_out; k++) sums[k] += matrix[k * n + l] * column[l];
    for (int k = 0; k < n_out; k++) *(doubles *)(out + k * width) = sums[k];
}

static TARGET void PATH(propagate)(const double *matrix, const double *weights, ptrdiff_t n, ptrdiff_t width,
                                   double *rows, double *weighted, double *spare) {
    doubles *column = (doubles *)spare;
    for (ptrdiff_t i = 0; i < width; i += BYTES / 8) {
        doubles sum = {0};
        for (ptrdiff_t l = 0; l < n; l++) sum += weights[l] * (column[l] = *(doubles *)(rows + l * width + i));
        *(doubles *)(weighted + i) = sum;
        ptrdiff_t k = 0;
        for (; k + 10 <= n; k += 10) PATH(combine)(matrix + k * n, 10, n, column, rows + k * width + i, width);
        for (; k + 3 <= n; k += 3) PATH(combine)(matrix + k * n, 3, n, column, rows + k * width + i, width);
        for (; k < n; k++) PATH(combine)(matrix + k * n, 1, n, column, rows + k * width + i, width);
    }
}

static TARGET void PATH(descend)(double *restrict weights, double *restrict velocity, const double *restrict gradient,
                                 ptrdiff_t n, double rate, double momentum) {
    for (ptrdiff_t i = 0; i < n; i++) weights[i] += velocity[i] = momentum * velocity[i] - rate * gradient[i];
}
#endif
