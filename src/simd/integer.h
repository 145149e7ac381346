/* Bytes and pairs of int16 in 32-bit lanes, for quantised products. Only for PH_REAL_BITS == 32. */
#ifndef PH_SIMD_INTEGER_H
#define PH_SIMD_INTEGER_H

#include "simd/vector.h"

#if defined(PH_TARGET_AVX512) && !defined(PH_EMULATED_AVX512)
#define PH_TRUE_AVX512
#endif

typedef uint16_t pair_vec __attribute__((vector_size(VECTOR_BITS / 8)));

/* LANES bytes, one to a lane. */
PH_INLINE uvec vload_bytes(const uint8_t *p)
{
#if defined(PH_TRUE_AVX512)
    return (uvec)_mm512_cvtepu8_epi32(_mm_loadu_si128((const void *)p));
#elif defined(PH_TARGET_AVX2)
    return (uvec)_mm256_cvtepu8_epi32(_mm_loadl_epi64((const void *)p));
#else
    uint8_t bytes __attribute__((vector_size(LANES)));
    memcpy(&bytes, p, sizeof bytes);
    return __builtin_convertvector(bytes, uvec);
#endif
}

/* 2 * LANES bytes, two to a lane. */
PH_INLINE pair_vec vload_byte_pairs(const uint8_t *p)
{
    uint8_t bytes __attribute__((vector_size(2 * LANES)));
    memcpy(&bytes, p, sizeof bytes);
#if defined(PH_TRUE_AVX512)
    return (pair_vec)_mm512_cvtepu8_epi16((__m256i)bytes);
#elif defined(PH_TARGET_AVX2)
    return (pair_vec)_mm256_cvtepu8_epi16((__m128i)bytes);
#else
    return __builtin_convertvector(bytes, pair_vec);
#endif
}

/* In each lane, the dot product of its two signed halves in a and in b. */
PH_INLINE uvec vdot_pairs(uvec a, uvec b)
{
#if defined(PH_TRUE_AVX512)
    return (uvec)_mm512_madd_epi16((__m512i)a, (__m512i)b);
#elif defined(PH_TARGET_AVX2)
    return (uvec)_mm256_madd_epi16((__m256i)a, (__m256i)b);
#elif defined(PH_TARGET_SSE2)
    return (uvec)_mm_madd_epi16((__m128i)a, (__m128i)b);
#elif defined(PH_TARGET_NEON)
    int16x8_t x = (int16x8_t)a, y = (int16x8_t)b;
    return (uvec)vpaddq_s32(vmull_s16(vget_low_s16(x), vget_low_s16(y)), vmull_high_s16(x, y));
#else
    return (uvec)(((ivec)(a << 16) >> 16) * ((ivec)(b << 16) >> 16)) +
           (uvec)(((ivec)a >> 16) * ((ivec)b >> 16));
#endif
}

#endif
