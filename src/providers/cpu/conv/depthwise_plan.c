/* What a depthwise convolution costs with a map in each lane, and which inputs its outputs meet. */
#include <math.h>

#include "providers/cpu/conv/plan.h"

enum { MOST_OFFSETS = 4096, TASK_CYCLES = 1 << 17 };

/* A map's outputs must be dense. One further axis, along which nothing slides, may be the batch. */
static bool measure(const ph_conv_problem *p, ph_depthwise_plan *d)
{
    *d = (ph_depthwise_plan){.inputs = 1, .outputs = 1, .images = 1};
    for (int axis = PH_ROW_AXIS; axis >= 0; axis--) {
        const ph_conv_axis *a = &p->axes[axis];
        const bool is_plain =
            a->taps == 1 && a->pad == 0 && a->stride == 1 && a->inputs == a->outputs;
        const bool is_dense = a->outputs == 1 || a->y_step == d->outputs;
        if (is_dense && a->x_step >= 0 && a->outputs <= MOST_OFFSETS / d->outputs) {
            d->inputs += (a->inputs - 1) * a->x_step;
            d->outputs *= a->outputs;
        } else if (is_plain && d->images == 1) {
            d->images = a->outputs;
            d->x_image = a->x_step;
            d->y_image = a->y_step;
            d->batch_axis = axis;
        } else {
            return false;
        }
    }
    return true;
}

static double turn_cost(const ph_conv_problem *p, const ph_depthwise_plan *d)
{
    const double outputs = (double)ph_round_up(d->outputs, PH_DEPTHWISE_TILE);
    return 60 + 1.6 * (double)d->inputs + outputs * (2.5 + 0.8 * (double)ph_filter_depth(p));
}

double ph_depthwise_cost(const ph_conv_kernels *kernels, const ph_conv_problem *p)
{
    ph_depthwise_plan d;
    if (kernels->lanes == 1 || p->filters.channels != 1 || ph_filter_count(p) != 1 ||
        !measure(p, &d) || ph_filter_depth(p) > MOST_OFFSETS / d.outputs ||
        d.inputs > 2 * p->near_bytes / kernels->lanes / kernels->element_size)
        return HUGE_VAL;
    const double packing =
        p->has_constant_filters ? 0 : (double)(p->filters.groups * ph_filter_depth(p));
    return turn_cost(p, &d) * (double)(d.images * ph_ceil_div(p->filters.groups, kernels->lanes)) +
           packing;
}

/* The staged vector that each weight of each output meets, as [outputs, depth]; -1 for padding. */
static const int32_t *list_meetings(ph_region *work, const ph_conv_plan *plan)
{
    const ph_depthwise_plan *d = &plan->depthwise;
    int32_t *met = PH_NEW_ARRAY(work, int32_t, d->outputs * plan->depth);
    int64_t outputs = 1, taps = 1;
    for (int64_t axis = PH_ROW_AXIS; axis >= 0; axis--) {
        const ph_conv_axis *a = &plan->problem.axes[axis];
        if (d->images > 1 && axis == d->batch_axis)
            continue;
        /* Backwards, since the first block is the pattern of all. */
        for (int64_t o = a->outputs - 1; o >= 0; o--) {
            for (int64_t t = a->taps - 1; t >= 0; t--) {
                const int64_t at = o * a->stride + t * a->dilation - a->pad;
                for (int64_t i = 0; i < outputs; i++) {
                    const int32_t *inner = met + i * plan->depth;
                    int32_t *to = met + (o * outputs + i) * plan->depth + t * taps;
                    for (int64_t k = 0; k < taps; k++)
                        to[k] = inner[k] < 0 || at < 0 || at >= a->inputs
                                    ? -1
                                    : (int32_t)(inner[k] + at * a->x_step);
                }
            }
        }
        outputs *= a->outputs;
        taps *= a->taps;
    }
    return met;
}

void ph_plan_depthwise(ph_planning *planning, const ph_conv_kernels *kernels, ph_conv_plan *plan)
{
    const ph_conv_problem *p = &plan->problem;
    ph_depthwise_plan *d = &plan->depthwise;
    measure(p, d);
    plan->depth = ph_filter_depth(p);
    const int64_t vector = (int64_t)kernels->lanes * kernels->element_size;
    const int64_t outputs = ph_round_up(d->outputs, PH_DEPTHWISE_TILE);
    const int32_t *met = list_meetings(planning->work, plan);
    int32_t *offsets = PH_NEW_ARRAY(planning->plan, int32_t, outputs * plan->depth);
    for (int64_t o = 0; o < d->outputs; o++) {
        const int64_t place = o % PH_DEPTHWISE_TILE, first = (o - place) * plan->depth + place;
        for (int64_t k = 0; k < plan->depth; k++)
            offsets[first + k * PH_DEPTHWISE_TILE] =
                (met[o * plan->depth + k] + 1) * (int32_t)vector;
    }
    plan->offsets = offsets;
    const int64_t panels = ph_ceil_div(p->filters.groups, kernels->lanes);
    d->turns = d->images * panels;
    d->task_turns = 1 + (int64_t)(TASK_CYCLES / turn_cost(p, d));
    plan->tasks = ph_ceil_div(d->turns, d->task_turns);
    plan->scratch_bytes = ph_align((1 + d->inputs + 2 * outputs) * vector);
    plan->packed_bytes = (uint64_t)(panels * (plan->depth + 1) * vector);
}
