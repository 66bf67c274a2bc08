/* One step of a recurrent layer, for one state or for eight at once. Rows are padded to `stride` floats. */
#ifndef VECTOR_KERNELS
#include <stddef.h>
#include <stdint.h>

enum { LINEAR, SIGMOID, TANH };
enum { LANES = 8 };

typedef struct {
    const float *recurrent; /* row j: the weights from unit j */
    const float *inputs;    /* row x: what symbol x adds */
    ptrdiff_t n_units, stride;
    int activation;
} Layer;

typedef void (*Recur)(const Layer *, const float *, const int32_t *, float *);

#define VECTOR_KERNELS "recurrence.h"
#include "vector_paths.h"

static inline int widest_path(void) { return WIDEST_PATH(); }
static inline Recur recur_one_on(int path) { return ON_PATH(path, recur_one); }
static inline Recur recur_lanes_on(int path) { return ON_PATH(path, recur_lanes); }
#else

/* 1 / (1 + e^-x), from e^-x = 2^n e^r with |r| <= ln(2) / 2 and a Taylor polynomial. */
INLINE TARGET floats PATH(logistic)(floats x) {
    const floats zero = {0}, most = zero + 60, rounder = zero + 12582912; /* 1.5 * 2^23 */
    ints high = x > most, low = x < -most;
    floats y = -(floats)(((ints)x & ~(high | low)) | ((ints)most & high) | ((ints)-most & low));
    floats shifted = y * 1.44269504f + rounder, n = shifted - rounder;
    floats r = y - n * 0.693359375f + n * 2.12194440e-4f, r2 = r * r;
    floats tail = (r * (1.f / 6) + .5f) + r2 * ((r * (1.f / 120) + 1.f / 24) + r2 * (r * (1.f / 5040) + 1.f / 720));
    return 1 / (1 + ((1 + r) + r2 * tail) * (floats)(((ints)shifted - (ints)rounder + 127) << 23));
}

INLINE TARGET void PATH(recur)(const Layer *layer, const float *in, const int32_t *symbols, float *out, int lanes) {
    const ptrdiff_t n_units = layer->n_units, stride = layer->stride;
    const int activation = layer->activation;
    for (ptrdiff_t i = 0; i < n_units; i += BYTES / 4) {
        floats sums[LANES];
        for (int l = 0; l < lanes; l++) sums[l] = *(const floats *)(layer->inputs + symbols[l] * stride + i);
        for (ptrdiff_t j = 0; j < n_units; j++) {
            floats weights = *(const floats *)(layer->recurrent + j * stride + i);
            for (int l = 0; l < lanes; l++) sums[l] += weights * in[l * stride + j];
        }
#pragma GCC unroll 8
        for (int l = 0; l < lanes; l++) {
            if (activation == SIGMOID) sums[l] = PATH(logistic)(sums[l]);
            if (activation == TANH) sums[l] = 2 * PATH(logistic)(2 * sums[l]) - 1;
            *(floats *)(out + l * stride + i) = sums[l];
        }
    }
}

static TARGET void PATH(recur_one)(const Layer *layer, const float *in, const int32_t *symbols, float *out) {
    PATH(recur)(layer, in, symbols, out, 1);
}

static TARGET void PATH(recur_lanes)(const Layer *layer, const float *in, const int32_t *symbols, float *out) {
    PATH(recur)(layer, in, symbols, out, LANES);
}
#endif
