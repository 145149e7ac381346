/* Copies a tile of x into the padded planes that ph_staged_axis describes. Each channel is written
 * in rising order, since a row may run over into the next. */
#ifndef PH_PROVIDERS_CPU_CONV_STAGE_H
#define PH_PROVIDERS_CPU_CONV_STAGE_H

#include "providers/cpu/conv/direct.h"
#include "providers/cpu/conv/quads.h"

/* Of `length` staged elements along an axis, those from `begin` up to `end` lie in x. */
typedef struct staged_range {
    int64_t begin, end, length;
    int64_t offset, step; /* in x: of element `begin`, and to the next */
} staged_range;

/* The outputs that stay short of `distance` inputs. */
static int64_t outputs_within(int64_t distance, int64_t stride)
{
    return distance <= 0 ? 0 : stride == 1 ? distance : ph_ceil_div(distance, stride);
}

PH_INLINE staged_range range_of(const tile *t, int axis, int64_t plane)
{
    const ph_conv_axis *a = &t->plan->problem.axes[axis];
    int64_t first = t->start[axis] * a->stride + plane * a->dilation - a->pad;
    int64_t length = t->extent[axis] + t->plan->direct.axes[axis].halo;
    int64_t begin = outputs_within(-first, a->stride);
    int64_t end = ph_min(outputs_within(a->inputs - first, a->stride), length);
    if (begin >= end)
        return (staged_range){.length = length};
    return (staged_range){begin, end, length, (first + begin * a->stride) * a->x_step,
                          end - begin > 1 ? a->stride * a->x_step : 1};
}

PH_INLINE void zero_from(real *to, int64_t begin, int64_t end)
{
    for (; begin < end; begin += LANES) {
        __asm__("" : "+r"(begin)); /* too short to become a call of memset */
        vstore(to + begin, vzero());
    }
}

/* `step` is a constant: the range's own, or 0 to go element by element. */
PH_INLINE void copy_range(int step, real *to, const real *from, staged_range row)
{
    int64_t count = row.end - row.begin;
    if (step == 0) {
        for (int64_t i = 0; i < count; i++)
            to[i] = from[i * row.step];
    } else if (step == 1 && count < LANES) {
        vstore(to, vload_first(from, (size_t)count));
    } else {
        for (int64_t i = 0; i < count - LANES; i += LANES)
            vstore(to + i, load_spaced(step, from + i * step));
        vstore(to + count - LANES, load_spaced(step, from + (count - LANES) * step));
    }
}

PH_INLINE void stage_plane(int step, const tile *t, real *to, const real *from, staged_range down,
                           staged_range row)
{
    const ph_conv_problem *p = &t->plan->problem;
    int64_t pitch = t->plan->direct.axes[PH_DOWN_AXIS].step, x_channel = p->x_channel;
    int64_t channel_step = t->plan->direct.channel_step;
    int64_t right = row.end < row.length ? row.end & -LANES : row.end;
    for (int64_t c = 0, channels = t->groups * p->filters.channels; c < channels; c++) {
        real *plane = to + c * channel_step;
        zero_from(plane, 0, down.begin * pitch);
        for (int64_t r = down.begin; r < down.end; r++) {
            real *line = plane + r * pitch;
            zero_from(line, 0, row.begin);
            zero_from(line, right, row.length);
            copy_range(step, line + row.begin,
                       from + c * x_channel + down.offset + (r - down.begin) * down.step +
                           row.offset,
                       row);
        }
        zero_from(plane, down.end * pitch, down.length * pitch);
    }
}

/* `from` is NULL for padding. */
static void stage_planes(const tile *t, real *to, const real *from)
{
    const ph_staged_axis *s = &t->plan->direct.axes[PH_DOWN_AXIS];
    for (int64_t i = 0; i < s[0].planes; i++) {
        for (int64_t j = 0; j < s[1].planes; j++, to += s[1].plane_step) {
            staged_range down = range_of(t, PH_DOWN_AXIS, i), row = range_of(t, PH_ROW_AXIS, j);
            if (!from || row.end == 0)
                down.begin = down.end = 0;
            bool is_long = row.end - row.begin >= LANES && LANES >= 4;
            if (row.step == 1)
                stage_plane(1, t, to, from, down, row);
            else if (row.step == 2 && is_long)
                stage_plane(2, t, to, from, down, row);
            else if (row.step == 3 && is_long)
                stage_plane(3, t, to, from, down, row);
            else if (row.step == 4 && is_long)
                stage_plane(4, t, to, from, down, row);
            else
                stage_plane(0, t, to, from, down, row);
        }
    }
}

/* NOLINTNEXTLINE(misc-no-recursion): once for each axis */
static void stage_from(const tile *t, int axis, real *to, const real *from)
{
    if (axis == PH_DOWN_AXIS) {
        stage_planes(t, to, from);
        return;
    }
    const ph_staged_axis *s = &t->plan->direct.axes[axis];
    for (int64_t plane = 0; plane < s->planes; plane++, to += s->plane_step) {
        staged_range r = range_of(t, axis, plane);
        for (int64_t i = 0; i < r.length; i++) {
            bool inside = from && i >= r.begin && i < r.end;
            stage_from(t, axis + 1, to + i * s->step,
                       inside ? from + r.offset + (i - r.begin) * r.step : NULL);
        }
    }
}

static void stage(const tile *t, real *to, const real *x)
{
    const ph_conv_problem *p = &t->plan->problem;
    stage_from(t, 0, to, x);
    if (p->before.kind == PH_ACTIVATION_NONE)
        return;
    ph_activation before = p->before;
    for (int64_t i = 0, count = t->groups * p->filters.channels * t->plan->direct.channel_step;
         i < count; i += LANES) {
        vec v = vload(to + i);
        activate_all(&v, 1, &before);
        vstore(to + i, v);
    }
}

#endif
