/* 32-bit ARM, for floats. Include vector.h, not this.
 *
 * Its NEON treats denormal numbers as zero in every mode, and not every processor has FMA. */
#ifndef PH_SIMD_NEON32_H
#define PH_SIMD_NEON32_H

#include <arm_neon.h>

#define vmin portable_min
#define vmax portable_max
#define vsqrt portable_sqrt
#define vload_first portable_load_first
#define vstore_first portable_store_first
#define vtranspose portable_transpose
#define vfms portable_fms

PH_INLINE vec vfma(vec a, vec b, vec c)
{
    return (vec)vmlaq_f32((float32x4_t)c, (float32x4_t)a, (float32x4_t)b);
}

PH_INLINE vec vfnma(vec a, vec b, vec c)
{
    return (vec)vmlsq_f32((float32x4_t)c, (float32x4_t)a, (float32x4_t)b);
}

PH_INLINE bool vany(ivec mask)
{
    const uint32x2_t half = vget_low_u32((uint32x4_t)mask) | vget_high_u32((uint32x4_t)mask);
    return (half[0] | half[1]) != 0;
}

#endif
