/* The geometry of a batch: tiles or lines, and how they are cut into tasks. */
#include <stdlib.h>

#include "fft/lengths.h"
#include "fft/tables.h"

/* Elements in a task: some 20 microseconds of work. */
enum { TASK_ELEMENTS = 40 * 1024 };
/* With less scratch memory than this, passing a line between cores costs more than it gains. */
enum { SHARED_LINE_BYTES = 4 * 1024 * 1024 };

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

static bool crosses_on(const ph_fft_problem *problem, ph_isa isa, int64_t length)
{
    const ph_fft_kernels *kernels = ph_fft_kernels_for(isa, problem->is_double);
    return ph_fft_suits_cross(kernels, length) ||
           (problem->is_real ? ph_fft_suits_real_cross(kernels, problem->length)
                             : ph_fft_suits_short_cross(kernels, length));
}

/* Narrower vectors serve a line better than wide ones that do not divide it. */
static ph_isa isa_for_lines(const ph_fft_problem *problem, int64_t length)
{
    bool narrower = problem->processor.isa == PH_ISA_AVX512 && ph_isa_available(PH_ISA_AVX2) &&
                    !crosses_on(problem, PH_ISA_AVX512, length) &&
                    (length < 128 || crosses_on(problem, PH_ISA_AVX2, length));
    return narrower ? PH_ISA_AVX2 : problem->processor.isa;
}

/* Whether a line can be moved by vectors: as reals, as pairs, or as two planes. */
static bool lies_along_lines(const ph_fft_side *side)
{
    return side->stride == 1 || is_contiguous(side);
}

static bool prefers_tiles(const ph_fft_problem *problem, int64_t length)
{
    const int64_t kib = 1024;
    const ph_fft_kernels *kernels = ph_fft_kernels_for(problem->processor.isa, problem->is_double);
    int64_t lanes = kernels->lanes, count = ph_fft_batch_count(problem);
    int64_t tile_bytes = ph_min(length, INT32_MAX) * lanes * (problem->is_double ? 16 : 8);
    double filled = (double)count / (double)ph_round_up(count, lanes);
    bool strided = !lies_along_lines(&problem->in) || !lies_along_lines(&problem->out);
    if (tile_bytes > 1024 * kib)
        return false;
    if (!crosses_on(problem, isa_for_lines(problem, length), length)) {
        /* A convolution has a length that suits lines. A short matrix is mostly overhead. */
        bool convolves = ph_largest_prime_factor(length) > PH_FFT_MAX_PRIME;
        double enough = convolves ? 0.7 : 0.5 * (double)length / (double)(length + 64);
        return filled > enough && (tile_bytes <= 256 * kib || strided || problem->bank);
    }
    if (strided || (problem->bank && tile_bytes <= 128 * kib))
        return filled > 0.4;
    if (!problem->is_real && ph_fft_suits_short_cross(kernels, length) &&
        is_contiguous(&problem->in) && is_contiguous(&problem->out) && problem->out.is_complex)
        return false;
    /* Lines transpose only once, but each has a fixed cost. */
    bool suits_lines = length >= 12 * lanes &&
                       crosses_on(problem, problem->processor.isa, length) &&
                       (length % lanes == 0 || tile_bytes > 16 * kib);
    return !suits_lines && filled > 0.8 && tile_bytes <= 32 * kib;
}

ph_fft_recipe ph_fft_choose(ph_fft_problem *problem)
{
    simplify_batch(problem);
    bool half_spectrum = problem->is_real && problem->inverse;
    problem->in.count =
        ph_min(problem->in.count, half_spectrum ? problem->length / 2 + 1 : problem->length);
    ph_fft_recipe recipe = {.length = problem->length,
                            .scale = 1,
                            .isa = (int32_t)problem->processor.isa,
                            .is_double = problem->is_double,
                            .inverse = problem->inverse,
                            .packed = problem->is_real && problem->length % 2 == 0};
    recipe.in_tiles = (problem->is_masked && problem->mask_stride != 1) ||
                      prefers_tiles(problem, ph_fft_complex_length(&recipe));
    if (!recipe.in_tiles) {
        recipe.isa = (int32_t)isa_for_lines(problem, ph_fft_complex_length(&recipe));
        recipe.scale = problem->scale;
    }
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
    uint64_t vectors = (uint64_t)((problem->is_masked ? 4 : 2) * job->tables->tile->rows +
                                  (problem->bank ? problem->out.count : 0));
    job->thread_bytes = ph_align(vectors * lanes * (problem->is_double ? 8 : 4));
}

static bool is_direct(const ph_fft_job *job)
{
    const ph_fft_problem *problem = &job->problem;
    const ph_fft_side *signal = problem->inverse ? &problem->out : &problem->in;
    const ph_fft_side *spectrum = problem->inverse ? &problem->in : &problem->out;
    bool is_real = job->tables->line->method == PH_METHOD_REAL_CROSS;
    return problem->is_real == is_real && problem->scale == 1 && problem->batch_rank == 1 &&
           is_contiguous(signal) && signal->is_complex != is_real &&
           signal->count == problem->length && is_contiguous(spectrum) && spectrum->is_complex &&
           spectrum->count == (is_real ? problem->length / 2 + 1 : problem->length);
}

static bool spreads_units(const ph_fft_job *job)
{
    return !job->splits_lines && job->units >= 2 * job->units_per_task;
}

static void lay_out_lines(ph_fft_job *job)
{
    const ph_fft_line_plan *line = job->tables->line;
    uint64_t own_bytes = ph_fft_staging_bytes(&job->tables->recipe) + line->shared_bytes;
    if (line->is_scaled)
        job->problem.scale = 1;
    job->is_direct = is_direct(job);
    job->run_length = job->units_per_run = job->units = ph_fft_batch_count(&job->problem);
    job->units_per_task = ph_ceil_div(TASK_ELEMENTS, job->problem.length);
    /* Threads do best on lines of their own, if there are enough and they leave the cache room. */
    job->splits_lines = line->is_long && own_bytes >= SHARED_LINE_BYTES &&
                        (job->units < 8 || own_bytes > (size_t)2 * SHARED_LINE_BYTES);
    bool has_one_user = !spreads_units(job);
    job->shared_bytes = has_one_user ? own_bytes : 0;
    job->thread_bytes = line->thread_bytes + (has_one_user ? 0 : own_bytes);
}

const ph_fft_job *ph_fft_job_create(ph_region *region, const ph_fft_problem *problem,
                                    const ph_fft_tables *tables)
{
    ph_fft_job *job = PH_NEW(region, ph_fft_job);
    job->problem = *problem;
    job->tables = tables;
    double bytes = (double)ph_fft_batch_count(problem) * (double)problem->length *
                   (problem->is_real ? 1 : 2) * (problem->is_double ? 8 : 4);
    /* Below this, the input and its output fit the second-level cache. */
    job->fetches_ahead = bytes > 0.4 * (double)problem->processor.second_cache || problem->is_part;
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

static ph_fft_units_fn *units_fn(const ph_fft_job *job, const ph_fft_call *call)
{
    const ph_fft_kernels *kernels = job->tables->kernels;
    if (job->is_direct && !call->window && !call->mask)
        return kernels->run_direct_lines;
    return job->tables->tile ? kernels->run_tiles : kernels->run_lines;
}

static void run_task(void *context, size_t task, int thread)
{
    const ph_fft_job *job = ((const execution *)context)->job;
    const ph_fft_call *call = ((const execution *)context)->call;
    int64_t from = (int64_t)task * job->units_per_task;
    units_fn(job, call)(job, call, from, ph_min(from + job->units_per_task, job->units),
                        (char *)call->scratch + (size_t)thread * job->thread_bytes);
}

void ph_fft_execute(const ph_fft_job *job, const ph_fft_call *call)
{
    if (!call->spread || !spreads_units(job))
        units_fn(job, call)(job, call, 0, job->units, call->scratch);
    else
        call->spread(call->runner, (size_t)ph_ceil_div(job->units, job->units_per_task), run_task,
                     &(execution){job, call});
}
