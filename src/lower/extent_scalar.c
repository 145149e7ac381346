/* Between an extent and a scalar of any type. */
#include "lower/context.h"

const ph_view *ph_extent_scalar(ph_lowering *l, phasor_type type, ph_extent value)
{
    return ph_cast(l, ph_extent_literal(l, &(ph_shape){0}, &value), type);
}

ph_extent ph_known_extent(ph_lowering *l, const ph_view *x)
{
    const ph_view first = {x->buffer, x->type, .offset = x->offset};
    x = ph_cast(l, ph_keep_view(l, &first), PHASOR_INT64);
    const ph_extent *element = ph_traced_elements(l, x);
    return element ? *element : ph_number(*(const int64_t *)ph_first_element(l, x));
}
