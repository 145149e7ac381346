/* AArch64. Include vector.h, not this. */
#ifndef PH_SIMD_NEON_H
#define PH_SIMD_NEON_H

#include <arm_neon.h>

#define INTRINSIC(name) BY_PRECISION(name##_f32, name##_f64)

#define vmin portable_min /* NEON's own treat NaN differently from x86's */
#define vmax portable_max
#define vsqrt INTRINSIC(vsqrtq)
#define vload_first portable_load_first
#define vstore_first portable_store_first
#define vtranspose portable_transpose

PH_INLINE vec vfma(vec a, vec b, vec c)
{
    return INTRINSIC(vfmaq)(c, a, b);
}

PH_INLINE vec vfms(vec a, vec b, vec c)
{
    return INTRINSIC(vfmaq)(-c, a, b);
}

PH_INLINE vec vfnma(vec a, vec b, vec c)
{
    return INTRINSIC(vfmsq)(c, a, b);
}

PH_INLINE bool vany(ivec mask)
{
    return vmaxvq_u32((uint32x4_t)mask) != 0;
}

#endif
