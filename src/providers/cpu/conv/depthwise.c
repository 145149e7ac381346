/* Depthwise convolution of small maps, with a map in each lane. */
#include "providers/cpu/conv/tiles.h"
#include "simd/runs.h"

enum { TILE = PH_DEPTHWISE_TILE };

/* Lanes beyond the last map repeat it. */
PH_INLINE void aim_lanes(real *runs[LANES], const real *first, int64_t step, int64_t maps)
{
    for (int lane = 0; lane < LANES; lane++)
        runs[lane] = (real *)first + ph_min(lane, maps - 1) * step;
}

static void multiply(const ph_conv_plan *plan, const real *weights, const vec *staged,
                     const vec *addend, vec *out)
{
    const int32_t *offsets = plan->offsets;
    for (int64_t o = 0; o < plan->depthwise.outputs; o += TILE) {
        vec sums[TILE];
        PH_UNROLL
        for (int i = 0; i < TILE; i++)
            sums[i] = vload(weights);
        for (int64_t k = 1; k <= plan->depth; k++, offsets += TILE) {
            PH_UNROLL
            for (int i = 0; i < TILE; i++)
                sums[i] = vfma(vload(weights + k * LANES),
                               *(const vec *)((const char *)staged + offsets[i]), sums[i]);
        }
        PH_UNROLL
        for (int i = 0; i < TILE; i++)
            if (addend)
                sums[i] += addend[o + i];
        activate_all(sums, TILE, &plan->problem.activation);
        PH_UNROLL
        for (int i = 0; i < TILE; i++)
            out[o + i] = sums[i];
    }
}

void PH_VARIANT(ph_depthwise_task)(void *context, size_t task, int thread)
{
    const ph_conv_call *call = context;
    const ph_conv_plan *plan = call->plan;
    const ph_conv_problem *p = &plan->problem;
    const ph_depthwise_plan *d = &plan->depthwise;
    vec *staged = (vec *)(call->scratch + (size_t)thread * call->thread_bytes);
    vec *sums = staged + 1 + d->inputs;
    vec *addend = call->addend ? sums + ph_round_up(d->outputs, TILE) : NULL;
    staged[0] = vzero(); /* all the padding */
    const int64_t first = (int64_t)task * d->task_turns,
                  panels = ph_ceil_div(p->filters.groups, LANES);
    for (int64_t turn = first; turn < ph_min(first + d->task_turns, d->turns); turn++) {
        const int64_t image = d->images > 1 ? turn / panels : 0,
                      map = (turn - image * panels) * LANES;
        const int64_t maps = p->filters.groups - map;
        const real *x =
            (const real *)call->x + p->x_offset + image * d->x_image + map * p->x_channel;
        real *y = (real *)call->y + p->y_offset + image * d->y_image + map * p->y_channel,
             *runs[LANES];
        aim_lanes(runs, x, p->x_channel, maps);
        vload_runs(staged + 1, runs, d->inputs);
        for (int64_t i = 1; p->before.kind != PH_ACTIVATION_NONE && i <= d->inputs; i++)
            activate_all(staged + i, 1, &p->before);
        if (addend) {
            aim_lanes(runs, addend_at(call, y), p->y_channel, maps);
            vload_runs(addend, runs, d->outputs);
        }
        multiply(plan, (const real *)call->packed + map * (plan->depth + 1), staged, addend, sums);
        aim_lanes(runs, y, p->y_channel, maps);
        vstore_runs(runs, sums, d->outputs);
    }
}
