/* PH_PAD. */
#include <string.h>

#include "providers/opencl/kernels/nest.h"

static const char pad_source[] =
#include "src/providers/opencl/kernels/pad.inc"
    ;

static ph_kernel prepare_pad(ph_planning *planning, const ph_bound_step *step)
{
    enum { Y, X, BEFORE, EXTENT, ROWS };
    const ph_pad_params *params = step->params;
    const ph_array *x = ph_bound_input(step, 0), *y = ph_bound_output(step, 0);
    ph_array rows[ROWS] = {*y, *x};
    memcpy(rows[BEFORE].strides, params->before, sizeof params->before);
    memcpy(rows[EXTENT].strides, x->shape.dims, sizeof x->shape.dims);
    uint32_t axes = 0;
    for (int axis = 0; axis < y->shape.rank; axis++)
        axes |= (uint32_t)(ph_array_dim(y, axis) != 1 || ph_array_dim(x, axis) != 1) << axis;
    for (int i = 0; i < ROWS; i++) {
        rows[i].shape = y->shape;
        rows[i] = ph_cl_only_axes(&rows[i], axes);
    }
    if (!axes)
        for (int i = 0; i < ROWS; i++)
            rows[i] = (ph_array){.shape = PH_SHAPE(1), .strides = {i == EXTENT}};

    ph_cl_draft draft = ph_cl_draft_of(planning, step, y->shape.rank, PH_CL_USUAL_GROUP);
    ph_cl_typedef(&draft, "T", ph_cl_bits_of(y->type));
    ph_cl_append(&draft.source, pad_source);
    ph_cl_launch_items(&draft, "pad", ph_array_count(y), 0);
    ph_cl_pass_operand(draft.job, step->input_count);
    ph_cl_pass_input(draft.job, 0);
    ph_cl_pass_input(draft.job, 1);
    ph_cl_pass_int(draft.job, ph_bound_input(step, 1) != NULL);
    ph_cl_pass_int(draft.job, params->mode);
    ph_cl_pass_nest(&draft, rows, ROWS);
    return ph_cl_end(draft.job, "pad");
}

const ph_cl_family ph_cl_pad = {PH_PAD, NULL, NULL, prepare_pad};
