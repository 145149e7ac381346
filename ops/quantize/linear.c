/* QuantizeLinear, DequantizeLinear and DynamicQuantizeLinear. */
#include "ops/quantize/linear.h"

enum { QUANTIZED = PH_BYTES | PH_TYPE(INT16) | PH_TYPE(UINT16) };

const ph_view *ph_quantize(ph_lowering *l, const ph_view *x, const ph_view *zero, phasor_type type)
{
    double levels = 1 << 8 * phasor_type_size(type);
    double lowest = ph_type_in(type, PH_SIGNED) ? -levels / 2 : 0;
    x = ph_unary(l, PH_MAP_ROUND, x);
    if (zero)
        x = ph_binary(l, PH_MAP_ADD, x, ph_cast(l, zero, x->type));
    x = ph_with_scalar(l, PH_MAP_MAX, x, lowest);
    return ph_cast(l, ph_with_scalar(l, PH_MAP_MIN, x, lowest + levels - 1), type);
}

/* Repeats each element of `values` for its block of x. */
static const ph_view *by_blocks(ph_lowering *l, const ph_view *values, const ph_view *x, int axis,
                                int64_t block, const char *name)
{
    int64_t extent = ph_dim(x, axis), blocks = ph_ceil_div(extent, block);
    ph_shape shape = x->shape;
    shape.dims[axis] = blocks;
    PH_REQUIRE(l, ph_shape_equal(&values->shape, &shape),
               "the %s has shape %s, but blocks of %" PRId64 " along axis %d of %s need %s", name,
               PH_SHAPE_OF(values), block, axis, PH_SHAPE_OF(x), ph_shape_text(&shape).text);
    block = ph_min(block, extent);
    shape.dims[axis] = blocks * block;
    values = ph_reshape(l, ph_frames(l, values, axis, blocks, 1, block, 0), shape);
    return ph_slice(l, values, axis, 0, extent, 1);
}

/* A scale or zero point, ready to be broadcast over x. */
static const ph_view *spread(ph_lowering *l, const ph_view *values, const ph_view *x,
                             const char *name)
{
    int64_t block = ph_attr_int(l, "block_size", 0);
    PH_REQUIRE(l, block >= 0, "'block_size' is %" PRId64 ", but must not be negative", block);
    if (ph_count(values) == 1 && (block == 0 || values->shape.rank == 0))
        return ph_reshape(l, values, (ph_shape){0});
    int axis = ph_axis(l, ph_attr_int(l, "axis", 1), x->shape.rank);
    if (block > 0)
        return by_blocks(l, values, x, axis, block, name);
    PH_REQUIRE(l, ph_shape_equal(&values->shape, &PH_SHAPE(ph_dim(x, axis))),
               "the %s has shape %s, but must be one number, or a vector along axis %d of %s", name,
               PH_SHAPE_OF(values), axis, PH_SHAPE_OF(x));
    for (int i = axis + 1; i < x->shape.rank; i++)
        values = ph_insert_axis(l, values, 1);
    return values;
}

/* 0 stands for an attribute that is not set. */
static phasor_type type_attribute(ph_lowering *l, const char *name, phasor_type otherwise,
                                  ph_types allowed)
{
    phasor_type type = ph_attr_int(l, name, 0) ? ph_attr_type(l, name, otherwise) : otherwise;
    PH_REQUIRE(l, ph_type_in(type, allowed), "'%s' is %s, but must be one of %s", name,
               phasor_type_name(type), ph_types_text(allowed).text);
    return type;
}

/* Rounded to `precision`, in a type that maps compute in. */
static const ph_view *rounded_to(ph_lowering *l, const ph_view *x, phasor_type precision)
{
    return ph_widen(l, ph_cast(l, x, precision));
}

static void lower_quantize(ph_lowering *l)
{
    const ph_view *x = ph_input(l, 0), *scale = ph_input_of(l, 1, PH_FLOATS | PH_TYPE(INT32));
    const ph_view *zero = ph_has_input(l, 2) ? ph_input_of(l, 2, QUANTIZED) : NULL;
    phasor_type type = type_attribute(l, "output_dtype", zero ? zero->type : PHASOR_UINT8,
                                      zero ? 1U << zero->type : QUANTIZED);
    phasor_type precision = type_attribute(l, "precision", scale->type, PH_FLOATS | PH_TYPE(INT32));
    if (precision == PHASOR_INT32)
        precision = PHASOR_FLOAT64;
    scale = spread(l, rounded_to(l, scale, precision), x, "scale");
    const ph_view *ratio = ph_binary(l, PH_MAP_DIV, rounded_to(l, x, precision), scale);
    zero = zero ? spread(l, zero, x, "zero point") : NULL;
    ph_output(l, 0, ph_quantize(l, rounded_to(l, ratio, precision), zero, type));
}

static void lower_dequantize(ph_lowering *l)
{
    const ph_view *x = ph_input(l, 0), *scale = ph_input_of(l, 1, PH_FLOATS);
    phasor_type type = type_attribute(l, "output_dtype", scale->type, PH_FLOATS);
    scale = spread(l, ph_widen(l, scale), x, "scale");
    /* A type that holds the difference exactly. */
    phasor_type exact = x->type == PHASOR_INT32 ? PHASOR_FLOAT64 : scale->type;
    if (ph_has_input(l, 2)) {
        const ph_view *zero = spread(l, ph_cast(l, ph_input_like(l, 2, 0), exact), x, "zero point");
        x = ph_binary(l, PH_MAP_SUB, ph_cast(l, x, exact), zero);
    }
    ph_output_as(l, 0, ph_binary(l, PH_MAP_MUL, ph_cast(l, x, scale->type), scale), type);
}

/* The least or the greatest of x and 0. */
static const ph_view *bound(ph_lowering *l, const ph_view *x, ph_reduce_op over_x,
                            ph_map_op with_zero)
{
    const ph_view *extreme = ph_reduce(l, over_x, x, (1U << x->shape.rank) - 1);
    return ph_with_scalar(l, with_zero, ph_reshape(l, extreme, (ph_shape){0}), 0);
}

static void lower_dynamic_quantize(ph_lowering *l)
{
    const ph_view *x = ph_input(l, 0), *low = bound(l, x, PH_REDUCE_MIN, PH_MAP_MIN);
    const ph_view *range = ph_binary(l, PH_MAP_SUB, bound(l, x, PH_REDUCE_MAX, PH_MAP_MAX), low);
    /* The formula would divide by zero on silence. */
    const ph_view *scale =
        ph_select(l, ph_with_scalar(l, PH_MAP_EQUAL, range, 0), ph_scalar(l, x->type, 1),
                  ph_with_scalar(l, PH_MAP_DIV, range, UINT8_MAX));
    const ph_view *zero = ph_quantize(
        l, ph_binary(l, PH_MAP_DIV, ph_unary(l, PH_MAP_NEG, low), scale), NULL, PHASOR_UINT8);
    ph_output(l, 0, ph_quantize(l, ph_binary(l, PH_MAP_DIV, x, scale), zero, PHASOR_UINT8));
    ph_output(l, 1, scale);
    ph_output(l, 2, zero);
}

const ph_operator ph_linear_quantization_operators[] = {
    {"QuantizeLinear", 10, 2, 3, 1, PH_FLOATS | PH_TYPE(INT32), .lower = lower_quantize},
    {"DequantizeLinear", 10, 2, 3, 1, QUANTIZED | PH_TYPE(INT32), .lower = lower_dequantize},
    {"DynamicQuantizeLinear", 11, 1, 1, 3, PH_TYPE(FLOAT32), .lower = lower_dynamic_quantize},
    {0}};
