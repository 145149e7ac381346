/* Pooling, a row of y at a time. `is_max` is a constant wherever it appears. */
#include <math.h>

#include "providers/cpu/conv/pool.h"
#include "providers/cpu/conv/quads.h"
#include "providers/cpu/conv/tiles.h"

/* NaN wins: a comparison's result, with all bits set, is one. */
PH_INLINE vec combine(bool is_max, vec a, vec b)
{
    ivec is_nan = (ivec)(b != b); /* NOLINT(misc-redundant-expression) */
    return is_max ? (vec)((ivec)vmax(b, a) | is_nan) : a + b;
}

PH_INLINE vec identity(bool is_max)
{
    return vsplat(is_max ? -(real)INFINITY : 0);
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
    vec result = identity(is_max);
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

typedef struct range {
    int64_t begin, end;
} range;

/* `line` is NULL if the window holds no row of x. */
PH_INLINE void slide(bool is_max, const ph_pool_plan *plan, range outputs, const real *line,
                     real *y, real divisor)
{
    const ph_pool_axis *a = &plan->axes[PH_MAX_SPATIAL - 1];
    int64_t begin = ph_max(plan->inner_begin, outputs.begin),
            end = ph_min(plan->inner_end, outputs.end);
    bool is_long = a->stride > 1 && a->dilation == 1 && a->taps >= 4 * (int64_t)LANES;
    bool by_vectors = line && end - begin >= LANES && !is_long;
    real inner = plan->op == PH_POOL_SUM ? 1 : divisor * (real)a->taps;
    for (int64_t o = outputs.begin; o < outputs.end;) {
        if (by_vectors && o >= begin && o < end) {
            o = ph_min(o, end - LANES);
            vec result = pool_windows(is_max, a, line + o * a->stride - a->pad);
            vstore(y + o, is_max ? result : result / inner);
            o += LANES;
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

/* Counts through the rows of y, and knows the rows of x under each. */
typedef struct row_cursor {
    int64_t map, i, j;
    span layers, rows;
} row_cursor;

static row_cursor cursor_at(const ph_pool_plan *plan, int64_t row)
{
    const ph_pool_axis *deep = &plan->axes[0], *down = &plan->axes[1];
    int64_t i = row / down->outputs % deep->outputs, j = row % down->outputs;
    return (row_cursor){row / down->outputs / deep->outputs, i, j, span_of(plan->op, deep, i),
                        span_of(plan->op, down, j)};
}

PH_INLINE void advance(ph_pool_op op, const ph_pool_plan *plan, row_cursor *c)
{
    if (++c->j == plan->axes[1].outputs) {
        c->j = 0;
        c->i = c->i + 1 < plan->axes[0].outputs ? c->i + 1 : 0;
        c->map += c->i == 0;
        c->layers = span_of(op, &plan->axes[0], c->i);
    }
    c->rows = span_of(op, &plan->axes[1], c->j);
}

PH_INLINE const real *first_row(const pool_call *call, const row_cursor *c)
{
    const ph_pool_axis *a = call->plan->axes;
    return call->x +
           ((c->map * a[0].inputs + c->layers.first) * a[1].inputs + c->rows.first) * a[2].inputs;
}

/* How many rows of y from the cursor on have windows of the same height. */
static int64_t rows_alike(const ph_pool_plan *plan, const row_cursor *c)
{
    const ph_pool_axis *down = &plan->axes[1];
    int64_t room = down->inputs - c->rows.first - (down->taps - 1) * down->dilation;
    return c->rows.count < down->taps
               ? 1
               : ph_min(taps_within(room, down->stride), down->outputs - c->j);
}

/* Combines the rows under the cursor into a line, and so for `lines` that are alike. */
PH_INLINE void combine_rows(bool is_max, const pool_call *call, const row_cursor *c, range columns,
                            real *to, int64_t lines)
{
    const ph_pool_axis *a = call->plan->axes;
    int64_t width = a[2].inputs, pitch = call->plan->pitch;
    int64_t tap_step = a[1].dilation * width, line_step = lines > 1 ? a[1].stride * width : 0;
    int64_t layers = c->layers.count, taps = layers ? c->rows.count : 0;
    for (int64_t u = 0; u < ph_max(layers, 1); u++) {
        const real *first = first_row(call, c) + u * a[0].dilation * a[1].inputs * width;
        for (int64_t i = columns.begin; i < columns.end; i += LANES) {
            for (int64_t r = 0; r < lines; r++) {
                vec result = u ? load_some(to + r * pitch + i, width - i) : identity(is_max);
                for (int64_t v = 0; v < taps; v++)
                    result =
                        combine(is_max, result,
                                load_some(first + r * line_step + v * tap_step + i, width - i));
                store_some(to + r * pitch + i, result, width - i);
            }
        }
    }
}

PH_INLINE void pool_long_rows(bool is_max, const pool_call *call, int64_t row, int64_t end,
                              int64_t part, real *scratch)
{
    const ph_pool_plan *plan = call->plan;
    const ph_pool_axis along = plan->axes[2];
    ph_pool_plan joined = *plan;
    int64_t together = plan->joins_rows ? end - row : 1;
    joined.axes[2].inputs *= together;
    joined.inner_end *= together;
    range outputs = {part * plan->task_outputs,
                     ph_min((part + 1) * plan->task_outputs, along.outputs) * together};
    int64_t reach = (outputs.end - 1) * along.stride + (along.taps - 1) * along.dilation + 1;
    range inputs = {ph_max(outputs.begin * along.stride - along.pad, 0),
                    ph_min(reach - along.pad, along.inputs)};
    for (row_cursor c = cursor_at(plan, row); row < end;
         row += together, advance(plan->op, plan, &c)) {
        int64_t rows = along.inputs > 0 ? c.layers.count * c.rows.count : 0;
        if (rows > 1)
            combine_rows(is_max, call, &c, inputs, scratch, 1);
        slide(is_max, &joined, outputs,
              rows > 1 ? scratch
              : rows   ? first_row(call, &c)
                       : NULL,
              call->y + row * along.outputs, c.layers.divisor * c.rows.divisor);
    }
}

/* A batch of lines is written before any is read, so that no load waits on a store. */
PH_INLINE void pool_short_rows(bool is_max, const pool_call *call, int64_t row, int64_t end,
                               real *lines)
{
    const ph_pool_plan *plan = call->plan;
    const ph_pool_axis along = plan->axes[2];
    ph_pool_op op = is_max ? PH_POOL_MAX : plan->op;
    int64_t pitch = plan->pitch;
    bool joins = is_max && plan->joins_rows;
    real *row_divisors = lines + plan->batch_rows * pitch + 6 * (int64_t)LANES;
    real *column_divisors = row_divisors + plan->batch_rows;
    for (int64_t o = 0; !is_max && o < along.outputs + LANES; o++)
        column_divisors[o] = o < along.outputs ? span_of(op, &along, o).divisor : 1;
    for (int64_t i = 0; i < ph_min(end - row, plan->batch_rows) * pitch; i += LANES)
        vstore(lines + i, identity(is_max)); /* the padding, which stays */
    row_cursor c = cursor_at(plan, row);
    for (int64_t count; row < end; row += count) {
        count = ph_min(end - row, plan->batch_rows);
        for (int64_t r = 0, alike; r < count; r += alike, advance(op, plan, &c)) {
            alike = ph_min(rows_alike(plan, &c), count - r);
            combine_rows(is_max, call, &c, (range){0, along.inputs}, lines + r * pitch + along.pad,
                         alike);
            for (int64_t i = r; !is_max && i < r + alike; i++)
                row_divisors[i] = c.layers.divisor * c.rows.divisor;
            c.j += alike - 1;
        }
        real *y = call->y + row * along.outputs;
        int64_t width = joins ? count * along.outputs : along.outputs;
        for (int64_t r = 0; r < (joins ? 1 : count); r++, y += width) {
            for (int64_t o = 0; o < width; o += LANES) {
                vec result = pool_windows(is_max, &along, lines + r * pitch + o * along.stride);
                store_some(y + o,
                           is_max ? result
                                  : result / (row_divisors[r] * vload(column_divisors + o)),
                           width - o);
            }
        }
    }
}

static void pool_task(void *context, size_t task, int thread)
{
    const pool_call *call = context;
    const ph_pool_plan *plan = call->plan;
    int64_t part = (int64_t)task % plan->row_tasks;
    int64_t row = (int64_t)task / plan->row_tasks * plan->task_rows,
            end = ph_min(row + plan->task_rows, plan->rows);
    real *scratch = ph_thread_scratch(call->run, 0, plan->line_bytes, thread);
    if (plan->pitch && plan->op == PH_POOL_MAX)
        pool_short_rows(true, call, row, end, scratch);
    else if (plan->pitch)
        pool_short_rows(false, call, row, end, scratch);
    else if (plan->op == PH_POOL_MAX)
        pool_long_rows(true, call, row, end, part, scratch);
    else
        pool_long_rows(false, call, row, end, part, scratch);
}

static phasor_status *run_pool(const void *state, void *const *operands, const ph_run *run)
{
    const ph_pool_plan *plan = state;
    return ph_run_tasks(run, (size_t)(ph_ceil_div(plan->rows, plan->task_rows) * plan->row_tasks),
                        pool_task, &(pool_call){plan, operands[0], operands[1], run});
}

const ph_pool_kernels PH_VARIANT(ph_pool_variant) = {run_pool};
