/* MatMulInteger, ConvInteger and their QLinear forms, all by one exact product of bytes. */
#include "lower/bytes.h"
#include "ops/matrix/matmul.h"
#include "ops/nn/window.h"
#include "ops/quantize/linear.h"

/* Where a form keeps its inputs. A QLinear form has each scale just before the zero point. */
typedef struct places {
    int b, a_zero, b_zero;
} places;

enum { INTEGER, QLINEAR };
static const places forms[] = {[INTEGER] = {1, 2, 3}, [QLINEAR] = {3, 2, 5}};
enum { A_SCALE = 1, B_SCALE = 4, Y_SCALE = 6, Y_ZERO, BIAS };

static const char *input_name(const ph_lowering *l, int index)
{
    return ph_current_node(l)->inputs[index].text;
}

static const ph_view *zero_point(ph_lowering *l, int index, int of)
{
    return ph_has_input(l, index) ? ph_input_like(l, index, of) : NULL;
}

static const ph_view *scale(ph_lowering *l, int index)
{
    return ph_widen(l, ph_input_of(l, index, PH_HALVES | PH_TYPE(FLOAT32)));
}

static const ph_view *requantize(ph_lowering *l, const ph_view *sums, const ph_view *sum_scale,
                                 const ph_view *y_scale, const ph_view *y_zero)
{
    const ph_view *factor =
        ph_broadcast(l, ph_binary(l, PH_MAP_DIV, sum_scale, y_scale), sums->shape);
    return ph_quantize(l, ph_binary(l, PH_MAP_MUL, ph_cast(l, sums, PHASOR_FLOAT32), factor),
                       ph_broadcast(l, y_zero, sums->shape), y_zero->type);
}

/* ---- Matrices ---- */

/* A vector that goes with a, or with y, has an element for each row. */
static const ph_view *by_rows(ph_lowering *l, const ph_view *values)
{
    return values && values->shape.rank == 1 ? ph_insert_axis(l, values, 1) : values;
}

static void lower_matmul(ph_lowering *l)
{
    places at = forms[ph_variant(l)];
    ph_factors factors = ph_matmul_factors(l, ph_input(l, 0), ph_input_of(l, at.b, PH_BYTES));
    const ph_view *y = ph_byte_matmul(l, (ph_byte_operands){factors.a, factors.b, NULL,
                                                            by_rows(l, zero_point(l, at.a_zero, 0)),
                                                            zero_point(l, at.b_zero, at.b)});
    if (ph_variant(l) == QLINEAR)
        y = requantize(l, y,
                       ph_binary(l, PH_MAP_MUL, by_rows(l, scale(l, A_SCALE)), scale(l, B_SCALE)),
                       by_rows(l, scale(l, Y_SCALE)), by_rows(l, ph_input_of(l, Y_ZERO, PH_BYTES)));
    ph_output(l, 0, ph_reshape(l, y, factors.result));
}

/* ---- Convolutions ---- */

static const ph_view *one_number(ph_lowering *l, const ph_view *values, int index)
{
    if (!values)
        return NULL;
    PH_REQUIRE(l, ph_count(values) == 1, "input '%s' has shape %s, but must have one element",
               input_name(l, index), PH_SHAPE_OF(values));
    return ph_reshape(l, values, (ph_shape){0});
}

static const ph_view *by_filters(ph_lowering *l, const ph_view *values, int index,
                                 const ph_sliding *s)
{
    int64_t filters = s->output.dims[1];
    if (!values || ph_count(values) == 1)
        return one_number(l, values, index);
    PH_REQUIRE(l, ph_shape_equal(&values->shape, &PH_SHAPE(filters)),
               "input '%s' has shape %s, but must have one element, or %" PRId64 " for the filters",
               input_name(l, index), PH_SHAPE_OF(values), filters);
    return values;
}

static void lower_conv(ph_lowering *l)
{
    places at = forms[ph_variant(l)];
    const ph_view *x = ph_input(l, 0), *w = ph_input_of(l, at.b, PH_BYTES);
    const ph_view *bias = ph_has_input(l, BIAS) ? ph_input_of(l, BIAS, PH_TYPE(INT32)) : NULL;
    const ph_view *x_zero = one_number(l, zero_point(l, at.a_zero, 0), at.a_zero);
    ph_sliding s = ph_conv_sliding(l, x, w, bias);
    const ph_view *w_zero = by_filters(l, zero_point(l, at.b_zero, at.b), at.b_zero, &s);
    const ph_view *y =
        ph_byte_conv(l, (ph_byte_operands){x, w, by_filters(l, bias, BIAS, &s), x_zero, w_zero},
                     &s.window, s.groups, &s.output);
    if (ph_variant(l) == QLINEAR) {
        const ph_view *sum_scale =
            ph_binary(l, PH_MAP_MUL, one_number(l, scale(l, A_SCALE), A_SCALE),
                      by_filters(l, scale(l, B_SCALE), B_SCALE, &s));
        for (int i = 0; i < s.rank; i++)
            sum_scale = ph_insert_axis(l, sum_scale, -1);
        y = requantize(l, y, sum_scale, one_number(l, scale(l, Y_SCALE), Y_SCALE),
                       one_number(l, ph_input_of(l, Y_ZERO, PH_BYTES), Y_ZERO));
    }
    ph_output(l, 0, y);
}

const ph_operator ph_quantized_product_operators[] = {
    {"MatMulInteger", 10, 2, 4, 1, PH_BYTES, .lower = lower_matmul, .variant = INTEGER},
    {"QLinearMatMul", 10, 8, 8, 1, PH_BYTES, .lower = lower_matmul, .variant = QLINEAR},
    {"ConvInteger", 10, 2, 4, 1, PH_BYTES, .lower = lower_conv, .variant = INTEGER},
    {"QLinearConv", 10, 8, 9, 1, PH_BYTES, .lower = lower_conv, .variant = QLINEAR},
    {0}};
