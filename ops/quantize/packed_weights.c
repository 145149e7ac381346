/* MatMulNBits and GatherBlockQuantized: a float operator, whose weights have a scale and a zero
 * point for each block, and few bits. */
#include "lower/packed.h"
#include "ops/matrix/matmul.h"
#include "ops/quantize/blocks.h"
#include "ops/quantize/operands.h"

enum { SCALES = 2, ZERO_POINTS };

static int64_t checked_block_size(ph_lowering *l, int64_t size)
{
    PH_REQUIRE(l, size >= 16 && size <= PH_MAX_ELEMENTS && (size & (size - 1)) == 0,
               "'block_size' is %" PRId64 ", but must be a power of two from 16 up", size);
    return size;
}

/* Older files have these as vectors. */
static const ph_view *unflattened(ph_lowering *l, const ph_view *values, ph_extents shape)
{
    const bool is_flat = values->shape.rank == 1 && ph_equal(ph_size(values), ph_volume(&shape));
    return is_flat ? ph_reshape(l, values, shape) : values;
}

/* From bytes in which each row of `shape` starts anew. Without any, the middle level. */
static const ph_view *packed_zero_points(ph_lowering *l, int bits, ph_extents shape)
{
    if (!ph_has_input(l, ZERO_POINTS))
        return ph_int_scalar(l, PHASOR_UINT8, 1 << (bits - 1));
    const ph_extent count = shape.dims[shape.rank - 1];
    shape.dims[shape.rank - 1] = ph_div_up(count, 8 / bits);
    const ph_view *bytes = unflattened(l, ph_input_of(l, ZERO_POINTS, PH_TYPE(UINT8)), shape);
    return ph_slice(l,
                    ph_unpack_bits(l, ph_require_shape(l, bytes, ZERO_POINTS, shape), bits, false),
                    -1, 0, count, 1);
}

/* ---- MatMulNBits ---- */

enum { A, B, GROUPS = 4, BIAS };

static int64_t side(ph_lowering *l, const char *name)
{
    const int64_t length = ph_required_attr(l, name, PH_ATTRIBUTE_INT)->i;
    PH_REQUIRE(l, length >= 0 && length <= PH_MAX_ELEMENTS,
               "'%s' is %" PRId64 ", but must be from 0 to 2^48", name, length);
    return length;
}

/* Here each element of a row says which block's scale and zero point it has. */
static const ph_view *dequantize_groups(ph_lowering *l, ph_quantized w, int64_t depth)
{
    const ph_view *groups = ph_input_of(l, GROUPS, PH_TYPE(INT32));
    if (!ph_extents_equal(&groups->shape, &PH_EXTENTS(ph_length(w.levels, 1))))
        (void)ph_require_shape(l, groups, GROUPS, PH_EXTENTS(depth));
    groups = ph_slice(l, groups, 0, 0, depth, 1);
    return ph_dequantize(
        l, (ph_quantized){ph_slice(l, w.levels, 1, 0, depth, 1), ph_take(l, w.scale, groups, 1),
                          w.zero->shape.rank ? ph_take(l, w.zero, groups, 1) : w.zero});
}

/* As [columns, depth]. */
static const ph_view *weights(ph_lowering *l, int64_t columns, int64_t depth)
{
    const int bits = (int)ph_attr_int(l, "bits", 4);
    const int64_t size =
        checked_block_size(l, ph_required_attr(l, "block_size", PH_ATTRIBUTE_INT)->i);
    const int64_t count = ph_ceil_div(depth, size);
    const ph_extents each = PH_EXTENTS(columns, count);
    const ph_view *bytes =
        ph_require_shape(l, ph_input(l, B), B, PH_EXTENTS(columns, count, size * bits / 8));
    (void)ph_input_like(l, SCALES, A);
    const ph_view *scale = unflattened(l, ph_scale_input(l, SCALES, PH_SCALE_TYPES), each);
    const bool has_real_zeros =
        ph_has_input(l, ZERO_POINTS) && ph_input_type(l, ZERO_POINTS) != PHASOR_UINT8;
    const ph_quantized w = {
        ph_reshape(l, ph_unpack_bits(l, bytes, bits, false), PH_EXTENTS(columns, count * size)),
        ph_require_shape(l, scale, SCALES, each),
        has_real_zeros ? ph_require_shape(l, unflattened(l, ph_input_like(l, ZERO_POINTS, A), each),
                                          ZERO_POINTS, each)
                       : packed_zero_points(l, bits, each)};
    if (ph_has_input(l, GROUPS))
        return dequantize_groups(l, w, depth);
    const ph_blocks blocks = {1, size, ph_number(count * size)};
    return ph_slice(l, ph_dequantize_blocks(l, w, blocks), 1, 0, depth, 1);
}

static void lower_matmul(ph_lowering *l)
{
    const int64_t columns = side(l, "N"), depth = side(l, "K");
    const ph_view *a = ph_input(l, A), *b = ph_input_of(l, B, PH_TYPE(UINT8));
    /* Empty weights stand for a product that is left out. */
    const ph_view *w = b->shape.rank == 3 && ph_is_empty(b)
                           ? ph_zeros(l, a->type, &PH_EXTENTS(columns, depth))
                           : weights(l, columns, depth);
    const ph_view *bias = ph_has_input(l, BIAS) ? ph_require_shape(l, ph_input_like(l, BIAS, A),
                                                                   BIAS, PH_EXTENTS(columns))
                                                : NULL;
    const ph_factors factors = ph_matmul_factors(l, a, ph_transposed(l, w));
    ph_output(l, 0, ph_reshape(l, ph_matmul(l, factors.a, factors.b, bias), factors.result));
}

/* ---- GatherBlockQuantized ---- */

enum { DATA, INDICES };

static const ph_view *table(ph_lowering *l)
{
    const ph_view *levels = ph_input(l, DATA);
    const int axis = ph_axis(l, ph_attr_int(l, "quantize_axis", 1), levels->shape.rank);
    const int bits = (int)ph_attr_int(l, "bits", 4);
    const bool is_bytes = ph_input_type(l, DATA) == PHASOR_UINT8;
    if (is_bytes) {
        PH_REQUIRE(l, axis == levels->shape.rank - 1,
                   "'quantize_axis' is %d, but must be the last axis for uint8 data", axis);
        levels = ph_unpack_bits(l, levels, bits, false);
    } else {
        PH_REQUIRE(l, bits == 4, "'bits' is %d, but the data has 4", bits);
    }
    const ph_blocks blocks = {axis, checked_block_size(l, ph_attr_int(l, "block_size", 128)),
                              ph_length(levels, axis)};
    const ph_extents each = ph_shape_of_blocks(levels, blocks);
    const ph_view *scale =
        ph_require_shape(l, ph_scale_input(l, SCALES, PH_SCALE_TYPES), SCALES, each);
    const ph_view *zero =
        is_bytes ? packed_zero_points(l, bits, each) : ph_zero_input(l, ZERO_POINTS, DATA);
    if (zero && !is_bytes)
        (void)ph_require_shape(l, zero, ZERO_POINTS, each);
    return ph_dequantize_blocks(l, (ph_quantized){levels, scale, zero}, blocks);
}

/* Unlike Gather, it gives zeros for an index that is out of range. */
static void lower_gather(ph_lowering *l)
{
    const ph_view *x = table(l), *given = ph_input_of(l, INDICES, PH_INDICES);
    const int axis = ph_axis(l, ph_attr_int(l, "gather_axis", 0), x->shape.rank);
    const double count = (double)ph_dim(x, axis);
    given = ph_cast(l, given, PHASOR_INT64);
    const ph_view *indices =
        ph_with_scalar(l, PH_MAP_MIN, ph_with_scalar(l, PH_MAP_MAX, given, -count), count - 1);
    const ph_view *is_inside = ph_binary(l, PH_MAP_EQUAL, indices, given);
    for (int i = axis + 1; i < x->shape.rank; i++)
        is_inside = ph_insert_axis(l, is_inside, -1);
    const ph_view *y = ph_look_up(l, x, indices, axis);
    ph_output_as(l, 0, ph_select(l, is_inside, y, ph_scalar(l, y->type, 0)),
                 ph_input_type(l, SCALES));
}

const ph_operator ph_packed_weight_operators[] = {
    {"MatMulNBits", 1, 3, 6, 1, PH_SCALE_TYPES, PH_WIDENS, .lower = lower_matmul,
     .domain = PH_MICROSOFT_DOMAIN},
    {"GatherBlockQuantized", 1, 3, 4, 1, PH_TYPE(UINT8) | PH_NIBBLES, .lower = lower_gather,
     .domain = PH_MICROSOFT_DOMAIN},
    {0}};
