#include "providers/opencl/fft/problem.h"

#include <stdlib.h>

/* Kernels have code for at least this many, since axes of extent 1 come and go with the input. */
enum { USUAL_AXES = 3 };

static int64_t stride_of(const ph_array *view, int axis)
{
    return ph_array_dim(view, axis) > 1 ? ph_array_stride(view, axis) : 0;
}

static bool has_dense_lines(const ph_array *view)
{
    return (ph_array_dim(view, -1) == 1 || ph_array_stride(view, -1) == 1) &&
           (ph_array_dim(view, -2) == 1 || ph_array_stride(view, -2) == ph_array_dim(view, -1));
}

/* The axis of the batch that is finer in memory than the lines of `view` are, or -1. */
static int axis_across(const ph_array *batch, const ph_array *view)
{
    int found = -1;
    int64_t finest = llabs(stride_of(view, -2));
    for (int axis = 0; axis < batch->shape.rank && !has_dense_lines(view); axis++) {
        int64_t stride = llabs(stride_of(batch, axis));
        if (stride > 0 && stride < finest) {
            finest = stride;
            found = axis;
        }
    }
    return found;
}

/* Orders the batch so that neighbouring lines are neighbours in memory, if any are. */
static void describe_batch(ph_cl_fft_problem *problem, const ph_array *x, const ph_array *y)
{
    ph_array batch[] = {*x, *y};
    batch[0].shape.rank = batch[1].shape.rank = y->shape.rank - 2;
    ph_coalesce_arrays(batch, 2);
    int rank = batch[0].shape.rank;
    int x_axis = axis_across(&batch[0], x), y_axis = axis_across(&batch[1], y);
    int inner = y_axis >= 0 ? y_axis : x_axis >= 0 ? x_axis : rank - 1;
    problem->recipe.options.reads_across = x_axis == inner;
    problem->recipe.options.writes_across = y_axis == inner;
    problem->recipe.axes = (int32_t)ph_max(rank, USUAL_AXES);
    problem->transforms = ph_array_count(&batch[0]);

    ph_cl_fft_axis *axes = problem->arguments.axes;
    for (int i = 0; i < PH_CL_FFT_MAX_AXES; i++)
        axes[i].extent = 1;
    for (int axis = rank - 1, next = 1; axis >= 0; axis--)
        axes[axis == inner ? 0 : next++] = (ph_cl_fft_axis){(int32_t)ph_array_dim(&batch[0], axis),
                                                            (int32_t)stride_of(&batch[0], axis),
                                                            (int32_t)stride_of(&batch[1], axis)};
    problem->arguments.interleaved = x_axis >= 0 || y_axis >= 0 ? axes[0].extent : 1;
}

/* A real signal of even length is a complex one of half that length. */
static void choose_modes(ph_cl_fft_options *options, const ph_fft_params *params, int64_t end)
{
    bool is_even = params->length % 2 == 0;
    options->reads = PH_READS_ELEMENTS;
    options->writes = PH_WRITES_ELEMENTS;
    if (params->kind == PH_FFT_COMPLEX_TO_REAL) {
        options->reads = is_even ? PH_READS_JOINED : PH_READS_HERMITIAN;
        options->writes = is_even ? PH_WRITES_PAIRS : PH_WRITES_ELEMENTS;
    } else if (!options->x_is_complex) {
        options->has_real_ends = options->y_is_complex;
        if (is_even) {
            options->reads = PH_READS_PAIRS;
            options->writes = PH_WRITES_SPLIT;
            options->mirrors = end > params->length / 2 + 1;
        }
    }
}

ph_cl_fft_problem ph_cl_fft_problem_of(const ph_cl_limits *limits, const ph_bound_step *step)
{
    const ph_fft_params *params = step->params;
    const ph_array *x = ph_bound_input(step, PH_CL_FFT_SIGNAL), *y = ph_bound_output(step, 0);
    const ph_array *bank = ph_bound_input(step, PH_CL_FFT_BANK);
    bool is_inverse = params->kind == PH_FFT_INVERSE || params->kind == PH_FFT_COMPLEX_TO_REAL;
    bool has_window = ph_bound_input(step, PH_CL_FFT_WINDOW) != NULL;
    ph_cl_fft_problem problem = {
        .recipe = {.options = {.x_is_complex = ph_array_dim(x, -1) == 2,
                               .y_is_complex = ph_array_dim(y, -1) == 2,
                               .x_is_dense = has_dense_lines(x),
                               .y_is_dense = has_dense_lines(y),
                               .windows_x = has_window && !is_inverse,
                               .windows_y = has_window && is_inverse,
                               .result = (int32_t)params->result,
                               .has_bank = bank != NULL},
                   .type = y->type == PHASOR_FLOAT64 ? PHASOR_FLOAT64 : PHASOR_FLOAT32,
                   .x_type = x->type,
                   .y_type = y->type},
        .arguments = {.signal_length = (int32_t)params->length,
                      .sign = is_inverse ? -1 : 1,
                      .x_count = (int32_t)ph_min(ph_array_dim(x, -2), params->length),
                      .x_step = (int32_t)stride_of(x, -2),
                      .x_part = (int32_t)stride_of(x, -1),
                      .y_first = (int32_t)params->first,
                      .y_count = (int32_t)ph_array_dim(y, -2),
                      .y_step = (int32_t)stride_of(y, -2),
                      .y_part = (int32_t)stride_of(y, -1)}};
    ph_cl_fft_options *options = &problem.recipe.options;
    choose_modes(options, params,
                 params->first + (bank ? ph_array_dim(bank, 0) : ph_array_dim(y, -2)));
    describe_batch(&problem, x, y);

    bool splits = options->writes == PH_WRITES_SPLIT;
    problem.scale = splits ? params->scale / 2 : params->scale;
    ph_cl_fft_reach reach = ph_cl_fft_reach_of(limits, problem.recipe.type);
    /* The lines of a split come from two places, and each wants its neighbours. */
    reach.part /= splits && !limits->is_cpu ? 2 : 1;
    bool is_halved = splits || options->writes == PH_WRITES_PAIRS;
    problem.route = ph_cl_fft_find_route(reach, is_halved ? params->length / 2 : params->length);
    problem.arguments.points = (int32_t)problem.route.points;
    problem.arguments.total = (int32_t)problem.route.total;
    options->is_whole = problem.route.count == 1;
    options->is_chirped = ph_cl_fft_is_chirped(&problem.route);
    return problem;
}
