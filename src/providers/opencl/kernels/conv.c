/* PH_CONV and PH_CONV_TRANSPOSE. */
#include "providers/opencl/kernels/tile.h"
#include "providers/opencl/kernels/window.h"

static const char conv_source[] =
#include "src/providers/opencl/kernels/conv.inc"
    ;

enum { X, WEIGHTS, BIAS, ADDEND };

/* As in conv.cl. */
typedef struct filters {
    ph_cl_divisor rows;
    int32_t channels, depth;
    int32_t group_step, row_step, depth_step;
    int32_t has_bias, bias_step, has_addend;
    ph_cl_steps addend;
} filters;

/* One launch. A transposed convolution takes two, and the scratch lies between them. */
typedef struct pass {
    ph_cl_window window;
    filters filters;
    int64_t groups;
    ph_activation before, activation;
    bool reads_scratch, writes_scratch;
} pass;

static ph_cl_draft draft_of(ph_planning *planning, const ph_bound_step *step, ph_cl_job *job,
                            const char *kernel)
{
    ph_cl_draft draft = ph_cl_tile_draft(planning, step, 0, ph_bound_output(step, 0)->type);
    draft.job = job;
    ph_cl_print(&draft.source, "#define %s\n#define MOST_COLUMNS %d\n", kernel,
                PH_CL_TILE_MOST_COLUMNS);
    ph_cl_append(&draft.source, ph_cl_window_source);
    ph_cl_append(&draft.source, conv_source);
    return draft;
}

static void pass_parameters(ph_cl_job *job, const ph_bound_step *step, const pass *it)
{
    if (it->writes_scratch)
        ph_cl_pass_scratch(job, 0);
    else
        ph_cl_pass_operand(job, step->input_count);
    if (it->reads_scratch)
        ph_cl_pass_scratch(job, 0);
    else
        ph_cl_pass_input(job, X);
    for (int input = WEIGHTS; input <= ADDEND; input++)
        ph_cl_pass_input(job, input);
    ph_cl_pass_bytes(job, &it->window, sizeof it->window);
    ph_cl_pass_bytes(job, &it->filters, sizeof it->filters);
    ph_cl_pass_activation(job, ph_bound_output(step, 0)->type, &it->before);
    ph_cl_pass_activation(job, ph_bound_output(step, 0)->type, &it->activation);
}

static bool is_tiled(const pass *it)
{
    enum { FEWEST_ROWS = 4, FEWEST_TERMS = 2 };
    return it->filters.rows.value >= FEWEST_ROWS && it->filters.depth >= FEWEST_TERMS;
}

static void launch_convolution(ph_planning *planning, const ph_bound_step *step, ph_cl_job *job,
                               const pass *it)
{
    enum { OPERATIONS_PER_TERM = 16 };
    if (it->window.count == 0)
        return;
    ph_cl_draft draft = draft_of(planning, step, job, is_tiled(it) ? "TILED" : "DIRECT");
    if (is_tiled(it)) {
        int64_t rows = it->filters.rows.value, positions = it->window.count / (rows * it->groups);
        ph_cl_tile tile = ph_cl_tile_for(&draft, rows, positions);
        const ph_cl_divisor counts[] = {
            ph_cl_divisor_of(ph_ceil_div(rows, 1 << tile.row_bits)),
            ph_cl_divisor_of(ph_ceil_div(positions, 1 << tile.column_bits))};
        ph_cl_launch_tiles(&draft, "convolve", tile, it->groups * counts[0].value * counts[1].value,
                           it->filters.depth);
        ph_cl_pass_bytes(job, &counts[0], sizeof counts[0]);
        ph_cl_pass_bytes(job, &counts[1], sizeof counts[1]);
        ph_cl_pass_int(job, positions);
    } else {
        ph_cl_launch_items(&draft, "convolve", it->window.count,
                           OPERATIONS_PER_TERM * (double)it->filters.depth);
    }
    pass_parameters(job, step, it);
}

static filters epilogue_of(const ph_bound_step *step)
{
    const ph_array *bias = ph_bound_input(step, BIAS), *addend = ph_bound_input(step, ADDEND);
    return (filters){.has_bias = bias != NULL,
                     .bias_step = bias ? (int32_t)bias->strides[0] : 0,
                     .has_addend = addend != NULL,
                     .addend = ph_cl_steps_of(addend)};
}

static ph_kernel prepare_conv(ph_planning *planning, const ph_bound_step *step)
{
    const ph_conv_params *params = step->params;
    const ph_array *w = step->operands[WEIGHTS];
    pass it = {.window = ph_cl_window_of(&params->window, w->shape.dims + 2, step->operands[X],
                                         ph_bound_output(step, 0)),
               .filters = epilogue_of(step),
               .groups = params->groups,
               .before = params->before,
               .activation = params->activation};
    filters *f = &it.filters;
    f->rows = ph_cl_divisor_of(ph_array_dim(w, 0) / params->groups);
    f->channels = (int32_t)ph_array_dim(w, 1);
    f->row_step = f->depth = (int32_t)ph_shape_product(&w->shape, 1, w->shape.rank);
    f->group_step = (int32_t)f->rows.value * f->row_step;
    f->depth_step = 1;
    ph_cl_job *job = ph_cl_begin(planning, step);
    launch_convolution(planning, step, job, &it);
    return ph_cl_end(job, is_tiled(&it) ? "conv-tiles" : "conv-direct");
}

/* What each tap adds to the output, at each position of x. */
static ph_array shares_of(const ph_bound_step *step)
{
    const ph_array *x = step->operands[X], *w = step->operands[WEIGHTS];
    ph_shape shape = x->shape;
    shape.dims[1] = ((const ph_conv_params *)step->params)->groups *
                    ph_shape_product(&w->shape, 1, w->shape.rank);
    return ph_dense_array(NULL, x->type, &shape);
}

/* A convolution of one tap makes the shares, with no product wasted on a stride's gaps. */
static ph_kernel prepare_conv_transpose(ph_planning *planning, const ph_bound_step *step)
{
    enum { OPERATIONS_PER_SHARE = 100 };
    static const ph_window one_tap = {.strides = {1, 1, 1}, .dilations = {1, 1, 1}};
    const ph_conv_params *params = step->params;
    const ph_array *w = step->operands[WEIGHTS], *y = ph_bound_output(step, 0);
    const ph_array shares = shares_of(step);
    int32_t rows = (int32_t)(ph_array_dim(&shares, 1) / params->groups),
            channels = (int32_t)(ph_array_dim(w, 0) / params->groups);
    ph_cl_job *job = ph_cl_begin(planning, step);
    (void)ph_cl_reserve_scratch(job, ph_array_bytes(&shares));
    launch_convolution(
        planning, step, job,
        &(pass){.window = ph_cl_window_of(&one_tap, one_tap.strides, step->operands[X], &shares),
                .filters = {.rows = ph_cl_divisor_of(rows),
                            .channels = channels,
                            .depth = channels,
                            .group_step = channels * rows,
                            .row_step = 1,
                            .depth_step = rows},
                .groups = params->groups,
                .before = params->before,
                .writes_scratch = true});

    ph_cl_draft draft = draft_of(planning, step, job, "COLLECTS");
    ph_cl_launch_items(&draft, "convolve", ph_array_count(y),
                       OPERATIONS_PER_SHARE * (double)ph_array_count(&shares) /
                           (double)ph_array_count(y));
    pass_parameters(
        job, step,
        &(pass){.window = ph_cl_window_of(&params->window, w->shape.dims + 2, &shares, y),
                .filters = epilogue_of(step),
                .activation = params->activation,
                .reads_scratch = true});
    return ph_cl_end(job, "conv-transpose");
}

static bool runs_conv(const ph_planning *planning, const ph_bound_step *step)
{
    const ph_conv_params *params = step->params;
    return ph_cl_tiles_fit(planning) &&
           ph_cl_window_fits(&params->window, step->operands[WEIGHTS]->shape.dims + 2,
                             step->operands[X], ph_bound_output(step, 0));
}

static bool runs_conv_transpose(const ph_planning *planning, const ph_bound_step *step)
{
    const ph_array *x = step->operands[X], *w = step->operands[WEIGHTS];
    double shares = (double)((const ph_conv_params *)step->params)->groups *
                    (double)ph_shape_product(&w->shape, 1, w->shape.rank);
    shares *= (double)ph_max(ph_array_dim(x, 0) * ph_shape_product(&x->shape, 2, x->shape.rank), 1);
    return runs_conv(planning, step) && shares < 0x1p30 &&
           shares * (double)phasor_type_size(x->type) <
               (double)ph_cl_limits_of(planning)->buffer_bytes / 2;
}

static bool takes_all_but_weights(const ph_planning *planning, const ph_bound_step *step,
                                  int operand, const ph_array *view)
{
    (void)planning;
    (void)step;
    (void)view;
    return operand != WEIGHTS;
}

const ph_cl_family ph_cl_conv = {PH_CONV, runs_conv, takes_all_but_weights, prepare_conv};
const ph_cl_family ph_cl_conv_transpose = {PH_CONV_TRANSPOSE, runs_conv_transpose,
                                           takes_all_but_weights, prepare_conv_transpose};
