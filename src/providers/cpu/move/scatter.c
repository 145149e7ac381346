/* PH_SCATTER. Updates may meet at one element, so they are applied in order, on one thread. */
#include <math.h>
#include <string.h>

#include "providers/cpu/cpu.h"
#include "providers/cpu/move/copy.h"
#include "providers/cpu/move/index.h"
#include "providers/cpu/tile/wide.h"

enum { DATA, UPDATES, FIRST_INDEX };
enum { RUN = 256, TILE = 1 << 14 };

typedef struct scatter {
    const void *copy; /* of data to y */
    ph_tiles tiles;
    ph_indices indices;
    int64_t from[PH_TILE_RANK], to[PH_TILE_RANK]; /* strides in bytes */
    ph_scatter_op op;
    phasor_type type;
    bool rows; /* are adjacent in the updates and in y, and have the same indices throughout */
} scatter;

static double combine_reals(ph_scatter_op op, double a, double b)
{
    if (op == PH_SCATTER_ADD || op == PH_SCATTER_MUL)
        return op == PH_SCATTER_ADD ? a + b : a * b;
    return isnan(b) || (op == PH_SCATTER_MIN ? b < a : b > a) ? b : a;
}

static int64_t combine_ints(ph_scatter_op op, int64_t a, int64_t b, int64_t bias)
{
    if (op == PH_SCATTER_ADD || op == PH_SCATTER_MUL)
        return op == PH_SCATTER_ADD ? ph_wrapping_add(a, b) : ph_wrapping_mul(a, b);
    return (op == PH_SCATTER_MIN ? ph_min(a ^ bias, b ^ bias) : ph_max(a ^ bias, b ^ bias)) ^ bias;
}

/* Updates n adjacent elements. */
static void combine(const scatter *s, void *y, const void *x, int64_t n)
{
    const phasor_type type = s->type;
    if (s->op == PH_SCATTER_REPLACE)
        memcpy(y, x, (size_t)n * phasor_type_size(type));
    else if (ph_type_in(type, PH_FLOATS))
        for (int64_t i = 0; i < n; i++)
            ph_store_double(
                type, y, i,
                combine_reals(s->op, ph_load_double(type, y, i), ph_load_double(type, x, i)));
    else
        for (int64_t i = 0; i < n; i++)
            ph_store_int(type, y, i,
                         combine_ints(s->op, ph_load_int(type, y, i), ph_load_int(type, x, i),
                                      ph_order_bias(type)));
}

/* `length` adjacent elements at each of n offsets. */
static void update_run(const scatter *s, char *to, const char *from, const int64_t *offsets,
                       int64_t n, int64_t length)
{
    const int64_t to_step = s->to[s->rows], from_step = s->from[s->rows];
    const bool floats = s->type == PHASOR_FLOAT32;
    if (floats && s->op == PH_SCATTER_REPLACE && length == 1)
        for (int64_t i = 0; i < n; i++)
            memcpy(to + i * to_step + offsets[i], from + i * from_step, sizeof(float));
    else if (floats && s->op == PH_SCATTER_ADD)
        for (int64_t i = 0; i < n; i++)
            for (int64_t k = 0; k < length; k++)
                ((float *)(to + i * to_step + offsets[i]))[k] +=
                    ((const float *)(from + i * from_step))[k];
    else
        for (int64_t i = 0; i < n; i++)
            combine(s, to + i * to_step + offsets[i], from + i * from_step, length);
}

static phasor_status *scatter_tile(const void *state, void *const *at, const int64_t *extents,
                                   const ph_run *run)
{
    const scatter *s = state;
    const int axis = s->rows;
    char *y = at[FIRST_INDEX + s->indices.count];
    int64_t offsets[RUN];
    (void)run;
    for (int64_t plane = 0; plane < extents[2]; plane++)
        for (int64_t row = 0; row < (s->rows ? 1 : extents[1]); row++)
            for (int64_t i = 0; i < extents[axis]; i += RUN) {
                int64_t n = ph_min(RUN, extents[axis] - i), position[] = {0, row, plane};
                position[axis] = i;
                PH_TRY(ph_resolve_indices(&s->indices, at, position, axis, n, offsets));
                update_run(s, y + ph_tile_offset(s->to, position),
                           (const char *)at[UPDATES] + ph_tile_offset(s->from, position), offsets,
                           n, s->rows ? extents[0] : 1);
            }
    return NULL;
}

static phasor_status *run_scatter(const void *state, void *const *operands, const ph_run *run)
{
    const scatter *s = state;
    if (operands[DATA] != operands[FIRST_INDEX + s->indices.count])
        PH_TRY(ph_run_copies(s->copy, operands, run));
    ph_run alone = *run;
    alone.pool = NULL;
    return s->tiles.run ? ph_run_tiles(&s->tiles, operands, &alone) : NULL;
}

static void plan_updates(ph_planning *planning, const ph_bound_step *step, scatter *s)
{
    const ph_scatter_params *params = step->params;
    const int y = step->input_count;
    const int64_t size = (int64_t)phasor_type_size(s->type);
    ph_nest nest;
    ph_nest_init(&nest, &step->operands[UPDATES]->shape, y + 1);
    ph_nest_set(&nest, DATA, params->walk, 0);
    for (int i = UPDATES; i < y; i++)
        ph_nest_set(&nest, i, step->operands[i]->strides,
                    phasor_type_size(step->operands[i]->type));
    ph_nest_set(&nest, y, params->walk, (size_t)size);
    ph_nest_simplify(&nest, PH_KEEP_ORDER);

    const ph_indices indices = ph_plan_indices(planning->plan, step, FIRST_INDEX, &nest);
    for (int k = 0; k < indices.count; k++) {
        indices.items[k].extent = params->index_extents[k];
        indices.items[k].stride = params->index_strides[k] * size;
    }
    s->indices = indices;
    for (int axis = 0; axis < PH_TILE_RANK; axis++) {
        s->from[axis] = nest.axes[axis].strides[UPDATES];
        s->to[axis] = nest.axes[axis].strides[y];
    }
    s->rows = ph_indices_hold(&s->indices, 0) && s->from[0] == size && s->to[0] == size;
    ph_cut cut = ph_cut_nest(&nest, TILE, TILE);
    s->tiles = ph_plan_tiles(planning->plan, &nest, &cut, (ph_tile_work){scatter_tile, s, 4, 0});
}

static ph_kernel prepare_scatter(ph_planning *planning, const ph_bound_step *step)
{
    const ph_scatter_params *params = step->params;
    const ph_array *data = ph_bound_input(step, DATA), *y = ph_bound_output(step, 0);
    ph_copies copies = {0};
    ph_add_copy(planning, &copies, y->type, &y->shape, (ph_patch){DATA, 0, data->strides},
                (ph_patch){step->input_count, 0, y->strides});
    scatter *s = PH_NEW(planning->plan, scatter);
    *s = (scatter){.copy = copies.first,
                   .indices.count = step->input_count - FIRST_INDEX,
                   .op = (ph_scatter_op)params->op,
                   .type = y->type};
    if (ph_array_count(ph_bound_input(step, UPDATES)) > 0)
        plan_updates(planning, step, s);
    bool read_once = true;
    for (int i = UPDATES; i < step->input_count; i++)
        read_once &= step->operands[i]->buffer != data->buffer;
    return (ph_kernel){
        .name = "scatter", .run = run_scatter, .state = s, .in_place_inputs = read_once};
}

const ph_kernel_family ph_cpu_scatter = {PH_SCATTER, ph_takes_any_input, prepare_scatter};
