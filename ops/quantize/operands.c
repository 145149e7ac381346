#include "ops/quantize/operands.h"

#include <math.h>

static const char *input_name(const ph_lowering *l, int index)
{
    return ph_current_node(l)->inputs[index].text;
}

static const ph_view *checked_scale(ph_lowering *l, int index, ph_types allowed, bool divides)
{
    const ph_view *scale = ph_input_of(l, index, allowed);
    if (ph_is_constant(scale) && !ph_has_formulas(scale)) {
        const void *elements = ph_elements(l, scale);
        for (int64_t i = 0, count = ph_count(scale); i < count; i++) {
            double value = ph_load_double(scale->type, elements, i);
            PH_REQUIRE(l, isfinite(value) && (value != 0 || !divides),
                       "the scale '%s' holds %g, but must be finite%s", input_name(l, index), value,
                       divides ? " and not zero" : "");
        }
    }
    return ph_widen(l, scale);
}

const ph_view *ph_scale_input(ph_lowering *l, int index, ph_types allowed)
{
    return checked_scale(l, index, allowed, false);
}

const ph_view *ph_divisor_input(ph_lowering *l, int index, ph_types allowed)
{
    return checked_scale(l, index, allowed, true);
}

const ph_view *ph_zero_input(ph_lowering *l, int index, int of)
{
    return ph_has_input(l, index) ? ph_input_like(l, index, of) : NULL;
}

bool ph_is_one_number(const ph_view *values)
{
    return values->shape.rank <= 1 && ph_equal(ph_size(values), 1);
}

const ph_view *ph_one_number(ph_lowering *l, const ph_view *values, int index)
{
    if (!values)
        return NULL;
    if (!ph_is_one_number(values))
        ph_fail_shape(l, values, index, "one element, and at most one axis");
    return ph_reshape(l, values, (ph_extents){0});
}

const ph_view *ph_one_or_each(ph_lowering *l, const ph_view *values, int index, ph_extent count,
                              const char *things)
{
    if (!values || ph_is_one_number(values))
        return ph_one_number(l, values, index);
    if (!ph_extents_equal(&values->shape, &PH_EXTENTS(count)))
        ph_fail_shape(l, values, index,
                      ph_region_format(ph_work(l), "one element, or %" PRId64 " for the %s",
                                       count.example, things));
    return values;
}

const ph_view *ph_fitting(ph_lowering *l, const ph_view *values, int index, ph_extents shape)
{
    if (!values || ph_is_one_number(values))
        return ph_one_number(l, values, index);
    int added = shape.rank - values->shape.rank;
    bool fits = added >= 0;
    for (int axis = 0; fits && axis < values->shape.rank; axis++)
        fits = ph_equal(ph_length(values, axis), 1) ||
               ph_equal(ph_length(values, axis), shape.dims[added + axis]);
    PH_REQUIRE(l, fits, "input '%s', as %s, cannot be broadcast to %s", input_name(l, index),
               PH_SHAPE_OF(values), ph_extents_text(&shape).text);
    return values;
}

ph_quantized ph_per_tensor_input(ph_lowering *l, int index)
{
    const ph_view *levels = ph_input_of(l, index, PH_BYTES);
    const ph_view *scale = ph_scale_input(l, index + 1, PH_SCALE_TYPES);
    return (ph_quantized){levels, ph_one_number(l, scale, index + 1),
                          ph_one_number(l, ph_zero_input(l, index + 2, index), index + 2)};
}

const ph_view *ph_channels_first(ph_lowering *l, const ph_view *x)
{
    return ph_attr_int(l, "channels_last", 0) ? ph_move_axis(l, x, -1, 1) : x;
}

const ph_view *ph_channels_as_given(ph_lowering *l, const ph_view *y)
{
    return ph_attr_int(l, "channels_last", 0) ? ph_move_axis(l, y, 1, -1) : y;
}
