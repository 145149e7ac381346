/* PH_POOL. */
#include "providers/opencl/kernels/window.h"

static const char pool_source[] =
#include "src/providers/opencl/kernels/pool.inc"
    ;

static ph_kernel prepare_pool(ph_planning *planning, const ph_bound_step *step)
{
    const ph_pool_params *params = step->params;
    const ph_array *x = ph_bound_input(step, 0), *y = ph_bound_output(step, 0);
    ph_cl_window window = ph_cl_window_of(&params->window, params->taps, x, y);
    int32_t end_pads[4] = {0};
    double operations = 10;
    for (int i = 0, axes = x->shape.rank - 2; i < axes; i++) {
        end_pads[PH_MAX_SPATIAL - axes + i] = (int32_t)params->end_pads[i];
        operations *= (double)ph_min(params->taps[i], ph_array_dim(x, 2 + i));
    }
    ph_cl_draft draft = ph_cl_draft_of(planning, step, 0, PH_CL_USUAL_GROUP);
    ph_cl_typedef(&draft, "T", y->type);
    ph_cl_append(&draft.source, ph_cl_window_source);
    ph_cl_append(&draft.source, pool_source);
    ph_cl_launch_items(&draft, "pool", ph_array_count(y), operations);
    ph_cl_pass_operand(draft.job, 1);
    ph_cl_pass_input(draft.job, 0);
    ph_cl_pass_bytes(draft.job, &window, sizeof window);
    ph_cl_pass_bytes(draft.job, end_pads, sizeof end_pads);
    ph_cl_pass_int(draft.job, params->op);
    return ph_cl_end(draft.job, "pool");
}

static bool runs_pool(const ph_planning *planning, const ph_bound_step *step)
{
    (void)planning;
    const ph_pool_params *params = step->params;
    bool runs = ph_cl_window_fits(&params->window, params->taps, ph_bound_input(step, 0),
                                  ph_bound_output(step, 0));
    for (int i = 0; i + 2 < ph_bound_input(step, 0)->shape.rank; i++)
        runs &= params->end_pads[i] <= 1 << 28;
    return runs;
}

const ph_cl_family ph_cl_pool = {PH_POOL, runs_pool, NULL, prepare_pool};
