/* The QLinear operators that are no product: each is a float operator between bytes. */
#include "ops/nn/normalize.h"
#include "ops/nn/pool.h"
#include "ops/quantize/operands.h"

/* An operand takes three inputs: its bytes, their scale and their zero point. */
enum { OPERAND = 3 };

/* Its bytes have the type of input `like`. */
static const ph_view *operand(ph_lowering *l, int index, int like)
{
    (void)ph_input_like(l, index, like);
    return ph_dequantize(l, ph_per_tensor_input(l, index));
}

/* By the scale at input `index` and the zero point after it, to the type of input `like`. */
static const ph_view *quantized(ph_lowering *l, const ph_view *y, int index, int like)
{
    const ph_view *scale = ph_one_number(l, ph_divisor_input(l, index, PH_SCALE_TYPES), index);
    const ph_view *zero = ph_one_number(l, ph_zero_input(l, index + 1, like), index + 1);
    return ph_quantize(l, y, scale, zero, ph_input_type(l, like));
}

static const ph_view *only_operand(ph_lowering *l)
{
    return operand(l, 0, 0);
}

static void output_of_one(ph_lowering *l, const ph_view *y)
{
    ph_output(l, 0, quantized(l, y, OPERAND, 0));
}

static void lower_binary(ph_lowering *l)
{
    const ph_view *a = operand(l, 0, 0), *b = operand(l, OPERAND, 0);
    ph_output(l, 0, quantized(l, ph_binary(l, ph_variant(l), a, b), 2 * OPERAND, 0));
}

static void lower_sigmoid(ph_lowering *l)
{
    output_of_one(l, ph_unary(l, PH_MAP_SIGMOID, only_operand(l)));
}

static void lower_leaky_relu(ph_lowering *l)
{
    double alpha = ph_attr_float(l, "alpha", 0.01F);
    output_of_one(l, ph_with_scalar(l, PH_MAP_LEAKY, only_operand(l), alpha));
}

/* As Softmax in the opset that it names: before 13, the axis stands for all that follow too. */
static void lower_softmax(ph_lowering *l)
{
    const ph_view *x = only_operand(l);
    const int rank = x->shape.rank, axis = ph_axis(l, ph_attr_int(l, "axis", -1), rank);
    const int end = ph_required_attr(l, "opset", PH_ATTRIBUTE_INT)->i < 13 ? rank : axis + 1;
    output_of_one(l, ph_softmax(l, x, axis, end));
}

static void lower_average_pool(ph_lowering *l)
{
    const ph_view *x = ph_channels_first(l, only_operand(l));
    output_of_one(l, ph_channels_as_given(l, ph_average_pool(l, x)));
}

static void lower_global_average_pool(ph_lowering *l)
{
    const ph_view *x = ph_channels_first(l, only_operand(l));
    const ph_view *y = ph_reduce(l, PH_REDUCE_MEAN, x, ph_spatial_axes(l, x));
    output_of_one(l, ph_channels_as_given(l, y));
}

/* It keeps its input's scale, so it needs none. */
static void lower_channels_last_max_pool(ph_lowering *l)
{
    const ph_view *x = ph_move_axis(l, ph_input(l, 0), -1, 1);
    const ph_sliding s = ph_pool_sliding(l, x);
    ph_output(l, 0, ph_move_axis(l, ph_max_pool(l, x, &s), 1, -1));
}

static void lower_where(ph_lowering *l)
{
    const ph_view *a = operand(l, 1, 1), *b = operand(l, 1 + OPERAND, 1);
    ph_output(l, 0, quantized(l, ph_select(l, ph_input(l, 0), a, b), 1 + 2 * OPERAND, 1));
}

/* Here the result's scale and zero point come first. */
static void lower_concat(ph_lowering *l)
{
    enum { FIRST = 2 };
    const int count = (ph_input_count(l) - FIRST) / OPERAND;
    PH_REQUIRE(l, ph_input_count(l) == FIRST + count * OPERAND,
               "it has %d inputs, but each piece must come with a scale and a zero point",
               ph_input_count(l));
    const ph_view **pieces = ph_region_alloc(ph_work(l), count * sizeof(void *));
    for (int i = 0; i < count; i++)
        pieces[i] = quantized(l, operand(l, FIRST + i * OPERAND, FIRST), 0, FIRST);
    const int64_t axis = ph_required_attr(l, "axis", PH_ATTRIBUTE_INT)->i;
    ph_output(l, 0, ph_concat(l, pieces, count, ph_axis(l, axis, ph_input(l, FIRST)->shape.rank)));
}

#define QLINEAR(name, least, most, types, function, which)                                         \
    {                                                                                              \
        name, 1, least, most, 1, types, .lower = (function), .variant = (which),                   \
                                        .domain = PH_MICROSOFT_DOMAIN                              \
    }

const ph_operator ph_qlinear_operators[] = {
    QLINEAR("QLinearAdd", 7, 8, PH_BYTES, lower_binary, PH_MAP_ADD),
    QLINEAR("QLinearMul", 7, 8, PH_BYTES, lower_binary, PH_MAP_MUL),
    QLINEAR("QLinearSigmoid", 4, 5, PH_BYTES, lower_sigmoid, 0),
    QLINEAR("QLinearLeakyRelu", 4, 5, PH_BYTES, lower_leaky_relu, 0),
    QLINEAR("QLinearSoftmax", 4, 5, PH_BYTES, lower_softmax, 0),
    QLINEAR("QLinearAveragePool", 4, 5, PH_BYTES, lower_average_pool, 0),
    QLINEAR("QLinearGlobalAveragePool", 4, 5, PH_BYTES, lower_global_average_pool, 0),
    QLINEAR("NhwcMaxPool", 1, 1, PH_BYTES, lower_channels_last_max_pool, 0),
    QLINEAR("QLinearWhere", 9, 9, PH_BOOLS, lower_where, 0),
    QLINEAR("QLinearConcat", 5, PH_MANY, PH_TYPE(FLOAT32), lower_concat, 0),
    {0},
};
