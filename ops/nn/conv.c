/* Conv, ConvTranspose and CausalConvWithState. */
#include "ops/nn/conv.h"

#include "ops/nn/window.h"
#include "ops/ops.h"

const ph_view *ph_conv_of_node(ph_lowering *l, ph_primitive primitive)
{
    const ph_view *x = ph_input(l, 0), *w = ph_input_like(l, 1, 0);
    const ph_view *bias = ph_has_input(l, 2) ? ph_input_like(l, 2, 0) : NULL;
    ph_sliding s = (primitive == PH_CONV ? ph_conv_sliding : ph_transposed_sliding)(l, x, w, bias);
    ph_conv_params params = {.window = s.window, .groups = s.groups};
    return ph_emit(l, &(ph_emission){primitive, PH_PARAMS(params), PH_INPUTS(x, w, bias),
                                     PH_OUTPUT(x->type, s.output)})[0];
}

static void lower_conv(ph_lowering *l)
{
    ph_output(l, 0, ph_conv_of_node(l, (ph_primitive)ph_variant(l)));
}

/* The input after as much of its past as the filter reaches back. */
static const ph_view *with_history(ph_lowering *l, const ph_view *x, int64_t history)
{
    if (!ph_has_input(l, 3))
        return ph_pad_axis(l, x, 2, history, 0, PH_PAD_CONSTANT);
    const ph_view *past = ph_input_like(l, 3, 0);
    const ph_extents shape = PH_EXTENTS(ph_length(x, 0), ph_length(x, 1), history);
    PH_REQUIRE(l, ph_extents_equal(&past->shape, &shape),
               "past_state has shape %s, but must have shape %s", PH_SHAPE_OF(past),
               ph_extents_text(&shape).text);
    return ph_concat(l, (const ph_view *[]){past, x}, 2, 2);
}

static void lower_causal_conv(ph_lowering *l)
{
    const ph_view *x = ph_input(l, 0), *w = ph_input_like(l, 1, 0);
    const ph_view *bias = ph_has_input(l, 2) ? ph_input_like(l, 2, 0) : NULL;
    PH_REQUIRE(l,
               x->shape.rank == 3 && w->shape.rank == 3 && ph_dim(w, 0) == ph_dim(x, 1) &&
                   ph_dim(w, 1) == 1 && ph_dim(w, 2) > 0,
               "the input %s and the weights %s must be [B,C,L] and [C,1,K]", PH_SHAPE_OF(x),
               PH_SHAPE_OF(w));
    const int64_t channels = ph_dim(x, 1), dilation = ph_attr_int(l, "dilation", 1);
    PH_REQUIRE(l, !bias || ph_extents_equal(&bias->shape, &PH_EXTENTS(channels)),
               "the bias is %s, but there are %" PRId64 " channels", PH_SHAPE_OF(bias), channels);
    PH_REQUIRE(l, dilation > 0, "dilation is %" PRId64 ", but must be positive", dilation);
    const int64_t history = ph_window_span(l, ph_dim(w, 2), dilation) - 1;
    const ph_view *signal = with_history(l, x, history);
    ph_conv_params params = {{{1}, {history ? dilation : 1}, {0}}, .groups = channels};
    const ph_view *y =
        ph_emit(l, &(ph_emission){PH_CONV, PH_PARAMS(params), PH_INPUTS(signal, w, bias),
                                  PH_OUTPUT(x->type, x->shape)})[0];
    if (ph_attr_choice(l, "activation", PH_CHOICES("none", "silu", "swish")))
        y = ph_binary(l, PH_MAP_MUL, y, ph_unary(l, PH_MAP_SIGMOID, y));
    ph_output(l, 0, y);
    ph_output(l, 1, ph_slice(l, signal, 2, ph_length(x, 2), history, 1));
}

const ph_operator ph_conv_operators[] = {
    {"Conv", 1, 2, 3, 1, PH_FLOATS, PH_WIDENS, .lower = lower_conv, .variant = PH_CONV},
    {"ConvTranspose", 1, 2, 3, 1, PH_FLOATS, PH_WIDENS, .lower = lower_conv,
     .variant = PH_CONV_TRANSPOSE},
    {"CausalConvWithState", 27, 2, 4, 2, PH_FLOATS, PH_WIDENS, .lower = lower_causal_conv},
    {0},
};
