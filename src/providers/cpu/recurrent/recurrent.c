/* Plans PH_RECURRENT. */
#include <math.h>

#include "providers/cpu/cpu.h"
#include "providers/cpu/recurrent/cells.h"

/* In multiply-adds. */
static const double smallest_split = 8e6, task_work = 4e6;

static bool takes_view(const ph_planning *planning, const ph_bound_step *step, int operand,
                       const ph_array *view)
{
    (void)planning;
    const ph_recurrent_params *params = step->params;
    int sequence = params->cell == PH_CELL_LSTM ? PH_SEQUENCE : PH_LAST_C;
    bool is_read_by_vectors = operand == PH_RECURRENT_X || operand == PH_RECURRENT_PEEPHOLES;
    return !(is_read_by_vectors || operand == sequence) ||
           ph_array_is_dense_from(view, view->shape.rank - 1);
}

static ph_cell_operand describe(const ph_bound_step *step, int role)
{
    const ph_recurrent_params *params = step->params;
    int place = role;
    if (params->cell != PH_CELL_LSTM && role > PH_LAST_H)
        place = role == PH_SEQUENCE ? PH_LAST_C : -1;
    if (place < 0 || place >= step->input_count + step->output_count || !step->operands[place])
        return (ph_cell_operand){.place = -1};
    const ph_array *view = step->operands[place];
    const int64_t *strides = view->strides;
    ph_cell_operand operand = {place, .direction = strides[0], .unit = ph_array_stride(view, -1)};
    if (view->shape.rank == 3)
        operand.row = strides[1];
    if (view->shape.rank == 4) {
        operand.direction = strides[2];
        operand.row = strides[!params->batch_major];
        operand.step = strides[params->batch_major];
    }
    return operand;
}

static bool is_plain(const ph_cell_plan *plan)
{
    static const ph_gate_kind usual[][3] = {
        [PH_CELL_RNN] = {PH_GATE_TANH},
        [PH_CELL_GRU] = {PH_GATE_SIGMOID, PH_GATE_TANH},
        [PH_CELL_LINEAR_GRU] = {PH_GATE_SIGMOID, PH_GATE_TANH},
        [PH_CELL_LSTM] = {PH_GATE_SIGMOID, PH_GATE_TANH, PH_GATE_TANH}};
    const ph_recurrent_params *params = &plan->params;
    int count = (int)ph_max(ph_cell_gates(params->cell) - 1, 1);
    for (int64_t i = 0; i < plan->directions * count; i++)
        if (params->functions[i / count][i % count].kind != usual[params->cell][i % count])
            return false;
    return isinf(params->clip) && !params->input_forget &&
           plan->operands[PH_RECURRENT_PEEPHOLES].place < 0;
}

/* Directions and sequences are independent. Small directions take their steps in turn, so that
 * each fills the other's latency; large ones would only evict each other's weights. */
static void split(ph_cell_plan *plan, bool weights_stay_near, int64_t tile_rows)
{
    double gates = ph_cell_gates(plan->params.cell), hidden = (double)plan->hidden;
    double row_step = gates * (hidden + 8) * (hidden + 32);
    double row = row_step * (double)plan->steps;
    bool is_small = row * (double)(plan->batch * plan->directions) < smallest_split;
    plan->task_directions =
        weights_stay_near || (is_small && plan->steps == 1) ? plan->directions : 1;
    /* Each task reads all the weights at every step, so it should have some rows to show for it. */
    int64_t rows = ph_max((int64_t)(task_work / 4 / row), ph_clamp(plan->batch / 2, 1, 16));
    plan->task_rows = is_small ? plan->batch : ph_min(plan->batch, ph_round_up(rows, tile_rows));
    plan->tasks =
        plan->directions / plan->task_directions * ph_ceil_div(plan->batch, plan->task_rows);
    double task_step = row_step * (double)(plan->task_rows * plan->task_directions);
    plan->task_steps = 1 + (int64_t)(task_work / task_step);
}

/* A block's sums take half of the first cache, unless the weights have overflowed it anyway. */
static void plan_blocks(ph_cell_plan *plan, const ph_cell_kernels *kernels, size_t element_size,
                        int64_t first_cache)
{
    uint64_t row_bytes = (uint64_t)(plan->task_directions * plan->slices * kernels->lanes *
                                    ph_cell_gates(plan->params.cell)) *
                         element_size;
    int64_t rows =
        ph_round_up(ph_max(first_cache / 2 / (int64_t)row_bytes, 16), kernels->tile_rows);
    plan->block_rows = ph_min(ph_min(rows, PH_MAX_BLOCK_ROWS), plan->task_rows);
    plan->sums_bytes = (uint64_t)plan->block_rows * row_bytes;
}

/* Few units go to narrower vectors, whose functions take less time; but not below FMA's. */
static const ph_cell_kernels *kernels_for(ph_isa isa, int64_t hidden, phasor_type type)
{
    bool is_narrow = isa == PH_ISA_AVX512 && hidden * (int64_t)phasor_type_size(type) <= 32 &&
                     ph_isa_available(PH_ISA_AVX2);
    return ph_cell_variant(is_narrow ? PH_ISA_AVX2 : isa, type == PHASOR_FLOAT64);
}

typedef struct packing {
    ph_planning *planning;
    const ph_cell_plan *plan;
    const ph_cell_kernels *kernels;
    const ph_array *r, *bias;
    uint64_t bytes;
} packing;

static const void *pack_weights(ph_region *memory, void *argument)
{
    const packing *work = argument;
    void *weights = ph_region_alloc_data(memory, work->bytes);
    work->kernels->pack(work->plan, weights, ph_constant_data(work->planning, work->r),
                        work->bias ? ph_constant_data(work->planning, work->bias) : NULL);
    return weights;
}

static ph_kernel prepare_recurrent(ph_planning *planning, const ph_bound_step *step)
{
    const ph_array *x = ph_bound_input(step, PH_RECURRENT_X),
                   *r = ph_bound_input(step, PH_RECURRENT_R);
    const ph_array *bias = ph_bound_input(step, PH_RECURRENT_BIAS);
    const ph_cell_kernels *kernels =
        kernels_for(planning->processor.isa, ph_array_dim(r, 2), x->type);
    ph_cell_plan *plan = PH_NEW(planning->plan, ph_cell_plan);
    plan->params = *(const ph_recurrent_params *)step->params;
    plan->steps = ph_array_dim(x, (int)plan->params.batch_major);
    plan->batch = ph_array_dim(x, !plan->params.batch_major);
    plan->directions = ph_array_dim(r, 0);
    plan->hidden = ph_array_dim(r, 2);
    plan->slices = ph_ceil_div(plan->hidden, kernels->lanes);
    for (int role = 0; role < PH_CELL_OPERANDS; role++)
        plan->operands[role] = describe(step, role);
    plan->is_plain = is_plain(plan);

    size_t element_size = phasor_type_size(x->type);
    int64_t units = plan->directions * plan->slices * kernels->lanes;
    uint64_t weight_bytes =
        (uint64_t)(units * (1 + plan->hidden) * ph_cell_gates(plan->params.cell)) * element_size;
    plan->state_size = units * plan->batch * PH_STATE_VECTORS;
    split(plan, weight_bytes <= (size_t)planning->processor.first_cache, kernels->tile_rows);
    plan_blocks(plan, kernels, element_size, planning->processor.first_cache);
    bool is_constant = ph_array_is_constant(r) && (!bias || ph_array_is_constant(bias));
    plan->shared_bytes =
        (uint64_t)plan->state_size * element_size + (is_constant ? 0 : weight_bytes);

    ph_kernel kernel = {.name = plan->is_plain ? "recurrent fused" : "recurrent",
                        .run = kernels->run,
                        .state = plan,
                        .scratch_bytes = plan->shared_bytes,
                        .thread_scratch_bytes = plan->sums_bytes};
    if (!is_constant)
        return kernel;
    ph_hash key = ph_hash_string((ph_hash){0}, "recurrent weights");
    key = ph_hash_array(ph_hash_array(ph_hash_pair(key, (uint64_t)kernels->lanes, 0), r), bias);
    plan->weights = ph_shared(planning, key, pack_weights,
                              &(packing){planning, plan, kernels, r, bias, weight_bytes});
    kernel.packed_inputs = 1U << PH_RECURRENT_R | 1U << PH_RECURRENT_BIAS;
    return kernel;
}

const ph_kernel_family ph_cpu_recurrent = {PH_RECURRENT, takes_view, prepare_recurrent};
