/* Winograd convolution, with a tile in each lane.
 *
 * For each channel, a task transforms down the columns of x into padded lines, and along those into
 * a row of values for each point. Then each point is a product over the channels. Each map goes
 * back the same way: along the rows into lines, and down their columns into y. */
#include "providers/cpu/conv/points.h"
#include "providers/cpu/conv/quads.h"
#include "providers/cpu/conv/tiles.h"

enum { TILE = PH_WINOGRAD_TILE, MAX_POINTS = PH_WINOGRAD_MAX_POINTS };

typedef struct piece_list {
    ph_line_piece *first, *end;
} piece_list;

typedef struct block {
    const ph_conv_problem *problem;
    const ph_winograd_plan *g;
    int64_t first, tiles, dilation;
    /* Whether a tile's lane is of no concern, since no product reaches over to another tile. */
    bool shuffled;
    real *lines, *planes;
    real *levels; /* as in ph_winograd_share */
    real *spare; /* a line of zeros for the rows that x lacks, then a sink for those that y lacks */
    piece_list in_x, in_y;
} block;

/* ---- Where a block's lines lie in x or y ---- */

static piece_list list_pieces(const block *b, bool of_inputs, ph_line_piece *room)
{
    const ph_winograd_plan *g = b->g;
    const ph_conv_axis *across = &b->problem->axes[PH_ROW_AXIS], *down = across - 1;
    int64_t end = b->first + b->tiles + (of_inputs ? g->halo : 0);
    int64_t width = of_inputs ? across->inputs : across->outputs;
    int64_t height = of_inputs ? down->inputs : down->outputs;
    int64_t rows = of_inputs ? g->points_down : g->tile_height;
    piece_list list = {room, room};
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
        int64_t row = top + first * down->dilation, column = at - origin;
        int64_t offset = row * (of_inputs ? down->x_step : down->y_step) + column;
        *list.end++ = (ph_line_piece){at, count, (int)first, (int)last, offset, row, column};
    }
    return list;
}

/* ---- Inputs ---- */

PH_INLINE void read_columns(int points, const block *b, const real *x)
{
    const ph_conv_axis *down = &b->problem->axes[PH_ROW_AXIS - 1];
    int64_t pitch = b->g->line_pitch, step = down->dilation * down->x_step;
    ph_activation before = b->problem->before;
    for (const ph_line_piece *piece = b->in_x.first; piece < b->in_x.end; piece++) {
        const real *rows[MAX_POINTS];
        PH_UNROLL
        for (int r = 0; r < points; r++)
            rows[r] = r >= piece->first && r < piece->end
                          ? x + piece->offset + (r - piece->first) * step
                          : b->spare;
        real *to = b->lines + piece->at, *levels = b->levels + piece->at;
        int64_t count = piece->count, last = ph_max(count - LANES, 0);
        for (int64_t i = 0;; i = ph_min(i + LANES, last)) {
            vec d[MAX_POINTS], values[MAX_POINTS];
            PH_UNROLL
            for (int r = 0; r < points; r++) {
                d[r] = load_some(rows[r] + i, count);
            }
            activate_all(d, points, &before);
            PH_UNROLL
            for (int r = 0; r < points; r++)
                vstore(levels + r * pitch + i, vload(levels + r * pitch + i) + vabs(d[r]));
            if (points > 1)
                transform_inputs(points, d, values);
            PH_UNROLL
            for (int r = 0; r < points; r++)
                vstore(to + r * pitch + i, points > 1 ? values[r] : d[r]);
            if (i == last)
                break;
        }
    }
}

/* With a dilation, element j of that many tiles is a run of neighbours. */
typedef struct run_steps {
    int64_t tile, element;
} run_steps;

/* In rising order, since each run's last move of `width` runs over. */
PH_INLINE void move_runs(int width, real *to, run_steps to_steps, const real *from,
                         run_steps from_steps, int64_t tiles, int64_t dilation)
{
    for (int64_t tile = 0; tile < tiles; tile += dilation) {
        real *out = to + tile * to_steps.tile;
        const real *in = from + tile * from_steps.tile;
        PH_UNROLL
        for (int j = 0; j < TILE; j++) {
            int64_t i = 0;
            do
                memcpy(out + j * to_steps.element + i, in + j * from_steps.element + i,
                       (size_t)width * sizeof(real));
            while (width == LANES && (i += LANES) < dilation);
        }
    }
}

/* Wide stores that straddle cache lines are slow, so short runs take narrow ones. */
#define WITH_MOVE(dilation, function, ...)                                                         \
    ((dilation) <= LANES / 4   ? function(LANES / 4, __VA_ARGS__)                                  \
     : (dilation) <= LANES / 2 ? function(LANES / 2, __VA_ARGS__)                                  \
                               : function(LANES, __VA_ARGS__))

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
    WITH_MOVE(dilation, move_runs, planes, (run_steps){1, pitch}, line, (run_steps){TILE, dilation},
              count, dilation);
}

PH_INLINE void transform_lines(int points, const block *b, real *to)
{
    const ph_winograd_plan *g = b->g;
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
            transform_inputs(points, d, values);
            PH_UNROLL
            for (int j = 0; j < points; j++)
                vstore(to + j * step + tile, values[j]);
        }
    }
}

static PH_NOINLINE void transform_channel(const block *b, const real *x, real *inputs)
{
    const ph_winograd_plan *g = b->g;
    if (g->points_down == 1)
        read_columns(1, b, x);
    else if (g->points_down == 5)
        read_columns(5, b, x);
    else
        read_columns(6, b, x);
    for (int64_t r = 0; r < g->points_down && !b->shuffled; r++)
        split_line(b, b->lines + r * g->line_pitch, b->planes + r * TILE * g->plane_pitch);
    WITH_POINTS(g->points_across, transform_lines, b, inputs);
}

/* ---- Outputs ---- */

PH_INLINE void restore_lines(int points, const block *b, const real *sums)
{
    const ph_winograd_plan *g = b->g;
    int64_t step = g->sum_point_step, pitch = g->plane_pitch, count = b->tiles;
    bool shuffled = b->shuffled, dilated = b->dilation > 1;
    for (int64_t r = 0; r < g->points_down; r++, sums += points * step) {
        real *line = b->lines + r * g->line_pitch, *planes = b->planes + r * TILE * pitch;
        for (int64_t tile = 0; tile < count; tile += LANES) {
            vec m[MAX_POINTS], quad[TILE];
            PH_UNROLL
            for (int j = 0; j < points; j++)
                m[j] = vload(sums + j * step + tile);
            transform_outputs(points, TILE, m, quad);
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

/* Undoes split_line for a dilation. */
static void merge_line(const block *b, real *line, const real *planes)
{
    WITH_MOVE(b->dilation, move_runs, line, (run_steps){TILE, b->dilation}, planes,
              (run_steps){1, b->g->plane_pitch}, b->tiles, b->dilation);
}

PH_INLINE void write_columns(int points, int height, const block *b, real *y, const real *addend,
                             real bias)
{
    const ph_conv_axis *down = &b->problem->axes[PH_ROW_AXIS - 1];
    int64_t pitch = b->g->line_pitch, step = down->dilation * down->y_step;
    ph_activation activation = b->problem->activation;
    for (const ph_line_piece *piece = b->in_y.first; piece < b->in_y.end; piece++) {
        real *rows[TILE];
        const real *addends[TILE];
        PH_UNROLL
        for (int r = 0; r < height; r++) {
            rows[r] = r < piece->end ? y + piece->offset + r * step : b->spare;
            addends[r] = addend && r < piece->end ? addend + piece->offset + r * step : b->spare;
        }
        const real *from = b->lines + piece->at;
        int64_t count = piece->count, last = ph_max(count - LANES, 0);
        for (int64_t i = 0;; i = ph_min(i + LANES, last)) {
            vec m[MAX_POINTS], out[TILE];
            PH_UNROLL
            for (int r = 0; r < points; r++)
                m[r] = vload(from + r * pitch + i);
            if (points > 1)
                transform_outputs(points, height, m, out);
            PH_UNROLL
            for (int r = 0; r < height; r++)
                out[r] = (points > 1 ? out[r] : m[r]) + bias;
            if (addend) {
                PH_UNROLL
                for (int r = 0; r < height; r++) {
                    out[r] += load_some(addends[r] + i, count);
                }
            }
            activate_all(out, height, &activation);
            PH_UNROLL
            for (int r = 0; r < height; r++) {
                store_some(rows[r] + i, out[r], count);
            }
            if (i == last)
                break;
        }
    }
}

static PH_NOINLINE void restore_map(const block *b, const real *sums, real *y, const real *addend,
                                    real bias)
{
    const ph_winograd_plan *g = b->g;
    WITH_POINTS(g->points_across, restore_lines, b, sums);
    for (int64_t r = 0; r < g->points_down && b->dilation > 1; r++)
        merge_line(b, b->lines + r * g->line_pitch, b->planes + r * TILE * g->plane_pitch);
#define FORM(points, height)                                                                       \
    if (g->points_down == (points) && g->tile_height == (height))                                  \
    write_columns(points, height, b, y, addend, bias)
    FORM(1, 1);
    FORM(5, 3);
    FORM(5, 4);
    FORM(6, 2);
    FORM(6, 3);
    FORM(6, 4);
#undef FORM
}

/* ---- Fetching ahead. The transforms wait on memory, and the products leave it idle. ---- */

static void wish_for_run(wish_list *list, const void **limit, const real *run, int64_t count)
{
    enum { LINE = PH_ALIGNMENT / sizeof(real) };
    if (limit - list->end < count / LINE + 2)
        return;
    const void **next = list->end;
    for (int64_t i = 0; i < count; i += LINE)
        *next++ = run + i;
    *next++ = run + count - 1;
    list->end = next;
}

static void wish_for_pieces(wish_list *list, const void **limit, piece_list pieces,
                            const real *first, int64_t row_step, int64_t step, int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        for (const ph_line_piece *piece = pieces.first; piece < pieces.end; piece++)
            for (int64_t r = 0; r < piece->end - piece->first; r++)
                wish_for_run(list, limit, first + i * step + piece->offset + r * row_step,
                             piece->count);
}

/* ---- Tasks ---- */

typedef struct task {
    const ph_conv_call *call;
    block block;
    char *scratch;
    int64_t group, first_map, end_map;
    const real *x, *w; /* of the group */
    real *y;
    piece_list upcoming; /* in x, of the block that is likely to follow */
} task;

/* What the pass's maps are about to need, and its share of what the next task will. */
static wish_list make_wishes(const task *t, int64_t map, int64_t maps)
{
    const ph_conv_plan *plan = t->call->plan;
    const ph_conv_problem *p = &plan->problem;
    const ph_conv_axis *down = &p->axes[PH_DOWN_AXIS];
    const void **room = (const void **)(t->scratch + plan->winograd.wishes_at);
    const void **limit = room + plan->winograd.most_wishes;
    wish_list list = {room, room, 0};
    for (int64_t m = map + maps; plan->borrows && m < ph_min(map + 2 * maps, t->end_map); m++)
        wish_for_run(&list, limit, t->w + m * p->filters.map_step,
                     ph_has_dense_filters(p) ? ph_filter_depth(p) : 1);
    if (!plan->winograd.next_block)
        return list;
    const real *y = t->y + map * p->y_channel, *addend = addend_at(t->call, y);
    int64_t row_step = down->dilation * down->y_step;
    if (addend && t->call->addend != t->call->x)
        wish_for_pieces(&list, limit, t->block.in_y, addend, row_step, p->y_channel, maps);
    wish_for_pieces(&list, limit, t->block.in_y, y, row_step, p->y_channel, maps);
    int64_t first = map * p->filters.channels / p->filters.maps;
    int64_t end = (map + maps) * p->filters.channels / p->filters.maps;
    wish_for_pieces(&list, limit, t->upcoming, t->x + first * p->x_channel,
                    down->dilation * down->x_step, p->x_channel, end - first);
    return list;
}

static const real *filters_of(const task *t, int64_t map, int64_t maps)
{
    const ph_conv_plan *plan = t->call->plan;
    const ph_winograd_plan *g = &plan->winograd;
    const ph_filters *f = &plan->problem.filters;
    if (!plan->borrows)
        return (const real *)t->call->packed +
               (t->group * ph_ceil_div(f->maps, g->pass_maps) + map / g->pass_maps) * g->pass_size;
    real *filters = (real *)(t->scratch + g->filters_at);
    PH_VARIANT(ph_transform_filters)(plan, t->w + map * f->map_step, maps, filters);
    return filters;
}

static void make_maps(const task *t, int64_t first, int64_t maps)
{
    static const ph_activation none = {0};
    const ph_conv_plan *plan = t->call->plan;
    const ph_conv_problem *p = &plan->problem;
    const ph_winograd_plan *g = &plan->winograd;
    real *sums = (real *)(t->scratch + g->sums_at);
    wish_list wishes = make_wishes(t, first, maps);
    int64_t tiles =
        (int64_t)g->points_down * g->points_across * ph_max(maps / TILE_HEIGHT, 1) *
        ph_ceil_div(t->block.tiles, (int64_t)LANES * PH_TILE_WIDTH(TILE_HEIGHT, TILE_SUMS));
    wishes.pace = ph_min(ph_ceil_div(wishes.end - wishes.next, 2 * tiles), plan->depth);
    row_product product = {.weights = filters_of(t, first, maps),
                           .in = (const real *)(t->scratch + g->inputs_at),
                           .out = sums,
                           .offsets = plan->offsets,
                           .depth = plan->depth,
                           .filters = maps,
                           .out_step = g->sum_pitch,
                           .width = ph_round_up(t->block.tiles, LANES),
                           .groups = 1,
                           .activation = &none,
                           .keeps_filters = plan->keeps_filters,
                           .wishes = &wishes};
    for (int point = 0; point < g->points_down * g->points_across; point++) {
        PH_VARIANT(ph_conv_along_rows)(&product);
        product.weights += point_step_of(plan, maps);
        product.in += g->input_point_step;
        product.out += g->sum_point_step;
    }
    const real *bias = t->call->bias;
    for (int64_t map = first; map < first + maps; map++, sums += g->sum_pitch) {
        real *y = t->y + map * p->y_channel;
        restore_map(&t->block, sums, y, addend_at(t->call, y),
                    bias ? bias[(t->group * p->filters.maps + map) * p->filters.bias_step] : 0);
    }
}

static block block_of(const ph_conv_plan *plan, char *scratch, int64_t index)
{
    const ph_winograd_plan *g = &plan->winograd;
    return (block){&plan->problem,
                   g,
                   index * g->block,
                   ph_min(g->tiles - index * g->block, g->block),
                   .dilation = plan->problem.axes[PH_ROW_AXIS].dilation,
                   .shuffled = g->halo == 1,
                   .lines = (real *)scratch,
                   .planes = (real *)(scratch + g->planes_at),
                   .levels = (real *)(scratch + g->levels_at),
                   .spare = (real *)scratch + g->points_down * g->line_pitch};
}

static task open_task(const ph_conv_call *call, int64_t index, int thread)
{
    const ph_conv_problem *p = &call->plan->problem;
    const ph_filters *f = &p->filters;
    const ph_winograd_plan *g = &call->plan->winograd;
    task t = {call, .scratch = call->scratch + (size_t)thread * call->thread_bytes};
    t.first_map = index % g->map_tasks * g->task_maps;
    t.end_map = ph_min(t.first_map + g->task_maps, f->maps);
    index /= g->map_tasks;
    t.block = block_of(call->plan, t.scratch, index % g->blocks);
    t.block.in_x = list_pieces(&t.block, true, (ph_line_piece *)(t.scratch + g->pieces_at));
    t.block.in_y = list_pieces(&t.block, false, t.block.in_x.end);
    if (g->next_block && index % g->blocks + g->next_block < g->blocks) {
        block next = block_of(call->plan, t.scratch, index % g->blocks + g->next_block);
        t.upcoming = list_pieces(&next, true, t.block.in_y.end);
    }

    int64_t image = index / g->blocks, inner = image % p->axes[1].outputs;
    int64_t outer = image / p->axes[1].outputs % p->axes[0].outputs;
    t.group = image / p->axes[1].outputs / p->axes[0].outputs;
    t.x = (const real *)call->x + p->x_offset + outer * p->axes[0].x_step +
          inner * p->axes[1].x_step + t.group * f->channels * p->x_channel;
    t.y = (real *)call->y + p->y_offset + outer * p->axes[0].y_step + inner * p->axes[1].y_step +
          t.group * f->maps * p->y_channel;
    if (call->plan->borrows)
        t.w = (const real *)call->w + f->offset + t.group * f->group_step;
    return t;
}

void PH_VARIANT(ph_winograd_task)(void *context, size_t index, int thread)
{
    const task t = open_task(context, (int64_t)index, thread);
    const ph_conv_problem *p = t.block.problem;
    const ph_winograd_plan *g = t.block.g;
    real *inputs = (real *)(t.scratch + g->inputs_at);
    memset(t.scratch, 0, g->inputs_at); /* the padding, which is the same for every channel */
    for (int64_t channel = 0; channel < p->filters.channels; channel++)
        transform_channel(&t.block, t.x + channel * p->x_channel,
                          inputs + channel * g->input_pitch);
    for (int64_t map = t.first_map; map < t.end_map; map += g->pass_maps)
        make_maps(&t, map, ph_min(t.end_map - map, g->pass_maps));
    PH_VARIANT(ph_winograd_refine)
    (&(ph_winograd_share){t.call, t.x, t.y, t.group, t.first_map, t.end_map, t.block.in_y.first,
                          t.block.in_y.end, t.block.levels, inputs});
}
