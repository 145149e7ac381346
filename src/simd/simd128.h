/* WebAssembly, for floats. Include vector.h, not this.
 *
 * Relaxed SIMD leaves it to the engine whether a multiply-add rounds once. That build is for hosts
 * that have seen it do so. */
#ifndef PH_SIMD_SIMD128_H
#define PH_SIMD_SIMD128_H

#include <wasm_simd128.h>

#define vload_first portable_load_first
#define vstore_first portable_store_first

#ifdef __wasm_relaxed_simd__
PH_INLINE vec vfma(vec a, vec b, vec c)
{
    return (vec)wasm_f32x4_relaxed_madd((v128_t)a, (v128_t)b, (v128_t)c);
}

PH_INLINE vec vfms(vec a, vec b, vec c)
{
    return vfma(a, b, -c);
}

PH_INLINE vec vfnma(vec a, vec b, vec c)
{
    return (vec)wasm_f32x4_relaxed_nmadd((v128_t)a, (v128_t)b, (v128_t)c);
}
#else
#define vfma portable_fma
#define vfms portable_fms
#define vfnma portable_fnma
#endif

/* The "pseudo" forms are x86's with the operands exchanged. The others take eight instructions. */
PH_INLINE vec vmin(vec a, vec b)
{
    return (vec)wasm_f32x4_pmin((v128_t)b, (v128_t)a);
}

PH_INLINE vec vmax(vec a, vec b)
{
    return (vec)wasm_f32x4_pmax((v128_t)b, (v128_t)a);
}

PH_INLINE vec vsqrt(vec v)
{
    return (vec)wasm_f32x4_sqrt((v128_t)v);
}

PH_INLINE bool vany(ivec mask)
{
    return wasm_v128_any_true((v128_t)mask);
}

#define vtranspose portable_transpose

#endif
