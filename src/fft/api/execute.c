/* Checking a caller's pointers, and running a plan's jobs. */
#include "fft/api/plan.h"
#include "fft/tables.h"

/* An array's memory. `imaginary` is NULL unless it is split. */
typedef struct planes {
    const char *real, *imaginary;
} planes;

static size_t workspace_size_of(const phasor_fft_plan *plan)
{
    uint64_t bytes = plan->buffer_bytes[0] + plan->buffer_bytes[1] + plan->scratch_bytes;
    return bytes ? ph_saturated_size(bytes + PH_ALIGNMENT - 1) : 0;
}

size_t phasor_fft_workspace_size(const phasor_fft_plan *plan)
{
    return plan ? workspace_size_of(plan) : 0;
}

static int64_t reals_between(const phasor_fft_plan *plan, const char *from, const char *to)
{
    intptr_t bytes = (intptr_t)((uintptr_t)to - (uintptr_t)from);
    return plan->real_size == sizeof(double) ? bytes / 8 : bytes / 4;
}

/* The bytes from an array's lowest element to its highest. */
typedef struct extent {
    uintptr_t start, end;
} extent;

PH_INLINE extent extent_of(const phasor_fft_plan *plan, const ph_array *array, const char *plane)
{
    return (extent){(uintptr_t)plane + (uintptr_t)array->low * plan->real_size,
                    (uintptr_t)plane + (uintptr_t)(array->high + 1) * plan->real_size};
}

PH_INLINE bool intersect(extent a, extent b)
{
    return a.start < b.end && b.start < a.end;
}

PH_INLINE bool touches(const phasor_fft_plan *plan, const ph_array *array, const char *plane,
                       const char *workspace)
{
    uintptr_t start = (uintptr_t)workspace;
    return plane && intersect(extent_of(plan, array, plane),
                              (extent){start, start + workspace_size_of(plan)});
}

PH_INLINE phasor_status *check_side(const phasor_fft_plan *plan, const char *name,
                                    const ph_array *array, planes at, const char *workspace)
{
    bool split = array->layout == PHASOR_FFT_SPLIT;
    const char *fault = NULL;
    if (!array->count)
        return NULL;
    if (!at.real)
        fault = "is NULL";
    else if (split != (at.imaginary != NULL))
        fault = split ? "is split, but has no imaginary plane"
                      : "is not split, but has an imaginary plane";
    else if (((uintptr_t)at.real | (uintptr_t)at.imaginary) & (plan->real_size - 1))
        fault = "is not aligned for its type";
    else if (touches(plan, array, at.real, workspace) ||
             touches(plan, array, at.imaginary, workspace))
        fault = "overlaps the workspace";
    return fault ? ph_error(PHASOR_INVALID_ARGUMENT, "the %s %s", name, fault) : NULL;
}

PH_INLINE bool meets_output(const phasor_fft_plan *plan, const ph_array *array, const char *plane,
                            const char *output)
{
    return plane && output &&
           intersect(extent_of(plan, array, plane), extent_of(plan, &plan->output, output)) &&
           ph_arrays_overlap(array, &plan->output, reals_between(plan, plane, output));
}

PH_INLINE phasor_status *check_overlap(const phasor_fft_plan *plan, planes in, planes out)
{
    const ph_array *input = &plan->input;
    if (meets_output(plan, &plan->output, out.imaginary, out.real))
        return ph_error(PHASOR_INVALID_ARGUMENT, "the two planes of the output overlap");
    if (plan->may_run_in_place && in.real == out.real && in.imaginary == out.imaginary)
        return NULL;
    if (meets_output(plan, input, in.real, out.real) ||
        meets_output(plan, input, in.real, out.imaginary) ||
        meets_output(plan, input, in.imaginary, out.real) ||
        meets_output(plan, input, in.imaginary, out.imaginary))
        return ph_error(PHASOR_INVALID_ARGUMENT,
                        "the input and the output overlap, but only a complex transform with one "
                        "shape, layout and address on both sides can run in place");
    return NULL;
}

static void conjugate_output(const ph_fft_job *job, const ph_fft_call *call)
{
    const ph_fft_problem *problem = &job->problem;
    for (int64_t index = 0, count = ph_fft_batch_count(problem), in, at; index < count; index++) {
        ph_fft_locate(problem, index, &in, &at);
        at += problem->out.part + call->out_gap;
        for (int64_t k = 0; k < problem->out.count; k++, at += problem->out.stride) {
            if (problem->is_double)
                ((double *)call->out)[at] *= -1;
            else
                ((float *)call->out)[at] *= -1;
        }
    }
}

static void spread(void *pool, size_t count, ph_task_fn *task, void *context)
{
    ph_pool_run(pool, count, task, context);
    ph_pool_rest(pool);
}

PH_INLINE int64_t gap_of(const phasor_fft_plan *plan, planes at)
{
    return at.imaginary ? reals_between(plan, at.real, at.imaginary) : 0;
}

/* An empty input is never read, but needs an address. */
PH_INLINE planes planes_at(const phasor_fft_plan *plan, ph_fft_place place, planes in, planes out,
                           const char *buffer)
{
    if (place == PH_AT_INPUT && plan->input.count)
        return in;
    if (place == PH_AT_OUTPUT)
        return out;
    return (planes){place == PH_AT_OTHER_BUFFER ? buffer + plan->buffer_bytes[0] : buffer, NULL};
}

PH_INLINE void run_steps(const phasor_fft_plan *plan, planes in, planes out, char *workspace)
{
    char *buffer = workspace + -(uintptr_t)workspace % PH_ALIGNMENT;
    for (size_t i = 0; i < plan->steps.count; i++) {
        const ph_fft_step *step = &plan->steps.items[i];
        planes from = planes_at(plan, step->from, in, out, buffer);
        planes to = planes_at(plan, step->to, in, out, buffer);
        ph_fft_call call = {.in = from.real,
                            .out = (char *)to.real,
                            .in_gap = gap_of(plan, from),
                            .out_gap = gap_of(plan, to),
                            .scratch = buffer + plan->buffer_bytes[0] + plan->buffer_bytes[1],
                            .spread = plan->pool ? spread : NULL,
                            .runner = plan->pool};
        ph_fft_execute(step->job, &call);
        if (step->conjugates)
            conjugate_output(step->job, &call);
    }
}

phasor_status *phasor_fft_execute_split(const phasor_fft_plan *plan, const void *input,
                                        const void *input_imaginary, void *output,
                                        void *output_imaginary, void *workspace,
                                        size_t workspace_size)
{
    const planes in = {input, input_imaginary}, out = {output, output_imaginary};
    if (!plan)
        return ph_error(PHASOR_INVALID_ARGUMENT, "plan is NULL");
    if (!plan->output.count)
        return NULL;
    if (!workspace || workspace_size < workspace_size_of(plan))
        return ph_error(PHASOR_INVALID_ARGUMENT,
                        "the workspace has %zu bytes, but the plan needs %zu",
                        workspace ? workspace_size : 0, workspace_size_of(plan));
    PH_TRY(check_side(plan, "input", &plan->input, in, workspace));
    PH_TRY(check_side(plan, "output", &plan->output, out, workspace));
    PH_TRY(check_overlap(plan, in, out));
    run_steps(plan, in, out, workspace);
    return NULL;
}

phasor_status *phasor_fft_execute(const phasor_fft_plan *plan, const void *input, void *output,
                                  void *workspace, size_t workspace_size)
{
    return phasor_fft_execute_split(plan, input, NULL, output, NULL, workspace, workspace_size);
}
