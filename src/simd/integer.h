/* Bytes and int16 in 32-bit lanes, for quantised products. Only for PH_REAL_BITS == 32. */
#ifndef PH_SIMD_INTEGER_H
#define PH_SIMD_INTEGER_H

#include "simd/convert.h"

#if defined(PH_TARGET_AVX512) && !defined(PH_EMULATED_AVX512)
#define X86(name) _mm512_##name
#define X86_REPEAT _mm512_broadcast_i32x4
typedef __m512i x86_integers;
#elif defined(PH_TARGET_AVX2)
#define X86(name) _mm256_##name
#define X86_REPEAT _mm256_broadcastsi128_si256
typedef __m256i x86_integers;
#elif defined(PH_TARGET_SSE2)
#define X86(name) _mm_##name
typedef __m128i x86_integers;
#endif

typedef uint16_t pair_vec __attribute__((vector_size(VECTOR_BITS / 8)));

PH_INLINE uvec vload_words(const void *p)
{
    uvec v;
    memcpy(&v, p, sizeof v);
    return v;
}

PH_INLINE void vstore_words(void *p, uvec v)
{
    memcpy(p, &v, sizeof v);
}

PH_INLINE uvec vsplat_word(uint32_t word)
{
    return (uvec){0} + word;
}

/* The lowest byte of each lane below n. */
PH_INLINE void vstore_first_uint8(void *p, ivec v, size_t n)
{
#if defined(X86) && VECTOR_BITS == 512
    _mm_mask_storeu_epi8(p, (__mmask16)((1U << n) - 1), _mm512_cvtepi32_epi8((__m512i)v));
#else
    uint8_t bytes[LANES];
    vstore_uint8(bytes, v);
    memcpy(p, bytes, n < LANES ? n : LANES);
#endif
}

/* 2 * LANES bytes, two to a lane. */
PH_INLINE pair_vec vload_byte_pairs(const uint8_t *p)
{
    uint8_t bytes __attribute__((vector_size(2 * LANES)));
    memcpy(&bytes, p, sizeof bytes);
#if defined(X86) && VECTOR_BITS == 512
    return (pair_vec)_mm512_cvtepu8_epi16((__m256i)bytes);
#elif defined(PH_TARGET_AVX2)
    return (pair_vec)_mm256_cvtepu8_epi16((__m128i)bytes);
#else
    return __builtin_convertvector(bytes, pair_vec);
#endif
}

/* LANES bytes from each place, as the first and second half of each lane. */
PH_INLINE pair_vec vinterleave_widened(const uint8_t *first, const uint8_t *second)
{
    const uvec a = (uvec)vload_uint8(first), b = (uvec)vload_uint8(second);
    return (pair_vec)(__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? a << 16 | b : b << 16 | a);
}

/* In each lane, the dot product of its two signed halves in a and in b. */
PH_INLINE uvec vdot_pairs(uvec a, uvec b)
{
#if defined(X86)
    return (uvec)X86(madd_epi16)((x86_integers)a, (x86_integers)b);
#elif defined(PH_TARGET_NEON)
    int16x8_t x = (int16x8_t)a, y = (int16x8_t)b;
    return (uvec)vpaddq_s32(vmull_s16(vget_low_s16(x), vget_low_s16(y)), vmull_high_s16(x, y));
#elif defined(PH_TARGET_NEON32)
    const int32x4_t low = vmull_s16(vget_low_s16((int16x8_t)a), vget_low_s16((int16x8_t)b)),
                    high = vmull_s16(vget_high_s16((int16x8_t)a), vget_high_s16((int16x8_t)b));
    return (uvec)vcombine_s32(vpadd_s32(vget_low_s32(low), vget_high_s32(low)),
                              vpadd_s32(vget_low_s32(high), vget_high_s32(high)));
#elif defined(PH_TARGET_SIMD128)
    return (uvec)wasm_i32x4_dot_i16x8((v128_t)a, (v128_t)b);
#else
    return (uvec)(((ivec)(a << 16) >> 16) * ((ivec)(b << 16) >> 16)) +
           (uvec)(((ivec)a >> 16) * ((ivec)b >> 16));
#endif
}

PH_INLINE uint32_t vsum_words(uvec v)
{
    uint32_t sum = 0;
    for (int i = 0; i < LANES; i++)
        sum += v[i];
    return sum;
}

/* ---- Only where ph_processor.has_byte_dots. As assembly, one source serves with and without. ----
 */

#if defined(X86) && VECTOR_BITS == 512
#define QUAD_DOTS(sums, a, b) __asm__("vpdpbusd %2, %1, %0" : "+v"(sums) : "v"(a), "v"(b))
#elif defined(PH_TARGET_AVX2) && (__GNUC__ >= 11 || __clang_major__ >= 12)
#define QUAD_DOTS(sums, a, b) __asm__("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sums) : "x"(a), "x"(b))
#elif defined(PH_TARGET_NEON) && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__
#define QUAD_DOTS(sums, a, b)                                                                      \
    __asm__(".arch armv8.2-a+dotprod\n\tsdot %0.4s, %1.16b, %2.16b" : "+w"(sums) : "w"(a), "w"(b))
#endif

#ifdef X86
enum { QUADS_OF_A_ARE_SIGNED = false };
#else
enum { QUADS_OF_A_ARE_SIGNED = true };
#endif

#ifdef QUAD_DOTS

/* Adds to each lane the dot product of its bytes in a and its signed ones in b. */
PH_INLINE uvec vadd_quad_dots(uvec sums, uvec a, uvec b)
{
    QUAD_DOTS(sums, a, b);
    return sums;
}

/* Lane i of the four results together holds byte i of each of the four rows. Without `in_order`, a
 * constant, each 128 bits of result v hold the v-th quarter of those 128 bits of the rows. */
PH_INLINE void vinterleave_bytes(const uvec rows[4], bool in_order, uvec quads[4])
{
#ifdef X86
/* Its instructions work on each 128 bits by themselves. */
#define DEALT(i) ((i) % 4 * (LANES / 4) + (i) / 4)
#define DEAL(v) (in_order ? VSHUFFLE(v, v, DEALT) : (v))
#define ZIP_LOW(bits, a, b) (uvec) X86(unpacklo_epi##bits)((x86_integers)(a), (x86_integers)(b))
#define ZIP_HIGH(bits, a, b) (uvec) X86(unpackhi_epi##bits)((x86_integers)(a), (x86_integers)(b))
#else
#define DEAL(v) ((void)in_order, v)
#define ZIP_LOW(bits, a, b) (uvec) vzip1q_u##bits((NEON_##bits)(a), (NEON_##bits)(b))
#define ZIP_HIGH(bits, a, b) (uvec) vzip2q_u##bits((NEON_##bits)(a), (NEON_##bits)(b))
#define NEON_8 uint8x16_t
#define NEON_16 uint16x8_t
#endif
    uvec pairs[2][2];
    PH_UNROLL
    for (int i = 0; i < 4; i += 2) {
        pairs[0][i / 2] = ZIP_LOW(8, DEAL(rows[i]), DEAL(rows[i + 1]));
        pairs[1][i / 2] = ZIP_HIGH(8, DEAL(rows[i]), DEAL(rows[i + 1]));
    }
    PH_UNROLL
    for (int i = 0; i < 4; i += 2) {
        quads[i] = ZIP_LOW(16, pairs[i / 2][0], pairs[i / 2][1]);
        quads[i + 1] = ZIP_HIGH(16, pairs[i / 2][0], pairs[i / 2][1]);
    }
}

#endif

#endif
