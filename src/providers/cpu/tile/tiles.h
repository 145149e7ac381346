/* Cutting a nest into tiles of its three innermost axes, and running a function on each. */
#ifndef PH_PROVIDERS_CPU_TILE_TILES_H
#define PH_PROVIDERS_CPU_TILE_TILES_H

#include "kernel/provider.h"
#include "providers/cpu/tile/nest.h"

/* `at` points at the tile's first element in each operand, and the run's scratch is this thread's.
 * A function whose tiles can be of any length asks now and then whether to stop. */
typedef phasor_status *ph_tile_fn(const void *state, void *const *at, const int64_t *extents,
                                  const ph_run *run);

/* Passes on a stop once in every `period` positions, which is a power of two. */
static inline phasor_status *ph_check_stop_at(const ph_run *run, int64_t position, int64_t period)
{
    return position > 0 && (position & (period - 1)) == 0 ? ph_check_stop(run->stop) : NULL;
}

/* The last tile on an axis is from half to one and a half times as long as the others. So there
 * are no slivers, and a loop can end on a vector that overlaps the one before. */
typedef struct ph_cut {
    int64_t counts[PH_TILE_RANK], regular[PH_TILE_RANK], last[PH_TILE_RANK];
    uint32_t per_tile; /* a bit per operand whose stride on axis 0 leads from tile to tile */
} ph_cut;

/* Tiles of about `elements`, with at most `length` of them along axis 0. A tile reaches along an
 * axis only if it spans those further in, or if `length` has cut them. */
ph_cut ph_cut_nest(const ph_nest *nest, int64_t length, int64_t elements);
/* Leaves each tile one position on its outermost axis. */
void ph_cut_planes(ph_cut *cut, const ph_nest *nest);

static inline int64_t ph_shortest(const ph_cut *cut, int axis)
{
    return ph_min(cut->regular[axis], cut->last[axis]);
}

static inline int64_t ph_longest(const ph_cut *cut, int axis)
{
    return ph_max(cut->regular[axis], cut->last[axis]);
}

typedef struct ph_tiles {
    ph_tile_fn *run;
    const void *state;
    const struct ph_tile_walk *walk; /* NULL if there is one tile */
    int64_t extents[PH_TILE_RANK];
} ph_tiles;

typedef struct ph_tile_work {
    ph_tile_fn *run;
    const void *state;
    int64_t cost;           /* of an element, in copies of one; it sizes the tasks */
    uint64_t scratch_bytes; /* for each thread */
} ph_tile_work;

ph_tiles ph_plan_tiles(ph_region *plan, const ph_nest *nest, const ph_cut *cut, ph_tile_work work);

phasor_status *ph_walk_tiles(const ph_tiles *tiles, void *const *operands, const ph_run *run);

static inline phasor_status *ph_run_tiles(const ph_tiles *tiles, void *const *operands,
                                          const ph_run *run)
{
    if (tiles->walk)
        return ph_walk_tiles(tiles, operands, run);
    return tiles->run(tiles->state, operands, tiles->extents, run);
}

/* The kernel of a step whose operands are the nest's. */
ph_kernel ph_tiled_kernel(ph_planning *planning, const char *name, const ph_nest *nest,
                          const ph_cut *cut, ph_tile_work work);

/* As `takes_view`, for kernels that walk any strides: of their inputs, or of all operands. */
bool ph_takes_any_input(const ph_planning *planning, const ph_bound_step *step, int operand,
                        const ph_array *view);
bool ph_takes_any_view(const ph_planning *planning, const ph_bound_step *step, int operand,
                       const ph_array *view);

/* The widest set up to `isa` with vectors of no more than `count` elements of `size` bytes. Short
 * rows go to a narrower set, so that loops need no partial vectors. */
ph_isa ph_isa_fitting(ph_isa isa, int64_t count, size_t size);

#endif
