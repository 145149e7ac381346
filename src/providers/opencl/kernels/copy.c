/* PH_COPY and PH_ASSEMBLE. */
#include <stdlib.h>
#include <string.h>

#include "providers/opencl/kernels/nest.h"

static const char copy_source[] =
#include "src/providers/opencl/kernels/copy.inc"
    ;

enum { Y, X, TILE_SIDE = 32 };

static ph_cl_draft draft_of(ph_planning *planning, const ph_bound_step *step)
{
    const ph_array *y = ph_bound_output(step, 0);
    int rank = y->shape.rank;
    for (int i = 0; i < step->input_count; i++)
        rank = (int)ph_max(rank, step->operands[i]->shape.rank);
    ph_cl_draft draft = ph_cl_draft_of(planning, step, rank, PH_CL_USUAL_GROUP);
    ph_cl_typedef(&draft, "T", ph_cl_bits_of(y->type));
    ph_cl_print(&draft.source, "#define SIDE %d\n", TILE_SIDE);
    ph_cl_append(&draft.source, copy_source);
    return draft;
}

/* The axis along which x runs through memory, if that calls for tiles; or -1. */
static int row_axis(const ph_array *x)
{
    enum { SHORTEST_SIDE = 8, NEAR = 4 };
    int last = x->shape.rank - 1;
    if (ph_array_dim(x, last) < SHORTEST_SIDE || llabs(x->strides[last]) <= NEAR)
        return -1;
    for (int axis = last - 1; axis >= 0; axis--)
        if (ph_array_dim(x, axis) >= SHORTEST_SIDE && x->strides[axis] &&
            llabs(x->strides[axis]) <= NEAR)
            return axis;
    return -1;
}

static void launch_copy(ph_cl_draft *draft, const ph_bound_step *step, int input,
                        const ph_array *target, int64_t first)
{
    ph_array views[2] = {*target, *step->operands[input]};
    ph_cl_arrange(views, 2);
    const int sides[2] = {row_axis(&views[X]), views[Y].shape.rank - 1};
    bool transposes = sides[0] >= 0;
    ph_array tiles[4] = {views[Y], views[X]};
    for (int i = 0; transposes && i < 2; i++) {
        tiles[Y].shape.dims[sides[i]] = ph_ceil_div(views[Y].shape.dims[sides[i]], TILE_SIDE);
        tiles[Y].strides[sides[i]] *= TILE_SIDE;
        tiles[X].strides[sides[i]] *= TILE_SIDE;
        tiles[2 + i].strides[sides[i]] = TILE_SIDE;
    }
    ph_cl_launch_items(draft, transposes ? "transpose" : "copy",
                       ph_array_count(&tiles[Y]) * (transposes ? draft->group_size : 1), 0);
    ph_cl_pass_operand(draft->job, step->input_count);
    ph_cl_pass_operand(draft->job, input);
    ph_cl_pass_int(draft->job, first);
    ph_cl_pass_nest(draft, tiles, transposes ? 4 : 2);
    if (!transposes)
        return;
    PH_CL_PASS_INTS(draft->job, views[Y].shape.dims[sides[0]], views[Y].shape.dims[sides[1]]);
    PH_CL_PASS_INTS(draft->job, views[Y].strides[sides[0]], views[Y].strides[sides[1]]);
    PH_CL_PASS_INTS(draft->job, views[X].strides[sides[0]], views[X].strides[sides[1]]);
}

static ph_kernel prepare_copy(ph_planning *planning, const ph_bound_step *step)
{
    ph_cl_draft draft = draft_of(planning, step);
    launch_copy(&draft, step, 0, ph_bound_output(step, 0), 0);
    return ph_cl_end(draft.job, "copy");
}

static ph_kernel prepare_assemble(ph_planning *planning, const ph_bound_step *step)
{
    const ph_placement *places = step->params;
    ph_cl_draft draft = draft_of(planning, step);
    for (int i = 0; i < step->input_count; i++) {
        ph_array target = *step->operands[i];
        memcpy(target.strides, places[i].strides, sizeof target.strides);
        if (ph_array_count(&target))
            launch_copy(&draft, step, i, &target, places[i].offset);
    }
    return ph_cl_end(draft.job, "assemble");
}

static bool takes_any_input(const ph_planning *planning, const ph_bound_step *step, int operand,
                            const ph_array *view)
{
    (void)planning;
    (void)view;
    return operand < step->input_count;
}

const ph_cl_family ph_cl_copy = {PH_COPY, NULL, NULL, prepare_copy};
const ph_cl_family ph_cl_assemble = {PH_ASSEMBLE, NULL, takes_any_input, prepare_assemble};
