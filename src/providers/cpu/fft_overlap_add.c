/* PH_OVERLAP_ADD: each task owns a stretch of the output, and adds the frames to it in order. */
#include "providers/cpu/fft_overlap_add.h"

#include <string.h>

#include "providers/cpu/cpu.h"

/* A stretch stays in the first-level cache while its frames are added. */
enum { STRETCH = 4096, TASK_SAMPLES = 64 * 1024 };

typedef struct overlap_state {
    const ph_overlap_add_kernels *kernels;
    ph_frames frames;
    ph_array x;
    int64_t first, length;
    int64_t stretches_per_signal, stretches, stretches_per_task;
} overlap_state;

typedef struct overlap_work {
    const overlap_state *state;
    const char *x;
    char *y;
} overlap_work;

static void add_stretches(void *context, size_t task, int thread)
{
    (void)thread;
    const overlap_work *work = context;
    const overlap_state *s = work->state;
    int64_t size = (int64_t)phasor_type_size(s->x.type),
            from = (int64_t)task * s->stretches_per_task;
    for (int64_t i = from; i < ph_min(from + s->stretches_per_task, s->stretches); i++) {
        int64_t signal = i / s->stretches_per_signal, at = i % s->stretches_per_signal * STRETCH;
        int64_t count = ph_min(STRETCH, s->length - at);
        s->kernels->add(
            &s->frames, work->x + ph_offset_of(&s->x, s->x.shape.rank - 2, signal) * size,
            s->first + at, count,
            memset(work->y + (signal * s->length + at) * size, 0, (size_t)(count * size)));
    }
}

static phasor_status *run_overlap_add(const void *state, void *const *operands, const ph_run *run)
{
    const overlap_state *s = state;
    return ph_run_tasks(run, (size_t)ph_ceil_div(s->stretches, s->stretches_per_task),
                        add_stretches, &(overlap_work){s, operands[0], operands[1]});
}

static ph_kernel prepare_overlap_add(ph_planning *planning, const ph_bound_step *step)
{
    const ph_overlap_add_params *params = step->params;
    const ph_array *x = ph_bound_input(step, 0), *y = ph_bound_output(step, 0);
    overlap_state *s = PH_NEW(planning->plan, overlap_state);
    *s = (overlap_state){
        .kernels = ph_overlap_add_kernels_for(planning->processor.isa, y->type == PHASOR_FLOAT64),
        .frames = {ph_array_dim(x, -2), ph_array_dim(x, -1), params->hop, ph_array_stride(x, -2),
                   ph_array_stride(x, -1)},
        .x = *x,
        .first = params->first,
        .length = ph_array_dim(y, -1),
        .stretches_per_signal = ph_ceil_div(ph_array_dim(y, -1), STRETCH),
        .stretches_per_task = TASK_SAMPLES / ph_min(STRETCH, ph_array_dim(y, -1)),
    };
    s->x.buffer = NULL;
    s->stretches = ph_array_count(y) / s->length * s->stretches_per_signal;
    return (ph_kernel){.name = "overlap-add", .run = run_overlap_add, .state = s};
}

/* Long frames whose samples lie apart are better transposed first. */
static bool takes_view(const ph_planning *planning, const ph_bound_step *step, int operand,
                       const ph_array *view)
{
    (void)planning;
    (void)step;
    return operand == 0 && (ph_array_stride(view, -1) == 1 || ph_array_dim(view, -1) < 8);
}

const ph_kernel_family ph_cpu_overlap_add = {PH_OVERLAP_ADD, takes_view, prepare_overlap_add};
