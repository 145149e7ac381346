/* Where Winograd's method applies, what it costs, and how it is cut into tasks. */
#include <math.h>

#include "providers/cpu/conv/plan.h"

enum {
    TILE = PH_WINOGRAD_TILE,
    MAX_DILATION = 128,
    PASS_MAPS = 32,
    /* Transformed filters are two to four times as large. Beyond this, each task makes its own. */
    KEPT_BYTES = 1 << 20,
    KEPT_2D_BYTES = 1280 << 10, /* these take longer to make */
    MOST_WISHES = 8192,
    TASK_CYCLES = 1 << 22,
    /* Below this many products, the time saved is not worth the larger rounding error. */
    LEAST_WORK = 1 << 22,
    MAX_DEPTH = 1 << 16
};

static int taps_across(const ph_conv_axis *across)
{
    return across->taps > PH_WINOGRAD_MAX_TAPS ? TILE : (int)across->taps;
}

/* The tallest tile that is exact enough, or 0. */
static int tile_height(const ph_conv_problem *p)
{
    /* The rounding error at the worst place in a tile of F(m, r), over that of summing in order.
     * Those of the two axes multiply. */
    static const struct {
        int taps, tile;
        double error;
    } downs[] = {{1, 1, 1}, {2, 4, 1.47}, {3, 4, 1.55}, {3, 3, 1.05}, {4, 3, 1.22}, {5, 2, 1.05}};
    static const double across_errors[] = {[2] = 1.47, 1.55, 1.9, 2.44}, most_error = 3;
    const ph_conv_axis *across = &p->axes[PH_ROW_AXIS], *down = across - 1;
    for (size_t i = 0; i < PH_COUNT(downs); i++)
        if (downs[i].taps == down->taps &&
            downs[i].error * across_errors[taps_across(across)] <= most_error)
            return downs[i].tile;
    return 0;
}

static bool applies(const ph_conv_problem *p)
{
    const ph_conv_axis *across = &p->axes[PH_ROW_AXIS], *down = across - 1;
    double work = (double)(p->filters.maps * ph_filter_depth(p));
    for (const ph_conv_axis *a = p->axes; a <= across; a++) {
        work *= (double)a->outputs;
        bool pointwise = a->taps == 1 && a->pad == 0 && a->inputs == a->outputs;
        if (a->stride != 1 || a->dilation > MAX_DILATION || (a < down && !pointwise))
            return false;
    }
    return work >= LEAST_WORK && ph_filter_depth(p) <= MAX_DEPTH && p->filters.phases == 1 &&
           across->x_step == 1 && across->y_step == 1 && across->taps >= 2 && tile_height(p);
}

/* With a dilation, that many tiles are interleaved. */
static int64_t tile_count(const ph_conv_axis *a, int64_t tile)
{
    return ph_ceil_div(a->outputs, tile * a->dilation) * a->dilation;
}

static int64_t point_count(const ph_winograd_plan *g)
{
    return (int64_t)g->points_down * g->points_across;
}

static bool borrows(const ph_conv_kernels *kernels, const ph_conv_problem *p,
                    const ph_winograd_plan *g)
{
    const ph_filters *f = &p->filters;
    double weights =
        (double)(f->groups * f->maps) * (double)(f->channels * g->segments * point_count(g));
    return !p->has_constant_filters ||
           weights * kernels->element_size > (g->taps_down > 1 ? KEPT_2D_BYTES : KEPT_BYTES);
}

static void size_blocks(const ph_conv_kernels *kernels, const ph_conv_problem *p,
                        ph_winograd_plan *g)
{
    int64_t lanes = kernels->lanes, dilation = p->axes[PH_ROW_AXIS].dilation;
    int64_t unit = lanes * PH_TILE_WIDTH(kernels->tile_height, kernels->tile_sums);
    int64_t tile_bytes =
        point_count(g) * kernels->element_size * (p->filters.channels + g->pass_maps);
    /* Enough tiles to pay for fetching or transforming the filters. */
    int64_t least = ph_max(borrows(kernels, p, g) ? 144 : 48, 2 * g->halo);
    int64_t block = ph_max(ph_min(p->far_bytes * 3 / 2 / tile_bytes / unit, 8) * unit,
                           ph_round_up(least, unit));
    /* Even blocks, with none for a few tiles that are left over. */
    int64_t blocks = ph_max((g->tiles + block * 3 / 4) / block, 1);
    if (blocks < 16)
        block = ph_round_up(ph_ceil_div(g->tiles, blocks) + dilation - 1, lanes);
    g->block = ph_min(block / dilation * dilation, g->tiles);
    g->blocks = ph_ceil_div(g->tiles, g->block);
}

static ph_winograd_plan geometry_of(const ph_conv_kernels *kernels, const ph_conv_problem *p)
{
    const ph_conv_axis *across = &p->axes[PH_ROW_AXIS], *down = across - 1;
    bool is_long = across->taps > PH_WINOGRAD_MAX_TAPS;
    ph_winograd_plan g = {.taps_down = (int)down->taps,
                          .taps_across = taps_across(across),
                          .tile_height = tile_height(p),
                          .segments = is_long ? ph_ceil_div(across->taps, TILE) : 1};
    g.points_down = g.taps_down + g.tile_height - 1;
    g.points_across = g.taps_across + TILE - 1;
    g.halo = g.segments * across->dilation;
    g.lines = tile_count(down, g.tile_height);
    g.line_tiles = tile_count(across, TILE) + g.halo;
    g.tiles = g.lines * g.line_tiles - g.halo;

    /* Filters that a pass transforms for itself must not stray far from the second cache. */
    const int64_t unit = PH_FILTER_UNIT(kernels->tile_height);
    const int64_t bytes =
        p->filters.channels * g.segments * point_count(&g) * kernels->element_size;
    const int64_t most =
        borrows(kernels, p, &g) ? 3 * p->far_bytes / bytes / unit * unit : PASS_MAPS;
    g.pass_maps = ph_min(ph_clamp(most, unit, PASS_MAPS), p->filters.maps);
    size_blocks(kernels, p, &g);
    return g;
}

static int64_t image_count(const ph_conv_problem *p)
{
    return p->filters.groups * p->axes[0].outputs * p->axes[1].outputs;
}

double ph_winograd_cost(const ph_conv_kernels *kernels, const ph_conv_problem *p)
{
    if (!kernels->methods[PH_WINOGRAD].task || !applies(p))
        return HUGE_VAL;
    ph_winograd_plan g = geometry_of(kernels, p);
    int64_t vectors = ph_ceil_div(g.block, kernels->lanes);
    double depth = (double)(p->filters.channels * g.segments), maps = (double)p->filters.maps;
    double products = (depth + 2) * ph_tile_cost(kernels, p->filters.maps, vectors);
    double filter = !borrows(kernels, p, &g) ? 1 : ph_has_dense_filters(p) ? 6 : 20;
    double fetches = depth * maps * filter / kernels->lanes;
    /* Cycles to take a vector through the transforms, for each point. */
    double transform = p->axes[PH_ROW_AXIS].dilation > 1 ? 7 : 5;
    double inputs =
        (double)p->filters.channels * (double)(vectors + ph_ceil_div(g.halo, kernels->lanes));
    double block = products + fetches + transform * (inputs + maps * (double)vectors);
    /* A pass over a block cannot be cut, and a cancel must not wait long for it. */
    if (block * (double)(point_count(&g) * g.pass_maps) / maps > 2 * TASK_CYCLES)
        return HUGE_VAL;
    return block * (double)point_count(&g) * (double)g.tiles / (double)g.block *
           (double)image_count(p);
}

static uint64_t reserve(uint64_t *total, int64_t count, size_t size)
{
    uint64_t at = *total;
    *total += ph_align(count * size);
    return at;
}

static void size_memory(const ph_conv_kernels *kernels, ph_conv_plan *plan)
{
    const ph_filters *f = &plan->problem.filters;
    ph_winograd_plan *g = &plan->winograd;
    int64_t dilation = plan->problem.axes[PH_ROW_AXIS].dilation, lanes = kernels->lanes;
    int64_t points = point_count(g), element = kernels->element_size;
    g->sum_pitch = ph_round_up(g->block, lanes);
    g->input_pitch = ph_spread(ph_round_up(g->sum_pitch + g->halo - dilation, lanes), element);
    g->sum_point_step = ph_spread(g->pass_maps * g->sum_pitch, element);
    g->input_point_step = ph_spread(f->channels * g->input_pitch, element);
    g->plane_pitch = ph_spread(g->input_pitch + 2 * (dilation + lanes), element);
    g->line_pitch = ph_spread(TILE * g->plane_pitch, element);
    g->pass_size = points * ph_spread(g->pass_maps * (plan->depth + 1), element);

    uint64_t size = (size_t)element, *total = &plan->scratch_bytes;
    reserve(total, (g->points_down + 1) * g->line_pitch, size);
    g->planes_at = reserve(total, (int64_t)g->points_down * TILE * g->plane_pitch, size);
    reserve(total, (TILE - 1) * dilation, size); /* silence before the first tile */
    g->levels_at = reserve(total, (g->points_down + (g->points_down > 1)) * g->line_pitch, size);
    g->inputs_at = reserve(total, points * g->input_point_step, size);
    g->sums_at = reserve(total, points * g->sum_point_step, size);
    g->filters_at = reserve(total, plan->borrows ? g->pass_size : 0, size);
    g->pieces_at =
        reserve(total, 3 * ((g->block + g->halo) / g->line_tiles + 2), sizeof(ph_line_piece));
    g->wishes_at = reserve(total, g->most_wishes, sizeof(void *));
    plan->packed_bytes =
        (uint64_t)(f->groups * ph_ceil_div(f->maps, g->pass_maps) * g->pass_size) * size;
}

/* Tasks that share a block each transform its inputs, so there are only as many as need be. */
static void size_tasks(const ph_planning *planning, const ph_conv_kernels *kernels,
                       ph_conv_plan *plan)
{
    const ph_conv_problem *p = &plan->problem;
    ph_winograd_plan *g = &plan->winograd;
    int64_t blocks = image_count(p) * g->blocks;
    double parts = fmin(plan->cost / (double)blocks / TASK_CYCLES + 1, (double)p->filters.maps);
    if (blocks < 2 * (int64_t)planning->threads && plan->cost > TASK_CYCLES / 16.0)
        parts = (double)ph_round_up((int64_t)parts,
                                    planning->threads / ph_gcd(planning->threads, blocks));
    g->task_maps = ph_round_up(ph_ceil_div(p->filters.maps, (int64_t)parts), g->pass_maps);
    g->map_tasks = ph_ceil_div(p->filters.maps, g->task_maps);
    plan->tasks = blocks * g->map_tasks;

    double bytes = (double)(p->filters.channels + p->filters.maps) * (double)g->tiles * TILE *
                   g->tile_height * kernels->element_size;
    /* Larger tensors are fetched ahead. */
    g->next_block = bytes > 2.0 * (double)planning->processor.second_cache ? planning->threads : 0;
    g->most_wishes = g->next_block || plan->borrows ? MOST_WISHES : 0;
}

void ph_plan_winograd(ph_planning *planning, const ph_conv_kernels *kernels, ph_conv_plan *plan)
{
    const ph_conv_problem *p = &plan->problem;
    ph_winograd_plan *g = &plan->winograd;
    *g = geometry_of(kernels, p);
    plan->depth = p->filters.channels * g->segments;
    plan->borrows = borrows(kernels, p, g);
    size_tasks(planning, kernels, plan);
    size_memory(kernels, plan);
    int32_t *offsets = PH_NEW_ARRAY(planning->plan, int32_t, plan->depth);
    plan->offsets = offsets;
    for (int64_t channel = 0; channel < p->filters.channels; channel++)
        for (int64_t segment = 0; segment < g->segments; segment++)
            *offsets++ =
                (int32_t)(channel * g->input_pitch + segment * p->axes[PH_ROW_AXIS].dilation);
    plan->keeps_filters = p->filters.channels * kernels->lanes * kernels->element_size > 8192;
}
