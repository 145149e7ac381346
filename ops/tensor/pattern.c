/* Operators whose results follow from positions: fills, ranges, diagonals and triangles. */
#include <math.h>
#include <stdlib.h>

#include "ops/tensor/operands.h"

static void constant_of_shape(ph_lowering *l)
{
    ph_extents shape = ph_listed_shape(l, ph_input_extents(l, 0));
    const ph_attribute *value = ph_attr(l, "value", PH_ATTRIBUTE_TENSOR);
    if (!value) {
        ph_output(l, 0, ph_zeros(l, PHASOR_FLOAT32, &shape));
        return;
    }
    const ph_tensor *fill = value->tensor;
    PH_REQUIRE(l, ph_shape_count(&fill->shape) == 1,
               "the value must have one element, but has shape %s",
               ph_shape_text(&fill->shape).text);
    const ph_view *element = ph_literal(l, ph_element_type(fill->type), &(ph_shape){0}, fill->data);
    if (ph_type_in(fill->type, PH_NIBBLES))
        ph_output_as(l, 0, ph_broadcast(l, element, shape), fill->type);
    else
        ph_output(l, 0, ph_broadcast(l, element, shape));
}

static int64_t integer_range_length(int64_t start, int64_t limit, int64_t delta)
{
    if (delta > 0 ? limit <= start : limit >= start)
        return 0;
    uint64_t distance = (uint64_t)ph_max(start, limit) - (uint64_t)ph_min(start, limit);
    uint64_t steps = (distance - 1) / (delta > 0 ? (uint64_t)delta : -(uint64_t)delta);
    return steps < INT64_MAX ? (int64_t)steps + 1 : INT64_MAX;
}

static phasor_status *measure_range(const ph_host_call *call, int64_t *length)
{
    const ph_tensor *inputs = call->inputs;
    phasor_type type = inputs[0].type;
    double start = ph_load_double(type, inputs[0].data, 0);
    double limit = ph_load_double(inputs[1].type, inputs[1].data, 0);
    double delta = ph_load_double(inputs[2].type, inputs[2].data, 0);
    double steps = delta != 0 ? ceil((limit - start) / delta) : NAN;
    if (isnan(steps) || steps > (double)PH_MAX_ELEMENTS)
        return ph_error(PHASOR_INVALID_ARGUMENT, "cannot count from %g to %g in steps of %g", start,
                        limit, delta);
    if (ph_type_in(type, PH_FLOATS))
        *length = ph_max(ph_saturate_int(steps), 0);
    else
        *length = integer_range_length(ph_load_int(type, inputs[0].data, 0),
                                       ph_load_int(type, inputs[1].data, 0),
                                       ph_load_int(type, inputs[2].data, 0));
    return NULL;
}

static phasor_status *fill_range(const ph_host_call *call)
{
    phasor_type type = call->inputs[0].type;
    const void *start = call->inputs[0].data, *delta = call->inputs[1].data;
    int64_t length = call->output_shapes[0].shape.dims[0];
    if (ph_type_in(type, PH_FLOATS)) {
        double first = ph_load_double(type, start, 0), step = ph_load_double(type, delta, 0);
        for (int64_t i = 0; i < length; i++) {
            PH_TRY(ph_pace(call->stop, i));
            ph_store_double(type, call->outputs[0], i, first + (double)i * step);
        }
        return NULL;
    }
    uint64_t value = (uint64_t)ph_load_int(type, start, 0);
    uint64_t step = (uint64_t)ph_load_int(type, delta, 0);
    for (int64_t i = 0; i < length; i++, value += step) {
        PH_TRY(ph_pace(call->stop, i));
        ph_store_int(type, call->outputs[0], i, (int64_t)value);
    }
    return NULL;
}

/* From shapes, its length is a formula, and its elements are arithmetic that can be seen through.
 */
static const ph_view *range_of_lengths(ph_lowering *l, const ph_view *start, const ph_view *limit,
                                       const ph_view *delta)
{
    const int64_t step = ph_input_int(l, 2);
    const ph_extent distance =
        ph_mul(ph_sub(ph_known_extent(l, limit), ph_known_extent(l, start)), step < 0 ? -1 : 1);
    const ph_view *y = ph_iota(l, ph_larger(ph_div_up(distance, llabs(step)), 0));
    y = ph_cast(l, y, start->type);
    return ph_binary(l, PH_MAP_ADD, step == 1 ? y : ph_binary(l, PH_MAP_MUL, y, delta), start);
}

/* Whether a scalar is known to be a modest whole number at every length. */
static bool is_whole(ph_lowering *l, const ph_view *x)
{
    const int64_t most = ph_type_in(x->type, PH_FLOATS) ? 1 << 23
                         : x->type == PHASOR_INT64      ? PH_MAX_ELEMENTS
                                                        : 1 << 30;
    if (!x->buffer->fixed || !ph_type_in(x->type, PH_REALS | PH_INDICES))
        return false;
    const ph_extent whole = ph_known_extent(l, x);
    if (!ph_is_modest(whole, most))
        return false;
    if (!ph_type_in(x->type, PH_REALS))
        return true;
    const ph_view *back = ph_extent_scalar(l, x->type, whole);
    return ph_equal(ph_known_extent(l, ph_binary(l, PH_MAP_LESS, x, back)), 0) &&
           ph_equal(ph_known_extent(l, ph_binary(l, PH_MAP_LESS, back, x)), 0);
}

/* Otherwise the length is measured, so a range that slides with a counter is planned once. */
static void range(ph_lowering *l)
{
    const ph_view *start = ph_only_element(l, ph_input(l, 0), "start");
    const ph_view *limit = ph_only_element(l, ph_input_like(l, 1, 0), "limit");
    const ph_view *delta = ph_only_element(l, ph_input_like(l, 2, 0), "delta");
    if ((start->buffer->varies || limit->buffer->varies) && is_whole(l, start) &&
        is_whole(l, limit) && is_whole(l, delta) && ph_input_int(l, 2) != 0) {
        ph_output(l, 0, range_of_lengths(l, start, limit, delta));
        return;
    }
    ph_extent length =
        *ph_measure_inputs(l, &(ph_measure){measure_range, .input_count = 3, .result_count = 1});
    ph_emission emission = {PH_INPUTS(start, delta), PH_OUTPUT(start->type, PH_EXTENTS(length))};
    ph_output(l, 0, ph_host(l, (ph_host_params){"range", .function = fill_range}, &emission)[0]);
}

/* The number of the diagonal, column less row, for each element of x's last two axes. */
static const ph_view *diagonal_numbers(ph_lowering *l, const ph_view *x)
{
    const ph_view *rows = ph_insert_axis(l, ph_iota(l, ph_length(x, -2)), 1);
    return ph_binary(l, PH_MAP_SUB, ph_iota(l, ph_length(x, -1)), rows);
}

static void eye_like(ph_lowering *l)
{
    const ph_view *x = ph_input(l, 0);
    PH_REQUIRE(l, x->shape.rank == 2, "the input must be a matrix, but has shape %s",
               PH_SHAPE_OF(x));
    const ph_view *k = ph_int_scalar(l, PHASOR_INT64, ph_attr_int(l, "k", 0));
    const ph_view *on_diagonal = ph_binary(l, PH_MAP_EQUAL, diagonal_numbers(l, x), k);
    ph_output_as(l, 0, on_diagonal, ph_attr_type(l, "dtype", ph_input_type(l, 0)));
}

static void trilu(ph_lowering *l)
{
    const ph_view *x = ph_input(l, 0), *k = ph_int_scalar(l, PHASOR_INT64, 0);
    PH_REQUIRE(l, x->shape.rank >= 2, "the input must have rank 2 or more, but has shape %s",
               PH_SHAPE_OF(x));
    if (ph_has_input(l, 1))
        k = ph_cast(l, ph_only_element(l, ph_input_of(l, 1, PH_INDICES), "k"), PHASOR_INT64);
    const ph_view *diagonals = diagonal_numbers(l, x);
    const ph_view *kept = ph_attr_int(l, "upper", 1)
                              ? ph_binary(l, PH_MAP_LESS_EQUAL, k, diagonals)
                              : ph_binary(l, PH_MAP_LESS_EQUAL, diagonals, k);
    ph_output(l, 0, ph_select(l, kept, x, ph_scalar(l, x->type, 0)));
}

static void one_hot(ph_lowering *l)
{
    int64_t depth = ph_saturate_int(ph_input_double(l, 1));
    const ph_view *given = ph_input(l, 0), *values = ph_input(l, 2);
    PH_REQUIRE(l, depth >= 0, "the depth is %" PRId64, depth);
    PH_REQUIRE(l, ph_count(values) == 2, "there must be two values, but their shape is %s",
               PH_SHAPE_OF(values));
    int axis = ph_axis(l, ph_attr_int(l, "axis", -1), given->shape.rank + 1);
    const ph_view *indices = ph_insert_axis(l, ph_cast(l, given, PHASOR_INT64), axis);
    if (ph_opset_of(l) >= 11 && !ph_type_in(given->type, PH_UNSIGNED))
        indices = ph_select(l, ph_with_scalar(l, PH_MAP_LESS, indices, 0),
                            ph_with_scalar(l, PH_MAP_ADD, indices, (double)depth), indices);
    const ph_view *classes = ph_iota(l, ph_number(depth));
    while (classes->shape.rank < indices->shape.rank - axis)
        classes = ph_insert_axis(l, classes, -1);
    values = ph_reshape(l, values, PH_EXTENTS(2));
    const ph_view *is_hot = ph_binary(l, PH_MAP_EQUAL, indices, classes);
    ph_output_as(l, 0, ph_select(l, is_hot, ph_pick(l, values, 0, 1), ph_pick(l, values, 0, 0)),
                 ph_input_type(l, 2));
}

const ph_operator ph_pattern_operators[] = {
    {"ConstantOfShape", 9, 1, 1, 1, PH_INDICES, .lower = constant_of_shape},
    {"Range", 11, 3, 3, 1, PH_FLOATS | PH_SIGNED, .lower = range},
    {"EyeLike", 9, 1, 1, 1, PH_ANY_TYPE, .lower = eye_like},
    {"Trilu", 14, 1, 2, 1, PH_ANY_TYPE, .lower = trilu},
    {"OneHot", 9, 3, 3, 1, PH_NUMBERS, .lower = one_hot},
    {0},
};
