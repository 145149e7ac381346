/* Moving between rows or pairs in memory and lanes in registers, with the fewest shuffles.
 *
 *   vload_columns(rows, at, v)     v[c] gets rows[lane][at + c] in each lane, for c < COLUMNS
 *   vstore_columns(rows, at, v)    the reverse; v is overwritten, and of equal rows the first wins
 *   vload_pairs(p, &a, &b)         a0 b0 a1 b1 ... from 2 * LANES reals
 *   vstore_pairs(p, a, b)          the reverse
 *   vload_zipped, vstore_zipped    the same but cheaper, with pair ZIPPED_PAIR(i) in lane i */
#ifndef PH_SIMD_COLUMNS_H
#define PH_SIMD_COLUMNS_H

#include "simd/vector.h"

/* Shuffles are cheapest inside a group of 128 bits. */
#define GROUP_LANES (128 / PH_REAL_BITS)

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

#else

/* At least a pair. */
#define COLUMNS (LANES == 1 ? 2 : LANES)

PH_INLINE void vload_pairs(const real *p, vec *a, vec *b)
{
    vdeinterleave(vload(p), vload(p + LANES), a, b);
}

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
