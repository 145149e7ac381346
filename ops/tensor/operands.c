#include "ops/tensor/operands.h"

ph_ints ph_list_operand(ph_lowering *l, const char *name, int index)
{
    return ph_has_input(l, index) ? ph_input_ints(l, index) : ph_attr_ints(l, name);
}

ph_extent_list ph_extents_operand(ph_lowering *l, const char *name, int index)
{
    return ph_has_input(l, index) ? ph_input_extents(l, index)
                                  : ph_as_extents(l, ph_attr_ints(l, name));
}

ph_text ph_extent_list_text(ph_extent_list list)
{
    int64_t examples[PH_MAX_RANK];
    for (int i = 0; i < list.count && i < PH_MAX_RANK; i++)
        examples[i] = list.values[i].example;
    return ph_ints_text(examples, (size_t)list.count);
}

uint32_t ph_axis_set(ph_lowering *l, ph_ints axes, int rank)
{
    uint32_t set = 0;
    for (int64_t i = 0; i < axes.count; i++)
        set |= 1U << ph_axis(l, axes.values[i], rank);
    return set;
}

void ph_distinct_axes(ph_lowering *l, ph_ints listed, int64_t count, int rank, int *axes)
{
    PH_REQUIRE(l, count <= rank, "%" PRId64 " axes are too many for rank %d", count, rank);
    PH_REQUIRE(l, !listed.values || listed.count == count,
               "the axes are %s, but there must be %" PRId64 " of them", PH_TEXT_OF(listed), count);
    PH_REQUIRE(l, __builtin_popcount(ph_axis_set(l, listed, rank)) == listed.count,
               "an axis is repeated in %s", PH_TEXT_OF(listed));
    for (int i = 0; i < count; i++)
        axes[i] = listed.values ? ph_axis(l, listed.values[i], rank) : i;
}

ph_extents ph_listed_shape(ph_lowering *l, ph_extent_list dims)
{
    ph_extents shape = {0};
    for (int64_t i = 0; i < dims.count; i++)
        ph_append_dim(l, &shape, dims.values[i]);
    ph_check_shape(l, &shape);
    return shape;
}

const ph_view *ph_only_element(ph_lowering *l, const ph_view *x, const char *name)
{
    PH_REQUIRE(l, ph_count(x) == 1, "%s must be a scalar, but has shape %s", name, PH_SHAPE_OF(x));
    return x->shape.rank ? ph_reshape(l, x, (ph_extents){0}) : x;
}

const ph_view *ph_drop_axes(ph_lowering *l, const ph_view *x, uint32_t axes)
{
    ph_extents shape = {0};
    for (int axis = 0; axis < x->shape.rank; axis++)
        if (!(axes >> axis & 1))
            shape.dims[shape.rank++] = ph_length(x, axis);
    return ph_reshape(l, x, shape);
}

const ph_view *ph_broadcast_leading(ph_lowering *l, const ph_view *x, ph_extents shape)
{
    while (x->shape.rank < shape.rank)
        x = ph_insert_axis(l, x, x->shape.rank);
    return ph_broadcast(l, x, shape);
}

void ph_check_element_indices(ph_lowering *l, const ph_view *x, const ph_view *indices, int axis)
{
    bool fits = indices->shape.rank == x->shape.rank;
    for (int other = 0; fits && other < x->shape.rank; other++)
        fits = other == axis || !ph_less(ph_length(x, other), ph_length(indices, other));
    PH_REQUIRE(l, fits, "indices of shape %s do not fit data of shape %s along axis %d",
               PH_SHAPE_OF(indices), PH_SHAPE_OF(x), axis);
}

const ph_view *ph_take_along(ph_lowering *l, const ph_view *x, const ph_view *indices, int axis)
{
    ph_check_element_indices(l, x, indices, axis);
    for (int other = 0; other < x->shape.rank; other++)
        if (other != axis)
            x = ph_slice(l, x, other, 0, ph_length(indices, other), 1);
    x = ph_insert_axis(l, ph_move_axis(l, x, axis, 0), axis + 1);
    return ph_emit(
        l, &(ph_emission){PH_GATHER, PH_INPUTS(x, indices), PH_OUTPUT(x->type, indices->shape)})[0];
}
