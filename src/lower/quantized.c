#include "lower/quantized.h"

#include <float.h>

#include "lower/context.h"

const ph_view *ph_quantize(ph_lowering *l, const ph_view *x, const ph_view *scale,
                           const ph_view *zero, phasor_type type)
{
    zero = zero ? ph_cast(l, zero, x->type) : ph_scalar(l, x->type, 0);
    if (x->type == PHASOR_FLOAT32 && ph_type_in(type, PH_BYTES))
        return ph_to_levels(l, x, scale ? scale : ph_scalar(l, x->type, 1), zero, type);
    double levels = 1 << 8 * phasor_type_size(type);
    double lowest = ph_type_in(type, PH_SIGNED) ? -levels / 2 : 0;
    x = ph_unary(l, PH_MAP_ROUND, scale ? ph_binary(l, PH_MAP_DIV, x, scale) : x);
    x = ph_with_scalar(l, PH_MAP_MAX, ph_binary(l, PH_MAP_ADD, x, zero), lowest);
    return ph_cast(l, ph_with_scalar(l, PH_MAP_MIN, x, lowest + levels - 1), type);
}

const ph_view *ph_dequantize(ph_lowering *l, ph_quantized x)
{
    /* A type that holds the difference exactly. */
    phasor_type exact = x.levels->type == PHASOR_INT32 ? PHASOR_FLOAT64 : x.scale->type;
    const ph_view *y = x.levels;
    if (x.zero)
        y = ph_binary(l, PH_MAP_SUB, ph_cast(l, y, exact), ph_cast(l, x.zero, exact));
    return ph_binary(l, PH_MAP_MUL, ph_cast(l, y, x.scale->type), x.scale);
}

ph_quantized ph_quantize_dynamically(ph_lowering *l, const ph_view *x)
{
    if (ph_is_empty(x))
        return (ph_quantized){ph_zeros(l, PHASOR_UINT8, &x->shape), ph_scalar(l, x->type, 1),
                              ph_scalar(l, PHASOR_UINT8, 0)};
    const ph_result results[] = {
        {PHASOR_UINT8, x->shape}, {.type = x->type}, {.type = PHASOR_UINT8}};
    const ph_view *const *y = ph_emit(
        l, &(ph_emission){PH_FIT_BYTES, PH_INPUTS(x), .outputs = results, PH_COUNT(results)});
    return (ph_quantized){y[0], y[1], y[2]};
}

static const ph_view *spread(ph_lowering *l, const ph_view *x, ph_extents shape)
{
    return x ? ph_broadcast(l, x, shape) : NULL;
}

const ph_view *ph_byte_matmul(ph_lowering *l, ph_byte_operands given)
{
    int rank = given.a->shape.rank;
    ph_extents shape = given.a->shape, rows = given.a->shape, columns = given.b->shape;
    shape.dims[rank - 1] = ph_length(given.b, -1);
    rows.dims[rank - 1] = columns.dims[rank - 2] = ph_number(1);
    ph_gemm_params params = {0};
    const ph_view *inputs[] = {given.a, given.b, spread(l, given.addend, shape),
                               spread(l, given.a_zero, rows), spread(l, given.b_zero, columns)};
    return ph_emit(l, &(ph_emission){PH_GEMM, PH_PARAMS(params), inputs, PH_COUNT(inputs),
                                     PH_OUTPUT(PHASOR_INT32, shape)})[0];
}

/* Puts `count` axes behind a vector's own. */
static const ph_view *leading(ph_lowering *l, const ph_view *values, int count)
{
    for (int i = 0; i < count; i++)
        values = ph_insert_axis(l, values, -1);
    return values;
}

static const ph_view *centred(ph_lowering *l, const ph_view *x, const ph_view *zero,
                              phasor_type type)
{
    x = ph_cast(l, x, type);
    return zero ? ph_binary(l, PH_MAP_SUB, x, leading(l, ph_cast(l, zero, type), x->shape.rank - 1))
                : x;
}

/* In reals that hold the sums exactly. So it streams as any convolution does, and a rewrite
 * multiplies the bytes themselves where that is faster. */
const ph_view *ph_byte_conv(ph_lowering *l, ph_byte_operands given, const ph_window *window,
                            int64_t groups, const ph_extents *shape)
{
    enum { MOST_FLOAT_TERMS = (1 << FLT_MANT_DIG) / (UINT8_MAX * UINT8_MAX) };
    const ph_extent terms = ph_extents_product(&given.b->shape, 1, given.b->shape.rank);
    const phasor_type exact = ph_less(MOST_FLOAT_TERMS, terms) ? PHASOR_FLOAT64 : PHASOR_FLOAT32;
    if (ph_has_no_elements(shape))
        return ph_zeros(l, PHASOR_INT32, shape);
    const ph_conv_params params = {.window = *window, .groups = groups};
    const ph_view *x = centred(l, given.a, given.a_zero, exact),
                  *w = centred(l, given.b, given.b_zero, exact);
    const ph_view *y = ph_emit(l, &(ph_emission){PH_CONV, PH_PARAMS(params), PH_INPUTS(x, w, NULL),
                                                 PH_OUTPUT(exact, *shape)})[0];
    y = ph_cast(l, y, PHASOR_INT32);
    return given.addend ? ph_binary(l, PH_MAP_ADD, y, leading(l, given.addend, shape->rank - 2))
                        : y;
}

const ph_view *ph_scale_sums(ph_lowering *l, const ph_view *sums, const ph_view *factor)
{
    return ph_binary(l, PH_MAP_MUL, ph_cast(l, sums, PHASOR_FLOAT32), factor);
}
