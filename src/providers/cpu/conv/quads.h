/* Between consecutive elements and vectors that hold every fourth, or every second or third. */
#ifndef PH_PROVIDERS_CPU_CONV_QUADS_H
#define PH_PROVIDERS_CPU_CONV_QUADS_H

#include "simd/columns.h"

/* Lane i is p[i * step], for a constant step of 1 to 4. Nothing behind the last is read. */
PH_INLINE vec load_spaced(int step, const real *p)
{
    if (step == 1 || LANES == 1)
        return vload(p);
#if defined(PH_TARGET_AVX2) && LANES == 8
    if (step == 2) /* loads of halves spare the shuffles that cross them */
        return _mm256_shuffle_ps(vload_halves(p, p + 8), vload_halves(p + 3, p + 11), 0xd8);
#endif
    vec first = vload(p), last = vload(p + (int64_t)(step - 1) * (LANES - 1));
#define BY_2(i) (2 * (i) + (2 * (i) >= LANES))
#define FIRST_BY_3(i) (3 * (i) % (2 * LANES))
#define THEN_BY_3(i) (3 * (i) < 2 * LANES ? (i) : 3 * (i) + 2 - LANES)
#define FIRST_BY_4(i) (4 * (i) % (2 * LANES))
#define LAST_BY_4(i) (FIRST_BY_4(i) + (FIRST_BY_4(i) >= LANES && LANES >= 4) * 3)
#define HALVES(i) ((i) + (2 * (i) >= LANES) * LANES)
    if (step == 2)
        return VSHUFFLE(first, last, BY_2);
    if (step == 3)
        return VSHUFFLE(VSHUFFLE(first, vload(p + LANES), FIRST_BY_3), last, THEN_BY_3);
    vec low = VSHUFFLE(first, vload(p + LANES), FIRST_BY_4);
    vec high = VSHUFFLE(vload(p + 2 * (int64_t)LANES), last, LAST_BY_4);
    return VSHUFFLE(low, high, HALVES);
#undef BY_2
#undef FIRST_BY_3
#undef THEN_BY_3
#undef FIRST_BY_4
#undef LAST_BY_4
#undef HALVES
}

/* Lane i of quad[j] is p[4 * i + j]. */
PH_INLINE void load_quads(const real *p, vec *quad)
{
    vec even[2], odd[2];
    vdeinterleave(vload(p), vload(p + LANES), &even[0], &odd[0]);
    vdeinterleave(vload(p + 2 * (int64_t)LANES), vload(p + 3 * (int64_t)LANES), &even[1], &odd[1]);
    vdeinterleave(even[0], even[1], &quad[0], &quad[2]);
    vdeinterleave(odd[0], odd[1], &quad[1], &quad[3]);
}

PH_INLINE void store_quads(real *p, const vec *quad)
{
    vec even[2], odd[2], out[4];
    vinterleave(quad[0], quad[2], &even[0], &even[1]);
    vinterleave(quad[1], quad[3], &odd[0], &odd[1]);
    vinterleave(even[0], odd[0], &out[0], &out[1]);
    vinterleave(even[1], odd[1], &out[2], &out[3]);
    PH_UNROLL
    for (int64_t i = 0; i < 4; i++)
        vstore(p + i * LANES, out[i]);
}

#if LANES >= 4
/* Transposes each group of four lanes, which needs only the cheapest shuffles. */
PH_INLINE void transpose_quads(vec *v)
{
#define MIX_LOW(i) ((i) / 4 * 4 + (i) % 4 / 2 + (i) % 2 * LANES)
#define MIX_HIGH(i) (MIX_LOW(i) + 2)
#define PAIR_LOW(i) ((i) / 4 * 4 + (i) % 2 + (i) % 4 / 2 * LANES)
#define PAIR_HIGH(i) (PAIR_LOW(i) + 2)
    vec low[2] = {VSHUFFLE(v[0], v[1], MIX_LOW), VSHUFFLE(v[2], v[3], MIX_LOW)};
    vec high[2] = {VSHUFFLE(v[0], v[1], MIX_HIGH), VSHUFFLE(v[2], v[3], MIX_HIGH)};
    v[0] = VSHUFFLE(low[0], low[1], PAIR_LOW);
    v[1] = VSHUFFLE(low[0], low[1], PAIR_HIGH);
    v[2] = VSHUFFLE(high[0], high[1], PAIR_LOW);
    v[3] = VSHUFFLE(high[0], high[1], PAIR_HIGH);
#undef MIX_LOW
#undef MIX_HIGH
#undef PAIR_LOW
#undef PAIR_HIGH
}

/* As above, but with the lanes in an order that only these two agree on. */
PH_INLINE void load_shuffled_quads(const real *p, vec *quad)
{
    PH_UNROLL
    for (int64_t i = 0; i < 4; i++)
        quad[i] = vload(p + i * LANES);
    transpose_quads(quad);
}

PH_INLINE void store_shuffled_quads(real *p, vec *quad)
{
    transpose_quads(quad);
    PH_UNROLL
    for (int64_t i = 0; i < 4; i++)
        vstore(p + i * LANES, quad[i]);
}
#else
#define load_shuffled_quads load_quads
#define store_shuffled_quads store_quads
#endif

#endif
