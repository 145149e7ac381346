/* PH_MAP_QUANTIZE on vectors. Only for PH_REAL_BITS == 32. */
#ifndef PH_SIMD_QUANTIZE_H
#define PH_SIMD_QUANTIZE_H

#include "simd/integer.h"
#include "simd/math.h"

/* All that does not depend on the values, so that it stays outside a loop. */
typedef struct quantizer {
    vec scale, reciprocal, zero;
    vec low, high; /* the outermost levels, less the zero point */
    bool is_signed;
    bool divides; /* where a reciprocal's error cannot be mended */
} quantizer;

PH_INLINE quantizer quantizer_of(vec scale, vec zero, bool is_signed)
{
    const float lowest = is_signed ? INT8_MIN : 0;
    return (quantizer){scale,
                       1 / scale,
                       zero,
                       lowest - zero,
                       lowest + UINT8_MAX - zero,
                       is_signed,
                       !FMA_ROUNDS_ONCE ||
                           vany(~((ivec)(scale > 0x1p-60F) & (ivec)(scale < 0x1p60F)))};
}

/* One step of Newton's gives the very bits of a division, in a fraction of its time. */
PH_INLINE vec mended_ratio(const quantizer *q, vec x)
{
    const vec guess = x * q->reciprocal;
    return vfma(vfnma(guess, q->scale, x), q->reciprocal, guess);
}

/* x / scale, held between the levels. */
PH_INLINE vec vclamped_ratio(const quantizer *q, vec x)
{
    if (__builtin_expect(q->divides, 0))
        return vmin(vmax(x / q->scale, q->low), q->high);
    return mended_ratio(q, vmin(vmax(x, q->low * q->scale), q->high * q->scale));
}

/* The level is each lane's lowest byte. */
PH_INLINE ivec vquantize(const quantizer *q, vec x)
{
    return (ivec)(vclamped_ratio(q, x) + ROUNDER + q->zero);
}

/* A whole vector of levels, for one scale and zero point. `has_unit_scale` spares the division. */
PH_INLINE void vstore_levels(void *p, const quantizer *q, const vec x[4], bool has_unit_scale)
{
#if defined(X86) && VECTOR_BITS > 128
    /* Packing saturates, and NaN and what is far too low are converted to the least integer. */
    if (__builtin_expect(!q->divides, 1)) {
        vec ratios[4];
        PH_UNROLL
        for (int i = 0; i < 4; i++)
            ratios[i] = vmin(q->high * q->scale, x[i]);
        if (!has_unit_scale) {
            PH_UNROLL
            for (int i = 0; i < 4; i++)
                ratios[i] = mended_ratio(q, ratios[i]);
        }
        const x86_integers zero =
            X86(packs_epi32)(X86(cvtps_epi32)(q->zero), X86(cvtps_epi32)(q->zero));
        x86_integers halves[2];
        PH_UNROLL
        for (ptrdiff_t i = 0; i < 2; i++)
            halves[i] =
                X86(adds_epi16)(zero, X86(packs_epi32)(X86(cvtps_epi32)(ratios[2 * i]),
                                                       X86(cvtps_epi32)(ratios[2 * i + 1])));
        const uvec dealt = q->is_signed ? (uvec)X86(packs_epi16)(halves[0], halves[1])
                                        : (uvec)X86(packus_epi16)(halves[0], halves[1]);
#define GATHERED(i) ((i) % (LANES / 4) * 4 + (i) / (LANES / 4))
        vstore_words(p, VSHUFFLE(dealt, dealt, GATHERED));
#undef GATHERED
        return;
    }
#endif
    (void)has_unit_scale;
    PH_UNROLL
    for (ptrdiff_t i = 0; i < 4; i++)
        vstore_uint8((uint8_t *)p + i * LANES, vquantize(q, x[i]));
}

/* What the level stands for. */
PH_INLINE vec vround_to_level(const quantizer *q, vec x)
{
    return (vclamped_ratio(q, x) + ROUNDER - ROUNDER) * q->scale;
}

#endif
