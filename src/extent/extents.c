#include "extent/extents.h"

#include "extent/sheet.h"

ph_extents ph_extents_of(const ph_shape *shape)
{
    ph_extents extents = {.rank = shape->rank};
    for (int axis = 0; axis < shape->rank; axis++)
        extents.dims[axis] = ph_number(shape->dims[axis]);
    return extents;
}

ph_shape ph_shape_at(const ph_extents *shape, const int64_t *values)
{
    ph_shape result = {.rank = shape->rank};
    for (int axis = 0; axis < shape->rank; axis++)
        result.dims[axis] = ph_value_at(shape->dims[axis], values);
    return result;
}

bool ph_extents_equal(const ph_extents *a, const ph_extents *b)
{
    if (a->rank != b->rank)
        return false;
    /* Numbers that differ settle it with no guard. */
    for (int axis = 0; axis < a->rank; axis++)
        if (!a->dims[axis].formula && !b->dims[axis].formula &&
            !ph_equal(a->dims[axis], b->dims[axis]))
            return false;
    for (int axis = 0; axis < a->rank; axis++)
        if (!ph_equal(a->dims[axis], b->dims[axis]))
            return false;
    return true;
}

ph_extent ph_extents_product(const ph_extents *shape, int from, int to)
{
    ph_extent numbers = ph_number(1), formulas = numbers;
    for (int axis = from; axis < to; axis++) {
        ph_extent *part = shape->dims[axis].formula ? &formulas : &numbers;
        *part = ph_mul(*part, shape->dims[axis]);
    }
    return ph_mul(formulas, numbers);
}

bool ph_has_no_elements(const ph_extents *shape)
{
    for (int axis = 0; axis < shape->rank; axis++)
        if (ph_equal(shape->dims[axis], 0))
            return true;
    return false;
}

ph_text ph_extents_text(const ph_extents *shape)
{
    ph_shape example = ph_shape_at(shape, NULL);
    return ph_shape_text(&example);
}
