/* Winograd's F(m, r), by evaluating polynomials at m + r - 1 points: infinity, 0 if that count is
 * even, and pairs of opposite numbers, which share half their arithmetic. Transformed values come
 * in this order: the pairs, each with its positive number first; then infinity; then 0.
 *
 * The numbers are those among the multiples of 1/16 that amplify rounding errors least. */
#ifndef PH_PROVIDERS_CPU_CONV_POINTS_H
#define PH_PROVIDERS_CPU_CONV_POINTS_H

#include "simd/vector.h"

/* Calls `function` with the points along a row as a constant. */
#define WITH_POINTS(points, function, ...)                                                         \
    ((points) == 5   ? function(5, __VA_ARGS__)                                                    \
     : (points) == 6 ? function(6, __VA_ARGS__)                                                    \
     : (points) == 7 ? function(7, __VA_ARGS__)                                                    \
                     : function(8, __VA_ARGS__))

/* In all of these `points`, from 5 to 8, and `tile`, which is m, are constants. */

PH_INLINE int pair_count(int points)
{
    return (points - 1) / 2;
}

PH_INLINE double pair_point(int points, int pair)
{
    static const double numbers[][3] = {
        {0.4375, 1.25}, {0.6875, 1.4375}, {0.25, 0.875, 1.75}, {0.5, 1, 2}};
    return numbers[points - 5][pair];
}

PH_INLINE double pair_square(int points, int pair)
{
    return pair_point(points, pair) * pair_point(points, pair);
}

/* The even polynomial that vanishes at every pair but `spared`, applied to d[0], d[2]... */
PH_INLINE vec vanishing(int points, int spared, const vec *d)
{
    double c[4] = {1};
    int degree = 0;
    PH_UNROLL
    for (int pair = 0; pair < pair_count(points); pair++) {
        if (pair == spared)
            continue;
        degree++;
        PH_UNROLL
        for (int i = 3; i >= 0; i--)
            c[i] = (i ? c[i - 1] : 0) - c[i] * pair_square(points, pair);
    }
    vec sum = d[2 * (int64_t)degree];
    PH_UNROLL
    for (int64_t i = 0; i < 3; i++)
        if (i < degree)
            sum = vfma(vsplat((real)c[i]), d[2 * i], sum);
    return sum;
}

/* `points` inputs to as many values. */
PH_INLINE void transform_inputs(int points, const vec *d, vec *out)
{
    int has_zero = points % 2 == 0, pairs = pair_count(points);
    PH_UNROLL
    for (int64_t pair = 0; pair < pairs; pair++) {
        vec low = vanishing(points, (int)pair, d + has_zero);
        vec high = vanishing(points, (int)pair, d + has_zero + 1);
        vec point = vsplat((real)pair_point(points, (int)pair));
        out[2 * pair] = vfma(point, low, high);
        out[2 * pair + 1] = vfnma(point, low, high);
    }
    out[2 * (int64_t)pairs] = vanishing(points, -1, d + has_zero);
    if (has_zero)
        out[2 * pairs + 1] = vanishing(points, -1, d);
}

/* A filter's value at each point, over that of the polynomial that vanishes at the others. `taps`
 * is a constant and may count zeros behind `last`. */
PH_INLINE void transform_filter(int points, int taps, const vec *w, vec last, vec *out)
{
    int has_zero = points % 2 == 0, pairs = pair_count(points);
    double at_zero = 1;
    PH_UNROLL
    for (int pair = 0; pair < pairs; pair++) {
        double point = pair_point(points, pair), factor = 1 / (2 * point * (has_zero ? point : 1));
        PH_UNROLL
        for (int other = 0; other < pairs; other++)
            factor /= other == pair ? 1 : point * point - pair_square(points, other);
        vec parts[2];
        PH_UNROLL
        for (int t = 0; t < taps; t++) {
            parts[t % 2] =
                t < 2 ? (real)factor * w[t] : (vec)vfma(vsplat((real)factor), w[t], parts[t % 2]);
            factor *= point;
        }
        *out++ = parts[0] + parts[1];
        *out++ = has_zero ? parts[0] - parts[1] : parts[1] - parts[0];
        at_zero /= -point * point;
    }
    out[0] = last;
    if (has_zero)
        out[1] = (real)at_zero * w[0];
}

/* `points` sums of products to `tile` outputs. */
PH_INLINE void transform_outputs(int points, int tile, const vec *m, vec *out)
{
    int64_t pairs = pair_count(points);
    out[tile - 1] = m[2 * pairs];
    if (points % 2 == 0)
        out[0] = m[2 * pairs + 1];
    PH_UNROLL
    for (int64_t pair = 0; pair < pairs; pair++) {
        vec parts[2] = {m[2 * pair] + m[2 * pair + 1], m[2 * pair] - m[2 * pair + 1]};
        out[0] = pair == 0 && points % 2 ? parts[0] : out[0] + parts[0];
        double power = 1;
        PH_UNROLL
        for (int i = 1; i < tile; i++) {
            power *= pair_point(points, (int)pair);
            out[i] = pair == 0 && i < tile - 1
                         ? (real)power * parts[i % 2]
                         : (vec)vfma(vsplat((real)power), parts[i % 2], out[i]);
        }
    }
}

#endif
