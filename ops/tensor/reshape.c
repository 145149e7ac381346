/* Operators that read a shape, or give the same elements another one. */
#include "ops/tensor/operands.h"

static int64_t clamped_axis(int64_t axis, int rank)
{
    return ph_clamp(axis < 0 ? axis + rank : axis, 0, rank);
}

static void shape_of(ph_lowering *l)
{
    const ph_extents *shape = &ph_input(l, 0)->shape;
    int64_t start = clamped_axis(ph_attr_int(l, "start", 0), shape->rank);
    int64_t end = clamped_axis(ph_attr_int(l, "end", shape->rank), shape->rank);
    ph_output(l, 0, ph_extent_literal(l, &PH_SHAPE(ph_max(end - start, 0)), shape->dims + start));
}

static void size_of(ph_lowering *l)
{
    ph_output(l, 0, ph_extent_scalar(l, PHASOR_INT64, ph_size(ph_input(l, 0))));
}

static void reshape(ph_lowering *l)
{
    ph_extent_list dims = ph_input_extents(l, 1);
    const ph_view *x = ph_input(l, 0);
    bool zero_copies = !ph_attr_int(l, "allowzero", 0);
    ph_extents shape = {0};
    int inferred = -1;
    for (int axis = 0; axis < dims.count; axis++) {
        ph_extent extent = dims.values[axis];
        if (inferred < 0 && ph_equal(extent, -1)) {
            inferred = axis;
            extent = ph_number(1);
        } else if (zero_copies && ph_equal(extent, 0)) {
            extent = axis < x->shape.rank ? ph_length(x, axis) : ph_number(-1);
        }
        ph_append_dim(l, &shape, extent);
    }
    const ph_shape example = ph_shape_at(&shape, NULL);
    bool fits = ph_shape_valid(&example) && (inferred < 0 || !ph_has_no_elements(&shape));
    if (fits && inferred >= 0)
        shape.dims[inferred] = ph_div(ph_size(x), ph_volume(&shape));
    PH_REQUIRE(l, fits && ph_equal(ph_volume(&shape), ph_size(x)), "cannot reshape %s to %s",
               PH_SHAPE_OF(x), ph_extent_list_text(dims).text);
    ph_output(l, 0, ph_reshape(l, x, shape));
}

static void flatten(ph_lowering *l)
{
    const ph_view *x = ph_input(l, 0);
    int rank = x->shape.rank;
    int64_t given = ph_attr_int(l, "axis", 1);
    int axis = given == rank ? rank : ph_axis(l, given, rank);
    ph_extents shape = PH_EXTENTS(ph_extents_product(&x->shape, 0, axis),
                                  ph_extents_product(&x->shape, axis, rank));
    ph_output(l, 0, ph_reshape(l, x, shape));
}

static void squeeze(ph_lowering *l)
{
    ph_ints listed = ph_list_operand(l, "axes", 1);
    const ph_view *x = ph_input(l, 0);
    uint32_t axes = ph_axis_set(l, listed, x->shape.rank);
    for (int axis = 0; axis < x->shape.rank; axis++)
        if (!ph_equal(ph_length(x, axis), 1))
            PH_REQUIRE(l, !(axes >> axis & 1), "cannot squeeze axis %d of shape %s", axis,
                       PH_SHAPE_OF(x));
        else if (!listed.values)
            axes |= 1U << axis;
    ph_output(l, 0, ph_drop_axes(l, x, axes));
}

static void unsqueeze(ph_lowering *l)
{
    ph_ints listed = ph_list_operand(l, "axes", 1);
    PH_REQUIRE(l, listed.values, "the axes are missing");
    const ph_view *x = ph_input(l, 0);
    ph_extents shape = x->shape;
    for (int64_t i = 0; i < listed.count; i++)
        ph_append_dim(l, &shape, ph_number(1));
    uint32_t axes = ph_axis_set(l, listed, shape.rank);
    PH_REQUIRE(l, __builtin_popcount(axes) == listed.count, "an axis is repeated in %s",
               PH_TEXT_OF(listed));
    for (int axis = 0, old = 0; axis < shape.rank; axis++)
        shape.dims[axis] = axes >> axis & 1 ? ph_number(1) : ph_length(x, old++);
    ph_output(l, 0, ph_reshape(l, x, shape));
}

static void transpose(ph_lowering *l)
{
    const ph_view *x = ph_input(l, 0);
    ph_ints listed = ph_attr_ints(l, "perm");
    int rank = x->shape.rank, order[PH_MAX_RANK];
    ph_distinct_axes(l, listed, rank, rank, order);
    for (int axis = 0; axis < rank && !listed.values; axis++)
        order[axis] = rank - 1 - axis;
    ph_output(l, 0, ph_transpose(l, x, order));
}

static void expand(ph_lowering *l)
{
    ph_extents shape = ph_listed_shape(l, ph_input_extents(l, 1));
    const ph_view *x = ph_input(l, 0);
    ph_output(l, 0, ph_broadcast(l, x, ph_broadcast_shapes(l, &x->shape, &shape)));
}

static int64_t block_size(ph_lowering *l)
{
    const ph_view *x = ph_input(l, 0);
    int64_t block = ph_required_attr(l, "blocksize", PH_ATTRIBUTE_INT)->i;
    PH_REQUIRE(l, x->shape.rank == 4, "the input must have rank 4, but has shape %s",
               PH_SHAPE_OF(x));
    PH_REQUIRE(l, block > 0, "blocksize must be positive, but is %" PRId64, block);
    return block;
}

static void output_shuffled(ph_lowering *l, ph_extents split, const int *order, ph_extents joined)
{
    const ph_view *y = ph_transpose(l, ph_reshape(l, ph_input(l, 0), split), order);
    ph_output(l, 0, ph_reshape(l, y, joined));
}

static void depth_to_space(ph_lowering *l)
{
    int64_t block = block_size(l), area = ph_checked_mul(l, block, block);
    const ph_extent *dims = ph_input(l, 0)->shape.dims;
    const int64_t channels = ph_pin(dims[1]), depth = channels / area;
    PH_REQUIRE(l, channels % area == 0,
               "%" PRId64 " channels are no multiple of the square of blocksize %" PRId64, channels,
               block);
    ph_extents joined = PH_EXTENTS(dims[0], depth, ph_checked_product(l, dims[2], ph_number(block)),
                                   ph_checked_product(l, dims[3], ph_number(block)));
    if (ph_attr_choice(l, "mode", PH_CHOICES("DCR", "CRD")))
        output_shuffled(l, PH_EXTENTS(dims[0], depth, block, block, dims[2], dims[3]),
                        (const int[]){0, 1, 4, 2, 5, 3}, joined);
    else
        output_shuffled(l, PH_EXTENTS(dims[0], block, block, depth, dims[2], dims[3]),
                        (const int[]){0, 3, 4, 1, 5, 2}, joined);
}

static void space_to_depth(ph_lowering *l)
{
    int64_t block = block_size(l), area = ph_checked_mul(l, block, block);
    const ph_extent *dims = ph_input(l, 0)->shape.dims;
    PH_REQUIRE(l, ph_equal(ph_mod(dims[2], block), 0) && ph_equal(ph_mod(dims[3], block), 0),
               "height %" PRId64 " and width %" PRId64 " must be multiples of blocksize %" PRId64,
               dims[2].example, dims[3].example, block);
    ph_extent height = ph_div(dims[2], block), width = ph_div(dims[3], block);
    static const int orders[][6] = {{0, 3, 5, 1, 2, 4}, {0, 1, 3, 5, 2, 4}};
    output_shuffled(l, PH_EXTENTS(dims[0], dims[1], height, block, width, block),
                    orders[ph_attr_choice(l, "mode", PH_CHOICES("DCR", "CRD"))],
                    PH_EXTENTS(dims[0], ph_checked_mul(l, ph_pin(dims[1]), area), height, width));
}

const ph_operator ph_reshape_operators[] = {
    {"Shape", 1, 1, 1, 1, PH_STORED_TYPES, .lower = shape_of},
    {"Size", 1, 1, 1, 1, PH_STORED_TYPES, .lower = size_of},
    {"Reshape", 5, 2, 2, 1, PH_STORED_TYPES, .lower = reshape},
    {"Flatten", 1, 1, 1, 1, PH_STORED_TYPES, .lower = flatten},
    {"Squeeze", 1, 1, 2, 1, PH_STORED_TYPES, .lower = squeeze},
    {"Unsqueeze", 1, 1, 2, 1, PH_STORED_TYPES, .lower = unsqueeze},
    {"Transpose", 1, 1, 1, 1, PH_STORED_TYPES, .lower = transpose},
    {"Expand", 8, 2, 2, 1, PH_ANY_TYPE, .lower = expand},
    {"DepthToSpace", 1, 1, 1, 1, PH_ANY_TYPE, .lower = depth_to_space},
    {"SpaceToDepth", 1, 1, 1, 1, PH_ANY_TYPE, .lower = space_to_depth},
    {0},
};
