/* The vector vocabulary. A kernel is written once over `real`, `vec` and LANES, and the build
 * compiles it for each instruction set and precision.
 *
 * Arithmetic, comparisons and v[i] are the compiler's own. Every target header adds:
 *
 *   vfma(a, b, c)  a * b + c      vfms(a, b, c)  a * b - c      vfnma(a, b, c)  c - a * b
 *   vmin(a, b)     a < b ? a : b  vmax(a, b)     a > b ? a : b  (so b, if either is NaN)
 *   vsqrt(a)       vany(mask)
 *   vload_first(p, n), vstore_first(p, v, n)   lanes below n <= LANES; the others load as zero,
 *                                              and their memory is not touched
 *   vtranspose(rows)                           LANES vectors, in place */
#ifndef PH_SIMD_VECTOR_H
#define PH_SIMD_VECTOR_H

#include <string.h>

#include "simd/variant.h"

#if defined(PH_TARGET_AVX512)
#define PH_TARGET avx512
#define VECTOR_BITS 512
#define VECTOR_REGISTERS 32
#elif defined(PH_TARGET_AVX2)
#define PH_TARGET avx2
#define VECTOR_BITS 256
#define VECTOR_REGISTERS 16
#elif defined(PH_TARGET_SSE2)
#define PH_TARGET sse2
#define VECTOR_BITS 128
#define VECTOR_REGISTERS 16
#elif defined(PH_TARGET_NEON)
#define PH_TARGET neon
#define VECTOR_BITS 128
#define VECTOR_REGISTERS 32
#elif defined(PH_TARGET_NEON32)
#define PH_TARGET neon32
#define VECTOR_BITS 128
#define VECTOR_REGISTERS 16
#elif defined(PH_TARGET_SIMD128)
#define PH_TARGET simd128
#define VECTOR_BITS 128
#define VECTOR_REGISTERS 16
#else
#define PH_TARGET scalar
#define VECTOR_BITS PH_REAL_BITS
#define VECTOR_REGISTERS 16
#endif

#define LANES (VECTOR_BITS / PH_REAL_BITS)

#define PH_JOIN_VARIANT(name, target, bits) name##_##target##_f##bits
#define PH_EXPAND_VARIANT(name, target, bits) PH_JOIN_VARIANT(name, target, bits)
#define PH_VARIANT(name) PH_EXPAND_VARIANT(name, PH_TARGET, PH_REAL_BITS)

#if PH_REAL_BITS == 64
typedef double real;
typedef int64_t lane_int;
typedef uint64_t lane_uint;
#define BY_PRECISION(for_float, for_double) for_double
#else
typedef float real;
typedef int32_t lane_int;
typedef uint32_t lane_uint;
#define BY_PRECISION(for_float, for_double) for_float
#endif

typedef real vec __attribute__((vector_size(VECTOR_BITS / 8)));
/* Integers as wide as the lanes. A comparison gives one, with all bits set where it holds. */
typedef lane_int ivec __attribute__((vector_size(VECTOR_BITS / 8)));
typedef lane_uint uvec __attribute__((vector_size(VECTOR_BITS / 8)));
typedef real unaligned_vec
    __attribute__((vector_size(VECTOR_BITS / 8), aligned(sizeof(real)), may_alias));

/* f(0), f(1) ... f(LANES - 1) */
#if LANES == 1
#define EACH_LANE(f) f(0)
#elif LANES == 2
#define EACH_LANE(f) f(0), f(1)
#elif LANES == 4
#define EACH_LANE(f) f(0), f(1), f(2), f(3)
#elif LANES == 8
#define EACH_LANE(f) f(0), f(1), f(2), f(3), f(4), f(5), f(6), f(7)
#else
#define EACH_LANE(f)                                                                               \
    f(0), f(1), f(2), f(3), f(4), f(5), f(6), f(7), f(8), f(9), f(10), f(11), f(12), f(13), f(14), \
        f(15)
#endif

/* Lane i is lane source(i) of a followed by b; `source` is a macro that gives a constant. */
#if defined(__clang__)
#define VSHUFFLE(a, b, source) __builtin_shufflevector(a, b, EACH_LANE(source))
#else
#define VSHUFFLE(a, b, source) __builtin_shuffle(a, b, (ivec){EACH_LANE(source)})
#endif

PH_INLINE vec vload(const real *p)
{
    return *(const unaligned_vec *)p;
}

PH_INLINE void vstore(real *p, vec v)
{
    *(unaligned_vec *)p = v;
}

PH_INLINE vec vzero(void)
{
    return (vec){0};
}

PH_INLINE vec vsplat(real x)
{
#define SAME(i) x
    return (vec){EACH_LANE(SAME)};
#undef SAME
}

PH_INLINE ivec vlane_index(void)
{
#define ITSELF(i) i
    return (ivec){EACH_LANE(ITSELF)};
#undef ITSELF
}

PH_INLINE vec vselect(ivec mask, vec if_set, vec if_clear)
{
    return (vec)((mask & (ivec)if_set) | (~mask & (ivec)if_clear));
}

PH_INLINE vec vabs(vec v)
{
    return (vec)((ivec)v & ~(ivec)vsplat((real)-0.0));
}

PH_INLINE vec vreverse(vec v)
{
#define MIRRORED(i) (LANES - 1 - (i))
    return VSHUFFLE(v, v, MIRRORED);
#undef MIRRORED
}

/* a0 b0 a1 b1 ..., across low and then high. */
PH_INLINE void vinterleave(vec a, vec b, vec *low, vec *high)
{
#define LOW(i) ((i) / 2 + (i) % 2 * LANES)
#define HIGH(i) LOW((i) + LANES)
    *low = VSHUFFLE(a, b, LOW);
    *high = VSHUFFLE(a, b, HIGH);
#undef LOW
#undef HIGH
}

PH_INLINE void vdeinterleave(vec low, vec high, vec *even, vec *odd)
{
#define EVEN(i) (2 * (i))
#define ODD(i) (2 * (i) + 1)
    *even = VSHUFFLE(low, high, EVEN);
    *odd = VSHUFFLE(low, high, ODD);
#undef EVEN
#undef ODD
}

/* The sum of the lanes, added as a tree. */
PH_INLINE real vsum(vec v)
{
#define ACROSS_8(i) ((i) ^ 8 % LANES)
#define ACROSS_4(i) ((i) ^ 4 % LANES)
#define ACROSS_2(i) ((i) ^ 2 % LANES)
#define ACROSS_1(i) ((i) ^ 1 % LANES)
    if (LANES > 8)
        v += VSHUFFLE(v, v, ACROSS_8);
    if (LANES > 4)
        v += VSHUFFLE(v, v, ACROSS_4);
    if (LANES > 2)
        v += VSHUFFLE(v, v, ACROSS_2);
    if (LANES > 1)
        v += VSHUFFLE(v, v, ACROSS_1);
    return v[0];
#undef ACROSS_8
#undef ACROSS_4
#undef ACROSS_2
#undef ACROSS_1
}

#include "simd/portable.h"

#if defined(PH_TARGET_AVX512) && !defined(PH_EMULATED_AVX512)
#include "simd/avx512.h"
#elif defined(PH_TARGET_AVX2)
#include "simd/avx2.h"
#elif defined(PH_TARGET_SSE2)
#include "simd/sse2.h"
#elif defined(PH_TARGET_NEON)
#include "simd/neon.h"
#elif defined(PH_TARGET_NEON32)
#include "simd/neon32.h"
#elif defined(PH_TARGET_SIMD128)
#include "simd/simd128.h"
#else
#include "simd/scalar.h"
#endif

#endif
