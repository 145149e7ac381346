#include <math.h>

#include "providers/cpu/quantized/fit.h"
#include "simd/quantize.h"

/* As unsigned bits, the most negative float is the greatest; as signed ones, the most positive is.
 * NaN lies beyond infinity in one of the two, so it needs no test of its own. */
typedef struct extremes {
    uvec below;
    ivec above;
} extremes;

PH_INLINE extremes widened(extremes e, uvec below, ivec above)
{
    /* Compilers make one instruction of each line. */
    for (int i = 0; i < LANES; i++) {
        e.below[i] = e.below[i] > below[i] ? e.below[i] : below[i];
        e.above[i] = e.above[i] > above[i] ? e.above[i] : above[i];
    }
    return e;
}

PH_INLINE extremes with(extremes e, vec x)
{
    return widened(e, (uvec)x, (ivec)x);
}

static ph_value_range measure(const float *x, int64_t count)
{
    extremes even = {(uvec)vsplat(-0.0F), {0}}, odd = even;
    int64_t i = 0;
    for (; count - i >= 2 * LANES; i += 2 * LANES) {
        even = with(even, vload(x + i));
        odd = with(odd, vload(x + i + LANES));
    }
    for (; i < count; i += LANES)
        even = with(even, vload_first(x + i, (size_t)ph_min(count - i, LANES)));
    even = widened(even, odd.below, odd.above);
    uint32_t below = 0;
    int32_t above = 0;
    for (int lane = 0; lane < LANES; lane++) {
        below = below > even.below[lane] ? below : even.below[lane];
        above = above > even.above[lane] ? above : even.above[lane];
    }
    ph_value_range range;
    memcpy(&range.low, &below, sizeof below);
    memcpy(&range.high, &above, sizeof above);
    return isnan(range.low) || isnan(range.high) ? (ph_value_range){NAN, NAN} : range;
}

static void quantize(uint8_t *levels, const float *x, int64_t count, ph_fitted fitted)
{
    const quantizer q = quantizer_of(vsplat(fitted.scale), vsplat(fitted.zero), false);
    int64_t i = 0;
    for (; count - i >= 4 * LANES; i += 4 * LANES) {
        const float *p = x + i;
        vstore_levels(
            levels + i, &q,
            (vec[]){vload(p), vload(p + LANES), vload(p + 2 * LANES), vload(p + 3 * LANES)}, false);
    }
    for (; count - i >= LANES; i += LANES)
        vstore_uint8(levels + i, vquantize(&q, vload(x + i)));
    vstore_first_uint8(levels + i, vquantize(&q, vload_first(x + i, (size_t)(count - i))),
                       (size_t)(count - i));
}

const ph_fit_loops PH_VARIANT(ph_fit_variant) = {measure, quantize};
