/* Winograd's F(4, r) for r of 3, 4 and 5, by evaluating polynomials at r + 3 points: infinity, 0 if
 * r is odd, and pairs of opposite numbers, which share half their arithmetic. Transformed values
 * come in this order: the pairs, each with its positive number first; then infinity; then 0.
 *
 * The numbers are those among the multiples of 1/16 that amplify rounding errors least. */
#ifndef PH_PROVIDERS_CPU_CONV_POINTS_H
#define PH_PROVIDERS_CPU_CONV_POINTS_H

#include "simd/vector.h"

/* In all of these `taps` is r, and a constant. */

PH_INLINE int pair_count(int taps)
{
    return taps == 3 ? 2 : 3;
}

PH_INLINE double pair_point(int taps, int pair)
{
    static const double points[][3] = {{0.6875, 1.4375}, {0.25, 0.875, 1.75}, {0.5, 1, 2}};
    return points[taps - 3][pair];
}

PH_INLINE double pair_square(int taps, int pair)
{
    return pair_point(taps, pair) * pair_point(taps, pair);
}

/* The even polynomial that vanishes at every pair but `spared`, applied to d[0], d[2]... */
PH_INLINE vec vanishing(int taps, int spared, const vec *d)
{
    double c[4] = {1};
    int degree = 0;
    PH_UNROLL
    for (int pair = 0; pair < pair_count(taps); pair++) {
        if (pair == spared)
            continue;
        degree++;
        PH_UNROLL
        for (int i = 3; i >= 0; i--)
            c[i] = (i ? c[i - 1] : 0) - c[i] * pair_square(taps, pair);
    }
    vec sum = d[2 * (int64_t)degree];
    PH_UNROLL
    for (int64_t i = 0; i < 3; i++)
        if (i < degree)
            sum = vfma(vsplat((real)c[i]), d[2 * i], sum);
    return sum;
}

/* r + 3 inputs to as many values. */
PH_INLINE void transform_inputs(int taps, const vec *d, vec *out)
{
    int has_zero = taps % 2, pairs = pair_count(taps);
    PH_UNROLL
    for (int64_t pair = 0; pair < pairs; pair++) {
        vec low = vanishing(taps, (int)pair, d + has_zero);
        vec high = vanishing(taps, (int)pair, d + has_zero + 1);
        vec point = vsplat((real)pair_point(taps, (int)pair));
        out[2 * pair] = vfma(point, low, high);
        out[2 * pair + 1] = vfnma(point, low, high);
    }
    out[2 * (int64_t)pairs] = vanishing(taps, -1, d + has_zero);
    if (has_zero)
        out[2 * pairs + 1] = vanishing(taps, -1, d);
}

/* r + 3 sums of products to four outputs. */
PH_INLINE void transform_outputs(int taps, const vec *m, vec *out)
{
    int64_t pairs = pair_count(taps);
    out[3] = m[2 * pairs];
    PH_UNROLL
    for (int64_t pair = 0; pair < pairs; pair++) {
        vec sum = m[2 * pair] + m[2 * pair + 1], difference = m[2 * pair] - m[2 * pair + 1];
        real point = (real)pair_point(taps, (int)pair), square = point * point;
        if (pair == 0) {
            out[0] = taps % 2 ? m[2 * pairs + 1] + sum : sum;
            out[1] = point * difference;
            out[2] = square * sum;
        } else {
            out[0] += sum;
            out[1] = vfma(vsplat(point), difference, out[1]);
            out[2] = vfma(vsplat(square), sum, out[2]);
        }
        out[3] = vfma(vsplat(point * square), difference, out[3]);
    }
}

#endif
