/* Where Winograd's method applies, what it costs, and how it is cut into tasks. */
#include <math.h>

#include "providers/cpu/conv/plan.h"

enum {
    TILE = PH_WINOGRAD_TILE,
    MAX_DILATION = 32,
    BLOCK_BYTES = 384 << 10,
    /* Below this many products, the time saved is not worth the larger rounding error. */
    LEAST_WORK = 1 << 22,
    MAX_DEPTH = 1 << 16
};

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
           across->x_step == 1 && across->y_step == 1 && across->taps >= 3 && down->taps != 2 &&
           down->taps <= PH_WINOGRAD_MAX_TAPS;
}

/* With a dilation, that many tiles are interleaved. */
static int64_t tile_count(const ph_conv_axis *a, int64_t tile)
{
    return ph_ceil_div(a->outputs, tile * a->dilation) * a->dilation;
}

static ph_winograd_plan geometry_of(const ph_conv_kernels *kernels, const ph_conv_problem *p)
{
    const ph_conv_axis *across = &p->axes[PH_ROW_AXIS], *down = across - 1;
    bool is_long = across->taps > PH_WINOGRAD_MAX_TAPS;
    ph_winograd_plan g = {.taps_down = (int)down->taps,
                          .taps_across = is_long ? TILE : (int)across->taps,
                          .tile_height = down->taps > 1 ? TILE : 1,
                          .segments = is_long ? ph_ceil_div(across->taps, TILE) : 1};
    g.points_down = g.taps_down + g.tile_height - 1;
    g.points_across = g.taps_across + TILE - 1;
    g.halo = g.segments * across->dilation;
    g.lines = tile_count(down, g.tile_height);
    g.line_tiles = tile_count(across, TILE) + g.halo;
    g.tiles = g.lines * g.line_tiles - g.halo;

    int64_t unit =
        (int64_t)kernels->lanes * PH_TILE_WIDTH(kernels->tile_height, kernels->tile_sums);
    int64_t tile_bytes = (int64_t)g.points_down * g.points_across * kernels->element_size *
                         (p->filters.channels + p->filters.maps);
    int64_t block = ph_clamp(BLOCK_BYTES / tile_bytes / unit, ph_ceil_div(48, unit), 8) * unit;
    block = ph_max(block, ph_round_up(2 * g.halo, unit));
    g.block = ph_min(block / across->dilation * across->dilation, g.tiles);
    g.blocks = ph_ceil_div(g.tiles, g.block);
    return g;
}

static int64_t image_count(const ph_conv_problem *p)
{
    return p->filters.groups * p->axes[0].outputs * p->axes[1].outputs;
}

double ph_winograd_cost(const ph_conv_kernels *kernels, const ph_conv_problem *p)
{
    if (!applies(p))
        return HUGE_VAL;
    ph_winograd_plan g = geometry_of(kernels, p);
    int64_t vectors = ph_ceil_div(g.block, kernels->lanes);
    double depth = (double)(p->filters.channels * g.segments), maps = (double)p->filters.maps;
    double products = (depth + 2) * ph_tile_cost(kernels, p->filters.maps, vectors);
    double fetches = depth * maps * kernels->element_size / 32;
    /* Cycles to take a vector through the transforms, for each point. */
    double transform = p->axes[PH_ROW_AXIS].dilation > 1 ? 7 : 4;
    double inputs = (double)p->filters.channels * (double)(vectors + g.halo / kernels->lanes + 1);
    double block = products + fetches + transform * (inputs + maps * (double)vectors);
    return block * g.points_down * g.points_across * (double)g.tiles / (double)g.block *
           (double)image_count(p);
}

/* An odd number of cache lines, so that rows this far apart spread over the cache's sets. */
static int64_t spread(const ph_conv_kernels *kernels, int64_t elements)
{
    int64_t line = PH_ALIGNMENT / kernels->element_size;
    return (ph_ceil_div(elements, line) | 1) * line;
}

static size_t reserve(size_t *total, int64_t count, size_t size)
{
    size_t at = *total;
    *total += ph_align((size_t)count * size);
    return at;
}

static void size_scratch(const ph_conv_kernels *kernels, ph_conv_plan *plan)
{
    const ph_filters *f = &plan->problem.filters;
    ph_winograd_plan *g = &plan->winograd;
    int64_t dilation = plan->problem.axes[PH_ROW_AXIS].dilation, lanes = kernels->lanes;
    int64_t points = (int64_t)g->points_down * g->points_across;
    g->sum_pitch = ph_round_up(g->block, lanes);
    g->input_pitch = ph_round_up(g->sum_pitch + g->halo - dilation, lanes);
    g->sum_point_step = spread(kernels, f->maps * g->sum_pitch);
    g->input_point_step = spread(kernels, f->channels * g->input_pitch);
    g->plane_pitch = spread(kernels, g->input_pitch + 2 * (dilation + lanes));
    g->line_pitch = spread(kernels, TILE * g->plane_pitch);

    size_t size = (size_t)kernels->element_size, *total = &plan->scratch_bytes;
    reserve(total, (g->points_down + 1) * g->line_pitch, size);
    g->planes_at = reserve(total, (int64_t)g->points_down * TILE * g->plane_pitch, size);
    g->inputs_at = reserve(total, points * g->input_point_step, size);
    g->sums_at = reserve(total, points * g->sum_point_step, size);
    g->pieces_at = reserve(total, (g->block + g->halo) / g->line_tiles + 2, sizeof(ph_line_piece));
    plan->packed_bytes = (size_t)(f->groups * f->maps * (points * (plan->depth + 1) + 1)) * size;
}

void ph_plan_winograd(ph_planning *planning, const ph_conv_kernels *kernels, ph_conv_plan *plan)
{
    const ph_conv_problem *p = &plan->problem;
    ph_winograd_plan *g = &plan->winograd;
    *g = geometry_of(kernels, p);
    plan->depth = p->filters.channels * g->segments;
    plan->tasks = image_count(p) * g->blocks;
    size_scratch(kernels, plan);
    int32_t *offsets = PH_NEW_ARRAY(planning->plan, int32_t, (size_t)plan->depth);
    plan->offsets = offsets;
    for (int64_t channel = 0; channel < p->filters.channels; channel++)
        for (int64_t segment = 0; segment < g->segments; segment++)
            *offsets++ =
                (int32_t)(channel * g->input_pitch + segment * p->axes[PH_ROW_AXIS].dilation);
    plan->keeps_filters = p->filters.channels * kernels->lanes * kernels->element_size > 4096;
}
