/* A strided convolution is a plain one over the phases of its input, with a few taps for each.
 * That form is open to Winograd's transforms, which save a third of the multiplications. */
#include "kernel/filter.h"
#include "plan/rewrite/linear.h"

enum { LEAST_CHANNELS = 64, LEAST_OUTPUTS = 160, LEAST_WORK = 1 << 24 };

/* [..., channels, length] to [..., channels * count, size]: `count` phases from `first` on. */
static const ph_view *phases_of(ph_lowering *l, const ph_view *x, int64_t first, int64_t count,
                                int64_t stride, ph_extent size)
{
    x = ph_slice(l, x, -1, first, ph_sub(ph_length(x, -1), first), 1);
    return ph_reshape(l, ph_frames(l, x, -1, count, 1, size, stride),
                      PH_EXTENTS(ph_length(x, 0), ph_dim(x, 1) * count, size));
}

static int64_t pays(int64_t outputs, const void *convolution)
{
    const ph_view *w = ((const ph_step *)convolution)->operands[1];
    return outputs >= LEAST_OUTPUTS && (double)outputs * (double)ph_count(w) >= LEAST_WORK;
}

static bool suits(ph_lowering *l, const ph_step *step)
{
    const ph_conv_params *conv = step->params;
    const ph_view *w = step->operands[1];
    const int64_t stride = conv->window.strides[0];
    if (w->shape.rank != 3 || w->type != PHASOR_FLOAT32 || !ph_is_constant(w) ||
        ph_has_formulas(w) || conv->groups != 1 || conv->window.dilations[0] != 1 ||
        conv->window.pads[0] < 0 || stride < 2 || ph_dim(w, 2) / 2 < stride ||
        ph_dim(w, 0) < LEAST_CHANNELS || ph_dim(w, 1) * stride < 2 * LEAST_CHANNELS ||
        ph_is_empty(step->operands[0]) ||
        !ph_choose(ph_length(ph_step_output(step, 0), 2), pays, step))
        return false;
    const ph_array weights = ph_pinned_array(w);
    return !ph_examine_filters(l->planning, &weights, 0);
}

const ph_view *ph_convolve_by_phases(ph_draft *draft, ph_step *step)
{
    ph_lowering *l = &draft->lowering;
    if (step->primitive != PH_CONV || ph_is_for_device(l) || ph_needs(step, PH_NEEDS_EXACT_SUMS) ||
        !suits(l, step))
        return NULL;
    const ph_window *window = &((const ph_conv_params *)step->params)->window;
    const ph_view *x = step->operands[0], *w = step->operands[1], *output = ph_step_output(step, 0);
    const int64_t stride = window->strides[0], before = window->pads[0], taps = ph_dim(w, 2);
    const ph_extent outputs = ph_length(output, 2);
    const ph_extent reach = ph_add(ph_mul(outputs, stride), taps - stride - before);
    x = ph_pad_axis(l, x, -1, before, ph_padding_up_to(reach, ph_length(x, 2), before),
                    PH_PAD_CONSTANT);

    ph_conv_params plain = *(const ph_conv_params *)step->params;
    plain.window.strides[0] = 1;
    plain.window.pads[0] = 0;
    /* The first phases may have a tap more. Zeros in its place would spread a NaN. */
    const int64_t ends[] = {0, taps % stride, stride};
    const ph_view *y = NULL;
    for (int i = 0; i < 2; i++) {
        const int64_t count = ends[i + 1] - ends[i], own_taps = ph_ceil_div(taps - ends[i], stride);
        if (count == 0)
            continue;
        const ph_view *inputs[] = {
            phases_of(l, x, ends[i], count, stride, ph_add(outputs, own_taps - 1)),
            phases_of(l, w, ends[i], count, stride, ph_number(own_taps)),
            y ? NULL : ph_step_input(step, 2)};
        const ph_view *part = ph_emit_like(draft, step, &plain, inputs, 3, &output->shape);
        y = y ? ph_binary(l, PH_MAP_ADD, part, y) : part;
    }
    return y;
}
