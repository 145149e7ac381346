/* PH_POOL. */
#include "providers/cpu/conv/pool.h"

#include "providers/cpu/cpu.h"

enum {
    TASK_ELEMENTS = 1 << 18,
    SHORT = 256,
    BATCH_ELEMENTS = 2048,
    MOST_LANES = PH_ALIGNMENT / sizeof(float)
};

static const ph_pool_axis unit_axis = {1, 1, 1, 1, 1, 0, 0};

static bool is_tiled(const ph_pool_axis *a)
{
    return a->taps == a->stride && a->dilation == 1 && a->pad == 0 && a->inputs % a->stride == 0 &&
           a->inputs / a->stride == a->outputs;
}

static void plan_lines(ph_pool_plan *plan, size_t element_size)
{
    const ph_pool_axis *row = &plan->axes[PH_MAX_SPATIAL - 1];
    bool combines = plan->axes[0].taps > 1 || plan->axes[1].taps > 1;
    bool is_short = row->inputs > 0 && row->inputs <= SHORT && row->outputs <= SHORT &&
                    row->stride <= 4 && row->taps <= MOST_LANES && row->dilation <= MOST_LANES &&
                    row->pad <= MOST_LANES;
    bool keeps_rows = !combines && is_tiled(&plan->axes[0]) && is_tiled(&plan->axes[1]);
    plan->joins_rows = is_tiled(row) && (keeps_rows || is_short);
    if (is_short && !(plan->joins_rows && keeps_rows)) {
        int64_t reach = (row->outputs - 1) * row->stride + (row->taps - 1) * row->dilation + 1;
        plan->pitch = plan->joins_rows
                          ? row->inputs
                          : ph_round_up(ph_max(reach, row->pad + row->inputs), MOST_LANES);
        plan->batch_rows = ph_ceil_div(BATCH_ELEMENTS, plan->pitch);
        /* The lines, what their last vector reads beyond them, and a divisor for each line and
         * column. */
        plan->line_bytes = (size_t)(plan->batch_rows * (plan->pitch + 1) + row->outputs +
                                    8 * (int64_t)MOST_LANES) *
                           element_size;
    } else {
        plan->line_bytes = (size_t)(combines ? row->inputs + 1 : 1) * element_size;
    }
}

static ph_kernel prepare_pool(ph_planning *planning, const ph_bound_step *step)
{
    const ph_pool_params *params = step->params;
    const ph_array *x = ph_bound_input(step, 0), *y = ph_bound_output(step, 0);
    ph_pool_plan *plan = PH_NEW(planning->plan, ph_pool_plan);
    *plan = (ph_pool_plan){.op = (ph_pool_op)params->op, .axes = {unit_axis, unit_axis, unit_axis}};
    int filled = PH_MAX_SPATIAL;
    double window = 1;
    for (int i = x->shape.rank - 3; i >= 0; i--) {
        ph_pool_axis a = {
            ph_array_dim(x, i + 2),    ph_array_dim(y, i + 2),      params->taps[i],
            params->window.strides[i], params->window.dilations[i], params->window.pads[i],
            params->end_pads[i]};
        if (a.inputs != 1 || a.outputs != 1 || a.taps != 1 || a.pad != 0)
            plan->axes[--filled] = a;
        window *= (double)ph_min(a.taps, a.inputs);
    }
    const ph_pool_axis *row = &plan->axes[PH_MAX_SPATIAL - 1];
    int64_t room = row->inputs + row->pad - (row->taps - 1) * row->dilation;
    plan->inner_end = ph_min(ph_ceil_div(ph_max(room, 0), row->stride), row->outputs);
    plan->inner_begin = ph_min(ph_ceil_div(row->pad, row->stride), plan->inner_end);
    plan->rows = ph_array_count(y) / row->outputs;
    plan->task_rows = 1 + (int64_t)(TASK_ELEMENTS / (window * (double)row->outputs + 16));
    plan_lines(plan, phasor_type_size(x->type));
    plan->task_outputs = plan->pitch || plan->task_rows > 1
                             ? row->outputs
                             : ph_round_up(1 + (int64_t)(TASK_ELEMENTS / (window + 1)), MOST_LANES);
    plan->row_tasks = ph_ceil_div(row->outputs, plan->task_outputs);
    return (ph_kernel){
        .name = plan->op == PH_POOL_MAX ? "pool-max" : "pool-sum",
        .run = ph_pool_variant(planning->processor.isa, x->type == PHASOR_FLOAT64)->run,
        .state = plan,
        .thread_scratch_bytes = plan->line_bytes,
    };
}

const ph_kernel_family ph_cpu_pool = {PH_POOL, NULL, prepare_pool};
