/* One sum of a convolution, term by term, for the outputs that a fast method cannot vouch for. */
#ifndef PH_PROVIDERS_CPU_CONV_DOT_H
#define PH_PROVIDERS_CPU_CONV_DOT_H

#include "simd/vector.h"

static inline real dot(const real *a, const real *b, int64_t count)
{
    enum { WAYS = 4 };
    vec sums[WAYS] = {0};
    int64_t i = 0;
    for (; i + (int64_t)WAYS * LANES <= count; i += (int64_t)WAYS * LANES) {
        PH_UNROLL
        for (int64_t k = 0; k < WAYS; k++)
            sums[k] = vfma(vload(a + i + k * LANES), vload(b + i + k * LANES), sums[k]);
    }
    for (; i < count; i += LANES) {
        size_t some = (size_t)ph_min(count - i, LANES);
        sums[0] = vfma(vload_first(a + i, some), vload_first(b + i, some), sums[0]);
    }
    return vsum((sums[0] + sums[1]) + (sums[2] + sums[3]));
}

#endif
