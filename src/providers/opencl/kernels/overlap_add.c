/* PH_OVERLAP_ADD. */
#include <stdlib.h>

#include "providers/opencl/kernels/nest.h"

static const char overlap_add_source[] =
#include "src/providers/opencl/kernels/overlap_add.inc"
    ;

static ph_kernel prepare_overlap_add(ph_planning *planning, const ph_bound_step *step)
{
    enum { Y, X, TIME, OPERATIONS_PER_FRAME = 6 };
    const ph_overlap_add_params *params = step->params;
    const ph_array *x = ph_bound_input(step, 0), *y = ph_bound_output(step, 0);
    int last = y->shape.rank - 1;
    ph_array views[] = {*y, ph_cl_stretched(x, &y->shape), ph_cl_stretched(NULL, &y->shape)};
    views[X].strides[last] = 0;
    views[TIME].strides[last] = 1;
    ph_cl_arrange(views, 3);

    ph_cl_draft draft = ph_cl_draft_of(planning, step, y->shape.rank, PH_CL_USUAL_GROUP);
    ph_cl_typedef(&draft, "T", y->type);
    ph_cl_append(&draft.source, overlap_add_source);
    int64_t overlap = ph_min(ph_array_dim(x, -2), ph_ceil_div(ph_array_dim(x, -1), params->hop));
    ph_cl_launch_items(&draft, "overlap_add", ph_array_count(y),
                       OPERATIONS_PER_FRAME * (double)overlap);
    ph_cl_pass_operand(draft.job, 1);
    ph_cl_pass_input(draft.job, 0);
    ph_cl_pass_nest(&draft, views, 3);
    PH_CL_PASS_INTS(draft.job, ph_array_dim(x, -2), ph_array_dim(x, -1));
    PH_CL_PASS_INTS(draft.job, ph_array_stride(x, -2), ph_array_stride(x, -1));
    ph_cl_divisor hop = ph_cl_divisor_of(params->hop);
    ph_cl_pass_bytes(draft.job, &hop, sizeof hop);
    ph_cl_pass_int(draft.job, params->first);
    return ph_cl_end(draft.job, "overlap-add");
}

static bool times_fit(const ph_planning *planning, const ph_bound_step *step)
{
    (void)planning;
    const ph_overlap_add_params *params = step->params;
    return params->hop >= 1 && params->hop <= INT32_MAX &&
           llabs(params->first) <= INT32_MAX - ph_array_dim(ph_bound_output(step, 0), -1);
}

const ph_cl_family ph_cl_overlap_add = {PH_OVERLAP_ADD, times_fit, NULL, prepare_overlap_add};
