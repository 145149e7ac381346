/* Direct convolution: a task stages a tile of the input, multiplies, and puts the sums in place. */
#include "providers/cpu/conv/quads.h"
#include "providers/cpu/conv/tiles.h"
#include "providers/cpu/gemm/tiles.h"

typedef struct tile {
    const ph_conv_plan *plan;
    int64_t start[PH_CONV_AXES], extent[PH_CONV_AXES]; /* of its outputs */
    int64_t group, groups, filter, filters;
    const real *in; /* what the first tap of the first output meets */
    real *y;        /* the first map and row, at column 0 */
    char *scratch;
} tile;

/* ---- Staging ---- */

static void zero_columns(const tile *t, real *to, int64_t count)
{
    int64_t channels = t->groups * t->plan->problem.filters.channels;
    int64_t step = t->plan->direct.channel_step;
    for (int64_t i = 0; i < count; i += LANES)
        for (int64_t c = 0; c < channels; c++)
            vstore(to + c * step + i, vzero());
}

static void copy_even_columns(real *to, int64_t to_step, const real *from, int64_t from_step,
                              int64_t channels, int64_t count)
{
    for (; channels > 0; channels--, to += to_step, from += from_step) {
        vec even, odd;
        int64_t i = 0;
        for (; i + LANES < count; i += LANES) {
            vdeinterleave(vload(from + 2 * i), vload(from + 2 * i + LANES), &even, &odd);
            vstore(to + i, even);
        }
        int64_t left = 2 * (count - i) - 1;
        vec high =
            left > LANES ? vload_first(from + 2 * i + LANES, (size_t)(left - LANES)) : vzero();
        vdeinterleave(vload_first(from + 2 * i, (size_t)ph_min(left, LANES)), high, &even, &odd);
        vstore(to + i, even);
    }
}

/* The outputs that stay short of `distance` inputs. */
static int64_t outputs_within(int64_t distance, int64_t stride)
{
    return distance <= 0 ? 0 : stride == 1 ? distance : ph_ceil_div(distance, stride);
}

/* `length` elements of every channel, from input `first` on. `from` is NULL for a row of padding.
 */
static void stage_row(const tile *t, real *to, const real *from, int64_t first, int64_t length)
{
    const ph_conv_problem *p = &t->plan->problem;
    const ph_conv_axis *a = &p->axes[PH_ROW_AXIS];
    int64_t begin = outputs_within(-first, a->stride);
    int64_t end = ph_min(outputs_within(a->inputs - first, a->stride), length);
    if (!from || begin >= end) {
        zero_columns(t, to, length);
        return;
    }
    zero_columns(t, to, begin);
    zero_columns(t, to + end, length - end);
    from += (first + begin * a->stride) * a->x_step;
    int64_t step = end - begin > 1 ? a->stride * a->x_step : 1;
    int64_t channels = t->groups * p->filters.channels, pitch = t->plan->direct.channel_step;
    if (step == 2)
        copy_even_columns(to + begin, pitch, from, p->x_channel, channels, end - begin);
    else
        PH_VARIANT(ph_gemm_pack)
        (to + begin, pitch, from, (ph_strides){p->x_channel, step}, channels, end - begin);
}

/* Rows are written in rising order, since each may run over into the next.
 * NOLINTNEXTLINE(misc-no-recursion): once for each axis */
static void stage(const tile *t, int axis, real *to, const real *from)
{
    const ph_conv_axis *a = &t->plan->problem.axes[axis];
    const ph_staged_axis *s = &t->plan->direct.axes[axis];
    int64_t length = t->extent[axis] + s->halo;
    for (int64_t plane = 0; plane < s->planes; plane++, to += s->plane_step) {
        int64_t input = t->start[axis] * a->stride + plane * a->dilation - a->pad;
        if (axis == PH_ROW_AXIS) {
            stage_row(t, to, from, input, length);
            continue;
        }
        for (int64_t i = 0; i < length; i++, input += a->stride) {
            bool inside = from && input >= 0 && input < a->inputs;
            stage(t, axis + 1, to + i * s->step, inside ? from + input * a->x_step : NULL);
        }
    }
}

/* ---- Putting sums in place ---- */

/* A row's sums for some filters, with either filters or positions next to each other. */
typedef struct row_sums {
    const real *first;
    int64_t filter_step, position_step;
} row_sums;

static void place_block(real *y, int64_t y_filter, int64_t y_position, row_sums sums,
                        int64_t filters, int64_t positions)
{
    if (sums.position_step == 1)
        PH_VARIANT(ph_gemm_unpack)
        (y, (ph_strides){y_filter, y_position}, sums.first, sums.filter_step, filters, positions);
    else
        PH_VARIANT(ph_gemm_unpack)
        (y, (ph_strides){y_position, y_filter}, sums.first, sums.position_step, positions, filters);
}

/* Interleaves whole vectors of two or four phases, and returns how many positions that covered. */
static int64_t interleave_phases(real *y, row_sums sums, int64_t phases, int64_t positions)
{
    int64_t whole = phases == 2 || phases == 4 ? positions & -LANES : 0;
    for (int64_t i = 0; i < whole; i += LANES) {
        const real *from = sums.first + i;
        vec v[4] = {vload(from), vload(from + sums.filter_step)};
        if (phases == 2) {
            vinterleave(v[0], v[1], &v[2], &v[3]);
            vstore(y + 2 * i, v[2]);
            vstore(y + 2 * i + LANES, v[3]);
        } else {
            v[2] = vload(from + 2 * sums.filter_step);
            v[3] = vload(from + 3 * sums.filter_step);
            store_quads(y + 4 * i, v);
        }
    }
    return whole;
}

/* One map's phases. y may lack some of those of a row's first and last position. */
static void place_phases(const tile *t, real *y, row_sums sums)
{
    const ph_conv_problem *p = &t->plan->problem;
    int64_t phases = p->filters.phases, step = p->axes[PH_ROW_AXIS].y_step;
    int64_t column = p->first + t->start[PH_ROW_AXIS] * p->spacing;
    for (int64_t left = t->extent[PH_ROW_AXIS], done; left > 0; left -= done) {
        int64_t begin = ph_max(-column, 0), end = ph_min(p->columns - column, phases);
        bool last_is_cut = column + (left - 1) * p->spacing + phases > p->columns;
        int64_t positions = end - begin < phases ? 1 : left - last_is_cut;
        bool is_dense = step == 1 && p->spacing == phases && sums.position_step == 1;
        done =
            is_dense && positions > 1 ? interleave_phases(y + column, sums, phases, positions) : 0;
        if (done == 0) {
            row_sums rest = {sums.first + begin * sums.filter_step, sums.filter_step,
                             sums.position_step};
            place_block(y + (column + begin) * step, step, positions > 1 ? p->spacing * step : 0,
                        rest, end - begin, positions);
            done = positions;
        }
        column += done * p->spacing;
        sums.first += done * sums.position_step;
    }
}

static void place_row(const tile *t, real *y, row_sums sums, int64_t filters)
{
    const ph_conv_problem *p = &t->plan->problem;
    int64_t phases = p->filters.phases, step = p->axes[PH_ROW_AXIS].y_step;
    if (phases == 1) {
        place_block(y + t->start[PH_ROW_AXIS] * step, p->y_channel, step, sums, filters,
                    t->extent[PH_ROW_AXIS]);
        return;
    }
    for (; filters > 0; filters -= phases, y += p->y_channel) {
        place_phases(t, y, sums);
        sums.first += phases * sums.filter_step;
    }
}

/* ---- Tasks ---- */

/* Takes a digit off a mixed-radix number, without dividing for the tiny maps that have one task. */
static int64_t take_digit(size_t *number, int64_t radix)
{
    if (radix == 1)
        return 0;
    int64_t digit = (int64_t)(*number % (size_t)radix);
    *number /= (size_t)radix;
    return digit;
}

static void open_tile(tile *t, const ph_conv_call *call, size_t task, int thread)
{
    const ph_conv_problem *p = &call->plan->problem;
    const ph_direct_plan *d = &call->plan->direct;
    t->plan = call->plan;
    t->scratch = call->scratch + (size_t)thread * call->thread_bytes;
    t->filter = take_digit(&task, d->filter_tasks) * d->task_filters;
    t->filters = ph_min(ph_filter_count(p) - t->filter, d->task_filters);
    int64_t in = 0, out = p->y_offset;
    for (int a = PH_ROW_AXIS; a >= 0; a--) {
        const ph_staged_axis *s = &d->axes[a];
        int64_t index = take_digit(&task, s->tiles);
        t->start[a] = index * s->tile;
        t->extent[a] = index + 1 < s->tiles ? s->tile : p->axes[a].outputs - t->start[a];
        in += t->start[a] * s->step;
        out += a < PH_ROW_AXIS ? t->start[a] * p->axes[a].y_step : 0;
    }
    t->group = (int64_t)task * d->task_groups;
    t->groups = ph_min(p->filters.groups - t->group, d->task_groups);
    int64_t map = t->group * p->filters.maps + (t->filter ? t->filter / p->filters.phases : 0);
    t->y = (real *)call->y + out + map * p->y_channel;
    t->in = (real *)t->scratch;
    if (call->plan->depth == 0)
        return;
    const real *x =
        (const real *)call->x + p->x_offset + t->group * p->filters.channels * p->x_channel;
    if (d->stages)
        stage(t, 0, (real *)t->scratch, x);
    else
        t->in = x + in;
}

/* Counts through a tile's rows. */
typedef struct row_cursor {
    int64_t index[PH_ROW_AXIS];
    int64_t in, out;
} row_cursor;

PH_INLINE bool next_row(const tile *t, row_cursor *row)
{
    for (int a = PH_ROW_AXIS - 1; a >= 0; a--) {
        int64_t move = row->index[a] + 1 < t->extent[a] ? 1 : -row->index[a];
        row->index[a] += move;
        row->in += move * t->plan->direct.axes[a].step;
        row->out += move * t->plan->problem.axes[a].y_step;
        if (move > 0)
            return true;
    }
    return false;
}

static void along_rows_task(void *context, size_t task, int thread)
{
    const ph_conv_call *call = context;
    const ph_conv_plan *plan = call->plan;
    const ph_conv_problem *p = &plan->problem;
    tile t;
    open_tile(&t, call, task, thread);
    int64_t width = ph_max(t.extent[PH_ROW_AXIS], LANES);
    real *sums = (real *)(t.scratch + plan->direct.sums_at);
    bool scatters = plan->direct.scatters;
    row_product product = {
        .weights = (const real *)call->packed +
                   (t.group * ph_filter_count(p) + t.filter) * (plan->depth + 1),
        .offsets = plan->offsets,
        .depth = plan->depth,
        .filters = t.filters,
        .out_step = scatters ? (width + LANES - 1) & -LANES : p->y_channel,
        .width = width,
        .groups = t.groups,
        .group_in_step = p->filters.channels * plan->direct.channel_step,
        .activation = &p->activation,
        .keeps_filters = plan->keeps_filters,
    };
    row_cursor row = {0};
    do {
        product.in = t.in + row.in;
        product.out = scatters ? sums : t.y + row.out + t.start[PH_ROW_AXIS];
        PH_VARIANT(ph_conv_along_rows)(&product);
        if (scatters)
            place_row(&t, t.y + row.out, (row_sums){sums, product.out_step, 1},
                      t.groups * t.filters);
    } while (next_row(&t, &row));
}

static int64_t list_spots(const tile *t, int64_t *spots)
{
    int64_t count = 0, step = t->plan->direct.axes[PH_ROW_AXIS].step;
    row_cursor row = {0};
    do {
        for (int64_t i = 0; i < t->extent[PH_ROW_AXIS]; i++)
            spots[count++] = row.in + i * step;
    } while (next_row(t, &row));
    for (int64_t i = count; i % TILE_HEIGHT; i++)
        spots[i] = 0;
    return count;
}

static void across_filters_task(void *context, size_t task, int thread)
{
    const ph_conv_call *call = context;
    const ph_conv_plan *plan = call->plan;
    const ph_conv_problem *p = &plan->problem;
    tile t;
    open_tile(&t, call, task, thread);
    int64_t *spots = (int64_t *)(t.scratch + plan->direct.spots_at);
    int64_t group_filters = (ph_filter_count(p) + LANES - 1) & -LANES;
    spot_product product = {
        .out = (real *)(t.scratch + plan->direct.sums_at),
        .offsets = plan->offsets,
        .spots = spots,
        .depth = plan->depth,
        .count = list_spots(&t, spots),
        .panels = (t.filters + LANES - 1) / LANES,
        .activation = &p->activation,
    };
    for (int64_t g = 0; g < t.groups; g++) {
        product.weights = (const real *)call->packed +
                          ((t.group + g) * group_filters + t.filter) * (plan->depth + 1);
        product.in = t.in + g * p->filters.channels * plan->direct.channel_step;
        PH_VARIANT(ph_conv_across_filters)(&product);
        row_sums sums = {product.out, 1, product.panels * LANES};
        row_cursor row = {0};
        do {
            place_row(&t, t.y + g * p->filters.maps * p->y_channel + row.out, sums, t.filters);
            sums.first += t.extent[PH_ROW_AXIS] * sums.position_step;
        } while (next_row(&t, &row));
    }
}

const ph_conv_kernels PH_VARIANT(ph_conv_variant) = {
    .lanes = LANES,
    .element_size = sizeof(real),
    .tile_height = TILE_HEIGHT,
    .tile_sums = TILE_SUMS,
    .methods = {[PH_ALONG_ROWS] = {PH_VARIANT(ph_pack_direct), along_rows_task},
                [PH_ACROSS_FILTERS] = {PH_VARIANT(ph_pack_direct), across_filters_task},
                [PH_WINOGRAD] = {PH_VARIANT(ph_pack_winograd), PH_VARIANT(ph_winograd_task)}},
};
