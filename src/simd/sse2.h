/* Include vector.h, not this. */
#ifndef PH_SIMD_SSE2_H
#define PH_SIMD_SSE2_H

#include <emmintrin.h>

#define INTRINSIC(name) BY_PRECISION(_mm_##name##_ps, _mm_##name##_pd)

#define vfma portable_fma
#define vfms portable_fms
#define vfnma portable_fnma
#define vmin INTRINSIC(min)
#define vmax INTRINSIC(max)
#define vsqrt INTRINSIC(sqrt)
#define vload_first portable_load_first
#define vstore_first portable_store_first
#define vtranspose portable_transpose

PH_INLINE bool vany(ivec mask)
{
    return INTRINSIC(movemask)((vec)mask) != 0;
}

#endif
