/* Runs a convolution with long filters through FFTs, where that is cheaper. */
#include <math.h>

#include "plan/rewrite/linear.h"

/* Costs are in multiply-adds of a direct convolution, as measured. */
static bool is_cheaper_by_fft(const ph_step *step, int axis, int64_t span)
{
    enum { LEAST_TAPS = 48, BUTTERFLY = 4, COPY = 12, COMPLEX_PRODUCT = 8, MOST_WEIGHTS = 1 << 24 };
    const ph_view *x = step->operands[0], *w = step->operands[1], *y = ph_step_output(step, 0);
    int64_t taps = ph_dim(w, axis);
    if (taps < LEAST_TAPS)
        return false;
    int64_t block = ph_correlation_block(taps, span);
    double filters = (double)(ph_dim(w, 0) * ph_dim(w, 1)),
           channels = (double)(ph_dim(x, 1) + ph_dim(y, 1));
    double transform = (double)block * (BUTTERFLY * log2((double)block) + COPY);
    double by_fft = (double)ph_ceil_div(span, block - taps + 1) *
                    (channels * transform + filters * (double)block * COMPLEX_PRODUCT);
    by_fft += ph_is_constant(w) ? 0 : filters * transform;
    return filters * (double)block <= MOST_WEIGHTS &&
           1.5 * by_fft < filters * (double)taps * (double)ph_dim(y, axis);
}

const ph_view *ph_convolve_by_fft(ph_draft *draft, ph_step *step)
{
    ph_lowering *l = &draft->lowering;
    int axis = step->primitive == PH_CONV ? ph_tap_axis(step) : -1;
    if (axis < 0 || ph_count(step->operands[0]) == 0)
        return NULL;
    const ph_conv_params *conv = step->params;
    const ph_view *w = step->operands[1];
    int64_t stride = conv->window.strides[axis - 2], count = ph_dim(ph_step_output(step, 0), axis);
    int64_t span = (count - 1) * stride + 1, groups = conv->groups, channels = ph_dim(w, 1);
    if (conv->window.dilations[axis - 2] != 1 || conv->window.pads[axis - 2] < 0 ||
        !is_cheaper_by_fft(step, axis, span))
        return NULL;

    /* Other spatial axes join the batch: [N, ..., groups, channels, length]. */
    const ph_view *x = ph_move_axis(l, ph_move_axis(l, step->operands[0], axis, -1), 1, -2);
    x = ph_frames(l, x, -2, groups, channels, channels, 1);
    w = ph_reshape(l, w, PH_SHAPE(groups, ph_dim(w, 0) / groups, channels, ph_dim(w, axis)));
    const ph_view *y = ph_fft_correlate(l, x, w, conv->window.pads[axis - 2], span);
    y = ph_slice(l, y, -1, 0, count, stride);
    ph_shape shape = y->shape;
    shape.rank--;
    shape.dims[shape.rank - 2] *= shape.dims[shape.rank - 1];
    shape.dims[shape.rank - 1] = count;
    y = ph_move_axis(l, ph_move_axis(l, ph_reshape(l, y, shape), -2, 1), -1, axis);
    return ph_with_bias(l, step, y);
}
