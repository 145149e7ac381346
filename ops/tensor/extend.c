/* Operators that make a larger tensor out of whole ones: Concat, Tile and Pad. */
#include "ops/tensor/operands.h"

static void concat(ph_lowering *l)
{
    int count = ph_input_count(l);
    const ph_view **pieces = PH_NEW_ARRAY(ph_work(l), const ph_view *, (size_t)count);
    for (int i = 0; i < count; i++)
        pieces[i] = ph_input_like(l, i, 0);
    int64_t axis = ph_required_attr(l, "axis", PH_ATTRIBUTE_INT)->i;
    ph_output(l, 0, ph_concat(l, pieces, count, ph_axis(l, axis, ph_input(l, 0)->shape.rank)));
}

static const ph_view *repeat_axis(ph_lowering *l, const ph_view *x, int axis, int64_t repeats)
{
    ph_shape shape = x->shape;
    int64_t outer = ph_shape_product(&shape, 0, axis);
    int64_t inner = ph_shape_product(&shape, axis, shape.rank);
    x = ph_reshape(l, x, PH_SHAPE(outer, 1, inner));
    shape.dims[axis] *= repeats;
    return ph_reshape(l, ph_broadcast(l, x, PH_SHAPE(outer, repeats, inner)), shape);
}

static void tile(ph_lowering *l)
{
    ph_ints repeats = ph_input_ints(l, 1);
    const ph_view *x = ph_input(l, 0);
    ph_shape shape = x->shape;
    bool fits = repeats.count == shape.rank;
    for (int axis = 0; fits && axis < shape.rank; axis++) {
        fits = repeats.values[axis] >= 0;
        shape.dims[axis] = ph_checked_mul(l, shape.dims[axis], repeats.values[axis]);
    }
    PH_REQUIRE(l, fits, "cannot repeat shape %s %s times", PH_SHAPE_OF(x), PH_TEXT_OF(repeats));
    ph_check_shape(l, &shape);
    /* Axes of extent 1 are left to a broadcast. */
    for (int axis = shape.rank - 1; axis >= 0; axis--)
        if (ph_dim(x, axis) != 1 && ph_dim(x, axis) != shape.dims[axis])
            x = repeat_axis(l, x, axis, repeats.values[axis]);
    ph_output(l, 0, ph_broadcast(l, x, shape));
}

/* NULL for zero. */
static const ph_view *fill_value(ph_lowering *l)
{
    if (ph_has_input(l, 2) && ph_count(ph_input(l, 2)) > 0)
        return ph_only_element(l, ph_input_like(l, 2, 0), "constant_value");
    if (ph_has_attr(l, "value"))
        return ph_scalar(l, ph_input_type(l, 0), ph_attr_float(l, "value", 0));
    return NULL;
}

/* Removes what negative amounts ask for, and leaves the amounts that remain to be added. */
static const ph_view *crop(ph_lowering *l, const ph_view *x, int axis, int64_t *before,
                           int64_t *after)
{
    int64_t extent = ph_dim(x, axis);
    int64_t padded = ph_checked_add(l, extent, ph_checked_add(l, *before, *after));
    PH_REQUIRE(l, padded >= 0,
               "pads of %" PRId64 " and %" PRId64 " remove more than axis %d of shape %s holds",
               *before, *after, axis, PH_SHAPE_OF(x));
    int64_t first = -ph_clamp(*before, -extent, 0);
    int64_t kept = ph_max(extent - first + ph_clamp(*after, -extent, 0), 0);
    *before = ph_clamp(*before, 0, padded);
    *after = padded - kept - *before;
    return ph_slice(l, x, axis, kept ? first : 0, kept, 1);
}

static void pad(ph_lowering *l)
{
    ph_ints pads = ph_list_operand(l, "pads", 1), listed = ph_input_ints(l, 3);
    const ph_view *x = ph_input(l, 0);
    int64_t count = listed.values ? listed.count : x->shape.rank;
    PH_REQUIRE(l, pads.count == 2 * count, "the pads are %s, but %" PRId64 " axes need %" PRId64,
               PH_TEXT_OF(pads), count, 2 * count);
    int axes[PH_MAX_RANK];
    ph_distinct_axes(l, listed, count, x->shape.rank, axes);
    ph_pad_mode mode = ph_attr_choice(l, "mode", PH_CHOICES("constant", "reflect", "edge", "wrap"));
    int64_t before[PH_MAX_RANK] = {0}, after[PH_MAX_RANK] = {0};
    for (int i = 0; i < count; i++) {
        int axis = axes[i];
        before[axis] = pads.values[i];
        after[axis] = pads.values[count + i];
        if (before[axis] < 0 || after[axis] < 0)
            x = crop(l, x, axis, &before[axis], &after[axis]);
    }
    const ph_view *fill = mode == PH_PAD_CONSTANT ? fill_value(l) : NULL;
    ph_output(l, 0, ph_pad(l, x, before, after, mode, fill));
}

const ph_operator ph_extend_operators[] = {
    {"Concat", 4, 1, PH_MANY, 1, PH_ANY_TYPE, .lower = concat},
    {"Tile", 6, 2, 2, 1, PH_ANY_TYPE, .lower = tile},
    {"Pad", 2, 1, 4, 1, PH_ANY_TYPE, .lower = pad},
    {0},
};
