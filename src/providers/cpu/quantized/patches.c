#include "providers/cpu/quantized/patches.h"

#include <string.h>

/* Taps on the outermost axis that lie a multiple of `period` apart share a plane. */
static void place_taps(ph_planning *planning, ph_patch_plan *plan, int64_t period, int64_t row)
{
    const ph_patches *patches = &plan->patches;
    const int64_t inner_taps = plan->tap_count / patches->taps[0];
    plan->plane_count = period * inner_taps;
    plan->origins = ph_region_alloc(planning->plan, plan->plane_count * sizeof *plan->origins);
    plan->taps = PH_NEW_ARRAY(planning->plan, int64_t, plan->tap_count);
    const int64_t shift = period * patches->window.dilations[0] / patches->window.strides[0] * row;
    plan->overlap = (patches->taps[0] - 1) / period * shift;
    plan->plane_pitch = ph_round_up(plan->stretch + plan->overlap, PH_ALIGNMENT) | PH_ALIGNMENT;
    for (int64_t tap = 0; tap < plan->tap_count; tap++)
        plan->taps[tap] =
            tap % plan->plane_count * plan->plane_pitch + tap / plan->plane_count * shift;
    for (int64_t plane = 0; plane < plan->plane_count; plane++)
        for (int64_t axis = patches->rank - 1, rest = plane; axis >= 0;
             rest /= patches->taps[axis--])
            plan->origins[plane][axis] =
                rest % patches->taps[axis] * patches->window.dilations[axis] -
                patches->window.pads[axis];
}

const ph_patch_plan *ph_plan_patches(ph_planning *planning, const ph_patches *patches,
                                     const ph_array *x, int64_t outputs, int64_t panel_width)
{
    enum { CHANNELS = 2, LONGEST_STRETCH = 4096 };
    ph_patch_plan *plan = PH_NEW(planning->plan, ph_patch_plan);
    *plan =
        (ph_patch_plan){*patches, ph_array_dim(x, CHANNELS), x->strides[CHANNELS], .tap_count = 1};
    int64_t row = 1;
    for (int axis = 0; axis < patches->rank; axis++) {
        plan->extents[axis] = ph_array_dim(x, CHANNELS + 1 + axis);
        plan->strides[axis] = x->strides[CHANNELS + 1 + axis];
        plan->tap_count *= patches->taps[axis];
        row *= axis ? patches->positions[axis] : 1;
    }
    const int64_t taps = patches->taps[0], stride = patches->window.strides[0],
                  dilation = patches->window.dilations[0];
    const int64_t period = ph_min(stride / ph_gcd(stride, dilation), taps);
    const int64_t fitting =
        planning->processor.second_cache / 4 / (plan->channels * plan->tap_count / taps * period);
    plan->stretch = ph_round_up(
        ph_min(ph_clamp(fitting, 4 * panel_width, LONGEST_STRETCH), outputs), panel_width);
    const bool shares =
        (double)dilation * (double)row < (double)plan->stretch * (double)stride / (double)period;
    place_taps(planning, plan, shares ? period : taps, row);
    plan->bytes = ph_size_mul(plan->channels, plan->plane_count * plan->plane_pitch);
    return plan;
}

/* Compilers make shuffles of a loop with a known stride and length. */
PH_INLINE void gather_by(int64_t stride, uint8_t *restrict to, const uint8_t *restrict from,
                         int64_t count)
{
    enum { BATCH = 16 };
    int64_t i = 0;
    for (; count - i > BATCH; i += BATCH)
        for (int64_t k = 0; k < BATCH; k++)
            to[i + k] = from[(i + k) * stride];
    for (; i < count; i++)
        to[i] = from[i * stride];
}

static void gather(uint8_t *to, const uint8_t *from, int64_t stride, int64_t count)
{
    if (stride == 1)
        memcpy(to, from, (size_t)count);
    else if (stride == 2)
        gather_by(2, to, from, count);
    else if (stride == 4)
        gather_by(4, to, from, count);
    else
        gather_by(stride, to, from, count);
}

/* `count` positions along the innermost axis, from `position` on, of each channel. */
static void stage_run(const ph_patch_plan *plan, const int64_t *origin, const int64_t *position,
                      int64_t count, const uint8_t *x, uint8_t padding, uint8_t *to)
{
    const ph_window *window = &plan->patches.window;
    const int64_t last = plan->patches.rank - 1, step = window->strides[last];
    const int64_t start = origin[last] + position[last] * step;
    const int64_t first = ph_min(ph_ceil_div(ph_max(-start, 0), step), count);
    int64_t end = ph_clamp(ph_ceil_div(ph_max(plan->extents[last] - start, 0), step), first, count);
    int64_t offset = (start + first * step) * plan->strides[last];
    for (int axis = 0; axis < last; axis++) {
        const int64_t at = origin[axis] + position[axis] * window->strides[axis];
        end = at < 0 || at >= plan->extents[axis] ? first : end;
        offset += at * plan->strides[axis];
    }
    for (int64_t channel = 0; channel < plan->channels; channel++) {
        for (int64_t i = 0; i < first; i++)
            to[i] = padding;
        if (first < end)
            gather(to + first, x + offset + channel * plan->channel_stride,
                   step * plan->strides[last], end - first);
        for (int64_t i = end; i < count; i++)
            to[i] = padding;
        to += plan->plane_count * plan->plane_pitch;
    }
}

ph_byte_rows ph_stage_patches(const ph_patch_plan *plan, const uint8_t *x, uint8_t padding,
                              int64_t first, int64_t count, uint8_t *planes)
{
    const ph_patches *patches = &plan->patches;
    const int64_t last = patches->rank - 1;
    count += plan->overlap;
    for (int64_t done = 0, length; done < count; done += length) {
        /* The overlap goes on beyond the last output of the outermost axis. */
        int64_t position[PH_MAX_SPATIAL] = {first + done};
        for (int64_t axis = last; axis > 0; axis--) {
            position[axis] = position[0] % patches->positions[axis];
            position[0] /= patches->positions[axis];
        }
        length = last ? ph_min(patches->positions[last] - position[last], count - done) : count;
        for (int64_t plane = 0; plane < plan->plane_count; plane++)
            stage_run(plan, plan->origins[plane], position, length, x, padding,
                      planes + plane * plan->plane_pitch + done);
    }
    return (ph_byte_rows){planes,
                          plan->plane_count * plan->plane_pitch,
                          plan->tap_count,
                          plan->taps,
                          1,
                          planes + plan->bytes};
}
