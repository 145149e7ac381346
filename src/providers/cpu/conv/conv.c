/* PH_CONV and PH_CONV_TRANSPOSE: picks a method for each problem, and packs its weights. */
#include <math.h>

#include "kernel/filter.h"
#include "providers/cpu/conv/plan.h"
#include "providers/cpu/cpu.h"

enum { ADDEND = 3, W_BIT = 1 << 1, BIAS_BIT = 1 << 2 };

typedef struct conv_state {
    const ph_conv_kernels *kernels;
    int output;
    bool has_bias, has_addend;
    uint64_t packed_bytes, thread_bytes; /* of scratch */
    size_t count;
    ph_conv_plan plans[];
} conv_state;

static phasor_status *run_conv(const void *state, void *const *operands, const ph_run *run)
{
    const conv_state *conv = state;
    ph_conv_call call = {
        .x = operands[0],
        .w = operands[1],
        .bias = conv->has_bias ? operands[2] : NULL,
        .addend = conv->has_addend ? operands[ADDEND] : NULL,
        .y = operands[conv->output],
        .scratch = ph_thread_scratch(run, conv->packed_bytes, conv->thread_bytes, 0),
        .thread_bytes = conv->thread_bytes,
    };
    for (call.plan = conv->plans; call.plan < conv->plans + conv->count; call.plan++) {
        const struct ph_conv_routines *method = &conv->kernels->methods[call.plan->method];
        call.packed = call.plan->packed;
        if (!call.packed && !call.plan->borrows) {
            method->pack(call.plan, call.w, call.bias, run->scratch);
            call.packed = run->scratch;
        }
        PH_TRY(ph_run_tasks(run, (size_t)call.plan->tasks, method->task, &call));
    }
    return NULL;
}

typedef struct packing {
    ph_planning *planning;
    const ph_conv_kernels *kernels;
    const ph_conv_plan *plan;
    const ph_array *w, *bias;
} packing;

static const void *pack_weights(ph_region *memory, void *argument)
{
    const packing *work = argument;
    const void *w = ph_array_count(work->w) ? ph_constant_data(work->planning, work->w) : NULL;
    const void *bias = work->bias ? ph_constant_data(work->planning, work->bias) : NULL;
    void *packed = ph_region_alloc_data(memory, work->plan->packed_bytes);
    work->kernels->methods[work->plan->method].pack(work->plan, w, bias, packed);
    return packed;
}

static const void *shared_weights(packing *work)
{
    const ph_conv_problem *p = &work->plan->problem;
    ph_hash key = ph_hash_string((ph_hash){0}, "conv");
    key = ph_hash_array(ph_hash_array(key, work->w), work->bias);
    key = ph_hash_pair(key, work->plan->method, (uint64_t)work->kernels->lanes);
    key = ph_hash_bytes(key, &p->filters, sizeof p->filters);
    for (const ph_conv_axis *a = p->axes; a < p->axes + PH_CONV_AXES; a++)
        if (a->taps > 1 || a == &p->axes[PH_ROW_AXIS])
            key = ph_hash_pair(key, (uint64_t)a->taps, (uint64_t)a->w_step);
    return ph_shared(work->planning, key, pack_weights, work);
}

/* Winograd's transforms mix a filter's weights, and so lose what those promise about its sums. */
static bool may_transform(ph_planning *planning, const ph_bound_step *step)
{
    const ph_array *w = ph_bound_input(step, 1);
    return !(planning->flags & PHASOR_NO_OPTIMIZE) && ph_array_is_constant(w) &&
           !ph_examine_filters(planning, w, step->primitive == PH_CONV_TRANSPOSE);
}

static void choose_method(ph_planning *planning, const ph_bound_step *step,
                          const ph_conv_kernels *kernels, ph_conv_plan *plan)
{
    const double costs[PH_CONV_METHODS] = {
        ph_direct_cost(kernels, &plan->problem, PH_ALONG_ROWS),
        ph_direct_cost(kernels, &plan->problem, PH_ACROSS_FILTERS),
        ph_direct_cost(kernels, &plan->problem, PH_DOWN_COLUMNS),
        ph_depthwise_cost(kernels, &plan->problem),
        PH_HAS_LARGE_FORMS ? ph_winograd_cost(kernels, &plan->problem) : HUGE_VAL,
    };
    for (ph_conv_method method = 0; method < PH_CONV_METHODS; method++)
        if (costs[method] < costs[plan->method] &&
            (method != PH_WINOGRAD || may_transform(planning, step)))
            plan->method = method;
    plan->cost = costs[plan->method];
}

/* Rows that fill at most half of the widest vectors go faster in narrower ones. */
static const ph_conv_kernels *kernels_for(const ph_planning *planning, const ph_conv_problem *p,
                                          bool is_double)
{
    const ph_conv_kernels *kernels = ph_conv_variant(planning->processor.isa, is_double);
    bool is_narrow = 2 * p->axes[PH_ROW_AXIS].outputs <= kernels->lanes &&
                     ph_filter_count(p) < kernels->tile_height / 2;
    return is_narrow && planning->processor.isa == PH_ISA_AVX512 && ph_isa_available(PH_ISA_AVX2)
               ? ph_conv_variant(PH_ISA_AVX2, is_double)
               : kernels;
}

static ph_kernel prepare_conv(ph_planning *planning, const ph_bound_step *step)
{
    static const char *const names[2][PH_CONV_METHODS] = {
        {"conv-rows", "conv-filters", "conv-columns", "conv-groups", "conv-winograd"},
        {"conv-transpose-rows", "conv-transpose-filters", "conv-transpose-columns",
         "conv-transpose-groups", "conv-transpose-winograd"}};
    const ph_array *w = ph_bound_input(step, 1), *bias = ph_bound_input(step, 2);
    uint32_t read_inputs = 0;
    ph_conv_problems problems = ph_conv_problems_of(planning, step);
    size_t count = problems.list.count;
    const ph_conv_kernels *kernels =
        kernels_for(planning, &problems.list.items[count - 1], w->type == PHASOR_FLOAT64);
    conv_state *conv = ph_region_alloc(planning->plan, sizeof *conv + count * sizeof(ph_conv_plan));
    *conv = (conv_state){kernels, step->input_count, bias != NULL,
                         ph_bound_input(step, ADDEND) != NULL, .count = count};
    for (size_t i = 0; i < count; i++) {
        ph_conv_plan *plan = &conv->plans[i];
        plan->problem = problems.list.items[i];
        choose_method(planning, step, kernels, plan);
        (PH_HAS_LARGE_FORMS && plan->method == PH_WINOGRAD ? ph_plan_winograd
         : plan->method == PH_ACROSS_GROUPS                ? ph_plan_depthwise
                                            : ph_plan_direct)(planning, kernels, plan);
        if (plan->problem.has_constant_filters && !plan->borrows)
            plan->packed = shared_weights(&(packing){planning, kernels, plan, w, bias});
        read_inputs |= !plan->packed || plan->method == PH_WINOGRAD ? W_BIT | BIAS_BIT : 0;
        if (!plan->packed && !plan->borrows && plan->packed_bytes > conv->packed_bytes)
            conv->packed_bytes = plan->packed_bytes;
        if (plan->scratch_bytes > conv->thread_bytes)
            conv->thread_bytes = plan->scratch_bytes;
    }
    return (ph_kernel){
        .name = names[step->primitive == PH_CONV_TRANSPOSE][conv->plans[count - 1].method],
        .run = run_conv,
        .state = conv,
        .scratch_bytes = conv->packed_bytes,
        .thread_scratch_bytes = conv->thread_bytes,
        .packed_inputs = (W_BIT | (bias ? BIAS_BIT : 0)) & ~read_inputs,
    };
}

static bool takes_view(const ph_planning *planning, const ph_bound_step *step, int operand,
                       const ph_array *view)
{
    (void)planning;
    enum { FEW_ELEMENTS = 256 }; /* moved one by one in the time that a further step would take */
    if (operand >= ADDEND && ph_bound_input(step, ADDEND))
        return false;
    bool is_packed = operand > 0 && operand < step->input_count;
    int axis = view->shape.rank - 1;
    while (axis > 0 && ph_array_dim(view, axis) == 1)
        axis--;
    return is_packed || ph_array_stride(view, axis) == 1 || ph_array_count(view) <= FEW_ELEMENTS;
}

const ph_kernel_family ph_cpu_conv = {PH_CONV, takes_view, prepare_conv};
const ph_kernel_family ph_cpu_conv_transpose = {PH_CONV_TRANSPOSE, takes_view, prepare_conv};
