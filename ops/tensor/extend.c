/* Operators that make a larger tensor out of whole ones: Concat, Tile and Pad. */
#include "ops/tensor/operands.h"

static void concat(ph_lowering *l)
{
    int count = ph_input_count(l);
    const ph_view **pieces = PH_NEW_ARRAY(ph_work(l), const ph_view *, count);
    for (int i = 0; i < count; i++)
        pieces[i] = ph_input_like(l, i, 0);
    const int axis =
        ph_axis(l, ph_required_attr(l, "axis", PH_ATTRIBUTE_INT)->i, pieces[0]->shape.rank);
    const ph_view *y = ph_concat(l, pieces, count, axis);
    /* With its axis outermost in memory, each turn only adds to the end. */
    if (ph_grows_by_turns(l) && ph_less(1, ph_extents_product(&y->shape, 0, axis))) {
        for (int i = 0; i < count; i++)
            pieces[i] = ph_move_axis(l, pieces[i], axis, 0);
        y = ph_move_axis(l, ph_concat(l, pieces, count, 0), 0, axis);
    }
    ph_output(l, 0, y);
}

static const ph_view *repeat_axis(ph_lowering *l, const ph_view *x, int axis, ph_extent repeats)
{
    ph_extents shape = x->shape;
    ph_extent outer = ph_extents_product(&shape, 0, axis);
    ph_extent inner = ph_extents_product(&shape, axis, shape.rank);
    x = ph_reshape(l, x, PH_EXTENTS(outer, 1, inner));
    shape.dims[axis] = ph_mul(shape.dims[axis], repeats);
    return ph_reshape(l, ph_broadcast(l, x, PH_EXTENTS(outer, repeats, inner)), shape);
}

static void tile(ph_lowering *l)
{
    ph_extent_list repeats = ph_input_extents(l, 1);
    const ph_view *x = ph_input(l, 0);
    ph_extents shape = x->shape;
    bool fits = repeats.count == shape.rank;
    for (int axis = 0; fits && axis < shape.rank; axis++) {
        fits = !ph_less(repeats.values[axis], 0);
        shape.dims[axis] = ph_checked_product(l, shape.dims[axis], repeats.values[axis]);
    }
    PH_REQUIRE(l, fits, "cannot repeat shape %s %s times", PH_SHAPE_OF(x),
               ph_extent_list_text(repeats).text);
    ph_check_shape(l, &shape);
    /* Axes of extent 1 are left to a broadcast. */
    for (int axis = shape.rank - 1; axis >= 0; axis--)
        if (!ph_equal(ph_length(x, axis), 1) && !ph_equal(ph_length(x, axis), shape.dims[axis]))
            x = repeat_axis(l, x, axis, repeats.values[axis]);
    ph_output(l, 0, ph_broadcast(l, x, shape));
}

/* NULL for zero. */
static const ph_view *fill_value(ph_lowering *l)
{
    if (ph_has_input(l, 2) && !ph_is_empty(ph_input(l, 2)))
        return ph_only_element(l, ph_input_like(l, 2, 0), "constant_value");
    if (ph_has_attr(l, "value"))
        return ph_scalar(l, ph_input(l, 0)->type, ph_attr_float(l, "value", 0));
    return NULL;
}

/* Removes what negative amounts ask for, and leaves the amounts that remain to be added. */
static const ph_view *crop(ph_lowering *l, const ph_view *x, int axis, ph_extent *before,
                           ph_extent *after)
{
    const ph_extent extent = ph_length(x, axis), all = ph_mul(extent, -1);
    const ph_extent padded = ph_checked_sum(l, extent, ph_checked_sum(l, *before, *after));
    PH_REQUIRE(l, !ph_less(padded, 0),
               "pads of %" PRId64 " and %" PRId64 " remove more than axis %d of shape %s holds",
               before->example, after->example, axis, PH_SHAPE_OF(x));
    const ph_extent first = ph_mul(ph_clamped(*before, all, 0), -1);
    const ph_extent kept = ph_larger(ph_add(ph_sub(extent, first), ph_clamped(*after, all, 0)), 0);
    *before = ph_clamped(*before, 0, padded);
    *after = ph_sub(ph_sub(padded, kept), *before);
    return ph_slice(l, x, axis, first, kept, 1);
}

static void pad(ph_lowering *l)
{
    ph_extent_list pads = ph_extents_operand(l, "pads", 1);
    ph_ints listed = ph_input_ints(l, 3);
    const ph_view *x = ph_input(l, 0);
    int64_t count = listed.values ? listed.count : x->shape.rank;
    PH_REQUIRE(l, pads.count == 2 * count, "the pads are %s, but %" PRId64 " axes need %" PRId64,
               ph_extent_list_text(pads).text, count, 2 * count);
    int axes[PH_MAX_RANK];
    ph_distinct_axes(l, listed, count, x->shape.rank, axes);
    ph_pad_mode mode = ph_attr_choice(l, "mode", PH_CHOICES("constant", "reflect", "edge", "wrap"));
    ph_extent before[PH_MAX_RANK] = {0}, after[PH_MAX_RANK] = {0};
    for (int i = 0; i < count; i++) {
        int axis = axes[i];
        before[axis] = pads.values[i];
        after[axis] = pads.values[count + i];
        if (ph_less(before[axis], 0) || ph_less(after[axis], 0))
            x = crop(l, x, axis, &before[axis], &after[axis]);
    }
    const ph_view *fill = mode == PH_PAD_CONSTANT ? fill_value(l) : NULL;
    ph_output(l, 0, ph_pad(l, x, before, after, mode, fill));
}

const ph_operator ph_extend_operators[] = {
    {"Concat", 4, 1, PH_MANY, 1, PH_ANY_TYPE, PH_JOINS, .lower = concat},
    {"Tile", 6, 2, 2, 1, PH_ANY_TYPE, .lower = tile},
    {"Pad", 2, 1, 4, 1, PH_STORED_TYPES, .lower = pad},
    {0},
};
