/* Conv and ConvTranspose. */
#include "ops/nn/window.h"
#include "ops/ops.h"

static void lower_conv(ph_lowering *l)
{
    ph_primitive primitive = (ph_primitive)ph_variant(l);
    const ph_view *x = ph_input(l, 0), *w = ph_input_like(l, 1, 0);
    const ph_view *bias = ph_has_input(l, 2) ? ph_input_like(l, 2, 0) : NULL;
    ph_sliding s = (primitive == PH_CONV ? ph_conv_sliding : ph_transposed_sliding)(l, x, w, bias);
    ph_conv_params params = {.window = s.window, .groups = s.groups};
    ph_output(l, 0,
              ph_emit(l, &(ph_emission){primitive, PH_PARAMS(params), PH_INPUTS(x, w, bias),
                                        PH_OUTPUT(x->type, s.output)})[0]);
}

const ph_operator ph_conv_operators[] = {
    {"Conv", 1, 2, 3, 1, PH_FLOATS, PH_WIDENS, .lower = lower_conv, .variant = PH_CONV},
    {"ConvTranspose", 1, 2, 3, 1, PH_FLOATS, PH_WIDENS, .lower = lower_conv,
     .variant = PH_CONV_TRANSPOSE},
    {0},
};
