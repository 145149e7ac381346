/* Direct convolution: a task stages a tile of the input, multiplies, and puts the sums in place. */
#include "providers/cpu/conv/columns.h"
#include "providers/cpu/conv/place.h"
#include "providers/cpu/conv/stage.h"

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
    t->call = call;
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
        stage(t, (real *)t->scratch, x);
    else
        t->in = x + in;
}

/* With an addend, it comes after that. */
static const ph_activation *first_activation(const ph_conv_call *call)
{
    static const ph_activation none = {0};
    return call->addend ? &none : &call->plan->problem.activation;
}

static void point_at_filters(row_product *product, const tile *t, int64_t first)
{
    const ph_conv_call *call = t->call;
    const ph_filters *f = &t->plan->problem.filters;
    int64_t filter = t->group * f->maps * f->phases + first;
    if (!t->plan->borrows) {
        product->weights = (const real *)call->packed + filter * (t->plan->depth + 1);
        return;
    }
    product->weights =
        (const real *)call->w + f->offset + t->group * f->group_step + first * f->map_step;
    product->filter_step = f->map_step;
    product->bias = call->bias ? (const real *)call->bias + filter * f->bias_step : NULL;
    product->bias_step = f->bias_step;
    product->near_depth = t->plan->direct.near_depth;
}

static void along_rows_task(void *context, size_t task, int thread)
{
    const ph_conv_call *call = context;
    const ph_conv_plan *plan = call->plan;
    const ph_conv_problem *p = &plan->problem;
    tile t;
    open_tile(&t, call, task, thread);
    int64_t width = ph_max(t.extent[PH_ROW_AXIS], LANES), pass = plan->direct.pass_filters;
    real *sums = (real *)(t.scratch + plan->direct.sums_at);
    bool scatters = plan->direct.scatters;
    row_product product = {
        .offsets = plan->offsets,
        .depth = plan->depth,
        .out_step = scatters ? (width + LANES - 1) & -LANES : p->y_channel,
        .width = width,
        .groups = t.groups,
        .group_in_step = p->filters.channels * plan->direct.channel_step,
        .activation = first_activation(call),
        .keeps_filters = plan->keeps_filters,
    };
    for (int64_t first = 0; first < t.filters; first += pass) {
        real *y = first ? t.y + first / p->filters.phases * p->y_channel : t.y;
        product.filters = ph_min(t.filters - first, pass);
        point_at_filters(&product, &t, t.filter + first);
        row_cursor row = {0};
        do {
            product.in = t.in + row.in;
            product.out = scatters ? sums : y + row.out + t.start[PH_ROW_AXIS];
            PH_VARIANT(ph_conv_along_rows)(&product);
            if (scatters)
                place_row(&t, y + row.out, (row_sums){sums, product.out_step, 1},
                          t.groups * product.filters);
            if (call->addend)
                add_addend(&t, y + row.out, t.groups * product.filters);
        } while (next_row(&t, &row));
    }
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
        .activation = first_activation(call),
    };
    for (int64_t g = 0; g < t.groups; g++) {
        product.weights = (const real *)call->packed +
                          ((t.group + g) * group_filters + t.filter) * (plan->depth + 1);
        product.in = t.in + g * p->filters.channels * plan->direct.channel_step;
        PH_VARIANT(ph_conv_across_filters)(&product);
        row_sums sums = {product.out, 1, product.panels * LANES};
        row_cursor row = {0};
        do {
            real *y = t.y + g * p->filters.maps * p->y_channel + row.out;
            place_row(&t, y, sums, t.filters);
            if (call->addend)
                add_addend(&t, y, t.filters);
            sums.first += t.extent[PH_ROW_AXIS] * sums.position_step;
        } while (next_row(&t, &row));
    }
}

static void down_columns_task(void *context, size_t task, int thread)
{
    const ph_conv_call *call = context;
    const ph_conv_plan *plan = call->plan;
    const ph_conv_problem *p = &plan->problem;
    tile t;
    open_tile(&t, call, task, thread);
    int64_t rows = t.extent[PH_DOWN_AXIS];
    t.extent[PH_DOWN_AXIS] = 1; /* the cursor takes the other axes */
    for (int64_t g = 0; g < t.groups; g++) {
        for (int64_t m = 0; m < t.filters; m++) {
            int64_t map = g * p->filters.maps + m;
            const real *filter = (const real *)call->packed +
                                 (t.group * p->filters.maps + t.filter + map) * (plan->depth + 1);
            const real *in = t.in + g * p->filters.channels * plan->direct.channel_step;
            real *y = t.y + map * p->y_channel + t.start[PH_ROW_AXIS];
            row_cursor row = {0};
            do {
                column_tiles_down(&t, filter, in + row.in, y + row.out, rows);
            } while (next_row(&t, &row));
        }
    }
}

const ph_conv_kernels PH_VARIANT(ph_conv_variant) = {
    .lanes = LANES,
    .element_size = sizeof(real),
    .tile_height = TILE_HEIGHT,
    .tile_sums = TILE_SUMS,
    .methods =
        {
            [PH_ALONG_ROWS] = {PH_VARIANT(ph_pack_direct), along_rows_task},
            [PH_ACROSS_FILTERS] = {PH_VARIANT(ph_pack_direct), across_filters_task},
            [PH_DOWN_COLUMNS] = {PH_VARIANT(ph_pack_direct), down_columns_task},
            [PH_ACROSS_GROUPS] = {PH_VARIANT(ph_pack_direct), PH_VARIANT(ph_depthwise_task)},
/* Who asks for doubles does not want rounding traded for speed. */
#if PH_REAL_BITS == 32 && PH_HAS_LARGE_FORMS
            [PH_WINOGRAD] = {PH_VARIANT(ph_pack_winograd), PH_VARIANT(ph_winograd_task)},
#endif
        },
};
