/* Slides a window along one axis of an array of vectors. `is_max` is a constant wherever it
 * appears. */
#ifndef PH_PROVIDERS_CPU_POOL_SLIDE_H
#define PH_PROVIDERS_CPU_POOL_SLIDE_H

#include "providers/cpu/pool/pool.h"
#include "simd/math.h"

PH_INLINE vec combine(bool is_max, vec a, vec b)
{
    return is_max ? vmaximum(a, b) : a + b;
}

PH_INLINE vec identity(bool is_max)
{
    return vsplat(is_max ? -(real)INFINITY : 0);
}

/* The steps of this size that stay short of `distance`. */
static inline int64_t steps_within(int64_t distance, int64_t step)
{
    return distance <= 0 ? 0 : step == 1 ? distance : ph_ceil_div(distance, step);
}

/* The taps of a window that lie among the inputs. */
typedef struct span {
    int64_t first, count; /* an input, and how many taps from it on */
} span;

PH_INLINE span span_of(const ph_pool_axis *a, int64_t output)
{
    const int64_t start = output * a->stride - a->pad, skipped = steps_within(-start, a->dilation);
    const int64_t count = ph_min(steps_within(a->inputs - start, a->dilation), a->taps) - skipped;
    return count > 0 ? (span){start + skipped * a->dilation, count} : (span){0, 0};
}

/* Windows, or taps, that are evenly spaced. */
typedef struct series {
    int64_t count, from_step, to_step;
} series;

/* `together` is a constant, and there is at least one tap. */
PH_INLINE void combine_taps(bool is_max, int together, vec *to, const vec *from, series windows,
                            series taps)
{
    vec results[4];
    PH_UNROLL
    for (int w = 0; w < together; w++)
        results[w] = from[w * windows.from_step];
#pragma GCC unroll 2
    for (int64_t tap = 1; tap < taps.count; tap++) {
        from += taps.from_step;
        PH_UNROLL
        for (int w = 0; w < together; w++)
            results[w] = combine(is_max, results[w], from[w * windows.from_step]);
    }
    PH_UNROLL
    for (int w = 0; w < together; w++)
        to[w * windows.to_step] = results[w];
}

PH_INLINE void combine_windows(bool is_max, vec *to, const vec *from, series windows, series taps)
{
    int64_t w = 0;
    for (; !taps.count && w < windows.count; w++)
        to[w * windows.to_step] = identity(is_max);
    for (; w + 4 <= windows.count; w += 4)
        combine_taps(is_max, 4, to + w * windows.to_step, from + w * windows.from_step, windows,
                     taps);
    for (; w < windows.count; w++)
        combine_taps(is_max, 1, to + w * windows.to_step, from + w * windows.from_step, windows,
                     taps);
}

/* Three nested series of windows. The longest goes innermost. */
PH_INLINE void combine_box(bool is_max, vec *to, const vec *from, series box[3], series taps)
{
    for (int i = 0; i < 2; i++) {
        if (box[i].count > box[2].count) {
            const series longer = box[i];
            box[i] = box[2];
            box[2] = longer;
        }
    }
    for (int64_t i = 0; i < box[0].count; i++) {
        for (int64_t j = 0; j < box[1].count; j++) {
            vec *results = to + i * box[0].to_step + j * box[1].to_step;
            const vec *first = from + i * box[0].from_step + j * box[1].from_step;
            if (taps.count == 2)
                combine_windows(is_max, results, first, box[2], (series){2, taps.from_step, 0});
            else if (taps.count == 3)
                combine_windows(is_max, results, first, box[2], (series){3, taps.from_step, 0});
            else
                combine_windows(is_max, results, first, box[2], taps);
        }
    }
}

/* Costs the same at any width. A window is what lies before a pivot, combined backwards in place,
 * with what lies after it, combined as it comes. Nothing is ever subtracted, so silence stays zero
 * and a NaN leaves with its window. */
PH_INLINE void slide_sharing(bool is_max, ph_pool_axis a, vec *to, vec *line, int64_t step)
{
    vec after = identity(is_max);
    for (int64_t o = 0, pivot = 0, reached = 0; o < a.outputs; o++) {
        const int64_t start = o * a.stride - a.pad;
        const int64_t first = ph_max(start, 0), end = ph_clamp(start + a.taps, 0, a.inputs);
        if (first < pivot) {
            for (; reached < end; reached++)
                after = combine(is_max, after, line[reached * step]);
            to[o * step] = combine(is_max, line[first * step], after);
            continue;
        }
        vec before = after = identity(is_max);
        for (int64_t i = end - 1; i >= first; i--)
            line[i * step] = before = combine(is_max, before, line[i * step]);
        pivot = reached = end;
        to[o * step] = before;
    }
}

/* [outer, inputs, inner] to [outer, outputs, inner]. The source is spoilt. */
PH_INLINE void slide(bool is_max, const ph_pool_axis *a, vec *to, vec *from, int64_t outer,
                     int64_t inner)
{
    const series lines = {outer, a->inputs * inner, a->outputs * inner};
    if (ph_pool_shares(a)) {
        for (int64_t i = 0; i < outer; i++, to += lines.to_step, from += lines.from_step)
            for (int64_t j = 0; j < inner; j++)
                slide_sharing(is_max, *a, to + j, from + j, inner);
        return;
    }
    const int64_t last_start = a->inputs + a->pad - ph_pool_reach(a, 1);
    const int64_t whole_end = ph_min(steps_within(last_start + 1, a->stride), a->outputs);
    for (int64_t o = 0, alike; o < a->outputs; o += alike) {
        const span s = span_of(a, o);
        alike = s.count == a->taps ? whole_end - o : 1;
        series box[] = {lines, {alike, alike > 1 ? a->stride * inner : 0, inner}, {inner, 1, 1}};
        combine_box(is_max, to + o * inner, from + s.first * inner, box,
                    (series){s.count, s.count > 1 ? a->dilation * inner : 0, 0});
    }
}

#endif
