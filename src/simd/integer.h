/* Bytes and int16 in 32-bit lanes, for quantised products. Only for PH_REAL_BITS == 32. */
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

PH_INLINE uint32_t vsum_words(uvec v)
{
#ifdef PH_TRUE_AVX512
    __m128i quarter = _mm_add_epi32(
        _mm_add_epi32(_mm512_castsi512_si128((__m512i)v), _mm512_extracti32x4_epi32((__m512i)v, 1)),
        _mm_add_epi32(_mm512_extracti32x4_epi32((__m512i)v, 2),
                      _mm512_extracti32x4_epi32((__m512i)v, 3)));
    quarter = _mm_hadd_epi32(quarter, quarter);
    return (uint32_t)_mm_cvtsi128_si32(_mm_hadd_epi32(quarter, quarter));
#else
    uint32_t sum = 0;
    for (int i = 0; i < LANES; i++)
        sum += v[i];
    return sum;
#endif
}

#ifdef PH_TRUE_AVX512

/* Adds to each lane the dot product of its unsigned bytes in a and its signed ones in b. It needs
 * VNNI, which the caller must check. As assembly, it lets one source serve with and without. */
PH_INLINE uvec vadd_quad_dots(uvec sums, uvec a, uvec b)
{
    __asm__("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(a), "v"(b));
    return sums;
}

/* From 1 to 64 bytes, each XORed with `flip`, and then zeros. */
PH_INLINE uvec vload_flipped_bytes(const uint8_t *p, int64_t count, uint8_t flip)
{
    __m512i flips = _mm512_set1_epi8((char)flip);
    return (uvec)(_mm512_mask_loadu_epi8(flips, UINT64_MAX >> (64 - count), p) ^ flips);
}

/* Lane i of the four results together holds byte i of each of the four rows. */
PH_INLINE void vinterleave_bytes(const uvec rows[4], uvec quads[4])
{
#define ACROSS(i) ((i) % 4 * 4 + (i) / 4)
    __m512i pairs[2][2];
    PH_UNROLL
    for (int i = 0; i < 4; i += 2) {
        __m512i even = (__m512i)VSHUFFLE(rows[i], rows[i], ACROSS);
        __m512i odd = (__m512i)VSHUFFLE(rows[i + 1], rows[i + 1], ACROSS);
        pairs[0][i / 2] = _mm512_unpacklo_epi8(even, odd);
        pairs[1][i / 2] = _mm512_unpackhi_epi8(even, odd);
    }
    PH_UNROLL
    for (int i = 0; i < 4; i += 2) {
        quads[i] = (uvec)_mm512_unpacklo_epi16(pairs[i / 2][0], pairs[i / 2][1]);
        quads[i + 1] = (uvec)_mm512_unpackhi_epi16(pairs[i / 2][0], pairs[i / 2][1]);
    }
#undef ACROSS
}

#endif

#endif
