/* A turn of pooling: brings a strip into each lane, slides along each axis, and stores them. */
#include "providers/cpu/pool/slide.h"
#include "simd/runs.h"

typedef struct pool_call {
    const ph_pool_plan *plan;
    real *x, *y;
    const ph_run *run;
} pool_call;

/* The lanes' strips in x or y. Positions count along the cut axis, from a strip's start. */
typedef struct strips {
    int64_t origin[LANES];            /* where position 0 would be */
    int64_t first[LANES], end[LANES]; /* the positions that exist */
    int64_t low, high;                /* in any lane */
    int64_t outer, length, inner;     /* of a map, around the cut axis */
} strips;

static void measure_maps(strips *s, const ph_pool_plan *plan, bool of_inputs)
{
    s->outer = s->length = s->inner = 1;
    for (int i = 0; i < plan->rank; i++)
        *(i < plan->cut   ? &s->outer
          : i > plan->cut ? &s->inner
                          : &s->length) *= of_inputs ? plan->axes[i].inputs : plan->axes[i].outputs;
}

/* Each lane's strip has `count` positions, from that of its first output on. */
static void locate(strips *s, const int64_t *maps, const int64_t *outputs, int64_t stride,
                   int64_t pad, int64_t count)
{
    s->low = count;
    s->high = 0;
    for (int lane = 0; lane < LANES; lane++) {
        const int64_t start = outputs[lane] * stride - pad;
        s->origin[lane] = (maps[lane] * s->outer * s->length + start) * s->inner;
        s->first[lane] = ph_clamp(-start, 0, count);
        s->end[lane] = ph_clamp(s->length - start, 0, count);
        s->low = ph_min(s->low, s->first[lane]);
        s->high = ph_max(s->high, s->end[lane]);
    }
    s->high = ph_max(s->high, s->low);
}

/* Between a tensor and vectors of [outer, positions, inner]. A lane whose strip lacks a position
 * reads or writes `spare` in its place. */
static void transfer(const strips *s, real *tensor, real *spare, vec *vectors, int64_t positions,
                     bool loads)
{
    for (int64_t at = s->low, end; at < s->high; at = end) {
        end = s->high;
        for (int lane = 0; lane < LANES; lane++)
            end = ph_min(end, at < s->first[lane] ? s->first[lane]
                              : at < s->end[lane] ? s->end[lane]
                                                  : end);
        for (int64_t i = 0; i < s->outer; i++) {
            real *runs[LANES];
            for (int lane = 0; lane < LANES; lane++)
                runs[lane] = at >= s->first[lane] && at < s->end[lane]
                                 ? tensor + (s->origin[lane] + (i * s->length + at) * s->inner)
                                 : spare;
            vec *v = vectors + (i * positions + at - s->low) * s->inner;
            if (loads)
                vload_runs(v, runs, (end - at) * s->inner);
            else
                vstore_runs(runs, v, (end - at) * s->inner);
        }
    }
}

/* The taps that a mean counts, for `count` outputs from each lane's first on. */
static void count_taps(vec *taps, ph_pool_op op, ph_pool_axis a, const int64_t *firsts,
                       int64_t count)
{
    if (op == PH_POOL_PADDED_MEAN) {
        a.inputs += a.pad + a.end_pad;
        a.pad = 0;
    }
    for (int64_t o = 0; o < count; o++)
        taps[o] = vsplat((real)a.taps);
    for (int lane = 0; lane < LANES; lane++) {
        int64_t first = 0, found;
        for (; first < count && (found = span_of(&a, firsts[lane] + first).count) < a.taps; first++)
            taps[first][lane] = (real)found;
        for (int64_t o = count - 1;
             o > first && (found = span_of(&a, firsts[lane] + o).count) < a.taps; o--)
            taps[o][lane] = (real)found;
    }
}

/* NOLINTNEXTLINE(misc-no-recursion): once for each axis */
static vec *divide(vec *sums, const ph_pool_axis *axes, int rank, const vec *taps, vec outer_taps)
{
    const int64_t count = axes->outputs;
    for (int64_t o = 0; o < count && rank > 1; o++)
        sums = divide(sums, axes + 1, rank - 1, taps + count, outer_taps * taps[o]);
    for (int64_t o = 0; o < count && rank == 1; o++)
        *sums++ /= outer_taps * taps[o];
    return sums;
}

static PH_NOINLINE void slide_maxima(const ph_pool_axis *a, vec *to, vec *from, int64_t outer,
                                     int64_t inner)
{
    slide(true, a, to, from, outer, inner);
}

static PH_NOINLINE void slide_sums(const ph_pool_axis *a, vec *to, vec *from, int64_t outer,
                                   int64_t inner)
{
    slide(false, a, to, from, outer, inner);
}

/* Returns the room in which the results lie. */
static vec *slide_each(const ph_pool_plan *plan, const ph_pool_axis *axes, vec *from, vec *to)
{
    for (int64_t i = plan->rank - 1, inner = 1; i >= 0; inner *= axes[i--].outputs) {
        if (ph_pool_is_idle(&axes[i]))
            continue;
        int64_t outer = 1;
        for (int k = 0; k < i; k++)
            outer *= axes[k].inputs;
        (plan->op == PH_POOL_MAX ? slide_maxima : slide_sums)(&axes[i], to, from, outer, inner);
        vec *spent = from;
        from = to;
        to = spent;
    }
    return from;
}

static void pool_task(void *context, size_t task, int thread)
{
    const pool_call *call = context;
    const ph_pool_plan *plan = call->plan;
    const ph_pool_axis *cut = &plan->axes[plan->cut];
    vec *staged = ph_thread_scratch(call->run, 0, plan->scratch_bytes, thread);
    vec *other = staged + plan->room, *padding = other + plan->room, *taps = padding;
    for (int64_t i = 0; i < plan->room && plan->map_strips > 1; i += LANES)
        *taps++ = identity(plan->op == PH_POOL_MAX);
    ph_pool_axis axes[PH_POOL_AXES];
    memcpy(axes, plan->axes, sizeof axes);
    axes[plan->cut].outputs = plan->strip_outputs;
    strips in, out;
    measure_maps(&in, plan, true);
    measure_maps(&out, plan, false);

    const int64_t first = (int64_t)task * plan->task_turns;
    for (int64_t turn = first; turn < ph_min(first + plan->task_turns, plan->turns); turn++) {
        static const int64_t whole[LANES];
        int64_t maps[LANES], outputs[LANES];
        for (int lane = 0; lane < LANES; lane++) {
            /* A lane that is left over repeats the first. */
            const int64_t own = lane * plan->turns + turn, strip = own < plan->strips ? own : turn;
            maps[lane] = plan->map_strips > 1 ? strip / plan->map_strips : strip;
            outputs[lane] = (strip - maps[lane] * plan->map_strips) * plan->strip_outputs;
        }
        locate(&in, maps, outputs, cut->stride, cut->pad, ph_pool_reach(cut, plan->strip_outputs));
        locate(&out, maps, outputs, 1, 0, plan->strip_outputs);
        axes[plan->cut].pad = in.low;
        axes[plan->cut].inputs = in.high - in.low;
        transfer(&in, call->x, (real *)padding, staged, in.high - in.low, true);
        vec *results = slide_each(plan, axes, staged, other);
        if (plan->op == PH_POOL_MEAN || plan->op == PH_POOL_PADDED_MEAN) {
            for (int64_t i = 0, at = 0; i < plan->rank; at += axes[i++].outputs)
                if (turn == first || (i == plan->cut && plan->map_strips > 1))
                    count_taps(taps + at, plan->op, plan->axes[i], i == plan->cut ? outputs : whole,
                               axes[i].outputs);
            divide(results, axes, plan->rank, taps, vsplat(1));
        }
        transfer(&out, call->y, (real *)(results == staged ? other : staged), results,
                 plan->strip_outputs, false);
    }
}

static phasor_status *run_pool(const void *state, void *const *operands, const ph_run *run)
{
    const ph_pool_plan *plan = state;
    return ph_run_tasks(run, (size_t)ph_ceil_div(plan->turns, plan->task_turns), pool_task,
                        &(pool_call){plan, operands[0], operands[1], run});
}

const ph_pool_kernels PH_VARIANT(ph_pool_variant) = {LANES, run_pool};
