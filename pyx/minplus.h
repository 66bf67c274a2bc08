/* The inner loop of Viterbi, four states at a time. Four floats fit the baseline registers of x86-64 and Arm. */
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#if defined(__SSE2__)
#include <xmmintrin.h>
typedef __m128 quad;
#define quad_min _mm_min_ps
#else
typedef float quad __attribute__((vector_size(16)));
static inline quad quad_min(quad a, quad b) {
    for (int k = 0; k < 4; k++) a[k] = a[k] < b[k] ? a[k] : b[k];
    return a;
}
#endif

static inline quad quad_sum(const float *a, const float *b) {
    quad x, y;
    memcpy(&x, a, sizeof x);
    memcpy(&y, b, sizeof y);
    return x + y;
}

/* The least score + cost over n tiles, n >= 1. Tile i holds the costs from the four states at sources[i]. */
static inline float cheapest_arrival(const float *scores, const int32_t *sources, const float *costs, ptrdiff_t n) {
    quad best = quad_sum(scores + sources[0], costs);
    for (ptrdiff_t i = 1; i < n; i++) best = quad_min(best, quad_sum(scores + sources[i], costs + 4 * i));
    best = quad_min(best, (quad){best[2], best[3], best[0], best[1]});
    return quad_min(best, (quad){best[1], best[0], best[3], best[2]})[0];
}
