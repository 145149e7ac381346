/* PH_GATHER. */
#include <string.h>

#include "providers/cpu/cpu.h"
#include "providers/cpu/move/index.h"

enum { RUN = 256, TILE = 1 << 14 };

/* What is picked is an element, or a whole row if that is adjacent and has the same indices. */
typedef struct gather {
    ph_indices indices;
    int64_t from[PH_TILE_RANK], to[PH_TILE_RANK]; /* strides in bytes */
    size_t size;
    int axis;       /* along which the indices are read: 1 for whole rows */
    bool repeats;   /* they are the same along the next axis out */
    bool is_direct; /* suits pick_directly */
} gather;

PH_INLINE void pick(char *to, int64_t to_step, const char *from, int64_t from_step,
                    const int64_t *offsets, int64_t n, size_t size)
{
    int64_t i = 0;
    for (; n - i >= 4; i += 4) {
        PH_UNROLL
        for (int k = 0; k < 4; k++)
            memcpy(to + (i + k) * to_step, from + (i + k) * from_step + offsets[i + k], size);
    }
    for (; i < n; i++)
        memcpy(to + i * to_step, from + i * from_step + offsets[i], size);
}

static void pick_run(const gather *g, void *const *at, const int64_t *start, const int64_t *offsets,
                     int64_t n, size_t size)
{
    char *to = (char *)at[g->indices.count + 1] + ph_tile_offset(g->to, start);
    const char *from = (const char *)at[0] + ph_tile_offset(g->from, start);
    int64_t to_step = g->to[g->axis], from_step = g->from[g->axis];
    if (size == 4 && to_step == 4 && from_step == 0)
        pick(to, 4, from, 0, offsets, n, 4);
    else if (size == 4)
        pick(to, to_step, from, from_step, offsets, n, 4);
    else if (size == 8)
        pick(to, to_step, from, from_step, offsets, n, 8);
    else
        pick(to, to_step, from, from_step, offsets, n, size);
}

/* The usual case of indices that each serve once, and pick from a row. Gives up at one that is
 * negative or wrong. */
static bool pick_directly(const gather *g, void *const *at, const int64_t *start, int64_t n)
{
    const ph_index index = g->indices.items[0];
    const int64_t *given =
        (const void *)((const char *)at[1] + ph_tile_offset(index.strides, start));
    const char *from = (const char *)at[0] + ph_tile_offset(g->from, start);
    char *to = (char *)at[2] + ph_tile_offset(g->to, start);
    for (int64_t i = 0; i < n; i++) {
        if ((uint64_t)given[i] >= (uint64_t)index.extent)
            return false;
        memcpy(to + 4 * i, from + 4 * given[i], 4);
    }
    return true;
}

static phasor_status *gather_tile(const void *state, void *const *at, const int64_t *extents,
                                  const ph_run *run)
{
    const gather *g = state;
    const int axis = g->axis;
    size_t size = g->size * (size_t)(axis == 0 ? 1 : extents[0]);
    int64_t offsets[RUN], position[PH_TILE_RANK] = {0};
    (void)run;
    for (int64_t plane = 0; plane < (axis == 0 ? extents[2] : 1); plane++)
        for (int64_t i = 0; i < extents[axis]; i += RUN)
            for (int64_t line = 0; line < extents[axis + 1]; line++) {
                int64_t n = ph_min(RUN, extents[axis] - i);
                position[2] = plane;
                position[axis] = i;
                position[axis + 1] = line;
                if (g->is_direct && pick_directly(g, at, position, n))
                    continue;
                if (line == 0 || !g->repeats)
                    PH_TRY(ph_resolve_indices(&g->indices, at, position, axis, n, offsets));
                pick_run(g, at, position, offsets, n, size);
            }
    return NULL;
}

static ph_kernel prepare_gather(ph_planning *planning, const ph_bound_step *step)
{
    const ph_array *data = ph_bound_input(step, 0), *y = ph_bound_output(step, 0);
    const int count = step->input_count - 1;
    const int64_t size = (int64_t)phasor_type_size(y->type);
    int64_t moving[PH_MAX_RANK];
    for (int axis = 0; axis < y->shape.rank; axis++)
        moving[axis] = ph_array_dim(data, count + axis) == 1 ? 0 : data->strides[count + axis];
    ph_nest nest;
    ph_nest_init(&nest, &y->shape, count + 2);
    for (int i = 0; i < count + 2; i++)
        ph_nest_set(&nest, i, i == 0 ? moving : step->operands[i]->strides,
                    phasor_type_size(step->operands[i]->type));
    ph_nest_simplify(&nest, count + 1);

    gather *g = PH_NEW(planning->plan, gather);
    *g = (gather){ph_plan_indices(planning->plan, step, 1, &nest), .size = (size_t)size};
    for (int k = 0; k < count; k++) {
        g->indices.items[k].extent = ph_array_dim(data, k);
        g->indices.items[k].stride = ph_array_dim(data, k) > 1 ? data->strides[k] * size : 0;
    }
    for (int axis = 0; axis < PH_TILE_RANK; axis++) {
        g->from[axis] = nest.axes[axis].strides[0];
        g->to[axis] = nest.axes[axis].strides[count + 1];
    }
    g->axis = ph_indices_hold(&g->indices, 0) && g->from[0] == size && g->to[0] == size;
    g->repeats = ph_indices_hold(&g->indices, g->axis + 1);
    g->repeats &= nest.axes[g->axis + 1].extent > 1;
    g->is_direct = count == 1 && size == 4 && g->to[0] == 4 && g->from[0] == 0 &&
                   g->indices.items[0].stride == 4 && !g->repeats && g->indices.items[0].is_int64 &&
                   g->indices.items[0].strides[0] == 8;
    ph_cut cut = ph_cut_nest(&nest, TILE, TILE);
    return ph_tiled_kernel(planning, "gather", &nest, &cut, (ph_tile_work){gather_tile, g, 4, 0});
}

const ph_kernel_family ph_cpu_gather = {PH_GATHER, ph_takes_any_view, prepare_gather};
