/* Activations, as short chains of map instructions that the planner fuses. */
#include "ops/math/activation.h"

#include <float.h>
#include <math.h>
#include <string.h>

#include "ops/tensor/operands.h"

enum { MOST_PARAMETERS = 2 };

static const struct {
    const char *name;
    int count;
    struct {
        const char *name;
        float otherwise;
    } parameters[MOST_PARAMETERS];
} curves[PH_CURVE_COUNT] = {
    [PH_CURVE_RELU] = {.name = "Relu"},
    [PH_CURVE_CLIP] = {"Clip", 2, {{"min", -FLT_MAX}, {"max", FLT_MAX}}},
    [PH_CURVE_LEAKY_RELU] = {"LeakyRelu", 1, {{"alpha", 0.01F}}},
    [PH_CURVE_THRESHOLDED_RELU] = {"ThresholdedRelu", 1, {{"alpha", 1}}},
    [PH_CURVE_ELU] = {"Elu", 1, {{"alpha", 1}}},
    [PH_CURVE_SELU] = {"Selu", 2, {{"alpha", 1.67326319F}, {"gamma", 1.05070102F}}},
    [PH_CURVE_CELU] = {"Celu", 1, {{"alpha", 1}}},
    [PH_CURVE_SIGMOID] = {.name = "Sigmoid"},
    [PH_CURVE_HARD_SIGMOID] = {"HardSigmoid", 2, {{"alpha", 0.2F}, {"beta", 0.5F}}},
    [PH_CURVE_TANH] = {.name = "Tanh"},
    [PH_CURVE_SCALED_TANH] = {"ScaledTanh", 2, {{"alpha", 1}, {"beta", 1}}},
    [PH_CURVE_SOFTSIGN] = {.name = "Softsign"},
    [PH_CURVE_SOFTPLUS] = {.name = "Softplus"},
    [PH_CURVE_PARAMETRIC_SOFTPLUS] = {"ParametricSoftplus", 2, {{"alpha", 1}, {"beta", 1}}},
    [PH_CURVE_SWISH] = {"Swish", 1, {{"alpha", 1}}},
    [PH_CURVE_HARD_SWISH] = {.name = "HardSwish"},
    [PH_CURVE_MISH] = {.name = "Mish"},
    [PH_CURVE_GELU] = {.name = "Gelu"},
    [PH_CURVE_FAST_GELU] = {.name = "FastGelu"},
    [PH_CURVE_QUICK_GELU] = {"QuickGelu", 1, {{"alpha", 1.702F}}},
};

ph_curve ph_curve_named(ph_lowering *l, const char *name)
{
    for (ph_curve curve = 0; curve < PH_CURVE_COUNT; curve++)
        if (strcmp(name, curves[curve].name) == 0)
            return curve;
    ph_fail(l, "there is no activation '%s'", name);
}

static const ph_view *affine(ph_lowering *l, const ph_view *x, double factor, double offset)
{
    return ph_with_scalar(l, PH_MAP_ADD, ph_scaled(l, x, factor), offset);
}

static const ph_view *clamped(ph_lowering *l, const ph_view *x, double low, double high)
{
    return ph_with_scalar(l, PH_MAP_MIN, ph_with_scalar(l, PH_MAP_MAX, x, low), high);
}

static const ph_view *is_above(ph_lowering *l, const ph_view *x, double threshold)
{
    return ph_binary(l, PH_MAP_LESS, ph_scalar(l, x->type, threshold), x);
}

/* x where it is positive, and else alpha (exp(exponent) - 1). */
static const ph_view *exponential_unit(ph_lowering *l, const ph_view *x, const ph_view *exponent,
                                       double alpha)
{
    const ph_view *below = ph_scaled(l, ph_unary(l, PH_MAP_EXPM1, exponent), alpha);
    return ph_select(l, is_above(l, x, 0), x, below);
}

/* outer f(inner x) */
static const ph_view *stretched(ph_lowering *l, ph_map_op f, const ph_view *x, double outer,
                                double inner)
{
    return ph_scaled(l, ph_unary(l, f, ph_scaled(l, x, inner)), outer);
}

/* Of the curves that are x times a gate. */
static const ph_view *gate(ph_lowering *l, ph_curve curve, const ph_view *x, double alpha)
{
    switch (curve) {
    case PH_CURVE_HARD_SWISH:
        return clamped(l, affine(l, x, 1.0 / 6, 0.5), 0, 1);
    case PH_CURVE_MISH:
        return ph_unary(l, PH_MAP_TANH, ph_unary(l, PH_MAP_SOFTPLUS, x));
    case PH_CURVE_GELU:
        return affine(l, stretched(l, PH_MAP_ERF, x, 1, sqrt(0.5)), 0.5, 0.5);
    case PH_CURVE_FAST_GELU: {
        /* (1 + tanh u) / 2 is sigmoid 2u, which does not cancel. */
        double slope = 2 * sqrt(2 / PH_PI);
        const ph_view *factor = affine(l, ph_binary(l, PH_MAP_MUL, x, x), slope * 0.044715, slope);
        return ph_unary(l, PH_MAP_SIGMOID, ph_binary(l, PH_MAP_MUL, x, factor));
    }
    default:
        return stretched(l, PH_MAP_SIGMOID, x, 1, alpha);
    }
}

const ph_view *ph_apply_curve(ph_lowering *l, ph_curve curve, const ph_view *x,
                              ph_doubles parameters)
{
    PH_REQUIRE(l, parameters.count == curves[curve].count,
               "the activation %s takes %d parameters, but has %" PRId64, curves[curve].name,
               curves[curve].count, parameters.count);
    const double alpha = parameters.count > 0 ? parameters.values[0] : 1;
    const double beta = parameters.count > 1 ? parameters.values[1] : 1;
    switch (curve) {
    case PH_CURVE_RELU:
        return ph_with_scalar(l, PH_MAP_MAX, x, 0);
    case PH_CURVE_CLIP:
        return clamped(l, x, alpha, beta);
    case PH_CURVE_LEAKY_RELU:
        return ph_with_scalar(l, PH_MAP_LEAKY, x, alpha);
    case PH_CURVE_THRESHOLDED_RELU:
        return ph_select(l, is_above(l, x, alpha), x, ph_scalar(l, x->type, 0));
    case PH_CURVE_ELU:
    case PH_CURVE_SELU:
        return ph_scaled(l, exponential_unit(l, x, x, alpha), beta);
    case PH_CURVE_CELU:
        PH_REQUIRE(l, alpha != 0, "alpha must not be 0");
        return exponential_unit(l, x, ph_with_scalar(l, PH_MAP_DIV, x, alpha), alpha);
    case PH_CURVE_SIGMOID:
        return ph_unary(l, PH_MAP_SIGMOID, x);
    case PH_CURVE_HARD_SIGMOID:
        return clamped(l, affine(l, x, alpha, beta), 0, 1);
    case PH_CURVE_TANH:
    case PH_CURVE_SCALED_TANH:
        return stretched(l, PH_MAP_TANH, x, alpha, beta);
    case PH_CURVE_SOFTSIGN:
        return ph_binary(l, PH_MAP_DIV, x, affine(l, ph_unary(l, PH_MAP_ABS, x), 1, 1));
    case PH_CURVE_SOFTPLUS:
    case PH_CURVE_PARAMETRIC_SOFTPLUS:
        return stretched(l, PH_MAP_SOFTPLUS, x, alpha, beta);
    default:
        return ph_binary(l, PH_MAP_MUL, x, gate(l, curve, x, alpha));
    }
}

const ph_view *ph_activate(ph_lowering *l, ph_curve curve, const ph_view *x, const char *prefix)
{
    double values[MOST_PARAMETERS] = {0};
    for (int i = 0; i < curves[curve].count; i++)
        values[i] = ph_attr_float(
            l, ph_region_format(ph_work(l), "%s%s", prefix, curves[curve].parameters[i].name),
            curves[curve].parameters[i].otherwise);
    return ph_apply_curve(l, curve, x, (ph_doubles){curves[curve].count, values});
}

/* A gated linear unit has a second input, which multiplies the result. */
static void activation(ph_lowering *l)
{
    const bool is_fast = ph_attr_choice(l, "approximate", PH_CHOICES("none", "tanh"));
    const ph_curve curve = is_fast ? PH_CURVE_FAST_GELU : (ph_curve)ph_variant(l);
    const ph_view *y = ph_activate(l, curve, ph_input(l, 0), "");
    if (ph_input_count(l) == 2) {
        const ph_view *linear = ph_input_like(l, 1, 0);
        PH_REQUIRE(l, ph_extents_equal(&linear->shape, &y->shape),
                   "A has shape %s and B %s, but they must be the same", PH_SHAPE_OF(y),
                   PH_SHAPE_OF(linear));
        y = ph_binary(l, PH_MAP_MUL, y, linear);
    }
    ph_output(l, 0, y);
}

static void clip(ph_lowering *l)
{
    const ph_view *x = ph_input(l, 0);
    if (ph_opset_of(l) < 11)
        x = ph_activate(l, PH_CURVE_CLIP, x, "");
    if (ph_has_input(l, 1))
        x = ph_binary(l, PH_MAP_MAX, x, ph_only_element(l, ph_input_like(l, 1, 0), "min"));
    if (ph_has_input(l, 2))
        x = ph_binary(l, PH_MAP_MIN, x, ph_only_element(l, ph_input_like(l, 2, 0), "max"));
    ph_output(l, 0, x);
}

static void prelu(ph_lowering *l)
{
    const ph_view *x = ph_input(l, 0), *slope = ph_input_like(l, 1, 0);
    ph_output(l, 0, ph_binary(l, PH_MAP_LEAKY, x, ph_broadcast(l, slope, x->shape)));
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
    {"Relu", 1, 1, 1, 1, PH_FLOATS | PH_SIGNED, PH_WIDENS, activation, .variant = PH_CURVE_RELU},
    {"Clip", 1, 1, 3, 1, PH_NUMBERS, PH_WIDENS, .lower = clip},
    {"LeakyRelu", 1, 1, 1, 1, PH_FLOATS, PH_WIDENS, activation, .variant = PH_CURVE_LEAKY_RELU},
    {"PRelu", 7, 2, 2, 1, PH_NUMBERS, PH_WIDENS, .lower = prelu},
    {"ThresholdedRelu", 1, 1, 1, 1, PH_FLOATS, PH_WIDENS, activation,
     .variant = PH_CURVE_THRESHOLDED_RELU},
    {"Elu", 1, 1, 1, 1, PH_FLOATS, PH_WIDENS, activation, .variant = PH_CURVE_ELU},
    {"Selu", 6, 1, 1, 1, PH_FLOATS, PH_WIDENS, activation, .variant = PH_CURVE_SELU},
    {"Celu", 12, 1, 1, 1, PH_FLOATS, PH_WIDENS, activation, .variant = PH_CURVE_CELU},
    {"HardSigmoid", 1, 1, 1, 1, PH_FLOATS, PH_WIDENS, activation, .variant = PH_CURVE_HARD_SIGMOID},
    {"HardSwish", 14, 1, 1, 1, PH_FLOATS, PH_WIDENS, activation, .variant = PH_CURVE_HARD_SWISH},
    {"Swish", 24, 1, 1, 1, PH_FLOATS, PH_WIDENS, activation, .variant = PH_CURVE_SWISH},
    {"Mish", 18, 1, 1, 1, PH_FLOATS, PH_WIDENS, activation, .variant = PH_CURVE_MISH},
    {"Gelu", 20, 1, 1, 1, PH_FLOATS, PH_WIDENS, activation, .variant = PH_CURVE_GELU},
    {"SwiGLU", 28, 2, 2, 1, PH_FLOATS, PH_WIDENS, activation, .variant = PH_CURVE_SWISH},
    {"GeGLU", 29, 2, 2, 1, PH_FLOATS, PH_WIDENS, activation, .variant = PH_CURVE_GELU},
    {"Softsign", 1, 1, 1, 1, PH_FLOATS, PH_WIDENS, activation, .variant = PH_CURVE_SOFTSIGN},
    {"Shrink", 9, 1, 1, 1, PH_NUMBERS, PH_WIDENS, .lower = shrink},
    {0},
};
