/* PH_NORMALIZE. */
#include <stdlib.h>

#include "providers/opencl/kernels/nest.h"

static const char normalize_source[] =
#include "src/providers/opencl/kernels/normalize.inc"
    ;

static ph_kernel prepare_normalize(ph_planning *planning, const ph_bound_step *step)
{
    enum { X, Y, SCALE, BIAS, OPERANDS, OPERATIONS_PER_ELEMENT = 60 };
    const ph_normalize_params *params = step->params;
    const ph_array *y = ph_bound_output(step, 0);
    const ph_array *operands[OPERANDS] = {ph_bound_input(step, 0), y, ph_bound_input(step, 1),
                                          ph_bound_input(step, 2)};
    ph_array lines[OPERANDS];
    int32_t steps[OPERANDS];
    for (int i = 0; i < OPERANDS; i++) {
        lines[i] = ph_cl_stretched(operands[i], &y->shape);
        steps[i] = (int32_t)lines[i].strides[1];
        lines[i].shape.dims[1] = 1;
    }
    ph_cl_arrange(lines, OPERANDS);

    bool exponentiates = params->op == PH_SOFTMAX || params->op == PH_LOG_SOFTMAX;
    ph_cl_draft draft = ph_cl_draft_of(planning, step, 2, PH_CL_USUAL_GROUP);
    ph_cl_typedef(&draft, "T", y->type);
    ph_cl_append(&draft.source, exponentiates ? "#define EXPONENTIATES\n" : "");
    ph_cl_append(&draft.source, normalize_source);
    int64_t count = ph_array_count(&lines[X]), length = ph_array_dim(y, 1);
    ph_cl_teams teams = ph_cl_teams_for(
        &draft, count, length, count == 1 || abs(steps[X]) < llabs(ph_array_stride(&lines[X], -1)));
    ph_cl_launch_items(&draft, "normalize_lines", count << teams.lane_bits,
                       OPERATIONS_PER_ELEMENT * (double)(length >> teams.lane_bits));
    ph_cl_pass_input(draft.job, 0);
    ph_cl_pass_operand(draft.job, step->input_count);
    ph_cl_pass_input(draft.job, 1);
    ph_cl_pass_input(draft.job, 2);
    ph_cl_pass_nest(&draft, lines, OPERANDS);
    ph_cl_pass_bytes(draft.job, steps, sizeof steps);
    ph_cl_pass_int(draft.job, length);
    ph_cl_pass_bytes(draft.job, &teams, sizeof teams);
    ph_cl_pass_int(draft.job, params->op);
    ph_cl_pass_int(draft.job, operands[SCALE] != NULL);
    ph_cl_pass_int(draft.job, operands[BIAS] != NULL);
    ph_cl_pass_real(draft.job, y->type, params->epsilon);
    return ph_cl_end(draft.job, exponentiates ? "softmax" : "normalize");
}

const ph_cl_family ph_cl_normalize = {PH_NORMALIZE, NULL, NULL, prepare_normalize};
