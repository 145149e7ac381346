/* Products and convolutions of bytes. Their sums are exact, and are then scaled once. */
#include "ops/matrix/matmul.h"
#include "ops/nn/window.h"
#include "ops/quantize/operands.h"

/* Where a form keeps its inputs. A QLinear form has each scale just before the zero point. */
typedef struct places {
    int b, a_zero, b_zero;
} places;

enum { INTEGER, QLINEAR };
static const places forms[] = {[INTEGER] = {1, 2, 3}, [QLINEAR] = {3, 2, 5}};
enum { A_SCALE = 1, B_SCALE = 4, Y_SCALE = 6, Y_ZERO, BIAS };

static const ph_view *scale(ph_lowering *l, int index)
{
    return ph_scale_input(l, index, PH_SCALE_TYPES);
}

static const ph_view *divisor(ph_lowering *l, int index)
{
    return ph_divisor_input(l, index, PH_SCALE_TYPES);
}

static const ph_view *requantize(ph_lowering *l, const ph_view *sums, const ph_view *sum_scale,
                                 const ph_view *y_scale, const ph_view *y_zero)
{
    const ph_view *factor = ph_binary(l, PH_MAP_DIV, sum_scale, y_scale);
    return ph_quantize(l, ph_scale_sums(l, sums, factor), NULL, y_zero, y_zero->type);
}

/* With one scale at input `index`, and one zero point at the next. */
static const ph_view *requantize_per_tensor(ph_lowering *l, const ph_view *sums,
                                            const ph_view *sum_scale, int index)
{
    return requantize(l, sums, sum_scale, ph_one_number(l, divisor(l, index), index),
                      ph_one_number(l, ph_input_of(l, index + 1, PH_BYTES), index + 1));
}

/* ---- Matrices ---- */

/* A vector that goes with a, or with y, has an element for each row. */
static const ph_view *by_rows(ph_lowering *l, const ph_view *values, int index, ph_extents shape)
{
    bool is_vector = values && values->shape.rank == 1;
    return ph_fitting(l, is_vector ? ph_insert_axis(l, values, 1) : values, index, shape);
}

/* Of what goes with a (axis -1) or with b (axis -2), and so is the same along a sum. */
static ph_extents held_along(const ph_factors *factors, int axis)
{
    ph_extents shape = factors->product;
    shape.dims[shape.rank + axis] = ph_number(1);
    return shape;
}

static void lower_matmul(ph_lowering *l)
{
    places at = forms[ph_variant(l)];
    ph_factors factors = ph_matmul_factors(l, ph_input(l, 0), ph_input_of(l, at.b, PH_BYTES));
    const ph_extents rows = held_along(&factors, -1), columns = held_along(&factors, -2);
    const ph_view *a_zero = by_rows(l, ph_zero_input(l, at.a_zero, 0), at.a_zero, rows);
    const ph_view *b_zero = ph_fitting(l, ph_zero_input(l, at.b_zero, at.b), at.b_zero, columns);
    const ph_view *y =
        ph_byte_matmul(l, (ph_byte_operands){factors.a, factors.b, NULL, a_zero, b_zero});
    if (ph_variant(l) == QLINEAR) {
        const ph_view *sum_scale =
            ph_binary(l, PH_MAP_MUL, by_rows(l, scale(l, A_SCALE), A_SCALE, rows),
                      ph_fitting(l, scale(l, B_SCALE), B_SCALE, columns));
        y = requantize(l, y, sum_scale, by_rows(l, divisor(l, Y_SCALE), Y_SCALE, y->shape),
                       by_rows(l, ph_input_of(l, Y_ZERO, PH_BYTES), Y_ZERO, y->shape));
    }
    ph_output(l, 0, ph_reshape(l, y, factors.result));
}

/* a times input 1, plus the input after b's zero point. Both scales broadcast over the result. */
static void output_float_product(ph_lowering *l, ph_quantized a, int a_scale, int b_scale,
                                 int b_zero)
{
    const int b = 1, bias = b_zero + 1;
    ph_factors factors = ph_matmul_factors(l, a.levels, ph_input_of(l, b, PH_BYTES));
    const ph_view *zero =
        ph_fitting(l, ph_zero_input(l, b_zero, b), b_zero, held_along(&factors, -2));
    const ph_view *sums =
        ph_byte_matmul(l, (ph_byte_operands){factors.a, factors.b, NULL, a.zero, zero});
    const ph_view *factor =
        ph_binary(l, PH_MAP_MUL, ph_fitting(l, a.scale, a_scale, factors.result),
                  ph_fitting(l, scale(l, b_scale), b_scale, factors.result));
    const ph_view *y = ph_scale_sums(l, ph_reshape(l, sums, factors.result), factor);
    (void)ph_input_like(l, b_scale, a_scale);
    if (ph_has_input(l, bias))
        y = ph_binary(l, PH_MAP_ADD, y,
                      ph_fitting(l, ph_widen(l, ph_input_like(l, bias, b_scale)), bias, y->shape));
    ph_output_as(l, 0, y, ph_input_type(l, b_scale));
}

static void lower_dynamic_matmul(ph_lowering *l)
{
    enum { A, B, ITS_SCALE, ITS_ZERO };
    output_float_product(l, ph_quantize_dynamically(l, ph_input(l, A)), A, ITS_SCALE, ITS_ZERO);
}

static void lower_matmul_to_float(ph_lowering *l)
{
    enum { A, B, SCALE_OF_A, SCALE_OF_B, ZERO_OF_A, ZERO_OF_B };
    const ph_quantized a = {ph_input(l, A), scale(l, SCALE_OF_A),
                            ph_one_number(l, ph_zero_input(l, ZERO_OF_A, A), ZERO_OF_A)};
    output_float_product(l, a, SCALE_OF_A, SCALE_OF_B, ZERO_OF_B);
}

static const ph_view *matrix(ph_lowering *l, int index, const char *transposes)
{
    const ph_view *x = ph_input_of(l, index, PH_BYTES);
    if (x->shape.rank != 2)
        ph_fail_shape(l, x, index, "two axes");
    return ph_attr_int(l, transposes, 0) ? ph_transposed(l, x) : x;
}

static void lower_gemm(ph_lowering *l)
{
    enum { C = 6, GEMM_Y_SCALE, GEMM_Y_ZERO };
    const places at = forms[QLINEAR];
    const ph_quantized a = ph_per_tensor_input(l, 0);
    ph_factors factors = ph_matmul_factors(l, matrix(l, 0, "transA"), matrix(l, at.b, "transB"));
    const ph_extent columns = factors.product.dims[1];
    const ph_view *c = ph_has_input(l, C) ? ph_input_of(l, C, PH_TYPE(INT32)) : NULL;
    const ph_view *b_zero =
        ph_one_or_each(l, ph_zero_input(l, at.b_zero, at.b), at.b_zero, columns, "columns");
    const ph_view *sums =
        ph_byte_matmul(l, (ph_byte_operands){factors.a, factors.b,
                                             ph_fitting(l, c, C, factors.product), a.zero, b_zero});
    const ph_view *sum_scale = ph_binary(
        l, PH_MAP_MUL, ph_with_scalar(l, PH_MAP_MUL, a.scale, ph_attr_float(l, "alpha", 1)),
        ph_one_or_each(l, scale(l, B_SCALE), B_SCALE, columns, "columns"));
    PH_REQUIRE(l, ph_has_input(l, GEMM_Y_SCALE) == ph_has_input(l, GEMM_Y_ZERO),
               "the result needs both a scale and a zero point, or neither");
    if (ph_has_input(l, GEMM_Y_SCALE))
        ph_output(l, 0, requantize_per_tensor(l, sums, sum_scale, GEMM_Y_SCALE));
    else
        ph_output_as(l, 0, ph_scale_sums(l, sums, sum_scale), PHASOR_FLOAT32);
}

/* ---- Convolutions ---- */

static const ph_view *by_filters(ph_lowering *l, const ph_view *values, int index,
                                 const ph_sliding *s)
{
    return ph_one_or_each(l, values, index, s->output.dims[1], "filters");
}

static void lower_conv(ph_lowering *l)
{
    places at = forms[ph_variant(l)];
    const ph_view *x = ph_channels_first(l, ph_input(l, 0)), *w = ph_input_of(l, at.b, PH_BYTES);
    const ph_view *bias = ph_has_input(l, BIAS) ? ph_input_of(l, BIAS, PH_TYPE(INT32)) : NULL;
    const ph_view *x_zero = ph_one_number(l, ph_zero_input(l, at.a_zero, 0), at.a_zero);
    ph_sliding s = ph_conv_sliding(l, x, w, bias);
    const ph_view *w_zero = by_filters(l, ph_zero_input(l, at.b_zero, at.b), at.b_zero, &s);
    const ph_view *y =
        ph_byte_conv(l, (ph_byte_operands){x, w, by_filters(l, bias, BIAS, &s), x_zero, w_zero},
                     &s.window, s.groups, &s.output);
    if (ph_variant(l) == QLINEAR) {
        const ph_view *sum_scale =
            ph_binary(l, PH_MAP_MUL, ph_one_number(l, scale(l, A_SCALE), A_SCALE),
                      by_filters(l, scale(l, B_SCALE), B_SCALE, &s));
        for (int i = 0; i < s.rank; i++)
            sum_scale = ph_insert_axis(l, sum_scale, -1);
        y = requantize_per_tensor(l, y, sum_scale, Y_SCALE);
    }
    ph_output(l, 0, ph_channels_as_given(l, y));
}

const ph_operator ph_quantized_product_operators[] = {
    {"MatMulInteger", 10, 2, 4, 1, PH_BYTES, .lower = lower_matmul, .variant = INTEGER},
    {"QLinearMatMul", 10, 8, 8, 1, PH_BYTES, .lower = lower_matmul, .variant = QLINEAR},
    {"ConvInteger", 10, 2, 4, 1, PH_BYTES, .lower = lower_conv, .variant = INTEGER},
    {"QLinearConv", 10, 8, 9, 1, PH_BYTES, .lower = lower_conv, .variant = QLINEAR},
    {"QLinearConv", 1, 8, 9, 1, PH_BYTES, .lower = lower_conv, .variant = QLINEAR,
     .domain = PH_MICROSOFT_DOMAIN},
    {"DynamicQuantizeMatMul", 1, 3, 5, 1, PH_TYPE(FLOAT32), .lower = lower_dynamic_matmul,
     .domain = PH_MICROSOFT_DOMAIN},
    {"MatMulIntegerToFloat", 1, 4, 7, 1, PH_BYTES, .lower = lower_matmul_to_float,
     .domain = PH_MICROSOFT_DOMAIN},
    {"QGemm", 1, 5, 9, 1, PH_BYTES, .lower = lower_gemm, .domain = PH_MICROSOFT_DOMAIN},
    {0}};
