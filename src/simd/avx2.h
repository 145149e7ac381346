/* AVX2 with FMA. Include vector.h, not this. */
#ifndef PH_SIMD_AVX2_H
#define PH_SIMD_AVX2_H

#include <immintrin.h>

#define INTRINSIC(name) BY_PRECISION(_mm256_##name##_ps, _mm256_##name##_pd)

#define vfma INTRINSIC(fmadd)
#define vfms INTRINSIC(fmsub)
#define vfnma INTRINSIC(fnmadd)
#define vmin INTRINSIC(min)
#define vmax INTRINSIC(max)
#define vsqrt INTRINSIC(sqrt)

PH_INLINE bool vany(ivec mask)
{
    return INTRINSIC(movemask)((vec)mask) != 0;
}

PH_INLINE vec vload_first(const real *p, size_t n)
{
    return INTRINSIC(maskload)(p, (__m256i)(vlane_index() < (lane_int)n));
}

/* In halves, because a masked store takes some twenty cycles on AMD's processors. */
PH_INLINE void vstore_first(real *p, vec v, size_t n)
{
    if (n == LANES) {
        vstore(p, v);
        return;
    }
    char *out = (char *)p;
    uint64_t bytes = n * sizeof(real);
    __m128i part = _mm256_castsi256_si128((__m256i)v);
    if (bytes & 16) {
        memcpy(out, &part, 16);
        part = _mm256_extracti128_si256((__m256i)v, 1);
        out += 16;
    }
    if (bytes & 8) {
        memcpy(out, &part, 8);
        part = _mm_srli_si128(part, 8);
        out += 8;
    }
    if (bytes & 4)
        memcpy(out, &part, 4);
}

/* Transposes each 128-bit half of LANES / 2 rows. */
PH_INLINE void transpose_halves(const vec *rows, vec *out)
{
    vec low = INTRINSIC(unpacklo)(rows[0], rows[1]), high = INTRINSIC(unpackhi)(rows[0], rows[1]);
#if PH_REAL_BITS == 32
    vec low2 = _mm256_unpacklo_ps(rows[2], rows[3]), high2 = _mm256_unpackhi_ps(rows[2], rows[3]);
    out[0] = _mm256_shuffle_ps(low, low2, 0x44);
    out[1] = _mm256_shuffle_ps(low, low2, 0xee);
    out[2] = _mm256_shuffle_ps(high, high2, 0x44);
    out[3] = _mm256_shuffle_ps(high, high2, 0xee);
#else
    out[0] = low;
    out[1] = high;
#endif
}

PH_INLINE void vtranspose(vec rows[LANES])
{
    vec top[LANES / 2], bottom[LANES / 2];
    transpose_halves(rows, top);
    transpose_halves(rows + LANES / 2, bottom);
    PH_UNROLL
    for (int i = 0; i < LANES / 2; i++) {
        rows[i] = INTRINSIC(permute2f128)(top[i], bottom[i], 0x20);
        rows[i + LANES / 2] = INTRINSIC(permute2f128)(top[i], bottom[i], 0x31);
    }
}

#endif
