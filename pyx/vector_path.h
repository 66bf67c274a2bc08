/* One instruction set's copy of the kernels; see vector_paths.h. The types need no alignment. */
#define floats PATH(floats)
#define ints PATH(ints)
#define doubles PATH(doubles)
typedef float floats __attribute__((vector_size(BYTES), aligned(4), may_alias));
typedef int32_t ints __attribute__((vector_size(BYTES)));
typedef double doubles __attribute__((vector_size(BYTES), aligned(8), may_alias));

#include VECTOR_KERNELS

#undef floats
#undef ints
#undef doubles
#undef PATH
#undef TARGET
#undef BYTES
#undef MIN_DOUBLES
#undef MAX_DOUBLES
#undef AT_MOST
