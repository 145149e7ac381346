/* PH_REDUCE, as passes that each reduce one axis. A long axis is reduced in blocks, whose results
 * the next pass takes up. That makes tasks, and keeps a sum's error near that of a pairwise one;
 * and since the blocks depend only on the shape, so does the result. */
#include "providers/cpu/cpu.h"
#include "providers/cpu/reduce/pass.h"

enum { X, Y };
enum { ROW_BLOCK = 2048, COLUMN_BLOCK = 128, SEARCH_COLUMNS = 32, TILE = 1 << 15, WIDE_ENOUGH = 4 };
/* Shorter rows are taken side by side. */
enum { SHORT_ROW = 5, SHORT_SEARCH = 48 };

/* Where a pass reads or writes: the step's operand, or else an offset in scratch memory. */
#define IN_OPERAND SIZE_MAX

typedef struct stage {
    struct stage *next;
    size_t source, target;
    ph_tiles tiles;
    ph_pass pass;
} stage;

static phasor_status *run_reduce(const void *state, void *const *operands, const ph_run *run)
{
    for (const stage *s = state; s; s = s->next) {
        void *at[] = {s->source == IN_OPERAND ? operands[X] : (char *)run->scratch + s->source,
                      s->target == IN_OPERAND ? operands[Y] : (char *)run->scratch + s->target};
        PH_TRY(ph_run_tiles(&s->tiles, at, run));
    }
    return NULL;
}

/* What is left to do. Along the axes to reduce, y has a stride of 0. */
typedef struct reduction {
    ph_planning *planning;
    ph_nest nest;
    ph_reduce_op op;
    phasor_type type, result_type;
    int64_t divisor;
    uint64_t source, scratch_bytes;
} reduction;

static bool is_reduced(const ph_nest_axis *axis)
{
    return axis->extent != 1 && axis->strides[Y] == 0;
}

/* The innermost axis if it is long enough for vectors, and otherwise the longest, which leaves the
 * least for later passes. With nothing to reduce, a new axis of extent 1. */
static int choose_axis(ph_nest *nest, bool *others)
{
    int chosen = -1, count = 0;
    for (int axis = 0; axis < nest->rank; axis++) {
        if (!is_reduced(&nest->axes[axis]))
            continue;
        if (count++ == 0 || (nest->axes[axis].extent > nest->axes[chosen].extent &&
                             (chosen > 0 || nest->axes[0].extent < 32)))
            chosen = axis;
    }
    *others = count > 1;
    if (chosen < 0)
        ph_nest_insert(nest, chosen = 0, &(ph_nest_axis){.extent = 1});
    return chosen;
}

/* Has the pass write densely to scratch memory, and makes that the next pass's x. */
static size_t keep_partial_results(reduction *r, ph_nest *pass_nest, int64_t blocks)
{
    r->type = ph_type_in(r->type, PH_REALS) || r->type == PHASOR_UINT64 ? r->type : PHASOR_INT64;
    r->nest.axes[0].extent = blocks;
    int64_t stride = (int64_t)phasor_type_size(r->type);
    for (int i = 1; i <= r->nest.rank; i++) {
        int axis = i % r->nest.rank;
        pass_nest->axes[axis].strides[Y] = r->nest.axes[axis].strides[X] = stride;
        stride *= r->nest.axes[axis].extent;
    }
    r->source = r->scratch_bytes;
    r->scratch_bytes += ph_align(stride);
    r->op = r->op == PH_REDUCE_SUM_SQUARE ? PH_REDUCE_SUM : r->op;
    return r->source;
}

static ph_tile_fn *choose_loop(const reduction *r, const ph_cut *cut, bool by_rows)
{
    if (!ph_type_in(r->type, PH_REALS) || (!by_rows && cut->regular[0] > INT32_MAX))
        return ph_widened_pass;
    /* Partial vectors are fine here, if they are at least half full. */
    ph_isa isa = ph_isa_fitting(r->planning->processor.isa, 2 * cut->regular[by_rows ? 0 : 1] - 1,
                                phasor_type_size(r->type));
    if (r->op > PH_REDUCE_MAX) {
        const ph_search_loops *loops = ph_vector_searches(isa, r->type == PHASOR_FLOAT64);
        return by_rows ? loops->rows : loops->columns;
    }
    const ph_pass_loops *loops = ph_vector_passes(isa, r->type == PHASOR_FLOAT64);
    return (by_rows ? loops->rows : loops->columns)[r->op];
}

static stage *plan_pass(reduction *r)
{
    bool others;
    ph_nest_simplify(&r->nest, X);
    int chosen = choose_axis(&r->nest, &others);
    ph_nest_move_in(&r->nest, chosen, 0);
    const ph_nest_axis *axes = r->nest.axes;
    bool by_rows = axes[0].strides[X] == (int64_t)phasor_type_size(r->type) &&
                   (axes[0].extent >= (r->op > PH_REDUCE_MAX ? SHORT_SEARCH : SHORT_ROW) ||
                    axes[1].extent == 1);
    if (!by_rows && axes[1].extent < WIDE_ENOUGH && axes[2].extent > axes[1].extent)
        ph_nest_move_in(&r->nest, 2, 1);

    int64_t block = r->op > PH_REDUCE_MAX ? PH_MAX_ELEMENTS : by_rows ? ROW_BLOCK : COLUMN_BLOCK;
    int64_t length = ph_clamp(axes[0].extent, 1, block);
    int64_t columns = length > COLUMN_BLOCK ? SEARCH_COLUMNS : PH_PASS_COLUMNS;
    ph_cut cut = ph_cut_nest(&r->nest, block, by_rows ? TILE : length * columns);
    cut.per_tile = 1 << Y;
    ph_tile_fn *loop = choose_loop(r, &cut, by_rows);

    stage *s = PH_NEW(r->planning->plan, stage);
    *s = (stage){.source = r->source, .target = IN_OPERAND};
    s->pass = (ph_pass){
        .divisor = r->divisor, .op = r->op, .from_type = r->type, .to_type = r->result_type};
    ph_nest partial;
    const ph_nest *nest = &r->nest;
    if (others || cut.counts[0] > 1) {
        partial = r->nest;
        nest = &partial;
        s->target = keep_partial_results(r, &partial, cut.counts[0]);
        s->pass.to_type = r->type;
        s->pass.divisor = 1;
    }
    for (int axis = 0; axis < PH_TILE_RANK; axis++) {
        s->pass.from[axis] = nest->axes[axis].strides[X];
        s->pass.to[axis] = nest->axes[axis].strides[Y];
    }
    s->tiles = ph_plan_tiles(r->planning->plan, nest, &cut, (ph_tile_work){loop, &s->pass, 1, 0});
    return s;
}

static ph_kernel prepare_reduce(ph_planning *planning, const ph_bound_step *step)
{
    const ph_reduce_params *params = step->params;
    const ph_array *x = ph_bound_input(step, 0), *y = ph_bound_output(step, 0);
    reduction r;
    r.planning = planning;
    r.op = params->op == PH_REDUCE_MEAN ? PH_REDUCE_SUM : params->op;
    r.type = x->type;
    r.result_type = y->type;
    r.divisor = params->op == PH_REDUCE_MEAN ? ph_array_count(x) / ph_array_count(y) : 1;
    r.source = IN_OPERAND;
    r.scratch_bytes = 0;

    int64_t y_strides[PH_MAX_RANK];
    for (int axis = 0; axis < y->shape.rank; axis++)
        y_strides[axis] = ph_array_dim(y, axis) == 1 ? 0 : y->strides[axis];
    bool empty = ph_array_count(x) == 0;
    ph_nest_init(&r.nest, empty ? &y->shape : &x->shape, 2);
    ph_nest_set(&r.nest, X, x->strides, empty ? 0 : phasor_type_size(x->type));
    ph_nest_set(&r.nest, Y, y_strides, phasor_type_size(y->type));
    if (empty)
        ph_nest_insert(&r.nest, r.nest.rank, &(ph_nest_axis){.extent = 0});

    stage *first = plan_pass(&r);
    for (stage *s = first; s->target != IN_OPERAND; s = s->next)
        s->next = plan_pass(&r);
    return (ph_kernel){
        .name = "reduce", .run = run_reduce, .state = first, .scratch_bytes = r.scratch_bytes};
}

const ph_kernel_family ph_cpu_reduce = {PH_REDUCE, ph_takes_any_view, prepare_reduce};
