/* PH_SYNTHESIZE: each task owns a stretch of the output. It transforms the frames that reach it a
 * chunk at a time, and adds them in order while they are in the cache. */
#include <string.h>

#include "providers/cpu/cpu.h"
#include "providers/cpu/fft.h"
#include "providers/cpu/fft_overlap_add.h"

enum { SPECTRA, WINDOW, MASK };
/* A chunk fills the widest tile. Neighbouring tasks repeat one, so a task takes many. */
enum { CHUNK_FRAMES = 16, LEAST_TASK_CHUNKS = 8, TASKS_PER_THREAD = 4 };

typedef struct synthesis {
    const ph_overlap_add_kernels *kernels;
    const ph_fft_job *chunk, *last_chunk;
    ph_array x, mask;
    ph_frames frames;
    int64_t first, length;
    int64_t stretch, stretches_per_signal, tasks;
    uint64_t chunk_bytes, thread_bytes;
    bool windowed, masked;
    int output;
} synthesis;

typedef struct synthesis_work {
    const synthesis *state;
    void *const *operands;
    const ph_run *run;
} synthesis_work;

static void synthesize_stretch(void *context, size_t task, int thread)
{
    const synthesis_work *work = context;
    const synthesis *s = work->state;
    int64_t size = (int64_t)phasor_type_size(s->x.type), hop = s->frames.hop, n = s->frames.length;
    int64_t signal = (int64_t)task / s->stretches_per_signal;
    int64_t at = (int64_t)task % s->stretches_per_signal * s->stretch;
    /* Positions count from the start of frame 0. */
    int64_t from = s->first + at, to = from + ph_min(s->stretch, s->length - at), cleared = from;
    const char *x = (const char *)work->operands[SPECTRA] +
                    ph_offset_of(&s->x, s->x.shape.rank - 3, signal) * size;
    char *y = (char *)work->operands[s->output] + (signal * s->length + at) * size;
    char *scratch = ph_thread_scratch(work->run, 0, s->thread_bytes, thread);
    ph_fft_call call = {.out = scratch,
                        .window = s->windowed ? work->operands[WINDOW] : NULL,
                        .scratch = scratch + s->chunk_bytes};
    ph_frames chunk = s->frames;
    for (int64_t f = from < n ? 0 : ((from - n) / hop + 1) / CHUNK_FRAMES * CHUNK_FRAMES;
         f < s->frames.count && f * hop < to; f += CHUNK_FRAMES) {
        chunk.count = ph_min(CHUNK_FRAMES, s->frames.count - f);
        int64_t start = ph_max(f * hop, from), end = ph_min((f + chunk.count - 1) * hop + n, to);
        if (start >= end)
            continue;
        call.in = x + f * ph_array_stride(&s->x, -3) * size;
        if (s->masked)
            call.mask = (const char *)work->operands[MASK] +
                        (ph_offset_of(&s->mask, s->x.shape.rank - 3, signal) +
                         f * ph_array_stride(&s->mask, -3)) *
                            size;
        ph_fft_execute(chunk.count == CHUNK_FRAMES ? s->chunk : s->last_chunk, &call);
        memset(y + (cleared - from) * size, 0, (size_t)((end - cleared) * size));
        cleared = end;
        s->kernels->add(&chunk, scratch, start - f * hop, end - start, y + (start - from) * size);
    }
    memset(y + (cleared - from) * size, 0, (size_t)((to - cleared) * size));
}

static phasor_status *run_synthesis(const void *state, void *const *operands, const ph_run *run)
{
    const synthesis *s = state;
    return ph_run_tasks(run, (size_t)s->tasks, synthesize_stretch,
                        &(synthesis_work){s, operands, run});
}

static const char *plan_chunks(ph_planning *planning, synthesis *s, const ph_fft_params *params)
{
    ph_fft_problem problem = {
        .processor = planning->processor,
        .is_double = s->x.type == PHASOR_FLOAT64,
        .inverse = true,
        .is_real = true,
        .is_part = true,
        .length = params->length,
        .scale = params->scale,
        .in = ph_fft_side_of(&s->x),
        .out = {.count = params->length, .stride = 1, .batch_strides = {s->frames.frame_stride}},
        .batch_rank = 1,
        .batch = {CHUNK_FRAMES},
    };
    problem.in.batch_strides[0] = ph_array_stride(&s->x, -3);
    if (s->masked) {
        problem.is_masked = true;
        problem.mask_stride = ph_array_stride(&s->mask, -2);
        problem.mask_batch_stride = ph_array_stride(&s->mask, -3);
    }
    const ph_named_tables *shared = ph_shared_fft_tables(planning, &problem);
    s->chunk = ph_fft_job_create(planning->plan, &problem, shared->tables);
    problem.batch[0] = ph_max(s->frames.count % CHUNK_FRAMES, 1);
    s->last_chunk = ph_fft_job_create(planning->plan, &problem, shared->tables);
    s->chunk_bytes = ph_align(CHUNK_FRAMES * s->frames.frame_stride * phasor_type_size(s->x.type));
    s->thread_bytes = s->chunk_bytes + s->chunk->shared_bytes + s->chunk->thread_bytes;
    return ph_region_format(planning->plan, "%s, overlap-add", shared->name);
}

static ph_kernel prepare_synthesis(ph_planning *planning, const ph_bound_step *step)
{
    const ph_synthesize_params *params = step->params;
    const ph_array *x = ph_bound_input(step, SPECTRA), *y = ph_bound_output(step, 0);
    int64_t n = params->fft.length, hop = params->frames.hop, length = ph_array_dim(y, -1);
    synthesis *s = PH_NEW(planning->plan, synthesis);
    *s = (synthesis){
        .kernels = ph_overlap_add_kernels_for(planning->processor.isa, y->type == PHASOR_FLOAT64),
        .x = *x,
        /* The padding keeps the frames out of each other's cache sets. */
        .frames = {ph_array_dim(x, -3), n, hop, ph_round_up(n, 16) | 16, 1},
        .first = params->frames.first,
        .length = length,
        .windowed = ph_bound_input(step, WINDOW) != NULL,
        .masked = ph_bound_input(step, MASK) != NULL,
        .output = step->input_count,
    };
    if (s->masked)
        s->mask = *ph_bound_input(step, MASK);
    s->x.buffer = s->mask.buffer = NULL;
    int64_t signals = ph_array_count(y) / length;
    int64_t least = LEAST_TASK_CHUNKS * (CHUNK_FRAMES * ph_min(hop, length) + n);
    int64_t parts = planning->threads > 1
                        ? ph_ceil_div((int64_t)TASKS_PER_THREAD * planning->threads, signals)
                        : 1;
    /* Cancelling waits for a task, so none is very long. */
    s->stretch = ph_min(ph_max(ph_ceil_div(length, parts), least), 32 * least);
    s->stretches_per_signal = ph_ceil_div(length, s->stretch);
    s->tasks = signals * s->stretches_per_signal;
    const char *name = plan_chunks(planning, s, &params->fft);
    return (ph_kernel){
        .name = name, .run = run_synthesis, .state = s, .thread_scratch_bytes = s->thread_bytes};
}

static bool takes_spectra(const ph_planning *planning, const ph_bound_step *step, int operand,
                          const ph_array *view)
{
    (void)planning, (void)view;
    return operand == SPECTRA || (operand == MASK && step->input_count > MASK);
}

const ph_kernel_family ph_cpu_synthesize = {PH_SYNTHESIZE, takes_spectra, prepare_synthesis};
