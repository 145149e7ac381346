#include "config.h"

#include "providers/cpu/tile/tiles.h"

/* Copying this many elements takes some twenty microseconds. */
enum { TASK_COST = 1 << 17 };

typedef struct ph_tile_walk {
    int rank, operand_count;
    int64_t count, per_task;
    int64_t last[PH_TILE_RANK];
    uint64_t scratch_bytes;
    int64_t axes[]; /* for each: its number of tiles, then each operand's step in bytes */
} tile_walk;

static void cut_axis(ph_cut *cut, int axis, int64_t extent, int64_t wanted)
{
    int64_t count = extent <= wanted ? 1 : (extent + wanted / 2) / wanted;
    cut->counts[axis] = count;
    cut->regular[axis] = count == 1 ? extent : wanted;
    cut->last[axis] = extent - (count - 1) * wanted;
}

ph_cut ph_cut_nest(const ph_nest *nest, int64_t length, int64_t elements)
{
    ph_cut cut = {0};
    cut_axis(&cut, 0, nest->axes[0].extent, length);
    int64_t rows = ph_max(elements / ph_max(cut.regular[0], 1), 1);
    /* Whole vectors, for loops that run across the rows. */
    cut_axis(&cut, 1, nest->axes[1].extent, rows > 16 ? rows & ~15 : rows);
    bool spans = cut.counts[0] == 1 && cut.counts[1] == 1;
    cut_axis(&cut, 2, nest->axes[2].extent, spans ? ph_max(rows / cut.regular[1], 1) : 1);
    return cut;
}

void ph_cut_planes(ph_cut *cut, const ph_nest *nest)
{
    cut_axis(cut, 2, nest->axes[2].extent, 1);
}

static const tile_walk *plan_walk(ph_region *plan, const ph_nest *nest, const ph_cut *cut,
                                  const ph_tile_work *work)
{
    size_t width = (size_t)nest->operand_count + 1;
    tile_walk *walk = ph_region_alloc(plan, sizeof *walk + nest->rank * width * sizeof(int64_t));
    *walk = (tile_walk){.rank = nest->rank, .operand_count = nest->operand_count, .count = 1};
    walk->scratch_bytes = work->scratch_bytes;
    int64_t cost = work->cost;
    for (int axis = 0; axis < nest->rank; axis++) {
        int64_t *entry = walk->axes + (size_t)axis * width, length = 1;
        entry[0] = nest->axes[axis].extent;
        if (axis < PH_TILE_RANK) {
            entry[0] = cut->counts[axis];
            length = cut->regular[axis];
            walk->last[axis] = cut->last[axis];
        }
        for (int i = 0; i < nest->operand_count; i++)
            entry[i + 1] =
                nest->axes[axis].strides[i] * (axis == 0 && cut->per_tile >> i & 1 ? 1 : length);
        walk->count *= entry[0];
        cost *= ph_max(length, 1);
    }
    walk->per_task = ph_ceil_div(TASK_COST, cost);
    return walk;
}

ph_tiles ph_plan_tiles(ph_region *plan, const ph_nest *nest, const ph_cut *cut, ph_tile_work work)
{
    bool single = true;
    for (int axis = 0; axis < nest->rank; axis++)
        single &= (axis < PH_TILE_RANK ? cut->counts[axis] : nest->axes[axis].extent) == 1;
    return (ph_tiles){work.run,
                      work.state,
                      single ? NULL : plan_walk(plan, nest, cut, &work),
                      {cut->regular[0], cut->regular[1], cut->regular[2]}};
}

typedef struct cursor {
    int64_t position[PH_MAX_RANK + PH_TILE_RANK];
    void *at[PH_NEST_OPERANDS];
} cursor;

/* An omitted operand is NULL, to which C lets no offset be added, not even 0. */
static void *moved(void *at, int64_t bytes)
{
    return at ? (char *)at + bytes : NULL;
}

static void seek(cursor *c, const tile_walk *walk, void *const *operands, int64_t tile)
{
    for (int i = 0; i < walk->operand_count; i++)
        c->at[i] = operands[i];
    const int64_t *entry = walk->axes;
    for (int axis = 0; axis < walk->rank; axis++, entry += walk->operand_count + 1) {
        c->position[axis] = 0;
        if (tile == 0)
            continue;
        c->position[axis] = tile % entry[0];
        tile /= entry[0];
        for (int i = 0; i < walk->operand_count; i++)
            c->at[i] = moved(c->at[i], c->position[axis] * entry[i + 1]);
    }
}

/* There must be a next tile. */
static void advance(cursor *c, const tile_walk *walk)
{
    const int64_t *entry = walk->axes;
    for (int axis = 0;; axis++, entry += walk->operand_count + 1) {
        if (entry[0] == 1)
            continue;
        int64_t steps = c->position[axis] + 1 < entry[0] ? 1 : -c->position[axis];
        c->position[axis] += steps;
        for (int i = 0; i < walk->operand_count; i++)
            c->at[i] = moved(c->at[i], steps * entry[i + 1]);
        if (steps == 1)
            return;
    }
}

static phasor_status *run_range(const ph_tiles *tiles, void *const *operands, int64_t first,
                                int64_t count, const ph_run *run)
{
    const tile_walk *walk = tiles->walk;
    cursor c;
    for (int axis = 0; axis < PH_TILE_RANK; axis++)
        c.position[axis] = 0;
    seek(&c, walk, operands, first);
    for (;;) {
        int64_t extents[PH_TILE_RANK];
        PH_UNROLL
        for (int axis = 0; axis < PH_TILE_RANK; axis++) {
            bool last =
                c.position[axis] + 1 == walk->axes[(int64_t)axis * (walk->operand_count + 1)];
            extents[axis] = last ? walk->last[axis] : tiles->extents[axis];
        }
        phasor_status *status = tiles->run(tiles->state, c.at, extents, run);
        if (status || --count == 0)
            return status;
        advance(&c, walk);
    }
}

typedef struct job {
    const ph_tiles *tiles;
    void *const *operands;
    const ph_run *run;
    _Atomic(phasor_status *) failure;
} job;

static void run_task(void *context, size_t task, int thread)
{
    job *work = context;
    if (atomic_load_explicit(&work->failure, memory_order_relaxed))
        return;
    const tile_walk *walk = work->tiles->walk;
    int64_t first = (int64_t)task * walk->per_task;
    ph_run own = *work->run;
    own.scratch = ph_thread_scratch(work->run, 0, walk->scratch_bytes, thread);
    phasor_status *none = NULL;
    phasor_status *status = run_range(work->tiles, work->operands, first,
                                      ph_min(walk->per_task, walk->count - first), &own);
    if (status && !atomic_compare_exchange_strong(&work->failure, &none, status))
        phasor_status_free(status);
}

phasor_status *ph_walk_tiles(const ph_tiles *tiles, void *const *operands, const ph_run *run)
{
    const tile_walk *walk = tiles->walk;
    if (walk->count < 2 * walk->per_task)
        return run_range(tiles, operands, 0, walk->count, run);
    job work = {tiles, operands, run, NULL};
    phasor_status *stopped =
        ph_run_tasks(run, (size_t)ph_ceil_div(walk->count, walk->per_task), run_task, &work);
    phasor_status *failure = atomic_load(&work.failure);
    if (!failure)
        return stopped;
    phasor_status_free(stopped);
    return failure;
}

static phasor_status *run_tiled(const void *state, void *const *operands, const ph_run *run)
{
    return ph_run_tiles(state, operands, run);
}

ph_kernel ph_tiled_kernel(ph_planning *planning, const char *name, const ph_nest *nest,
                          const ph_cut *cut, ph_tile_work work)
{
    ph_tiles *tiles = PH_NEW(planning->plan, ph_tiles);
    *tiles = ph_plan_tiles(planning->plan, nest, cut, work);
    return (ph_kernel){
        .name = name, .run = run_tiled, .state = tiles, .thread_scratch_bytes = work.scratch_bytes};
}

bool ph_takes_any_input(const ph_planning *planning, const ph_bound_step *step, int operand,
                        const ph_array *view)
{
    (void)planning, (void)view;
    return operand < step->input_count;
}

bool ph_takes_any_view(const ph_planning *planning, const ph_bound_step *step, int operand,
                       const ph_array *view)
{
    (void)planning, (void)step, (void)operand, (void)view;
    return true;
}

ph_isa ph_isa_fitting(ph_isa isa, int64_t count, size_t size)
{
    int64_t bytes = count * (int64_t)size;
    if (isa == PH_ISA_NEON || ph_isa_is_narrow(isa))
        return bytes >= 16 ? isa : PH_ISA_SCALAR;
    if (isa >= PH_ISA_AVX512 && bytes >= 64)
        return PH_ISA_AVX512;
#ifdef HAVE_AVX2
    if (isa >= PH_ISA_AVX2 && bytes >= 32)
        return PH_ISA_AVX2;
#endif
#ifdef HAVE_SSE2
    if (isa >= PH_ISA_SSE2 && bytes >= 16)
        return PH_ISA_SSE2;
#endif
    return PH_ISA_SCALAR;
}
