/* BatchNormalization, whose training mode we refuse. */
#include "lower/lower.h"
#include "ops/ops.h"

static const char *batch_normalization_refusal(const ph_node *node)
{
    const ph_attribute *mode = ph_node_attribute(node, "training_mode");
    bool trains = mode && mode->kind == PH_ATTRIBUTE_INT && mode->i != 0;
    /* Before opset 14, asking for the statistics is what selects training. */
    for (int i = 1; i < node->output_count; i++)
        trains |= node->outputs[i].text[0] != '\0';
    return trains ? "training mode" : NULL;
}

/* Input `index` as float64, in a shape that broadcasts along the channels of x. */
static const ph_view *statistic(ph_lowering *l, int index, const ph_view *x)
{
    static const char *const names[] = {"input", "scale", "bias", "mean", "variance"};
    const ph_view *given = ph_input_of(l, index, PH_FLOATS);
    bool per_channel = ph_opset_of(l) >= 9 || ph_attr_int(l, "spatial", 1) != 0;
    ph_extents shape = {0};
    for (int axis = 1; axis < x->shape.rank; axis++)
        ph_append_dim(l, &shape, axis > 1 && per_channel ? ph_number(1) : ph_length(x, axis));
    PH_REQUIRE(l, ph_equal(ph_size(given), ph_volume(&shape)),
               "the %s is %s, but the input %s needs %" PRId64 " values", names[index],
               PH_SHAPE_OF(given), PH_SHAPE_OF(x), ph_volume(&shape).example);
    return ph_cast(l, ph_reshape(l, given, shape), PHASOR_FLOAT64);
}

/* As x * gain + shift, which the planner folds into a convolution before it. */
static void lower_batch_normalization(ph_lowering *l)
{
    const ph_view *x = ph_input(l, 0);
    PH_REQUIRE(l, x->shape.rank >= 1, "the input is a scalar, but needs a batch axis");
    const ph_view *scale = statistic(l, 1, x), *bias = statistic(l, 2, x);
    const ph_view *mean = statistic(l, 3, x), *variance = statistic(l, 4, x);
    variance = ph_with_scalar(l, PH_MAP_ADD, variance, ph_attr_float(l, "epsilon", 1e-5F));
    const ph_view *gain = ph_binary(l, PH_MAP_DIV, scale, ph_unary(l, PH_MAP_SQRT, variance));
    const ph_view *shift = ph_binary(l, PH_MAP_SUB, bias, ph_binary(l, PH_MAP_MUL, mean, gain));
    const ph_view *scaled = ph_binary(l, PH_MAP_MUL, x, ph_cast(l, gain, x->type));
    ph_output(l, 0, ph_binary(l, PH_MAP_ADD, scaled, ph_cast(l, shift, x->type)));
}

const ph_operator ph_batch_normalization_operators[] = {
    {"BatchNormalization", 7, 5, 5, 5, PH_FLOATS, PH_WIDENS, .lower = lower_batch_normalization,
     .refusal = batch_normalization_refusal},
    {0},
};
