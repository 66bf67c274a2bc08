/* Squared distances from a point to eight boxes, or to eight points, at once.
 *
 * For each dimension, `low` and `high` hold eight coordinates; for points they are the same array. Differences are taken
 * before squaring, and a box is never further than a point inside it, even after rounding. */
#ifndef VECTOR_KERNELS
#include <stddef.h>

enum { FANOUT = 8 };

/* Writes the distances. Returns a bit for each that is within `limit`, and in the next byte a bit for the least. */
typedef unsigned (*Measure)(const double *x, const double *low, const double *high, ptrdiff_t n_dims, double limit,
                            double *out);

#define VECTOR_KERNELS "distances.h"
#include "vector_paths.h"

static inline Measure measure_on(int path) { return ON_PATH(path, measure); }
#else

static TARGET unsigned PATH(measure)(const double *x, const double *low, const double *high, ptrdiff_t n_dims,
                                     double limit, double *out) {
    enum { WIDTH = BYTES / 8, PARTS = FANOUT / WIDTH };
    const doubles zero = {0}, *lows = (const doubles *)low, *highs = (const doubles *)high;
    doubles sums[PARTS] = {{0}};
    for (ptrdiff_t d = 0; d < n_dims; d++) {
        doubles point = x[d] - zero;
        for (int p = 0; p < PARTS; p++) {
            doubles above = MAX_DOUBLES(point, lows[d * PARTS + p]);
            doubles gap = point - MIN_DOUBLES(above, highs[d * PARTS + p]);
            sums[p] += gap * gap;
        }
    }
    doubles least = sums[0], turned, limits = limit - zero;
    for (int p = 1; p < PARTS; p++) least = MIN_DOUBLES(least, sums[p]);
#pragma GCC unroll 3
    for (int half = WIDTH / 2; half; half /= 2) {
#pragma GCC unroll 8
        for (int k = 0; k < WIDTH; k++) turned[k] = least[k ^ half];
        least = MIN_DOUBLES(least, turned);
    }
    unsigned bits = 0;
    for (int p = 0; p < PARTS; p++) {
        ((doubles *)out)[p] = sums[p];
        bits |= (AT_MOST(sums[p], limits) | AT_MOST(sums[p], least) << FANOUT) << p * WIDTH;
    }
    return bits;
}
#endif
