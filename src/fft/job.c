/* The geometry of a batch: tiles or lines, and how they are cut into tasks. */
#include <stdlib.h>

#include "fft/tables.h"

/* Elements in a task: some 50 microseconds of work. */
enum { TASK_ELEMENTS = 48 * 1024 };

static void move_axis(ph_fft_problem *problem, int from, int to)
{
    problem->batch[to] = problem->batch[from];
    problem->in.batch_strides[to] = problem->in.batch_strides[from];
    problem->out.batch_strides[to] = problem->out.batch_strides[from];
}

static void swap(int64_t *values, int a, int b)
{
    int64_t value = values[a];
    values[a] = values[b];
    values[b] = value;
}

static int64_t closest_stride(const ph_fft_problem *problem, int axis)
{
    int64_t in = llabs(problem->in.batch_strides[axis]);
    int64_t out = llabs(problem->out.batch_strides[axis]);
    return in ? ph_min(in, out) : out;
}

/* Leaves at least one axis, with the shortest strides last and contiguous axes joined. */
static void simplify_batch(ph_fft_problem *problem)
{
    int64_t *extents = problem->batch;
    int64_t *in = problem->in.batch_strides, *out = problem->out.batch_strides;
    int rank = 0;
    for (int axis = 0; axis < problem->batch_rank; axis++) {
        if (extents[axis] == 1)
            continue;
        move_axis(problem, axis, rank);
        for (int i = rank++; i && closest_stride(problem, i - 1) < closest_stride(problem, i);
             i--) {
            swap(extents, i - 1, i);
            swap(in, i - 1, i);
            swap(out, i - 1, i);
        }
    }
    if (!rank) {
        extents[0] = 1;
        in[0] = out[0] = 0;
    }
    int last = 0;
    for (int axis = 1; axis < rank; axis++) {
        if (in[last] == in[axis] * extents[axis] && out[last] == out[axis] * extents[axis])
            extents[axis] *= extents[last];
        else
            last++;
        move_axis(problem, axis, last);
    }
    problem->batch_rank = last + 1;
}

static bool is_contiguous(const ph_fft_side *side)
{
    return side->is_complex ? side->stride == 2 && side->part == 1 : side->stride == 1;
}

static bool prefers_tiles(const ph_fft_problem *problem, const ph_fft_recipe *recipe)
{
    int64_t lanes = ph_fft_kernels_for(problem->isa, problem->is_double)->lanes;
    int64_t length = ph_fft_complex_length(recipe), count = ph_fft_batch_count(problem);
    int64_t tile_bytes = ph_min(length, INT32_MAX) * lanes * (problem->is_double ? 16 : 8);
    if (length < 2 * lanes)
        return true;
    if (2 * count <= lanes || tile_bytes > 1024 * 1024)
        return false;
    if (!is_contiguous(&problem->in) || !is_contiguous(&problem->out) || problem->bank)
        return true;
    return tile_bytes <= (length % lanes ? 256 : 24) * 1024;
}

ph_fft_recipe ph_fft_choose(ph_fft_problem *problem)
{
    simplify_batch(problem);
    bool half_spectrum = problem->is_real && problem->inverse;
    problem->in.count =
        ph_min(problem->in.count, half_spectrum ? problem->length / 2 + 1 : problem->length);
    ph_fft_recipe recipe = {.length = problem->length,
                            .isa = (int32_t)problem->isa,
                            .is_double = problem->is_double,
                            .inverse = problem->inverse,
                            .packed = problem->is_real && problem->length % 2 == 0};
    recipe.in_tiles = prefers_tiles(problem, &recipe);
    return recipe;
}

static bool has_neighbours_in_lanes(const ph_fft_problem *problem, const ph_fft_side *side)
{
    return !is_contiguous(side) && llabs(side->batch_strides[problem->batch_rank - 1]) <= 2;
}

static void lay_out_tiles(ph_fft_job *job)
{
    const ph_fft_problem *problem = &job->problem;
    int64_t lanes = job->tables->kernels->lanes, inner = problem->batch[problem->batch_rank - 1];
    int64_t count = ph_fft_batch_count(problem);
    /* Whole vectors can be moved only while a tile stays on the last axis. */
    bool by_vectors = 2 * inner >= lanes && (has_neighbours_in_lanes(problem, &problem->in) ||
                                             has_neighbours_in_lanes(problem, &problem->out));
    job->run_length = by_vectors ? inner : count;
    job->units_per_run = ph_ceil_div(job->run_length, lanes);
    job->units = count / job->run_length * job->units_per_run;
    job->units_per_task = ph_ceil_div(TASK_ELEMENTS, lanes * problem->length);
    size_t vectors =
        (size_t)(2 * job->tables->tile->rows + (problem->bank ? problem->out.count : 0));
    job->thread_bytes = ph_align(vectors * (size_t)lanes * (problem->is_double ? 8 : 4));
}

static void lay_out_lines(ph_fft_job *job)
{
    const ph_fft_line_plan *line = job->tables->line;
    size_t own_bytes = ph_fft_staging_bytes(&job->tables->recipe) + line->shared_bytes;
    job->run_length = job->units_per_run = job->units = ph_fft_batch_count(&job->problem);
    job->units_per_task = ph_ceil_div(TASK_ELEMENTS, job->problem.length);
    job->shared_bytes = line->threaded ? own_bytes : 0;
    job->thread_bytes = line->thread_bytes + (line->threaded ? 0 : own_bytes);
}

const ph_fft_job *ph_fft_job_create(ph_region *region, const ph_fft_problem *problem,
                                    const ph_fft_tables *tables)
{
    ph_fft_job *job = PH_NEW(region, ph_fft_job);
    job->problem = *problem;
    job->tables = tables;
    if (tables->tile)
        lay_out_tiles(job);
    else
        lay_out_lines(job);
    return job;
}

typedef struct execution {
    const ph_fft_job *job;
    const ph_fft_call *call;
} execution;

static void run_units(const ph_fft_job *job, const ph_fft_call *call, int64_t from, int64_t to,
                      int thread)
{
    const ph_fft_tables *tables = job->tables;
    char *scratch = (char *)call->scratch + (size_t)thread * job->thread_bytes;
    if (tables->tile)
        tables->kernels->run_tiles(job, call, from, to, scratch);
    else
        tables->kernels->run_lines(
            job, call, from, to,
            (ph_fft_room){.shared = scratch + tables->line->thread_bytes, .threads = scratch});
}

static void run_task(void *context, size_t task, int thread)
{
    const execution *work = context;
    int64_t from = (int64_t)task * work->job->units_per_task;
    run_units(work->job, work->call, from,
              ph_min(from + work->job->units_per_task, work->job->units), thread);
}

void ph_fft_execute(const ph_fft_job *job, const ph_fft_call *call)
{
    const ph_fft_line_plan *line = job->tables->line;
    char *scratch = call->scratch;
    if (line && line->threaded)
        job->tables->kernels->run_lines(
            job, call, 0, job->units,
            (ph_fft_room){scratch, scratch + job->shared_bytes, job->thread_bytes, call});
    else if (!call->spread || job->units <= job->units_per_task)
        run_units(job, call, 0, job->units, 0);
    else
        ph_fft_spread(call, (size_t)ph_ceil_div(job->units, job->units_per_task), run_task,
                      &(execution){job, call});
}
