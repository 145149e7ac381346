/* AVX-512 F, DQ, BW and VL. Include vector.h, not this. */
#ifndef PH_SIMD_AVX512_H
#define PH_SIMD_AVX512_H

#include <immintrin.h>

#define INTRINSIC(name) BY_PRECISION(_mm512_##name##_ps, _mm512_##name##_pd)

#define vfma INTRINSIC(fmadd)
#define vfms INTRINSIC(fmsub)
#define vfnma INTRINSIC(fnmadd)
#define vmin INTRINSIC(min)
#define vmax INTRINSIC(max)
#define vsqrt INTRINSIC(sqrt)
#define vtranspose portable_transpose /* each interleave is one two-source permute */

PH_INLINE bool vany(ivec mask)
{
    return _mm512_test_epi32_mask((__m512i)mask, (__m512i)mask) != 0;
}

PH_INLINE vec vload_first(const real *p, size_t n)
{
    return INTRINSIC(maskz_loadu)((1U << n) - 1, p);
}

PH_INLINE void vstore_first(real *p, vec v, size_t n)
{
    INTRINSIC(mask_storeu)(p, (1U << n) - 1, v);
}

#endif
