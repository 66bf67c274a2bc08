/* Compiles the file named by VECTOR_KERNELS once for each instruction set. The choice is made at run time.
 *
 * Each path does the same operations in the same order, so all give the same bits. */
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define INLINE static inline __attribute__((always_inline))

#define PATH(name) name##_portable
#define TARGET
#define BYTES 16
#if defined(__x86_64__)
#include <immintrin.h>
#define MIN_DOUBLES _mm_min_pd
#define MAX_DOUBLES _mm_max_pd
#define AT_MOST(a, b) _mm_movemask_pd(_mm_cmple_pd(a, b))
#else
#define MIN_DOUBLES(a, b) ((doubles){a[0] < b[0] ? a[0] : b[0], a[1] < b[1] ? a[1] : b[1]})
#define MAX_DOUBLES(a, b) ((doubles){a[0] > b[0] ? a[0] : b[0], a[1] > b[1] ? a[1] : b[1]})
#define AT_MOST(a, b) ((a[0] <= b[0]) | (a[1] <= b[1]) << 1)
#endif
#include "vector_path.h"

#if defined(__x86_64__)
#define PATH(name) name##_avx2
#define TARGET __attribute__((target("avx2")))
#define BYTES 32
#define MIN_DOUBLES _mm256_min_pd
#define MAX_DOUBLES _mm256_max_pd
#define AT_MOST(a, b) _mm256_movemask_pd(_mm256_cmp_pd(a, b, _CMP_LE_OQ))
#include "vector_path.h"

#define PATH(name) name##_avx512
#define TARGET __attribute__((target("avx512f")))
#define BYTES 64
#define MIN_DOUBLES _mm512_min_pd
#define MAX_DOUBLES _mm512_max_pd
#define AT_MOST(a, b) _mm512_cmp_pd_mask(a, b, _CMP_LE_OQ)
#include "vector_path.h"

#define ON_PATH(path, name) ((path) == 2 ? name##_avx512 : (path) == 1 ? name##_avx2 : name##_portable)
#define WIDEST_PATH() (__builtin_cpu_supports("avx512f") ? 2 : __builtin_cpu_supports("avx2") ? 1 : 0)
#else
#define ON_PATH(path, name) name##_portable
#define WIDEST_PATH() 0
#endif
