/* No intrinsics, at any number of lanes. Include vector.h, not this. */
#ifndef PH_SIMD_SCALAR_H
#define PH_SIMD_SCALAR_H

#define vfma portable_fma
#define vfms portable_fms
#define vfnma portable_fnma
#define vmin portable_min
#define vmax portable_max
#define vsqrt portable_sqrt
#define vload_first portable_load_first
#define vstore_first portable_store_first
#define vtranspose portable_transpose

PH_INLINE bool vany(ivec mask)
{
    lane_int any = 0;
    for (int i = 0; i < LANES; i++)
        any |= mask[i];
    return any != 0;
}

#endif
