/* PH_REFINE: a task takes some blocks, each through all of its maps. */
#include "providers/cpu/conv/refine.h"

#include "providers/cpu/cpu.h"

enum { TASK_SAMPLES = 64 * 1024 };

typedef struct refine_state {
    const ph_refine_kernels *kernels;
    ph_refinement refinement;
    ph_array operands[PH_REFINE_OPERANDS];
    int64_t blocks_per_signal, blocks, blocks_per_task;
} refine_state;

typedef struct refine_work {
    const refine_state *state;
    void *const *operands;
    const ph_stop *stop;
} refine_work;

static void refine_blocks(void *context, size_t task, int thread)
{
    (void)thread;
    const refine_work *work = context;
    const refine_state *s = work->state;
    int batch_rank = s->operands[PH_REFINE_Y].shape.rank - 2;
    int64_t from = (int64_t)task * s->blocks_per_task;
    for (int64_t i = from; i < ph_min(from + s->blocks_per_task, s->blocks); i++) {
        void *operands[PH_REFINE_OPERANDS];
        for (int k = 0; k < PH_REFINE_OPERANDS; k++)
            operands[k] = (char *)work->operands[k] +
                          ph_offset_of(&s->operands[k], batch_rank, i / s->blocks_per_signal) *
                              (int64_t)phasor_type_size(s->operands[k].type);
        s->kernels->refine(&s->refinement, operands, i % s->blocks_per_signal, work->stop);
    }
}

static phasor_status *run_refine(const void *state, void *const *operands, const ph_run *run)
{
    const refine_state *s = state;
    PH_TRY(ph_run_tasks(run, (size_t)ph_ceil_div(s->blocks, s->blocks_per_task), refine_blocks,
                        &(refine_work){s, operands, run->stop}));
    return ph_check_stop(run->stop);
}

static ph_kernel prepare_refine(ph_planning *planning, const ph_bound_step *step)
{
    const ph_array *x = step->operands[PH_REFINE_X], *w = step->operands[PH_REFINE_FILTERS];
    const ph_array *estimate = step->operands[PH_REFINE_ESTIMATE], *y = ph_bound_output(step, 0);
    refine_state *s = PH_NEW(planning->plan, refine_state);
    *s = (refine_state){
        .kernels = ph_refine_kernels_for(planning->processor.isa, y->type == PHASOR_FLOAT64),
        .refinement = {.params = *(const ph_refine_params *)step->params,
                       .channels = ph_array_dim(x, -2),
                       .samples = ph_array_dim(x, -1),
                       .maps = ph_array_dim(y, -2),
                       .taps = ph_array_dim(w, -1),
                       .hop = ph_array_dim(estimate, -1),
                       .outputs = ph_array_dim(y, -1),
                       .x_channel = ph_array_stride(x, -2),
                       .w_map = ph_array_stride(w, -3),
                       .w_channel = ph_array_stride(w, -2),
                       .traits_map = ph_array_stride(step->operands[PH_REFINE_TRAITS], -2),
                       .estimate_map = ph_array_stride(estimate, -3),
                       .estimate_block = ph_array_stride(estimate, -2)},
        .blocks_per_signal = ph_array_dim(estimate, -2),
        .blocks = ph_shape_product(&y->shape, 0, y->shape.rank - 2) * ph_array_dim(estimate, -2),
        .blocks_per_task =
            ph_ceil_div(TASK_SAMPLES, ph_array_dim(y, -2) * ph_array_dim(estimate, -1)),
    };
    for (int k = 0; k < PH_REFINE_OPERANDS; k++) {
        s->operands[k] = *step->operands[k];
        s->operands[k].buffer = NULL;
    }
    return (ph_kernel){.name = "refine", .run = run_refine, .state = s};
}

static bool takes_rows(const ph_planning *planning, const ph_bound_step *step, int operand,
                       const ph_array *view)
{
    (void)planning, (void)step;
    return operand != PH_REFINE_Y &&
           (ph_array_stride(view, -1) == 1 || ph_array_dim(view, -1) == 1);
}

const ph_kernel_family ph_cpu_refine = {PH_REFINE, takes_rows, prepare_refine};
