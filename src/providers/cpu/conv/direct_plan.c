/* What direct convolution costs, and how it is cut into tasks. */
#include <math.h>

#include "providers/cpu/conv/plan.h"

enum {
    LARGE_BYTES = 256 << 10, /* of weights that are worth no second copy */
    HUGE_BYTES = 4 << 20,    /* and that every method waits for */
    TASK_CYCLES = 1 << 20,
    TILE_CYCLES = 12 /* to enter and leave a register tile */
};

static double step_cost(int64_t height, int64_t vectors)
{
    /* Two multiply-adds or loads a cycle, of which unaligned ones count more; four of latency. */
    double loads = (double)height + 1.5 * (double)vectors;
    return fmax(fmax((double)(height * vectors), loads) / 2, 4);
}

double ph_tile_cost(const ph_conv_kernels *kernels, int64_t height, int64_t vectors)
{
    double cost = 0;
    for (int64_t h = kernels->tile_height; h > 0; height %= h, h /= 2) {
        int64_t panels = height / h;
        if (panels == 0)
            continue;
        int64_t tiles = ph_ceil_div(vectors, PH_TILE_WIDTH(h, kernels->tile_sums));
        int64_t width = vectors / tiles, wider = vectors % tiles;
        cost += (double)panels * ((double)wider * step_cost(h, width + 1) +
                                  (double)(tiles - wider) * step_cost(h, width));
    }
    return cost;
}

static int64_t row_count(const ph_conv_problem *p)
{
    int64_t rows = 1;
    for (int a = 0; a < PH_ROW_AXIS; a++)
        rows *= p->axes[a].outputs;
    return rows;
}

static bool scatters_rows(const ph_conv_kernels *kernels, const ph_conv_problem *p)
{
    const ph_conv_axis *row = &p->axes[PH_ROW_AXIS];
    return p->filters.phases > 1 || row->y_step != 1 || row->outputs < kernels->lanes;
}

/* Whether x can be read where it lies, and is small enough that its strides do no harm. */
static bool reads_in_place(const ph_conv_kernels *kernels, const ph_conv_problem *p,
                           ph_conv_method method)
{
    if (method == PH_DOWN_COLUMNS || p->before.kind != PH_ACTIVATION_NONE)
        return false;
    double reach = (double)p->filters.channels * fabs((double)p->x_channel);
    for (const ph_conv_axis *a = p->axes; a < p->axes + PH_CONV_AXES; a++) {
        if (a->pad > 0 || (a->outputs - 1) * a->stride + (a->taps - 1) * a->dilation >= a->inputs)
            return false;
        reach += (double)((a->taps - 1) * a->dilation) * fabs((double)a->x_step);
    }
    const ph_conv_axis *row = &p->axes[PH_ROW_AXIS];
    if (method == PH_ALONG_ROWS &&
        (row->stride != 1 || row->x_step != 1 || row->outputs < kernels->lanes))
        return false;
    return reach < INT32_MAX &&
           (p->filters.channels <= 4 || reach * kernels->element_size <= 2 * (double)p->near_bytes);
}

static double filter_bytes(const ph_conv_kernels *kernels, const ph_conv_problem *p)
{
    return (double)ph_filter_count(p) * (double)ph_filter_depth(p) * kernels->element_size;
}

static bool borrows(const ph_conv_kernels *kernels, const ph_conv_problem *p, ph_conv_method method)
{
    return method == PH_ALONG_ROWS && ph_has_dense_filters(p) && p->filters.map_step > 0 &&
           p->filters.channels > 0 && p->filters.maps % kernels->tile_height == 0 &&
           (filter_bytes(kernels, p) > LARGE_BYTES ||
            (!p->has_constant_filters && p->filters.groups == 1));
}

/* With a dilation, that many register tiles are interleaved. */
static int64_t column_span(const ph_conv_problem *p)
{
    return PH_COLUMN_ROWS * p->axes[PH_DOWN_AXIS].dilation;
}

static double column_cost(const ph_conv_kernels *kernels, const ph_conv_problem *p)
{
    const ph_conv_axis *down = &p->axes[PH_DOWN_AXIS], *row = down + 1;
    if (p->filters.phases > 1 || p->filters.channels == 0 || row->y_step != 1 ||
        down->taps <= down->stride ||
        (down->dilation > 1 && (down->stride > 1 || down->dilation > down->outputs / 4)))
        return HUGE_VAL;
    double taps = fmin((double)down->taps / (double)down->stride, PH_COLUMN_TAPS);
    double loads = 1.5 * (PH_COLUMN_ROWS + taps - 1) / taps + 1;
    double tile = (double)ph_filter_depth(p) * fmax(PH_COLUMN_ROWS, loads) / 2 + TILE_CYCLES;
    int64_t images = row_count(p) / down->outputs;
    int64_t tiles = ph_round_up(down->outputs, column_span(p)) / PH_COLUMN_ROWS;
    return tile * (double)p->filters.maps * (double)images * (double)tiles *
           (double)ph_ceil_div(row->outputs, kernels->lanes);
}

double ph_direct_cost(const ph_conv_kernels *kernels, const ph_conv_problem *p,
                      ph_conv_method method)
{
    const ph_conv_axis *row = &p->axes[PH_ROW_AXIS];
    int64_t filters = ph_filter_count(p), rows = row_count(p);
    int64_t vectors = ph_ceil_div(row->outputs, kernels->lanes);
    double sums = (double)filters * (double)(rows * row->outputs);
    double steps = (double)ph_filter_depth(p) + TILE_CYCLES / 6.0, cost;
    if (method == PH_ACROSS_FILTERS && kernels->lanes == 1)
        return HUGE_VAL;
    if (method == PH_DOWN_COLUMNS) {
        /* Where filters fill a panel, they share loads as well. */
        cost = filters < kernels->tile_height / 2 ? column_cost(kernels, p) : HUGE_VAL;
    } else if (method == PH_ALONG_ROWS) {
        cost = steps * (double)rows * ph_tile_cost(kernels, filters, vectors);
        if (scatters_rows(kernels, p))
            cost += sums / 2 + 4 * (double)filters * (double)rows;
    } else {
        cost = steps * ph_tile_cost(kernels, rows * row->outputs,
                                    ph_ceil_div(filters, kernels->lanes)) +
               sums * 0.6 +
               (double)rows * (30 + (double)row->outputs * (1 + (double)p->filters.maps / 4));
    }
    if (!reads_in_place(kernels, p, method)) {
        double planes = (double)ph_min(row->stride, row->taps);
        double copies =
            row->stride > 4 || row->x_step != 1 ? (double)row->outputs : (double)vectors;
        cost += (double)p->filters.channels * (double)rows * planes * (copies + 4);
    }
    if (!borrows(kernels, p, method) && !p->has_constant_filters)
        cost += (double)filters * steps * (method == PH_ACROSS_FILTERS ? 0.5 : 1);
    else if (!borrows(kernels, p, method) && filter_bytes(kernels, p) > LARGE_BYTES)
        cost *= filter_bytes(kernels, p) > HUGE_BYTES ? 1.5 : 1.15; /* to save the memory */
    return cost * (double)p->filters.groups;
}

/* Lays out the staged input for the present tiles, and returns a channel's elements. A double,
 * since tiles that are yet to shrink may be of any size. */
static double lay_out(const ph_conv_kernels *kernels, ph_conv_plan *plan)
{
    double size = 1;
    for (int i = PH_ROW_AXIS; i >= 0; i--) {
        const ph_conv_axis *a = &plan->problem.axes[i];
        ph_staged_axis *s = &plan->direct.axes[i];
        int64_t lanes = i == PH_ROW_AXIS && plan->method != PH_ACROSS_FILTERS ? kernels->lanes : 1;
        int64_t most = ph_min(s->tile + lanes - 1, a->outputs),
                common = ph_gcd(a->stride, a->dilation);
        if (i == PH_DOWN_AXIS && plan->method == PH_DOWN_COLUMNS)
            most = ph_round_up(most, column_span(&plan->problem));
        s->tiles = ph_max(ph_ceil_div(ph_max(a->outputs - lanes + 1, 0), s->tile), 1);
        s->planes = ph_min(a->stride / common, a->taps);
        s->shift = a->dilation / common;
        s->halo = (a->taps - 1) / s->planes * s->shift;
        /* Taps that lie far apart share nothing, and get a plane each. */
        if ((double)s->planes * (double)(most + s->halo) > (double)a->taps * (double)most) {
            s->planes = a->taps;
            s->halo = 0;
        }
        s->step = (int64_t)fmin(size, INT32_MAX);
        size *= (double)ph_round_up(most + s->halo, lanes);
        if (i == PH_ROW_AXIS) /* its planes hold all the rows */
            continue;
        if (i == PH_DOWN_AXIS) {
            s[1].plane_step = (int64_t)fmin(size, INT32_MAX);
            size *= (double)s[1].planes;
        }
        s->plane_step = (int64_t)fmin(size, INT32_MAX);
        size *= (double)s->planes;
    }
    return size + kernels->lanes; /* a row's last vector may run over */
}

static int64_t tile_positions(const ph_direct_plan *d)
{
    int64_t positions = 1;
    for (int a = 0; a < PH_CONV_AXES; a++)
        positions *= d->axes[a].tile;
    return positions;
}

static double task_cost(const ph_conv_plan *plan)
{
    const ph_conv_problem *p = &plan->problem;
    const ph_direct_plan *d = &plan->direct;
    return plan->cost * (double)tile_positions(d) /
           (double)(row_count(p) * p->axes[PH_ROW_AXIS].outputs) * (double)d->task_groups /
           (double)p->filters.groups * (double)d->task_filters / (double)ph_filter_count(p);
}

/* Lowers `*size`, which cuts `whole` into even parts, by about a quarter, to a multiple of `unit`.
 */
static bool shrink(int64_t *size, int64_t whole, int64_t unit)
{
    int64_t smaller = ph_round_up(ph_ceil_div(whole, ph_ceil_div(whole, *size) * 4 / 3 + 1), unit);
    smaller = smaller < *size ? smaller : (*size - 1) / unit * unit;
    if (smaller == 0)
        return false;
    *size = smaller;
    return true;
}

/* Groups and batches first, which share no input; rows last. */
static bool shrink_tile(const ph_conv_kernels *kernels, ph_conv_plan *plan, int64_t least_row)
{
    const ph_conv_problem *p = &plan->problem;
    ph_direct_plan *d = &plan->direct;
    if (shrink(&d->task_groups, p->filters.groups, 1))
        return true;
    int64_t *row = &d->axes[PH_ROW_AXIS].tile, width = p->axes[PH_ROW_AXIS].outputs;
    int64_t unit =
        plan->method == PH_ACROSS_FILTERS
            ? kernels->tile_height
            : kernels->lanes * PH_TILE_WIDTH(ph_min(ph_filter_count(p), kernels->tile_height),
                                             kernels->tile_sums);
    for (int a = 0; a < PH_ROW_AXIS; a++) {
        /* Rather than copy the same rows for task after task, take narrower ones. */
        bool mostly_halo = d->axes[a].tile < p->axes[a].taps && *row >= 4 * least_row;
        bool by_tiles = a == PH_DOWN_AXIS && plan->method == PH_DOWN_COLUMNS;
        if (!mostly_halo &&
            shrink(&d->axes[a].tile, p->axes[a].outputs, by_tiles ? column_span(p) : 1))
            return true;
    }
    return *row > least_row && shrink(row, width, unit);
}

/* Whole maps and whole panels. Shallow filters wait on their stores, which go fastest to few maps
 * at a time. */
static int64_t pass_filters(const ph_conv_kernels *kernels, const ph_conv_plan *plan)
{
    enum { SHALLOW = 32, USUAL = 32, BORROWED = 128 };
    int64_t phases = plan->problem.filters.phases, height = kernels->tile_height;
    int64_t least = plan->borrows                                              ? BORROWED
                    : plan->depth < SHALLOW && plan->cost > TASK_CYCLES / 16.0 ? 1
                                                                               : USUAL;
    int64_t unit = phases / ph_gcd(phases, height) * height, pass = unit;
    while (pass < least)
        pass += unit;
    return ph_min(pass, ph_filter_count(&plan->problem));
}

static void size_tasks(const ph_conv_kernels *kernels, ph_conv_plan *plan)
{
    const ph_conv_problem *p = &plan->problem;
    ph_direct_plan *d = &plan->direct;
    int64_t filters = ph_filter_count(p), least_row = 12 * (int64_t)kernels->lanes;
    d->task_groups = plan->borrows ? 1 : p->filters.groups;
    d->task_filters = filters;
    int64_t pass = pass_filters(kernels, plan);
    for (int a = 0; a < PH_CONV_AXES; a++)
        d->axes[a].tile = p->axes[a].outputs;
    for (bool shrunk = true; shrunk;) {
        double elements = d->stages ? lay_out(kernels, plan) * (double)p->filters.channels : 0;
        if (d->scatters)
            elements += plan->method == PH_ALONG_ROWS
                            ? (double)(d->task_groups > 1 ? filters : pass) *
                                  (double)d->axes[PH_ROW_AXIS].tile
                            : (double)filters * (double)tile_positions(d);
        double bytes = elements * (double)d->task_groups * kernels->element_size;
        /* What is used only a few times is not worth fetching from the second level. */
        bool fits =
            bytes <=
            (double)(d->task_groups > 1 || p->filters.channels == 1 ? p->near_bytes : p->far_bytes);
        shrunk = (!fits || task_cost(plan) > TASK_CYCLES) &&
                 shrink_tile(kernels, plan,
                             bytes > 2 * (double)p->far_bytes ? least_row / 4 : least_row);
    }
    int64_t unit = p->filters.phases * kernels->tile_height * kernels->lanes;
    while (task_cost(plan) > 4 * TASK_CYCLES && shrink(&d->task_filters, filters, unit)) {
    }
    d->pass_filters = d->task_groups > 1 ? filters : pass;
}

static const int32_t *list_offsets(ph_region *region, const ph_conv_plan *plan)
{
    int32_t *offsets = PH_NEW_ARRAY(region, int32_t, plan->depth + 1);
    int64_t count = plan->depth ? 1 : 0;
    for (int i = PH_ROW_AXIS; i >= 0; i--) {
        const ph_staged_axis *s = &plan->direct.axes[i];
        int64_t taps = plan->problem.axes[i].taps;
        for (int64_t tap = 1, plane = 0, shift = 0; tap < taps; tap++) {
            if (++plane == s->planes) {
                plane = 0;
                shift += s->shift;
            }
            for (int64_t k = 0; k < count; k++)
                offsets[tap * count + k] =
                    (int32_t)(offsets[k] + plane * s->plane_step + shift * s->step);
        }
        count *= taps;
    }
    for (int64_t k = count; k < plan->depth; k++)
        offsets[k] = (int32_t)(offsets[k - count] + plan->direct.channel_step);
    return offsets;
}

static void list_columns(ph_region *region, ph_conv_plan *plan)
{
    int64_t taps = plan->problem.axes[PH_DOWN_AXIS].taps,
            width = plan->problem.axes[PH_ROW_AXIS].taps;
    int64_t planes = plan->direct.axes[PH_DOWN_AXIS].planes;
    ph_tap_column *next = PH_NEW_ARRAY(region, ph_tap_column, plan->depth);
    plan->direct.columns = next;
    for (int64_t corner = 0; corner < plan->depth; corner += taps * width) {
        for (int64_t plane = 0; plane < planes; plane++) {
            for (int64_t tap = plane, count; tap < taps; tap += count * planes) {
                int64_t left = ph_ceil_div(taps - tap, planes);
                count = ph_ceil_div(left, ph_ceil_div(left, PH_COLUMN_TAPS));
                for (int64_t k = corner + tap * width; k < corner + (tap + 1) * width; k++)
                    *next++ = (ph_tap_column){plan->offsets[k], (int32_t)k, (int32_t)count};
            }
        }
    }
    plan->direct.columns_end = next;
}

/* Neighbouring taps along a row share their cache lines. The parts are even. */
static int64_t near_depth(const ph_conv_kernels *kernels, const ph_conv_plan *plan)
{
    const ph_staged_axis *row = &plan->direct.axes[PH_ROW_AXIS];
    const int64_t taps = plan->problem.axes[PH_ROW_AXIS].taps;
    const int64_t tile =
        PH_TILE_WIDTH(kernels->tile_height, kernels->tile_sums) * (int64_t)kernels->lanes;
    const int64_t bytes =
        row->planes * ((tile + row->halo) * kernels->element_size + PH_ALIGNMENT / 2);
    const int64_t most = ph_max(plan->problem.near_bytes * 4 / 5 * taps / bytes, 64);
    return ph_ceil_div(plan->depth, ph_ceil_div(plan->depth + 1, most));
}

static void read_in_place(ph_conv_plan *plan)
{
    for (int i = 0; i < PH_CONV_AXES; i++) {
        const ph_conv_axis *a = &plan->problem.axes[i];
        ph_staged_axis *s = &plan->direct.axes[i];
        s->planes = a->taps;
        s->step = a->stride * a->x_step;
        s->plane_step = a->dilation * a->x_step;
    }
    plan->direct.channel_step = plan->problem.x_channel;
}

static void size_memory(const ph_conv_kernels *kernels, ph_conv_plan *plan)
{
    const ph_conv_problem *p = &plan->problem;
    ph_direct_plan *d = &plan->direct;
    size_t size = (size_t)kernels->element_size;
    int64_t lanes = kernels->lanes, filters = ph_filter_count(p), sums = 0, spots = 0;
    if (plan->method == PH_ACROSS_FILTERS) {
        filters = ph_round_up(filters, lanes);
        spots = ph_round_up(tile_positions(d), kernels->tile_height);
        sums = spots * ph_round_up(d->task_filters, lanes);
    } else if (d->scatters) {
        sums = d->task_groups * d->pass_filters *
               ph_round_up(d->axes[PH_ROW_AXIS].tile + lanes, lanes);
    }
    int64_t staged = d->stages ? d->task_groups * p->filters.channels * d->channel_step : 0;
    d->sums_at = ph_align(staged * size);
    d->spots_at = d->sums_at + ph_align((sums + lanes) * size);
    plan->scratch_bytes = ph_align(d->spots_at + spots * sizeof(int64_t));
    plan->packed_bytes = ph_size_mul(p->filters.groups * filters, (plan->depth + 1) * size);
}

void ph_plan_direct(ph_planning *planning, const ph_conv_kernels *kernels, ph_conv_plan *plan)
{
    const ph_conv_problem *p = &plan->problem;
    ph_direct_plan *d = &plan->direct;
    plan->depth = ph_filter_depth(p);
    d->stages = plan->depth > 0 && !reads_in_place(kernels, p, plan->method);
    d->scatters = plan->method == PH_ACROSS_FILTERS ||
                  (plan->method == PH_ALONG_ROWS && scatters_rows(kernels, p));
    plan->borrows = borrows(kernels, p, plan->method);
    size_tasks(kernels, plan);

    double channel = lay_out(kernels, plan);
    if (!d->stages) {
        read_in_place(plan);
    } else if (channel * (double)p->filters.channels < 1 << 30) {
        /* Channels that are a power of two apart would compete for the same cache sets. */
        d->channel_step = (int64_t)channel + ((int64_t)channel % 64 == 0 ? 16 : 0);
    } else {
        ph_throwf(planning->trap, PHASOR_UNSUPPORTED, "a filter of %lld weights is too large",
                  (long long)plan->depth);
    }
    d->group_tasks = ph_ceil_div(p->filters.groups, d->task_groups);
    d->filter_tasks = ph_ceil_div(ph_filter_count(p), d->task_filters);
    plan->tasks = d->group_tasks * d->filter_tasks;
    for (int a = 0; a < PH_CONV_AXES; a++)
        plan->tasks *= d->axes[a].tiles;
    d->near_depth = near_depth(kernels, plan);
    plan->keeps_filters = p->axes[PH_ROW_AXIS].outputs > 12 * (int64_t)kernels->lanes;
    plan->offsets = list_offsets(planning->plan, plan);
    if (plan->method == PH_DOWN_COLUMNS)
        list_columns(planning->plan, plan);
    size_memory(kernels, plan);
}
