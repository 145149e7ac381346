/* Pooling, a row of y at a time. `is_max` is a constant wherever it appears. */
#include <math.h>

#include "providers/cpu/conv/pool.h"
#include "providers/cpu/conv/quads.h"
#include "providers/cpu/conv/tiles.h"

/* NaN wins: a comparison's result, with all bits set, is one. */
PH_INLINE vec combine(bool is_max, vec a, vec b)
{
    return is_max ? (vec)((ivec)vmax(b, a) | (ivec)(b != b))
                  : a + b; /* NOLINT(misc-redundant-expression) */
}

PH_INLINE real combine_one(bool is_max, real a, real b)
{
    real larger = b > a ? b : a; /* on its own, this needs no branch */
    return !is_max ? a + b : __builtin_expect(isnan(b), 0) ? b : larger;
}

/* The taps of one window that lie inside x. */
typedef struct span {
    int64_t first, count; /* an input, and how many taps from it on */
    real divisor;
} span;

static int64_t taps_within(int64_t distance, int64_t dilation)
{
    return distance <= 0 ? 0 : dilation == 1 ? distance : ph_ceil_div(distance, dilation);
}

PH_INLINE span span_of(ph_pool_op op, const ph_pool_axis *a, int64_t output)
{
    int64_t start = output * a->stride - a->pad, skipped = taps_within(-start, a->dilation);
    int64_t count =
        ph_max(ph_min(taps_within(a->inputs - start, a->dilation), a->taps) - skipped, 0);
    int64_t divisor = op == PH_POOL_MEAN ? count : 1;
    if (op == PH_POOL_PADDED_MEAN)
        divisor = ph_min(taps_within(a->inputs + a->end_pad - start, a->dilation), a->taps);
    return (span){count ? start + skipped * a->dilation : 0, count, (real)divisor};
}

PH_INLINE void combine_rows(bool is_max, real *to, const real *a, const real *b, int64_t count)
{
    int64_t i = 0;
    for (; i + LANES <= count; i += LANES)
        vstore(to + i, combine(is_max, vload(a + i), vload(b + i)));
    if (i < count)
        vstore(to + i, combine(is_max, vload_first(a + i, (size_t)(count - i)),
                               vload_first(b + i, (size_t)(count - i))));
}

PH_INLINE real pool_window(bool is_max, const real *line, int64_t count, int64_t step)
{
    real result = is_max ? -(real)INFINITY : 0;
    int64_t i = 0;
    if (step == 1 && count >= 2 * (int64_t)LANES) {
        vec partial = vload(line);
        for (i = LANES; i + LANES <= count; i += LANES)
            partial = combine(is_max, partial, vload(line + i));
        for (int lane = 0; lane < LANES; lane++)
            result = combine_one(is_max, result, partial[lane]);
    }
    for (; i < count; i++)
        result = combine_one(is_max, result, line[i * step]);
    return result;
}

/* LANES windows that lie inside the line. */
PH_INLINE vec pool_windows(bool is_max, const ph_pool_axis *a, const real *line)
{
    vec v[4];
    int64_t stride = a->stride;
    bool tiled = a->taps == stride && a->dilation == 1;
    if (tiled && stride == 2) {
        vdeinterleave(vload(line), vload(line + LANES), &v[0], &v[1]);
        return combine(is_max, v[0], v[1]);
    }
    if (tiled && stride == 4) {
        load_quads(line, v);
        return combine(is_max, combine(is_max, v[0], v[1]), combine(is_max, v[2], v[3]));
    }
    vec result = vsplat(is_max ? -(real)INFINITY : 0);
    for (int64_t tap = 0; tap < a->taps; tap++, line += a->dilation) {
#define STRIDED(i) line[(i)*stride]
        result = combine(is_max, result,
                         stride == 1                 ? vload(line)
                         : stride == 2               ? load_spaced(2, line)
                         : stride == 3 && LANES >= 4 ? load_spaced(3, line)
                                                     : (vec){EACH_LANE(STRIDED)});
#undef STRIDED
    }
    return result;
}

/* `line` is NULL if the window holds no row of x. */
PH_INLINE void slide(bool is_max, const ph_pool_plan *plan, const real *line, real *y, real divisor)
{
    const ph_pool_axis *a = &plan->axes[PH_MAX_SPATIAL - 1];
    int64_t begin = plan->inner_begin, end = plan->inner_end;
    bool is_long = a->stride > 1 && a->dilation == 1 && a->taps >= 4 * (int64_t)LANES;
    bool by_vectors = line && (end - begin >= LANES || plan->copies_line) && !is_long;
    real inner = plan->op == PH_POOL_SUM ? 1 : divisor * (real)a->taps;
    for (int64_t o = 0; o < a->outputs;) {
        if (by_vectors && o >= begin && o < end) {
            o = ph_max(ph_min(o, end - LANES), begin);
            vec result = pool_windows(is_max, a, line + o * a->stride - a->pad);
            store_some(y + o, is_max ? result : result / inner, end - o);
            o = ph_min(o + LANES, end);
        } else {
            span s = span_of(is_max ? PH_POOL_MAX : plan->op, a, o);
            real result =
                pool_window(is_max, line ? line + s.first : y, line ? s.count : 0, a->dilation);
            y[o++] = is_max ? result : result / (divisor * s.divisor);
        }
    }
}

typedef struct pool_call {
    const ph_pool_plan *plan;
    const real *x;
    real *y;
    const ph_run *run;
} pool_call;

PH_INLINE void pool_rows(bool is_max, const pool_call *call, int64_t row, int64_t end,
                         real *scratch)
{
    const ph_pool_plan *plan = call->plan;
    const ph_pool_axis *deep = &plan->axes[0], *down = &plan->axes[1], *along = &plan->axes[2];
    int64_t j = row % down->outputs, i = row / down->outputs % deep->outputs;
    int64_t map = row / down->outputs / deep->outputs;
    for (; row < end; row++) {
        span layers = span_of(plan->op, deep, i), rows = span_of(plan->op, down, j);
        const real *line = NULL;
        for (int64_t u = 0; u < layers.count && along->inputs > 0; u++) {
            int64_t layer = map * deep->inputs + layers.first + u * deep->dilation;
            for (int64_t v = 0; v < rows.count; v++) {
                const real *next =
                    call->x +
                    (layer * down->inputs + rows.first + v * down->dilation) * along->inputs;
                if (line)
                    combine_rows(is_max, scratch, line, next, along->inputs);
                line = line ? scratch : next;
            }
        }
        if (plan->copies_line && line && line != scratch) {
            combine_rows(true, scratch, line, line, along->inputs);
            line = scratch;
        }
        slide(is_max, plan, line, call->y + row * along->outputs, layers.divisor * rows.divisor);
        if (++j == down->outputs) {
            j = 0;
            i = i + 1 < deep->outputs ? i + 1 : 0;
            map += i == 0;
        }
    }
}

static void pool_task(void *context, size_t task, int thread)
{
    const pool_call *call = context;
    const ph_pool_plan *plan = call->plan;
    int64_t row = (int64_t)task * plan->task_rows, end = ph_min(row + plan->task_rows, plan->rows);
    real *scratch =
        plan->line_bytes ? ph_thread_scratch(call->run, 0, plan->line_bytes, thread) : NULL;
    ph_pool_plan joined;
    pool_call one_row;
    if (plan->joins_rows) {
        joined = *plan;
        ph_pool_axis *along = &joined.axes[PH_MAX_SPATIAL - 1];
        one_row = (pool_call){&joined, call->x + row * along->inputs,
                              call->y + row * along->outputs, call->run};
        along->inputs *= end - row;
        joined.inner_end = along->outputs *= end - row;
        call = &one_row;
        row = 0;
        end = 1;
    }
    if (plan->op == PH_POOL_MAX)
        pool_rows(true, call, row, end, scratch);
    else
        pool_rows(false, call, row, end, scratch);
}

static phasor_status *run_pool(const void *state, void *const *operands, const ph_run *run)
{
    const ph_pool_plan *plan = state;
    return ph_run_tasks(run, (size_t)ph_ceil_div(plan->rows, plan->task_rows), pool_task,
                        &(pool_call){plan, operands[0], operands[1], run});
}

const ph_pool_kernels PH_VARIANT(ph_pool_variant) = {run_pool};
