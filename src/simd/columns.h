/* Moving between rows or pairs in memory and lanes in registers, with the fewest shuffles.
 *
 *   vload_columns(rows, at, v)     v[c] gets rows[lane][at + c] in each lane, for c < COLUMNS
 *   vstore_columns(rows, at, v)    the reverse; v is overwritten, and of equal rows the first wins
 *   vload_pairs(p, &a, &b)         a0 b0 a1 b1 ... from 2 * LANES reals
 *   vstore_pairs(p, a, b)          the reverse
 *   vload_zipped, vstore_zipped    the same but cheaper, with pair ZIPPED_PAIR(i) in lane i
 *   vzip_mirrored, vunzip_mirrored as vzip and vunzip, with the pairs of each vector backwards
 *   vtranspose_groups(v)           GROUPS vectors, with a group as the element
 *   vtranspose_in_groups(v)        GROUP_LANES vectors, in each group by itself */
#ifndef PH_SIMD_COLUMNS_H
#define PH_SIMD_COLUMNS_H

#include "simd/vector.h"

/* Shuffles are cheapest inside a group of 128 bits. */
#define GROUP_LANES (LANES == 1 ? 1 : 128 / PH_REAL_BITS)
#define GROUPS (LANES / GROUP_LANES)

#if LANES == 1
#define ZIPPED_PAIR(i) 0
#define ZIPPED_REAL(i) (i)
#else
#define ZIPPED_PAIR(i)                                                                             \
    ((i) % GROUP_LANES / (GROUP_LANES / 2) * (LANES / 2) + (i) / GROUP_LANES * (GROUP_LANES / 2) + \
     (i) % (GROUP_LANES / 2))
#define ZIPPED_REAL(i)                                                                             \
    ((i) % 2 * LANES + (i) % LANES / GROUP_LANES * GROUP_LANES + (i) / LANES * (GROUP_LANES / 2) + \
     (i) % GROUP_LANES / 2)
#endif

PH_INLINE void vunzip(vec low, vec high, vec *a, vec *b)
{
#define FIRST(i) (2 * ZIPPED_PAIR(i))
#define SECOND(i) (2 * ZIPPED_PAIR(i) + 1)
    *a = VSHUFFLE(low, high, FIRST);
    *b = VSHUFFLE(low, high, SECOND);
#undef FIRST
#undef SECOND
}

PH_INLINE void vzip(vec a, vec b, vec *low, vec *high)
{
#define HIGH(i) ZIPPED_REAL((i) + LANES)
    *low = VSHUFFLE(a, b, ZIPPED_REAL);
    *high = VSHUFFLE(a, b, HIGH);
#undef HIGH
}

#define MIRRORED_REAL(i) (LANES == 1 ? (i) : (i) ^ (LANES - 2))

PH_INLINE vec vmirror_pairs(vec v)
{
    return VSHUFFLE(v, v, MIRRORED_REAL);
}

/* Only AVX-512 has a shuffle for any two sources. */
PH_INLINE void vzip_mirrored(vec a, vec b, vec *low, vec *high)
{
#if VECTOR_BITS == 512
#define LOW(i) ZIPPED_REAL(MIRRORED_REAL(i))
#define HIGH(i) LOW((i) + LANES)
    *low = VSHUFFLE(a, b, LOW);
    *high = VSHUFFLE(a, b, HIGH);
#undef LOW
#undef HIGH
#else
    vzip(a, b, low, high);
    *low = vmirror_pairs(*low);
    *high = vmirror_pairs(*high);
#endif
}

PH_INLINE void vunzip_mirrored(vec low, vec high, vec *a, vec *b)
{
#if VECTOR_BITS == 512
#define FIRST(i) MIRRORED_REAL(2 * ZIPPED_PAIR(i))
#define SECOND(i) (FIRST(i) + 1)
    *a = VSHUFFLE(low, high, FIRST);
    *b = VSHUFFLE(low, high, SECOND);
#undef FIRST
#undef SECOND
#else
    vunzip(vmirror_pairs(low), vmirror_pairs(high), a, b);
#endif
}

/* The even groups of both, and the odd ones. */
PH_INLINE void vunzip_groups(vec low, vec high, vec *even, vec *odd)
{
#if defined(PH_TARGET_AVX512) && !defined(PH_EMULATED_AVX512)
    *even = (vec)_mm512_shuffle_f32x4((__m512)low, (__m512)high, 0x88);
    *odd = (vec)_mm512_shuffle_f32x4((__m512)low, (__m512)high, 0xdd);
#else
#define EVEN(i) ((i) + (i) / GROUP_LANES * GROUP_LANES)
#define ODD(i) (EVEN(i) + GROUP_LANES)
    *even = VSHUFFLE(low, high, EVEN);
    *odd = VSHUFFLE(low, high, ODD);
#undef EVEN
#undef ODD
#endif
}

/* Of 1, 2 or 4 vectors, by one or two rounds of taking evens and odds. */
#define DEFINE_TRANSPOSE(name, count, unzip)                                                       \
    PH_INLINE void name(vec *v)                                                                    \
    {                                                                                              \
        if ((count) == 2) {                                                                        \
            unzip(v[0], v[1], &v[0], &v[1]);                                                       \
        } else if ((count) == 4) {                                                                 \
            vec evens[2], odds[2];                                                                 \
            unzip(v[0], v[1], &evens[0], &odds[0]);                                                \
            unzip(v[2], v[3], &evens[1], &odds[1]);                                                \
            unzip(evens[0], evens[1], &v[0], &v[2]);                                               \
            unzip(odds[0], odds[1], &v[1], &v[3]);                                                 \
        }                                                                                          \
    }
DEFINE_TRANSPOSE(vtranspose_groups, GROUPS, vunzip_groups)
DEFINE_TRANSPOSE(vtranspose_in_groups, GROUP_LANES, vunzip)
#undef DEFINE_TRANSPOSE

PH_INLINE void vload_zipped(const real *p, vec *a, vec *b)
{
    vunzip(vload(p), vload(p + LANES), a, b);
}

PH_INLINE void vstore_zipped(real *p, vec a, vec b)
{
    vec low, high;
    vzip(a, b, &low, &high);
    vstore(p, low);
    vstore(p + LANES, high);
}

PH_INLINE void vstore_pairs(real *p, vec a, vec b)
{
    vec low, high;
    vinterleave(a, b, &low, &high);
    vstore(p, low);
    vstore(p + LANES, high);
}

#if !defined(PH_TARGET_AVX2)
PH_INLINE void vload_pairs(const real *p, vec *a, vec *b)
{
    vdeinterleave(vload(p), vload(p + LANES), a, b);
}
#endif

#if defined(PH_TARGET_AVX2)

/* Loads and stores of halves do the part of a transpose that crosses groups. */
#define COLUMNS GROUP_LANES

PH_INLINE vec vload_halves(const real *low, const real *high)
{
    return BY_PRECISION(_mm256_loadu2_m128, _mm256_loadu2_m128d)(high, low);
}

PH_INLINE void vload_pairs(const real *p, vec *a, vec *b)
{
    vunzip(vload_halves(p, p + LANES), vload_halves(p + COLUMNS, p + LANES + COLUMNS), a, b);
}

PH_INLINE void vload_columns(real *const rows[LANES], int64_t at, vec v[COLUMNS])
{
    vec halves[COLUMNS];
    PH_UNROLL
    for (int i = 0; i < COLUMNS; i++)
        halves[i] = vload_halves(rows[i] + at, rows[i + COLUMNS] + at);
    transpose_halves(halves, v);
}

PH_INLINE void vstore_columns(real *const rows[LANES], int64_t at, vec v[COLUMNS])
{
    vec halves[COLUMNS];
    transpose_halves(v, halves);
    PH_UNROLL
    for (int i = COLUMNS - 1; i >= 0; i--)
        _mm_storeu_ps((float *)(rows[i + COLUMNS] + at),
                      _mm256_extractf128_ps((__m256)halves[i], 1));
    PH_UNROLL
    for (int i = COLUMNS - 1; i >= 0; i--)
        _mm_storeu_ps((float *)(rows[i] + at), _mm256_castps256_ps128((__m256)halves[i]));
}

#elif defined(PH_TARGET_AVX512) && !defined(PH_EMULATED_AVX512)

/* Loads and stores of halves do one round of a transpose. */
#define COLUMNS (LANES / 2)

PH_INLINE vec vload_halves(const real *low, const real *high)
{
    return (vec)_mm512_insertf32x8(_mm512_castps256_ps512(_mm256_loadu_ps((const float *)low)),
                                   _mm256_loadu_ps((const float *)high), 1);
}

PH_INLINE void vload_columns(real *const rows[LANES], int64_t at, vec v[COLUMNS])
{
    PH_UNROLL
    for (int i = 0; i < GROUP_LANES; i++)
        vunzip_groups(vload_halves(rows[i] + at, rows[i + GROUP_LANES] + at),
                      vload_halves(rows[i + COLUMNS] + at, rows[i + COLUMNS + GROUP_LANES] + at),
                      &v[i], &v[i + GROUP_LANES]);
    vtranspose_in_groups(v);
    vtranspose_in_groups(v + GROUP_LANES);
}

/* To 2 * GROUP_LANES rows, of which vector i has i and i + GROUP_LANES. */
PH_INLINE void vstore_halves(real *const *rows, int64_t at, const vec *v)
{
    PH_UNROLL
    for (int i = GROUP_LANES - 1; i >= 0; i--)
        _mm256_storeu_ps((float *)(rows[i + GROUP_LANES] + at),
                         _mm512_extractf32x8_ps((__m512)v[i], 1));
    PH_UNROLL
    for (int i = GROUP_LANES - 1; i >= 0; i--)
        _mm256_storeu_ps((float *)(rows[i] + at), _mm512_castps512_ps256((__m512)v[i]));
}

PH_INLINE void vstore_columns(real *const rows[LANES], int64_t at, vec v[COLUMNS])
{
#define LOW(i) ((i) % GROUP_LANES + (i) / COLUMNS * GROUP_LANES + (i) / GROUP_LANES % 2 * LANES)
#define HIGH(i) (LOW(i) + COLUMNS)
    vec lows[GROUP_LANES], highs[GROUP_LANES];
    vtranspose_in_groups(v);
    vtranspose_in_groups(v + GROUP_LANES);
    PH_UNROLL
    for (int i = 0; i < GROUP_LANES; i++) {
        lows[i] = VSHUFFLE(v[i], v[i + GROUP_LANES], LOW);
        highs[i] = VSHUFFLE(v[i], v[i + GROUP_LANES], HIGH);
    }
    vstore_halves(rows + COLUMNS, at, highs);
    vstore_halves(rows, at, lows);
#undef LOW
#undef HIGH
}

#else

/* At least a pair. */
#define COLUMNS (LANES == 1 ? 2 : LANES)

PH_INLINE void vload_columns(real *const rows[LANES], int64_t at, vec v[COLUMNS])
{
    PH_UNROLL
    for (int i = 0; i < COLUMNS; i++)
        v[i] = vload(rows[i % LANES] + at + i / LANES);
    vtranspose(v);
}

PH_INLINE void vstore_columns(real *const rows[LANES], int64_t at, vec v[COLUMNS])
{
    vtranspose(v);
    PH_UNROLL
    for (int i = COLUMNS - 1; i >= 0; i--)
        vstore(rows[i % LANES] + at + i / LANES, v[i]);
}

#endif

#endif
