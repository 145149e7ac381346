#include "plan/rewrite/linear.h"

#include "kernel/filter.h"

static const ph_window *window_of(const ph_step *convolution)
{
    return &((const ph_conv_params *)convolution->params)->window;
}

static bool leaves_axis_alone(const ph_step *convolution, int axis)
{
    const ph_window *window = window_of(convolution);
    const ph_extent extent = ph_length(convolution->operands[0], axis);
    return ph_dim(convolution->operands[1], axis) == 1 && window->pads[axis - 2] == 0 &&
           (window->strides[axis - 2] == 1 || ph_equal(extent, 1)) &&
           ph_equal(ph_length(ph_step_output(convolution, 0), axis), extent);
}

static int busy_axis_count(const ph_step *convolution, int *last)
{
    int count = 0;
    for (int axis = 2; axis < convolution->operands[0]->shape.rank; axis++) {
        if (leaves_axis_alone(convolution, axis))
            continue;
        *last = axis;
        count++;
    }
    return count;
}

int ph_tap_axis(const ph_step *convolution)
{
    int axis = -1;
    return busy_axis_count(convolution, &axis) == 1 ? axis : -1;
}

static ph_view matrix_of(const ph_view *weights, int results, int terms)
{
    return (ph_view){weights->buffer,
                     weights->type,
                     PH_EXTENTS(ph_length(weights, results), ph_length(weights, terms)),
                     weights->offset,
                     {ph_stride(weights, results), ph_stride(weights, terms)}};
}

/* The weights may be a stack of two matrices that meet the same vectors, as TensorFlow's exporter
 * stacks cosines on sines. */
static bool product_as_linear(ph_lowering *l, const ph_step *step, ph_linear *linear,
                              ph_view *matrix)
{
    int constant = ph_is_constant(step->operands[1]) ? 1 : 0;
    const ph_view *weights = step->operands[constant];
    linear->form = constant ? PH_LINEAR_ROWS : PH_LINEAR_COLUMNS;
    linear->x = step->operands[1 - constant];
    linear->axis = -1;
    *matrix = constant ? matrix_of(weights, -1, -2) : matrix_of(weights, -2, -1);
    for (int axis = 0; axis < weights->shape.rank - 2; axis++) {
        if (!ph_moves_along(weights, axis))
            continue;
        if (linear->axis >= 0 || !ph_is_constant(weights) || ph_moves_along(linear->x, axis))
            return false;
        linear->axis = axis;
    }
    if (linear->axis < 0)
        return true;
    const ph_extent layers = ph_length(weights, linear->axis);
    ph_view stack = {
        weights->buffer,
        weights->type,
        PH_EXTENTS(layers, ph_length(matrix, 0), ph_length(matrix, 1)),
        weights->offset,
        {ph_stride(weights, linear->axis), ph_stride(matrix, 0), ph_stride(matrix, 1)}};
    if (ph_has_formulas(&stack) || ph_dim(&stack, 0) != 2)
        return false;
    *matrix = *ph_reshape(l, ph_keep_view(l, &stack),
                          PH_EXTENTS(2 * ph_dim(matrix, 0), ph_dim(matrix, 1)));
    linear->x = ph_pick(l, linear->x, linear->axis, 0);
    return true;
}

static bool convolution_as_linear(const ph_step *step, ph_linear *linear, ph_view *matrix)
{
    const ph_view *weights = step->operands[1];
    bool is_transposed = step->primitive == PH_CONV_TRANSPOSE;
    int busy_axes = busy_axis_count(step, &linear->axis);
    linear->x = step->operands[0];
    if (((const ph_conv_params *)step->params)->groups != 1 || busy_axes > 1)
        return false;
    if (busy_axes == 0) {
        linear->form = PH_LINEAR_CHANNELS;
        *matrix = matrix_of(weights, is_transposed, !is_transposed);
        return true;
    }
    linear->form = is_transposed ? PH_LINEAR_OVERLAPPED : PH_LINEAR_FRAMES;
    *matrix =
        is_transposed ? matrix_of(weights, linear->axis, 0) : matrix_of(weights, 0, linear->axis);
    return ph_dim(weights, 1) == 1 && window_of(step)->dilations[linear->axis - 2] == 1;
}

bool ph_as_linear(ph_lowering *l, const ph_step *step, ph_linear *linear)
{
    bool is_product = step->primitive == PH_GEMM;
    if (!is_product && step->primitive != PH_CONV && step->primitive != PH_CONV_TRANSPOSE)
        return false;
    ph_view matrix;
    *linear = (ph_linear){.step = step};
    if (!(is_product ? product_as_linear(l, step, linear, &matrix)
                     : convolution_as_linear(step, linear, &matrix)) ||
        !ph_is_constant(&matrix) || ph_has_formulas(&matrix) ||
        !ph_type_in(matrix.type, PH_REALS) || ph_is_empty(linear->x) ||
        linear->x->shape.rank > PH_MAX_RANK - 2)
        return false;
    linear->matrix = ph_keep_view(l, &matrix);
    return true;
}

const ph_view *ph_linear_input(ph_lowering *l, const ph_linear *linear)
{
    const ph_view *x = linear->x;
    int axis = linear->axis;
    switch (linear->form) {
    case PH_LINEAR_ROWS:
        return x;
    case PH_LINEAR_COLUMNS:
        return ph_move_axis(l, x, -2, -1);
    case PH_LINEAR_CHANNELS:
        return ph_move_axis(l, x, 1, -1);
    case PH_LINEAR_OVERLAPPED:
        return ph_move_axis(l, ph_move_axis(l, x, axis, -1), 1, -1);
    default:
        break;
    }
    const ph_window *window = window_of(linear->step);
    const ph_extent frames = ph_length(ph_step_output(linear->step, 0), axis);
    const int64_t taps = ph_dim(linear->matrix, 1);
    const int64_t hop = window->strides[axis - 2], before = window->pads[axis - 2];
    const ph_extent after = ph_padding_up_to(ph_add(ph_mul(frames, hop), taps - hop - before),
                                             ph_length(x, axis), before);
    x = ph_pad_axis(l, ph_pick(l, ph_move_axis(l, x, axis, -1), 1, 0), -1, before, after,
                    PH_PAD_CONSTANT);
    return ph_frames(l, x, -1, frames, hop, taps, 1);
}

static bool is_all_zeros(ph_lowering *l, const ph_view *view)
{
    if (!ph_is_constant(view))
        return false;
    const void *elements = ph_elements(l, view);
    for (int64_t i = 0; i < ph_count(view); i++)
        if (ph_load_double(view->type, elements, i) != 0)
            return false;
    return true;
}

const ph_view *ph_with_bias(ph_lowering *l, const ph_step *convolution, const ph_view *y)
{
    const ph_view *bias = ph_step_input(convolution, 2);
    if (!bias || is_all_zeros(l, bias))
        return y;
    while (bias->shape.rank < y->shape.rank - 1)
        bias = ph_insert_axis(l, bias, -1);
    return ph_binary(l, PH_MAP_ADD, y, bias);
}

const ph_view *ph_linear_output(ph_lowering *l, const ph_linear *linear, const ph_view *y)
{
    const ph_step *step = linear->step;
    int axis = linear->axis;
    if (step->primitive == PH_GEMM) {
        const int64_t half = ph_dim(y, -1) / 2;
        y = axis < 0 ? y : ph_move_axis(l, ph_frames(l, y, -1, 2, half, half, 1), -2, axis);
        y = linear->form == PH_LINEAR_COLUMNS ? ph_move_axis(l, y, -1, -2) : y;
        return ph_step_input(step, 2) ? ph_binary(l, PH_MAP_ADD, y, step->operands[2]) : y;
    }
    if (linear->form == PH_LINEAR_OVERLAPPED)
        y = ph_insert_axis(l,
                           ph_overlap_add(l, y, window_of(step)->strides[axis - 2],
                                          window_of(step)->pads[axis - 2],
                                          ph_length(ph_step_output(step, 0), axis)),
                           -1);
    y = ph_move_axis(l, y, -1, 1);
    return ph_with_bias(l, step,
                        linear->form == PH_LINEAR_CHANNELS ? y : ph_move_axis(l, y, -1, axis));
}

typedef struct bank_question {
    ph_planning *planning;
    ph_array bank;
} bank_question;

/* Any pointer, if the bands' spans cover a small part of the matrix. */
static const void *judge_bank(ph_region *memory, void *argument)
{
    const bank_question *question = argument;
    const ph_array *bank = &question->bank;
    const char *data = ph_constant_data(question->planning, bank);
    const int64_t step = bank->strides[1] * (int64_t)phasor_type_size(bank->type);
    int64_t covered = 0, allowed = ph_array_count(bank) / 5;
    for (int64_t band = 0; band < ph_array_dim(bank, 1) && covered <= allowed; band++) {
        int64_t first = 0, end = ph_array_dim(bank, 0);
        ph_trim_zeros(bank->type, data + band * step, bank->strides[0], &first, &end);
        covered += end - first;
    }
    return covered <= allowed ? ph_region_alloc(memory, 1) : NULL;
}

bool ph_is_banded(ph_lowering *l, const ph_view *bank)
{
    if (ph_has_formulas(bank))
        return false;
    ph_hash key = ph_hash_view(ph_hash_string((ph_hash){0}, "is banded"), bank);
    return ph_shared(l->planning, key, judge_bank,
                     &(bank_question){l->planning, ph_pinned_array(bank)}) != NULL;
}
