/* Winograd convolution, with a tile in each lane.
 *
 * For each channel, a task transforms down the columns of x into padded lines, and along those into
 * a row of values for each point. Then each point is a product over the channels. Each map goes
 * back the same way: along the rows into lines, and down their columns into y. */
#include "providers/cpu/conv/points.h"
#include "providers/cpu/conv/quads.h"
#include "providers/cpu/conv/tiles.h"

enum { TILE = PH_WINOGRAD_TILE, MAX_POINTS = PH_WINOGRAD_MAX_POINTS };

typedef struct block {
    const ph_conv_problem *problem;
    const ph_winograd_plan *g;
    int64_t first, tiles, dilation;
    /* Whether a tile's lane is of no concern, since no product reaches over to another tile. */
    bool shuffled;
    real *lines, *planes;
    real *spare; /* a line of zeros for the rows that x lacks, then a sink for those that y lacks */
    ph_line_piece *pieces, *pieces_end;
} block;

/* Calls `function` with the taps as a constant. */
#define WITH_TAPS(taps, function, ...)                                                             \
    ((taps) == 3   ? function(3, __VA_ARGS__)                                                      \
     : (taps) == 4 ? function(4, __VA_ARGS__)                                                      \
                   : function(5, __VA_ARGS__))

/* ---- Where a block's lines lie in x or y ---- */

static void list_pieces(block *b, bool of_inputs)
{
    const ph_winograd_plan *g = b->g;
    const ph_conv_axis *across = &b->problem->axes[PH_ROW_AXIS], *down = across - 1;
    int64_t end = b->first + b->tiles + (of_inputs ? g->halo : 0);
    int64_t width = of_inputs ? across->inputs : across->outputs;
    int64_t height = of_inputs ? down->inputs : down->outputs;
    int64_t rows = of_inputs ? g->points_down : g->tile_height;
    b->pieces_end = b->pieces;
    for (int64_t line = b->first / g->line_tiles; line * g->line_tiles < end; line++) {
        int64_t origin = (line * g->line_tiles - b->first) * TILE + (of_inputs ? across->pad : 0);
        int64_t at = ph_max(origin, 0),
                count = ph_min(origin + width, (end - b->first) * TILE) - at;
        int64_t top = line / down->dilation * down->dilation * g->tile_height +
                      line % down->dilation - (of_inputs ? down->pad : 0);
        int64_t first = ph_ceil_div(ph_max(-top, 0), down->dilation);
        int64_t last = ph_min(ph_ceil_div(ph_max(height - top, 0), down->dilation), rows);
        if (count <= 0 || first >= last)
            continue;
        int64_t offset = (top + first * down->dilation) * (of_inputs ? down->x_step : down->y_step);
        *b->pieces_end++ = (ph_line_piece){at, count, (int)first, (int)last, offset + at - origin};
    }
}

/* ---- Inputs ---- */

PH_INLINE void read_columns(int taps, const block *b, const real *x)
{
    const ph_conv_axis *down = &b->problem->axes[PH_ROW_AXIS - 1];
    int points = taps == 1 ? 1 : taps + TILE - 1;
    int64_t pitch = b->g->line_pitch, step = down->dilation * down->x_step;
    int64_t ahead = b->problem->x_channel;
    for (const ph_line_piece *piece = b->pieces; piece < b->pieces_end; piece++) {
        const real *rows[MAX_POINTS];
        PH_UNROLL
        for (int r = 0; r < points; r++)
            rows[r] = r >= piece->first && r < piece->end
                          ? x + piece->offset + (r - piece->first) * step
                          : b->spare;
        real *to = b->lines + piece->at;
        int64_t count = piece->count, last = ph_max(count - LANES, 0);
        for (int64_t i = 0;; i = ph_min(i + LANES, last)) {
            vec d[MAX_POINTS], values[MAX_POINTS];
            PH_UNROLL
            for (int r = 0; r < points; r++) {
                d[r] = count < LANES ? vload_first(rows[r], (size_t)count) : vload(rows[r] + i);
                __builtin_prefetch(
                    (const void *)((uintptr_t)(rows[r] + i) + (uintptr_t)ahead * sizeof(real)));
            }
            if (taps > 1)
                transform_inputs(taps, d, values);
            PH_UNROLL
            for (int r = 0; r < points; r++)
                vstore(to + r * pitch + i, taps > 1 ? values[r] : d[r]);
            if (i == last)
                break;
        }
    }
}

/* Plane j gets element j of each tile of a line. */
static void split_line(const block *b, const real *line, real *planes)
{
    int64_t pitch = b->g->plane_pitch, count = b->tiles + b->g->halo, dilation = b->dilation;
    if (dilation == 1) {
        for (int64_t tile = 0; tile < count; tile += LANES) {
            vec quad[TILE];
            load_quads(line + TILE * tile, quad);
            PH_UNROLL
            for (int j = 0; j < TILE; j++)
                vstore(planes + j * pitch + tile, quad[j]);
        }
        return;
    }
    for (int64_t tile = 0; tile < count; tile += dilation) {
        for (int64_t i = 0; i < dilation; i += LANES) {
            PH_UNROLL
            for (int j = 0; j < TILE; j++)
                vstore(planes + j * pitch + tile + i, vload(line + TILE * tile + j * dilation + i));
        }
    }
}

PH_INLINE void transform_lines(int taps, const block *b, real *to)
{
    const ph_winograd_plan *g = b->g;
    int points = taps + TILE - 1;
    int64_t step = g->input_point_step, pitch = g->plane_pitch, dilation = b->dilation;
    int64_t count = ph_round_up(b->tiles, LANES) + g->halo - dilation;
    bool shuffled = b->shuffled;
    for (int64_t r = 0; r < g->points_down; r++, to += points * step) {
        const real *line = b->lines + r * g->line_pitch, *planes = b->planes + r * TILE * pitch;
        for (int64_t tile = 0; tile < count; tile += LANES) {
            vec d[MAX_POINTS], values[MAX_POINTS];
            if (shuffled) {
                load_shuffled_quads(line + TILE * tile, d);
                load_shuffled_quads(line + TILE * (tile + 1), d + TILE);
            } else {
                PH_UNROLL
                for (int j = 0; j < points; j++)
                    d[j] = vload(planes + j % TILE * pitch + j / TILE * dilation + tile);
            }
            transform_inputs(taps, d, values);
            PH_UNROLL
            for (int j = 0; j < points; j++)
                vstore(to + j * step + tile, values[j]);
        }
    }
}

static PH_NOINLINE void transform_channel(const block *b, const real *x, real *inputs)
{
    const ph_winograd_plan *g = b->g;
    if (g->taps_down == 1)
        read_columns(1, b, x);
    else
        WITH_TAPS(g->taps_down, read_columns, b, x);
    for (int64_t r = 0; r < g->points_down && !b->shuffled; r++)
        split_line(b, b->lines + r * g->line_pitch, b->planes + r * TILE * g->plane_pitch);
    WITH_TAPS(g->taps_across, transform_lines, b, inputs);
}

/* ---- Outputs ---- */

PH_INLINE void restore_lines(int taps, const block *b, const real *sums)
{
    const ph_winograd_plan *g = b->g;
    int points = taps + TILE - 1;
    int64_t step = g->sum_point_step, pitch = g->plane_pitch, count = b->tiles;
    bool shuffled = b->shuffled, dilated = b->dilation > 1;
    for (int64_t r = 0; r < g->points_down; r++, sums += points * step) {
        real *line = b->lines + r * g->line_pitch, *planes = b->planes + r * TILE * pitch;
        for (int64_t tile = 0; tile < count; tile += LANES) {
            vec m[MAX_POINTS], quad[TILE];
            PH_UNROLL
            for (int j = 0; j < points; j++)
                m[j] = vload(sums + j * step + tile);
            transform_outputs(taps, m, quad);
            if (shuffled) {
                store_shuffled_quads(line + TILE * tile, quad);
            } else if (!dilated) {
                store_quads(line + TILE * tile, quad);
            } else {
                PH_UNROLL
                for (int j = 0; j < TILE; j++)
                    vstore(planes + j * pitch + tile, quad[j]);
            }
        }
    }
}

/* Undoes split_line for a dilation. In rising order, since each run's last vector runs over. */
static void merge_line(const block *b, real *line, const real *planes)
{
    int64_t pitch = b->g->plane_pitch, dilation = b->dilation, count = b->tiles;
    for (int64_t tile = 0; tile < count; tile += dilation) {
        PH_UNROLL
        for (int j = 0; j < TILE; j++) {
            int64_t i = 0;
            do
                vstore(line + TILE * tile + j * dilation + i, vload(planes + j * pitch + tile + i));
            while ((i += LANES) < dilation);
        }
    }
}

PH_INLINE void write_columns(int taps, const block *b, real *y, real bias)
{
    const ph_conv_axis *down = &b->problem->axes[PH_ROW_AXIS - 1];
    int points = taps == 1 ? 1 : taps + TILE - 1, height = taps == 1 ? 1 : TILE;
    int64_t pitch = b->g->line_pitch, step = down->dilation * down->y_step;
    int64_t ahead = b->problem->y_channel;
    ph_activation activation = b->problem->activation;
    for (const ph_line_piece *piece = b->pieces; piece < b->pieces_end; piece++) {
        real *rows[TILE];
        PH_UNROLL
        for (int r = 0; r < height; r++)
            rows[r] = r < piece->end ? y + piece->offset + r * step : b->spare;
        const real *from = b->lines + piece->at;
        int64_t count = piece->count, last = ph_max(count - LANES, 0);
        for (int64_t i = 0;; i = ph_min(i + LANES, last)) {
            vec m[MAX_POINTS], out[TILE];
            PH_UNROLL
            for (int r = 0; r < points; r++)
                m[r] = vload(from + r * pitch + i);
            if (taps > 1)
                transform_outputs(taps, m, out);
            PH_UNROLL
            for (int r = 0; r < height; r++)
                out[r] = (taps > 1 ? out[r] : m[r]) + bias;
            activate_all(out, height, &activation);
            PH_UNROLL
            for (int r = 0; r < height; r++) {
                __builtin_prefetch(
                    (const void *)((uintptr_t)(rows[r] + i) + (uintptr_t)ahead * sizeof(real)), 1);
                if (count < LANES)
                    vstore_first(rows[r], out[r], (size_t)count);
                else
                    vstore(rows[r] + i, out[r]);
            }
            if (i == last)
                break;
        }
    }
}

static PH_NOINLINE void restore_map(const block *b, const real *sums, real *y, real bias)
{
    const ph_winograd_plan *g = b->g;
    WITH_TAPS(g->taps_across, restore_lines, b, sums);
    for (int64_t r = 0; r < g->points_down && b->dilation > 1; r++)
        merge_line(b, b->lines + r * g->line_pitch, b->planes + r * TILE * g->plane_pitch);
    if (g->taps_down == 1)
        write_columns(1, b, y, bias);
    else
        WITH_TAPS(g->taps_down, write_columns, b, y, bias);
}

/* ---- Tasks ---- */

static void multiply(const ph_conv_plan *plan, const block *b, const real *weights,
                     const real *inputs, real *sums)
{
    static const ph_activation none = {0};
    const ph_winograd_plan *g = b->g;
    row_product product = {.offsets = plan->offsets,
                           .depth = plan->depth,
                           .filters = plan->problem.filters.maps,
                           .out_step = g->sum_pitch,
                           .width = ph_round_up(b->tiles, LANES),
                           .groups = 1,
                           .activation = &none,
                           .keeps_filters = plan->keeps_filters};
    for (int64_t point = 0; point < (int64_t)g->points_down * g->points_across; point++) {
        product.weights = weights + point * product.filters * (plan->depth + 1);
        product.in = inputs + point * g->input_point_step;
        product.out = sums + point * g->sum_point_step;
        PH_VARIANT(ph_conv_along_rows)(&product);
    }
}

void PH_VARIANT(ph_winograd_task)(void *context, size_t task, int thread)
{
    const ph_conv_call *call = context;
    const ph_conv_problem *p = &call->plan->problem;
    const ph_filters *f = &p->filters;
    const ph_winograd_plan *g = &call->plan->winograd;
    char *scratch = call->scratch + (size_t)thread * call->thread_bytes;
    real *inputs = (real *)(scratch + g->inputs_at), *sums = (real *)(scratch + g->sums_at);
    block b = {p,
               g,
               (int64_t)task % g->blocks * g->block,
               .dilation = p->axes[PH_ROW_AXIS].dilation,
               .shuffled = g->halo == 1,
               .lines = (real *)scratch,
               .planes = (real *)(scratch + g->planes_at),
               .spare = (real *)scratch + g->points_down * g->line_pitch,
               .pieces = (ph_line_piece *)(scratch + g->pieces_at)};
    b.tiles = ph_min(g->tiles - b.first, g->block);

    int64_t image = (int64_t)task / g->blocks, inner = image % p->axes[1].outputs;
    int64_t outer = image / p->axes[1].outputs % p->axes[0].outputs;
    int64_t group = image / p->axes[1].outputs / p->axes[0].outputs;
    const real *x = (const real *)call->x + p->x_offset + outer * p->axes[0].x_step +
                    inner * p->axes[1].x_step + group * f->channels * p->x_channel;
    real *y = (real *)call->y + p->y_offset + outer * p->axes[0].y_step +
              inner * p->axes[1].y_step + group * f->maps * p->y_channel;
    const real *biases =
        (const real *)call->packed +
        group * f->maps * ((call->plan->depth + 1) * g->points_down * g->points_across + 1);

    memset(scratch, 0, g->inputs_at); /* the padding, which is the same for every channel */
    list_pieces(&b, true);
    for (int64_t channel = 0; channel < f->channels; channel++)
        transform_channel(&b, x + channel * p->x_channel, inputs + channel * g->input_pitch);
    multiply(call->plan, &b, biases + f->maps, inputs, sums);
    list_pieces(&b, false);
    for (int64_t map = 0; map < f->maps; map++)
        restore_map(&b, sums + map * g->sum_pitch, y + map * p->y_channel, biases[map]);
}
