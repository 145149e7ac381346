/* Runs a convolution with long filters through FFTs or as a banded product, where that is cheaper.
 */
#include <math.h>

#include "plan/rewrite/linear.h"

/* Costs are in multiply-adds of a direct convolution with many filters, as measured. */
static double direct_cost(const ph_step *step, int axis, int64_t count)
{
    const ph_conv_params *conv = step->params;
    const ph_view *w = step->operands[1];
    bool shares_loads = ph_dim(w, 0) >= 4 * conv->groups;
    double by_winograd = 0.45, waiting_on_loads = 1.3;
    double each = !shares_loads                         ? waiting_on_loads
                  : conv->window.strides[axis - 2] == 1 ? by_winograd
                                                        : 1;
    return each * (double)ph_count(w) * (double)count;
}

static double fft_cost(const ph_step *step, int axis, int64_t span)
{
    /* For each element of a block. The filters' spectra are weights, which must fit in memory. */
    const double butterfly = 4.5, mixing = 2, fetching = 16, filtering = 16, most_weights = 1 << 22;
    const ph_view *x = step->operands[0], *w = step->operands[1], *y = ph_step_output(step, 0);
    int64_t taps = ph_dim(w, axis), block = ph_correlation_block(taps, ph_number(span));
    double filters = (double)(ph_dim(w, 0) * ph_dim(w, 1)),
           transform = butterfly * log2((double)block);
    bool mixes = ph_dim(w, 1) > 1;
    if (filters * (double)block > most_weights * (mixes ? 1 : 4))
        return HUGE_VAL;
    double each_block =
        (double)(ph_dim(x, 1) + ph_dim(y, 1)) * transform + filters * (mixes ? mixing : filtering);
    /* Mixing is a product for each bin of each group, which costs this much however small. */
    const double setting_out = 1500;
    double groups = (double)((const ph_conv_params *)step->params)->groups;
    double once =
        (mixes ? groups * setting_out : 0) +
        filters * ((mixes ? fetching : 0) + (ph_is_constant(w) ? 0 : transform + 2 * filtering));
    return (double)block * ((double)ph_ceil_div(span, block - taps + 1) * each_block + once);
}

static int64_t is_cheaper_by_fft(int64_t count, const void *convolution)
{
    const ph_step *step = convolution;
    const int axis = ph_tap_axis(step);
    const int64_t stride = ((const ph_conv_params *)step->params)->window.strides[axis - 2];
    count = ph_min(count, PH_MAX_ELEMENTS / stride);
    return 1.1 * fft_cost(step, axis, (count - 1) * stride + 1) < direct_cost(step, axis, count);
}

const ph_view *ph_convolve_by_fft(ph_draft *draft, ph_step *step)
{
    enum { LEAST_TAPS = 32 }; /* shorter filters would grow more than sixteenfold */
    ph_lowering *l = &draft->lowering;
    int axis = step->primitive == PH_CONV ? ph_tap_axis(step) : -1;
    if (axis < 0 || ph_is_empty(step->operands[0]))
        return NULL;
    const ph_conv_params *conv = step->params;
    const ph_view *w = step->operands[1];
    const ph_extent count = ph_length(ph_step_output(step, 0), axis);
    int64_t stride = conv->window.strides[axis - 2], groups = conv->groups, channels = ph_dim(w, 1);
    if (conv->window.dilations[axis - 2] != 1 || conv->window.pads[axis - 2] < 0 ||
        ph_dim(w, axis) < LEAST_TAPS || !ph_choose(count, is_cheaper_by_fft, step))
        return NULL;

    /* Other spatial axes join the batch: [N, ..., groups, channels, length]. */
    const ph_view *x = ph_move_axis(l, ph_move_axis(l, step->operands[0], axis, -1), 1, -2);
    x = ph_frames(l, x, -2, groups, channels, channels, 1);
    w = ph_reshape(l, w, PH_EXTENTS(groups, ph_dim(w, 0) / groups, channels, ph_length(w, axis)));
    ph_refine_params params = {conv->window.pads[axis - 2], stride,
                               ph_needs(step, PH_NEEDS_EXACT_SUMS)};
    const ph_view *y = ph_fft_correlate(l, x, w, params, count);
    ph_extents shape = y->shape;
    shape.rank--;
    shape.dims[shape.rank - 2] = ph_mul(shape.dims[shape.rank - 2], shape.dims[shape.rank - 1]);
    shape.dims[shape.rank - 1] = count;
    y = ph_move_axis(l, ph_move_axis(l, ph_reshape(l, y, shape), -2, 1), -1, axis);
    return ph_with_bias(l, step, y);
}

/* A windowed sinc that was computed in float ends in rounding noise, some 1e-24 of its peak. */
static const ph_view *without_dust(ph_lowering *l, const ph_view *bank)
{
    const ph_view *sizes = ph_unary(l, PH_MAP_ABS, bank);
    const ph_view *peaks = ph_reduce(l, PH_REDUCE_MAX, sizes, 1U << 0);
    const ph_view *dust =
        ph_with_scalar(l, PH_MAP_MUL, peaks, bank->type == PHASOR_FLOAT32 ? 0x1p-56 : 0);
    return ph_select(l, ph_binary(l, PH_MAP_LESS, sizes, dust), ph_scalar(l, bank->type, 0), bank);
}

/* Filters of one channel with a long stride, as a polyphase resampler's. A product reads the frames
 * where they lie, and skips the zeros around each filter's few taps. The reverse, from many
 * channels to one, is a product and an overlap-add. */
const ph_view *ph_convolve_by_frames(ph_draft *draft, ph_step *step)
{
    enum { LEAST_RESULTS = 16, LEAST_TERMS = 64, MOST_OVERLAP = 4 };
    ph_lowering *l = &draft->lowering;
    ph_linear linear;
    if (step->primitive == PH_GEMM || ph_is_for_device(l) || !ph_as_linear(l, step, &linear) ||
        linear.form == PH_LINEAR_CHANNELS || ph_dim(linear.matrix, 0) < LEAST_RESULTS ||
        ph_dim(linear.matrix, 1) < LEAST_TERMS)
        return NULL;
    const ph_view *bank = ph_move_axis(l, linear.matrix, 0, 1);
    const bool makes_frames = linear.form == PH_LINEAR_OVERLAPPED;
    int64_t hop = ((const ph_conv_params *)step->params)->window.strides[linear.axis - 2];
    if (ph_dim(bank, makes_frames) / MOST_OVERLAP > hop)
        return NULL;
    if (!makes_frames &&
        !ph_needs(step, PH_NEEDS_ITS_NOISE | PH_NEEDS_EXACT_SUMS | PH_NEEDS_DENORMALS))
        bank = without_dust(l, bank);
    return ph_linear_output(l, &linear, ph_matmul(l, ph_linear_input(l, &linear), bank, NULL));
}
