/* New views of the same buffer. */
#include "lower/context.h"

static ph_view without_axis(const ph_view *x, int axis)
{
    ph_view view = *x;
    view.shape.rank--;
    for (int i = axis; i < view.shape.rank; i++) {
        view.shape.dims[i] = x->shape.dims[i + 1];
        view.strides[i] = x->strides[i + 1];
    }
    return view;
}

static ph_view with_axis(ph_lowering *l, const ph_view *x, int axis, ph_extent extent,
                         ph_extent stride)
{
    ph_view view = *x;
    ph_append_dim(l, &view.shape, extent);
    for (int i = axis; i < x->shape.rank; i++) {
        view.shape.dims[i + 1] = x->shape.dims[i];
        view.strides[i + 1] = x->strides[i];
    }
    view.shape.dims[axis] = extent;
    view.strides[axis] = stride;
    return view;
}

/* The step of an axis with one element may be anything, and must not overflow. */
static ph_extent stepped(ph_extent stride, ph_extent count, int64_t step)
{
    return ph_less(1, count) ? ph_mul(stride, step) : stride;
}

const ph_view *ph_reshape(ph_lowering *l, const ph_view *x, ph_extents shape)
{
    ph_check_shape(l, &shape);
    PH_REQUIRE(l, ph_equal(ph_volume(&shape), ph_size(x)), "cannot reshape %s to %s",
               PH_SHAPE_OF(x), ph_extents_text(&shape).text);
    ph_view view;
    if (!ph_try_reshape(x, &shape, &view))
        (void)ph_try_reshape(ph_dense(l, x), &shape, &view);
    return ph_keep_view(l, &view);
}

const ph_view *ph_transpose(ph_lowering *l, const ph_view *x, const int *order)
{
    ph_view view = *x;
    uint32_t seen = 0;
    for (int i = 0; i < x->shape.rank; i++) {
        int axis = ph_axis(l, order[i], x->shape.rank);
        PH_REQUIRE(l, !(seen >> axis & 1), "the permutation names axis %d twice", axis);
        seen |= 1U << axis;
        view.shape.dims[i] = x->shape.dims[axis];
        view.strides[i] = x->strides[axis];
    }
    return ph_keep_view(l, &view);
}

const ph_view *ph_move_axis(ph_lowering *l, const ph_view *x, int from, int to)
{
    from = ph_axis(l, from, x->shape.rank);
    to = ph_axis(l, to, x->shape.rank);
    if (from == to)
        return x;
    ph_view rest = without_axis(x, from);
    ph_view view = with_axis(l, &rest, to, x->shape.dims[from], x->strides[from]);
    return ph_keep_view(l, &view);
}

static void require_position(ph_lowering *l, const ph_view *x, int axis, ph_extent position)
{
    PH_REQUIRE(l, !ph_less(position, 0) && ph_less(position, x->shape.dims[axis]),
               "position %" PRId64 " is outside axis %d of shape %s", position.example, axis,
               PH_SHAPE_OF(x));
}

/* From the first of `count` positions to the last. */
static ph_extent reach(ph_lowering *l, ph_extent count, int64_t step)
{
    return ph_checked_product(l, ph_sub(count, 1), ph_number(step));
}

const ph_view *(ph_slice)(ph_lowering *l, const ph_view *x, int axis, ph_extent start,
                          ph_extent count, int64_t step)
{
    axis = ph_axis(l, axis, x->shape.rank);
    ph_view view = *x;
    view.shape.dims[axis] = count;
    ph_check_shape(l, &view.shape);
    if (ph_less(0, count)) {
        require_position(l, x, axis, start);
        require_position(l, x, axis, ph_checked_sum(l, start, reach(l, count, step)));
        view.offset = ph_add(view.offset, ph_mul(start, x->strides[axis]));
        view.strides[axis] = stepped(x->strides[axis], count, step);
    }
    return ph_keep_view(l, &view);
}

const ph_view *ph_reverse(ph_lowering *l, const ph_view *x, int axis)
{
    ph_extent extent = x->shape.dims[ph_axis(l, axis, x->shape.rank)];
    return ph_slice(l, x, axis, ph_sub(extent, 1), extent, -1);
}

const ph_view *(ph_pick)(ph_lowering *l, const ph_view *x, int axis, ph_extent position)
{
    axis = ph_axis(l, axis, x->shape.rank);
    require_position(l, x, axis, position);
    ph_view view = without_axis(x, axis);
    view.offset = ph_add(view.offset, ph_mul(position, x->strides[axis]));
    return ph_keep_view(l, &view);
}

const ph_view *ph_insert_axis(ph_lowering *l, const ph_view *x, int axis)
{
    ph_view view = with_axis(l, x, ph_axis(l, axis, x->shape.rank + 1), ph_number(1), ph_number(1));
    return ph_keep_view(l, &view);
}

const ph_view *(ph_frames)(ph_lowering *l, const ph_view *x, int axis, ph_extent frames,
                           int64_t hop, ph_extent size, int64_t dilation)
{
    axis = ph_axis(l, axis, x->shape.rank);
    ph_view view = with_axis(l, x, axis, frames, ph_number(0));
    view.shape.dims[axis + 1] = size;
    ph_check_shape(l, &view.shape);
    if (ph_less(0, frames) && ph_less(0, size)) {
        ph_extent last_frame = reach(l, frames, hop), last_tap = reach(l, size, dilation);
        require_position(l, x, axis, last_frame);
        require_position(l, x, axis, last_tap);
        require_position(l, x, axis, ph_checked_sum(l, last_frame, last_tap));
        view.strides[axis] = stepped(x->strides[axis], frames, hop);
        view.strides[axis + 1] = stepped(x->strides[axis], size, dilation);
    }
    return ph_keep_view(l, &view);
}

const ph_view *ph_diagonal(ph_lowering *l, const ph_view *x, int kept, int dropped)
{
    kept = ph_axis(l, kept, x->shape.rank);
    dropped = ph_axis(l, dropped, x->shape.rank);
    PH_REQUIRE(l, kept != dropped && ph_equal(x->shape.dims[kept], x->shape.dims[dropped]),
               "axes %d and %d of shape %s have no diagonal", kept, dropped, PH_SHAPE_OF(x));
    ph_view view = *x;
    view.strides[kept] = ph_add(x->strides[kept], x->strides[dropped]);
    view = without_axis(&view, dropped);
    return ph_keep_view(l, &view);
}

ph_extents ph_broadcast_shapes(ph_lowering *l, const ph_extents *a, const ph_extents *b)
{
    const ph_extents *shorter = a->rank < b->rank ? a : b;
    ph_extents shape = a->rank < b->rank ? *b : *a;
    ph_extent *aligned = shape.dims + shape.rank - shorter->rank;
    for (int i = 0; i < shorter->rank; i++) {
        ph_extent extent = shorter->dims[i];
        if (ph_equal(extent, 1))
            continue;
        if (ph_equal(aligned[i], 1))
            aligned[i] = extent;
        PH_REQUIRE(l, ph_equal(extent, aligned[i]),
                   "the shapes %s and %s cannot be broadcast together", ph_extents_text(a).text,
                   ph_extents_text(b).text);
    }
    ph_check_shape(l, &shape);
    return shape;
}

const ph_view *ph_broadcast(ph_lowering *l, const ph_view *x, ph_extents shape)
{
    if (ph_extents_equal(&x->shape, &shape))
        return x;
    ph_check_shape(l, &shape);
    ph_view view = {.buffer = x->buffer, .type = x->type, .shape = shape, .offset = x->offset};
    int added = shape.rank - x->shape.rank;
    for (int i = 0; i < x->shape.rank; i++) {
        bool repeats = ph_equal(x->shape.dims[i], 1);
        PH_REQUIRE(l, added >= 0 && (repeats || ph_equal(x->shape.dims[i], shape.dims[added + i])),
                   "the shape %s cannot be broadcast to %s", PH_SHAPE_OF(x),
                   ph_extents_text(&shape).text);
        view.strides[added + i] = repeats ? ph_number(0) : x->strides[i];
    }
    return ph_keep_view(l, &view);
}

const ph_view *ph_zeros(ph_lowering *l, phasor_type type, const ph_extents *shape)
{
    return ph_broadcast(l, ph_scalar(l, type, 0), *shape);
}

const ph_view *ph_reinterpret(ph_lowering *l, const ph_view *x, phasor_type type)
{
    PH_REQUIRE(l, phasor_type_size(type) == phasor_type_size(x->type), "%s and %s differ in width",
               phasor_type_name(x->type), phasor_type_name(type));
    ph_view view = *x;
    view.type = type;
    return ph_keep_view(l, &view);
}
