/* PH_SCAN. */
#include <stdlib.h>

#include "providers/opencl/kernels/nest.h"

static const char scan_source[] =
#include "src/providers/opencl/kernels/scan.inc"
    ;

static ph_kernel prepare_scan(ph_planning *planning, const ph_bound_step *step)
{
    enum { X, Y, OPERATIONS_PER_ELEMENT = 60 };
    const ph_scan_params *params = step->params;
    const ph_array *x = ph_bound_input(step, 0), *y = ph_bound_output(step, 0);
    uint32_t others = ~(1U << params->axis);
    ph_array lines[] = {ph_cl_only_axes(x, others), ph_cl_only_axes(y, others)};
    ph_cl_arrange(lines, 2);
    const int32_t steps[] = {(int32_t)ph_array_stride(x, params->axis),
                             (int32_t)ph_array_stride(y, params->axis)};
    bool multiplies = params->op == PH_REDUCE_PRODUCT;

    ph_cl_draft draft = ph_cl_draft_of(planning, step, x->shape.rank, PH_CL_USUAL_GROUP);
    ph_cl_typedef(&draft, "T", x->type);
    ph_cl_typedef(&draft, "WIDE", ph_type_in(x->type, PH_REALS) ? x->type : PHASOR_UINT64);
    ph_cl_print(&draft.source, "#define OPERATOR %c\n", multiplies ? '*' : '+');
    ph_cl_append(&draft.source, scan_source);
    int64_t count = ph_array_count(&lines[X]), length = ph_array_dim(x, params->axis);
    ph_cl_teams teams = ph_cl_teams_for(
        &draft, count, length, count == 1 || abs(steps[X]) < llabs(ph_array_stride(&lines[X], -1)));
    ph_cl_launch_items(&draft, "scan", count << teams.lane_bits,
                       OPERATIONS_PER_ELEMENT * (double)(length >> teams.lane_bits));
    ph_cl_pass_input(draft.job, 0);
    ph_cl_pass_operand(draft.job, 1);
    ph_cl_pass_nest(&draft, lines, 2);
    ph_cl_pass_bytes(draft.job, steps, sizeof steps);
    ph_cl_pass_int(draft.job, length);
    ph_cl_pass_bytes(draft.job, &teams, sizeof teams);
    ph_cl_pass_int(draft.job, multiplies);
    ph_cl_pass_int(draft.job, params->exclusive != 0);
    return ph_cl_end(draft.job, "scan");
}

const ph_cl_family ph_cl_scan = {PH_SCAN, NULL, NULL, prepare_scan};
