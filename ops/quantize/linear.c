/* QuantizeLinear, DequantizeLinear and DynamicQuantizeLinear. */
#include "lower/packed.h"
#include "ops/quantize/blocks.h"
#include "ops/quantize/operands.h"

enum { X, SCALE, ZERO };
enum { QUANTIZED = PH_BYTES | PH_TYPE(INT16) | PH_TYPE(UINT16) | PH_NIBBLES };

static int scaled_axis(ph_lowering *l, const ph_view *x)
{
    return ph_axis(l, ph_attr_int(l, "axis", 1), x->shape.rank);
}

/* Of size 0 if there are none. */
static ph_blocks blocks_of(ph_lowering *l, const ph_view *x)
{
    int64_t size = ph_attr_int(l, "block_size", 0);
    PH_REQUIRE(l, size >= 0, "'block_size' is %" PRId64 ", but must not be negative", size);
    if (size == 0)
        return (ph_blocks){0};
    int axis = scaled_axis(l, x);
    return (ph_blocks){axis, size, ph_length(x, axis)};
}

static const ph_view *spread(ph_lowering *l, const ph_view *values, const ph_view *x)
{
    if (!values || ph_is_one_number(values))
        return values ? ph_reshape(l, values, (ph_extents){0}) : NULL;
    int axis = scaled_axis(l, x);
    PH_REQUIRE(l, ph_extents_equal(&values->shape, &PH_EXTENTS(ph_length(x, axis))),
               "the scale has shape %s, but must be one number, or a vector along axis %d of %s",
               PH_SHAPE_OF(values), axis, PH_SHAPE_OF(x));
    for (int i = axis + 1; i < x->shape.rank; i++)
        values = ph_insert_axis(l, values, 1);
    return values;
}

/* With a scale and a zero point that broadcast over the tensor, which is split into its blocks. */
static ph_quantized aligned(ph_lowering *l, ph_quantized x, ph_blocks blocks)
{
    PH_REQUIRE(l,
               !x.zero || ph_extents_equal(&x.zero->shape, &x.scale->shape) ||
                   (!blocks.size && ph_is_one_number(x.zero) && ph_is_one_number(x.scale)),
               "the zero point has shape %s, but the scale %s", PH_SHAPE_OF(x.zero),
               PH_SHAPE_OF(x.scale));
    if (!blocks.size)
        return (ph_quantized){x.levels, spread(l, x.scale, x.levels), spread(l, x.zero, x.levels)};
    const ph_extents shape = ph_shape_of_blocks(x.levels, blocks);
    PH_REQUIRE(l, ph_extents_equal(&x.scale->shape, &shape),
               "the scale has shape %s, but blocks of %" PRId64 " along axis %d of %s need %s",
               PH_SHAPE_OF(x.scale), blocks.size, blocks.axis, PH_SHAPE_OF(x.levels),
               ph_extents_text(&shape).text);
    return ph_split_blocks(l, x, blocks);
}

static const ph_view *joined(ph_lowering *l, const ph_view *y, ph_blocks blocks)
{
    return blocks.size ? ph_join_blocks(l, y, blocks) : y;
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
    const ph_view *scale = ph_divisor_input(l, SCALE, PH_FLOATS | PH_TYPE(INT32));
    const ph_view *zero = ph_has_input(l, ZERO) ? ph_input_of(l, ZERO, QUANTIZED) : NULL;
    const phasor_type usual = zero ? ph_input_type(l, ZERO) : PHASOR_UINT8;
    phasor_type type = type_attribute(l, "output_dtype", usual, zero ? 1U << usual : QUANTIZED);
    phasor_type precision =
        type_attribute(l, "precision", ph_input_type(l, SCALE), PH_FLOATS | PH_TYPE(INT32));
    if (precision == PHASOR_INT32)
        precision = PHASOR_FLOAT64;
    const ph_blocks blocks = blocks_of(l, ph_input(l, X));
    const ph_quantized x =
        aligned(l, (ph_quantized){ph_input(l, X), rounded_to(l, scale, precision), zero}, blocks);
    const ph_view *y = rounded_to(l, x.levels, precision), *divisor = x.scale;
    if (ph_type_in(precision, PH_HALVES)) {
        y = rounded_to(l, ph_binary(l, PH_MAP_DIV, y, divisor), precision);
        divisor = NULL;
    }
    y = ph_quantize(l, y, divisor, x.zero, ph_element_type(type));
    if (ph_type_in(type, PH_NIBBLES)) {
        const int lowest = ph_lowest_nibble(type);
        y = ph_with_scalar(l, PH_MAP_MIN, ph_with_scalar(l, PH_MAP_MAX, y, lowest), lowest + 15);
    }
    ph_output_as(l, 0, joined(l, y, blocks), type);
}

static void lower_dequantize(ph_lowering *l)
{
    const ph_quantized x = {ph_input(l, X), ph_scale_input(l, SCALE, PH_FLOATS),
                            ph_zero_input(l, ZERO, X)};
    phasor_type type = type_attribute(l, "output_dtype", ph_input_type(l, SCALE), PH_FLOATS);
    const ph_blocks blocks = blocks_of(l, x.levels);
    ph_output_as(l, 0, joined(l, ph_dequantize(l, aligned(l, x, blocks)), blocks), type);
}

static void lower_dynamic_quantize(ph_lowering *l)
{
    ph_quantized x = ph_quantize_dynamically(l, ph_input(l, X));
    ph_output(l, 0, x.levels);
    ph_output(l, 1, x.scale);
    ph_output(l, 2, x.zero);
}

const ph_operator ph_linear_quantization_operators[] = {
    {"QuantizeLinear", 10, 2, 3, 1, PH_FLOATS | PH_TYPE(INT32), .lower = lower_quantize},
    {"DequantizeLinear", 10, 2, 3, 1, QUANTIZED | PH_TYPE(INT32), .lower = lower_dequantize},
    {"DynamicQuantizeLinear", 11, 1, 1, 3, PH_TYPE(FLOAT32), .lower = lower_dynamic_quantize},
    {"QuantizeLinear", 1, 2, 3, 1, PH_FLOATS, .lower = lower_quantize,
     .domain = PH_MICROSOFT_DOMAIN},
    {"DequantizeLinear", 1, 2, 3, 1, QUANTIZED | PH_TYPE(INT32), .lower = lower_dequantize,
     .domain = PH_MICROSOFT_DOMAIN},
    {0}};
