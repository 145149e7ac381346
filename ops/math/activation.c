/* Activations, as short chains of map instructions that the planner fuses. */
#include <float.h>
#include <math.h>

#include "ops/tensor/operands.h"

static const ph_view *scaled(ph_lowering *l, const ph_view *x, double factor)
{
    return factor == 1 ? x : ph_with_scalar(l, PH_MAP_MUL, x, factor);
}

static const ph_view *affine(ph_lowering *l, const ph_view *x, double factor, double offset)
{
    return ph_with_scalar(l, PH_MAP_ADD, scaled(l, x, factor), offset);
}

static const ph_view *clamped(ph_lowering *l, const ph_view *x, double low, double high)
{
    return ph_with_scalar(l, PH_MAP_MIN, ph_with_scalar(l, PH_MAP_MAX, x, low), high);
}

static const ph_view *is_above(ph_lowering *l, const ph_view *x, double threshold)
{
    return ph_binary(l, PH_MAP_LESS, ph_scalar(l, x->type, threshold), x);
}

static void output_gated(ph_lowering *l, const ph_view *gate)
{
    ph_output(l, 0, ph_binary(l, PH_MAP_MUL, ph_input(l, 0), gate));
}

static void relu(ph_lowering *l)
{
    ph_output(l, 0, ph_with_scalar(l, PH_MAP_MAX, ph_input(l, 0), 0));
}

static void clip(ph_lowering *l)
{
    const ph_view *x = ph_input(l, 0);
    if (ph_opset_of(l) < 11)
        x = clamped(l, x, ph_attr_float(l, "min", -FLT_MAX), ph_attr_float(l, "max", FLT_MAX));
    if (ph_has_input(l, 1))
        x = ph_binary(l, PH_MAP_MAX, x, ph_only_element(l, ph_input_like(l, 1, 0), "min"));
    if (ph_has_input(l, 2))
        x = ph_binary(l, PH_MAP_MIN, x, ph_only_element(l, ph_input_like(l, 2, 0), "max"));
    ph_output(l, 0, x);
}

static void leaky_relu(ph_lowering *l)
{
    double slope = ph_attr_float(l, "alpha", 0.01F);
    ph_output(l, 0, ph_with_scalar(l, PH_MAP_LEAKY, ph_input(l, 0), slope));
}

static void prelu(ph_lowering *l)
{
    const ph_view *x = ph_input(l, 0), *slope = ph_input_like(l, 1, 0);
    ph_output(l, 0, ph_binary(l, PH_MAP_LEAKY, x, ph_broadcast(l, slope, x->shape)));
}

static void thresholded_relu(ph_lowering *l)
{
    const ph_view *x = ph_input(l, 0);
    const ph_view *passes = is_above(l, x, ph_attr_float(l, "alpha", 1));
    ph_output(l, 0, ph_select(l, passes, x, ph_scalar(l, x->type, 0)));
}

/* x where it is positive, and else alpha (exp(exponent) - 1). */
static const ph_view *exponential_unit(ph_lowering *l, const ph_view *exponent, double alpha)
{
    const ph_view *x = ph_input(l, 0);
    const ph_view *curve = scaled(l, ph_unary(l, PH_MAP_EXPM1, exponent), alpha);
    return ph_select(l, is_above(l, x, 0), x, curve);
}

static void elu(ph_lowering *l)
{
    ph_output(l, 0, exponential_unit(l, ph_input(l, 0), ph_attr_float(l, "alpha", 1)));
}

static void selu(ph_lowering *l)
{
    double alpha = ph_attr_float(l, "alpha", 1.67326319217681884765625);
    double gamma = ph_attr_float(l, "gamma", 1.05070102214813232421875);
    ph_output(l, 0, scaled(l, exponential_unit(l, ph_input(l, 0), alpha), gamma));
}

static void celu(ph_lowering *l)
{
    double alpha = ph_attr_float(l, "alpha", 1);
    PH_REQUIRE(l, alpha != 0, "alpha must not be 0");
    const ph_view *exponent = ph_with_scalar(l, PH_MAP_DIV, ph_input(l, 0), alpha);
    ph_output(l, 0, exponential_unit(l, exponent, alpha));
}

static void hard_sigmoid(ph_lowering *l)
{
    double alpha = ph_attr_float(l, "alpha", 0.2F), beta = ph_attr_float(l, "beta", 0.5);
    ph_output(l, 0, clamped(l, affine(l, ph_input(l, 0), alpha, beta), 0, 1));
}

static void hard_swish(ph_lowering *l)
{
    output_gated(l, clamped(l, affine(l, ph_input(l, 0), 1.0 / 6, 0.5), 0, 1));
}

static void swish(ph_lowering *l)
{
    const ph_view *argument = scaled(l, ph_input(l, 0), ph_attr_float(l, "alpha", 1));
    output_gated(l, ph_unary(l, PH_MAP_SIGMOID, argument));
}

static void mish(ph_lowering *l)
{
    output_gated(l, ph_unary(l, PH_MAP_TANH, ph_unary(l, PH_MAP_SOFTPLUS, ph_input(l, 0))));
}

static void gelu(ph_lowering *l)
{
    const ph_view *x = ph_input(l, 0);
    if (!ph_attr_choice(l, "approximate", PH_CHOICES("none", "tanh"))) {
        output_gated(l, affine(l, ph_unary(l, PH_MAP_ERF, scaled(l, x, sqrt(0.5))), 0.5, 0.5));
        return;
    }
    /* (1 + tanh u) / 2 is sigmoid 2u, which does not cancel. */
    double slope = 2 * sqrt(2 / PH_PI);
    const ph_view *factor = affine(l, ph_binary(l, PH_MAP_MUL, x, x), slope * 0.044715, slope);
    output_gated(l, ph_unary(l, PH_MAP_SIGMOID, ph_binary(l, PH_MAP_MUL, x, factor)));
}

static void softsign(ph_lowering *l)
{
    const ph_view *x = ph_input(l, 0);
    ph_output(l, 0, ph_binary(l, PH_MAP_DIV, x, affine(l, ph_unary(l, PH_MAP_ABS, x), 1, 1)));
}

static void shrink(ph_lowering *l)
{
    const ph_view *input = ph_input(l, 0);
    const ph_view *x =
        ph_type_in(input->type, PH_REALS) ? input : ph_cast(l, input, PHASOR_FLOAT64);
    double bias = ph_attr_float(l, "bias", 0), bound = ph_attr_float(l, "lambd", 0.5);
    const ph_view *y =
        ph_select(l, is_above(l, x, bound), affine(l, x, 1, -bias), ph_scalar(l, x->type, 0));
    y = ph_select(l, ph_with_scalar(l, PH_MAP_LESS, x, -bound), affine(l, x, 1, bias), y);
    ph_output(l, 0, ph_cast(l, y, input->type));
}

const ph_operator ph_activation_operators[] = {
    {"Relu", 1, 1, 1, 1, PH_FLOATS | PH_SIGNED, PH_WIDENS, .lower = relu},
    {"Clip", 1, 1, 3, 1, PH_NUMBERS, PH_WIDENS, .lower = clip},
    {"LeakyRelu", 1, 1, 1, 1, PH_FLOATS, PH_WIDENS, .lower = leaky_relu},
    {"PRelu", 7, 2, 2, 1, PH_NUMBERS, PH_WIDENS, .lower = prelu},
    {"ThresholdedRelu", 1, 1, 1, 1, PH_FLOATS, PH_WIDENS, .lower = thresholded_relu},
    {"Elu", 1, 1, 1, 1, PH_FLOATS, PH_WIDENS, .lower = elu},
    {"Selu", 6, 1, 1, 1, PH_FLOATS, PH_WIDENS, .lower = selu},
    {"Celu", 12, 1, 1, 1, PH_FLOATS, PH_WIDENS, .lower = celu},
    {"HardSigmoid", 1, 1, 1, 1, PH_FLOATS, PH_WIDENS, .lower = hard_sigmoid},
    {"HardSwish", 14, 1, 1, 1, PH_FLOATS, PH_WIDENS, .lower = hard_swish},
    {"Swish", 24, 1, 1, 1, PH_FLOATS, PH_WIDENS, .lower = swish},
    {"Mish", 18, 1, 1, 1, PH_FLOATS, PH_WIDENS, .lower = mish},
    {"Gelu", 20, 1, 1, 1, PH_FLOATS, PH_WIDENS, .lower = gelu},
    {"Softsign", 1, 1, 1, 1, PH_FLOATS, PH_WIDENS, .lower = softsign},
    {"Shrink", 9, 1, 1, 1, PH_NUMBERS, PH_WIDENS, .lower = shrink},
    {0},
};
