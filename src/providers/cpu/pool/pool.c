/* PH_POOL. */
#include "providers/cpu/pool/pool.h"

#include <math.h>
#include <string.h>

#include "providers/cpu/cpu.h"

enum { TASK_ELEMENTS = 1 << 17, MOST_STRIP_TAPS = 1 << 18 };

/* Leading axes along which nothing slides count as further maps. Returns the maps. */
static int64_t list_axes(ph_pool_plan *plan, const ph_bound_step *step)
{
    const ph_pool_params *params = step->params;
    const ph_array *x = ph_bound_input(step, 0), *y = ph_bound_output(step, 0);
    int64_t maps = ph_array_dim(y, 0) * ph_array_dim(y, 1);
    for (int i = 0, rank = x->shape.rank - 2; i < rank; i++) {
        const ph_pool_axis a = {
            ph_array_dim(x, i + 2),    ph_array_dim(y, i + 2),      params->taps[i],
            params->window.strides[i], params->window.dilations[i], params->window.pads[i],
            params->end_pads[i]};
        if (plan->rank == 0 && i < rank - 1 && ph_pool_is_idle(&a))
            maps *= a.outputs;
        else
            plan->axes[plan->rank++] = a;
    }
    if (plan->rank == 0)
        plan->axes[plan->rank++] = (ph_pool_axis){1, 1, 1, 1, 1, 0, 0};
    return maps;
}

/* The most elements at one position of an axis, or in a map for -1, before or after the slides. */
static double cross_section(const ph_pool_plan *plan, int axis)
{
    double size = 1;
    for (int i = 0; i < plan->rank; i++)
        size *= i == axis ? 1 : (double)ph_max(plan->axes[i].inputs, plan->axes[i].outputs);
    return size;
}

/* The outermost axis whose thinnest strip fits, since its strips are contiguous. Else the best. */
static int axis_to_cut(const ph_pool_plan *plan, double budget)
{
    int best = 0;
    double least = HUGE_VAL;
    for (int i = 0; i < plan->rank && least > budget; i++) {
        const ph_pool_axis *a = &plan->axes[i];
        const double size = cross_section(plan, i) * (double)ph_min(ph_pool_reach(a, 1), a->inputs);
        best = size < least ? i : best;
        least = fmin(size, least);
    }
    return best;
}

/* Small maps become the positions of a further axis, so that a strip can hold several. */
static void stack_maps(ph_pool_plan *plan, int64_t maps)
{
    memmove(plan->axes + 1, plan->axes, (size_t)plan->rank++ * sizeof *plan->axes);
    plan->axes[0] = (ph_pool_axis){maps, maps, 1, 1, 1, 0, 0};
}

static int64_t strip_outputs(const ph_pool_plan *plan, double near, double far)
{
    const ph_pool_axis *a = &plan->axes[plan->cut];
    const double across = cross_section(plan, plan->cut), window = (double)ph_pool_reach(a, 1);
    /* What neighbouring strips share is staged twice. */
    const double shared = fmax(window - (double)a->stride, 0);
    const double inputs = fmax(near / across, fmax(fmin(8 * shared, far / across), shared));
    double outputs = inputs / (double)a->stride;
    if (!ph_pool_shares(a))
        outputs = fmin(outputs, MOST_STRIP_TAPS / (double)a->taps);
    return (int64_t)fmax(fmin(outputs, (double)a->outputs), 1);
}

static void cut_strips(ph_pool_plan *plan, int64_t maps, int64_t lanes, double near, double far)
{
    if (maps > lanes && 4 * cross_section(plan, -1) < near) {
        stack_maps(plan, maps);
        maps = 1;
    }
    plan->cut = axis_to_cut(plan, far);
    const ph_pool_axis *a = &plan->axes[plan->cut];
    int64_t count = ph_ceil_div(a->outputs, strip_outputs(plan, near, far));
    /* Lanes that would stand idle take further strips. */
    count = ph_min(ph_round_up(maps * count, lanes) / maps, a->outputs);
    /* A strip holds its padding, but a whole map does not. */
    if (ph_pool_reach(a, ph_ceil_div(a->outputs, count)) / 2 > a->inputs)
        count = 1;
    plan->strip_outputs = ph_ceil_div(a->outputs, count);
    plan->map_strips = ph_ceil_div(a->outputs, plan->strip_outputs);
    plan->strips = maps * plan->map_strips;
    plan->turns = ph_ceil_div(plan->strips, lanes);
}

static ph_kernel prepare_pool(ph_planning *planning, const ph_bound_step *step)
{
    const phasor_type type = ph_bound_output(step, 0)->type;
    const ph_processor *processor = &planning->processor;
    const ph_pool_kernels *kernels = ph_pool_variant(processor->isa, type == PHASOR_FLOAT64);
    const size_t vector = (size_t)kernels->lanes * phasor_type_size(type);
    ph_pool_plan *plan = PH_NEW(planning->plan, ph_pool_plan);
    *plan = (ph_pool_plan){.op = (ph_pool_op)((const ph_pool_params *)step->params)->op};
    cut_strips(plan, list_axes(plan, step), kernels->lanes,
               (double)processor->first_cache * 0.6 / (double)vector,
               (double)processor->second_cache / 4 / (double)vector);

    const ph_pool_axis *a = &plan->axes[plan->cut];
    const int64_t length = plan->map_strips > 1 ? ph_pool_reach(a, plan->strip_outputs)
                                                : ph_max(a->inputs, a->outputs);
    const double room = cross_section(plan, plan->cut) * (double)length;
    plan->room = (int64_t)fmin(room, (double)PH_MAX_ELEMENTS);
    plan->task_turns = 1 + TASK_ELEMENTS / kernels->lanes / (plan->room + 16);
    int64_t vectors = 2 * plan->room + ph_ceil_div(plan->room, kernels->lanes);
    for (int i = 0; i < plan->rank; i++)
        vectors += i == plan->cut ? plan->strip_outputs : plan->axes[i].outputs;
    plan->scratch_bytes = ph_size_mul(vectors, vector);
    return (ph_kernel){
        .name = plan->op == PH_POOL_MAX ? "pool-max" : "pool-sum",
        .run = kernels->run,
        .state = plan,
        .thread_scratch_bytes = plan->scratch_bytes,
    };
}

const ph_kernel_family ph_cpu_pool = {PH_POOL, NULL, prepare_pool};
