#include "providers/cpu/quantized/fit.h"

#include <math.h>

#include "providers/cpu/cpu.h"

enum { LEAST_TASK = 1 << 17, MOST_TASKS = 256 };

typedef struct fit_job {
    const ph_fit_loops *loops;
    const float *x;
    uint8_t *levels;
    int64_t count, task_length, tasks;
    ph_fitted fitted;
    ph_value_range *ranges; /* by task */
} fit_job;

static void measure_part(void *context, size_t task, int thread)
{
    const fit_job *job = context;
    const int64_t first = (int64_t)task * job->task_length;
    (void)thread;
    job->ranges[task] =
        job->loops->measure(job->x + first, ph_min(job->count - first, job->task_length));
}

/* Backwards, since the end of x is still in the cache. */
static void quantize_part(void *context, size_t task, int thread)
{
    const fit_job *job = context;
    const int64_t first = (job->tasks - 1 - (int64_t)task) * job->task_length;
    (void)thread;
    job->loops->quantize(job->levels + first, job->x + first,
                         ph_min(job->count - first, job->task_length), job->fitted);
}

static ph_fitted fitted_to(ph_value_range range)
{
    /* The formula would divide by zero on silence. */
    const float scale = range.high == range.low ? 1 : (range.high - range.low) / UINT8_MAX;
    return (ph_fitted){scale, (uint8_t)fminf(fmaxf(rintf(-range.low / scale), 0), UINT8_MAX)};
}

phasor_status *ph_fit_bytes(const ph_fit_loops *loops, const ph_run *run, const float *x,
                            int64_t count, uint8_t *levels, ph_fitted *fitted)
{
    ph_value_range ranges[MOST_TASKS];
    const int64_t length = ph_round_up(ph_ceil_div(count, MOST_TASKS), LEAST_TASK);
    fit_job job = {loops, x, levels, count, length, ph_ceil_div(count, length), .ranges = ranges};
    PH_TRY(ph_run_tasks(run, (size_t)job.tasks, measure_part, &job));
    ph_value_range all = {0};
    for (int64_t i = 0; i < job.tasks && !isnan(all.low); i++)
        all = (ph_value_range){all.low < ranges[i].low ? all.low : ranges[i].low,
                               all.high > ranges[i].high ? all.high : ranges[i].high};
    *fitted = job.fitted = fitted_to(all);
    return ph_run_tasks(run, (size_t)job.tasks, quantize_part, &job);
}

typedef struct fit_state {
    const ph_fit_loops *loops;
    int64_t count;
} fit_state;

static phasor_status *run_fit(const void *state, void *const *operands, const ph_run *run)
{
    enum { X, LEVELS, SCALE, ZERO };
    const fit_state *fit = state;
    ph_fitted fitted;
    PH_TRY(ph_fit_bytes(fit->loops, run, operands[X], fit->count, operands[LEVELS], &fitted));
    *(float *)operands[SCALE] = fitted.scale;
    *(uint8_t *)operands[ZERO] = fitted.zero;
    return NULL;
}

static ph_kernel prepare_fit(ph_planning *planning, const ph_bound_step *step)
{
    fit_state *fit = PH_NEW(planning->plan, fit_state);
    *fit = (fit_state){ph_fit_variant(planning->processor.isa), ph_array_count(step->operands[0])};
    return (ph_kernel){.name = "fit bytes", .run = run_fit, .state = fit};
}

const ph_kernel_family ph_cpu_fit_bytes = {PH_FIT_BYTES, NULL, prepare_fit};
