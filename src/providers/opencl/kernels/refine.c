/* PH_REFINE. */
#include "providers/opencl/kernels/nest.h"

static const char refine_source[] =
#include "src/providers/opencl/kernels/refine.inc"
    ;

enum { ORIGIN = PH_REFINE_OPERANDS, OPERANDS };

static ph_kernel prepare_refine(ph_planning *planning, const ph_bound_step *step)
{
    const ph_refine_params *params = step->params;
    const ph_array *x = step->operands[PH_REFINE_X], *w = step->operands[PH_REFINE_FILTERS];
    const ph_array *estimate = step->operands[PH_REFINE_ESTIMATE], *y = ph_bound_output(step, 0);
    int64_t hop = ph_array_dim(estimate, -1);
    /* [..., M, blocks] */
    ph_shape blocks = estimate->shape;
    int last = --blocks.rank - 1;
    ph_array views[OPERANDS];
    for (int i = 0; i < OPERANDS; i++) {
        views[i] = ph_cl_stretched(i == ORIGIN ? NULL : step->operands[i], &blocks);
        if (i != PH_REFINE_ESTIMATE)
            views[i].strides[last] = i == ORIGIN ? hop : 0;
    }
    views[PH_REFINE_X].strides[last - 1] = 0;

    ph_cl_draft draft = ph_cl_draft_of(planning, step, blocks.rank, PH_CL_USUAL_GROUP);
    ph_cl_typedef(&draft, "T", y->type);
    ph_cl_print(&draft.source, "#define EPSILON %s\n",
                y->type == PHASOR_FLOAT64 ? "DBL_EPSILON" : "FLT_EPSILON");
    ph_cl_append(&draft.source, refine_source);
    const double sample_operations = 20;
    ph_cl_launch_items(&draft, "refine", ph_shape_count(&blocks) * draft.group_size,
                       sample_operations * (double)(hop * ph_array_dim(x, -2)) /
                           (double)draft.group_size);
    for (int i = 0; i < PH_REFINE_OPERANDS; i++)
        ph_cl_pass_operand(draft.job, i);
    ph_cl_pass_nest(&draft, views, OPERANDS);
    PH_CL_PASS_INTS(draft.job, params->before, params->stride, params->keeps_integers,
                    ph_array_dim(x, -2), ph_array_dim(x, -1), ph_array_dim(w, -1), hop,
                    ph_array_dim(y, -1), ph_array_stride(x, -2), ph_array_stride(x, -1),
                    ph_array_stride(w, -2), ph_array_stride(w, -1),
                    ph_array_stride(step->operands[PH_REFINE_TRAITS], -1),
                    ph_array_stride(estimate, -1), ph_array_stride(y, -1));
    return ph_cl_end(draft.job, "refine");
}

const ph_cl_family ph_cl_refine = {PH_REFINE, NULL, NULL, prepare_refine};
