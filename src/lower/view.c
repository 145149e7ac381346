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

static ph_view with_axis(ph_lowering *l, const ph_view *x, int axis, int64_t extent, int64_t stride)
{
    ph_view view = *x;
    ph_append_dim(l, &view.shape, 0);
    for (int i = axis; i < x->shape.rank; i++) {
        view.shape.dims[i + 1] = x->shape.dims[i];
        view.strides[i + 1] = x->strides[i];
    }
    view.shape.dims[axis] = extent;
    view.strides[axis] = stride;
    return view;
}

/* The step of an axis with one element may be anything, and must not overflow. */
static int64_t stepped(int64_t stride, int64_t count, int64_t step)
{
    return count > 1 ? stride * step : stride;
}

const ph_view *ph_reshape(ph_lowering *l, const ph_view *x, ph_shape shape)
{
    ph_check_shape(l, &shape);
    PH_REQUIRE(l, ph_shape_count(&shape) == ph_count(x), "cannot reshape %s to %s", PH_SHAPE_OF(x),
               ph_shape_text(&shape).text);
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

static void require_position(ph_lowering *l, const ph_view *x, int axis, int64_t position)
{
    PH_REQUIRE(l, position >= 0 && position < x->shape.dims[axis],
               "position %" PRId64 " is outside axis %d of shape %s", position, axis,
               PH_SHAPE_OF(x));
}

const ph_view *ph_slice(ph_lowering *l, const ph_view *x, int axis, int64_t start, int64_t count,
                        int64_t step)
{
    axis = ph_axis(l, axis, x->shape.rank);
    ph_view view = *x;
    view.shape.dims[axis] = count;
    ph_check_shape(l, &view.shape);
    if (count > 0) {
        require_position(l, x, axis, start);
        require_position(l, x, axis, ph_checked_add(l, start, ph_checked_mul(l, count - 1, step)));
        view.offset += start * x->strides[axis];
        view.strides[axis] = stepped(x->strides[axis], count, step);
    }
    return ph_keep_view(l, &view);
}

const ph_view *ph_reverse(ph_lowering *l, const ph_view *x, int axis)
{
    int64_t extent = x->shape.dims[ph_axis(l, axis, x->shape.rank)];
    return ph_slice(l, x, axis, extent - 1, extent, -1);
}

const ph_view *ph_pick(ph_lowering *l, const ph_view *x, int axis, int64_t position)
{
    axis = ph_axis(l, axis, x->shape.rank);
    require_position(l, x, axis, position);
    ph_view view = without_axis(x, axis);
    view.offset += position * x->strides[axis];
    return ph_keep_view(l, &view);
}

const ph_view *ph_insert_axis(ph_lowering *l, const ph_view *x, int axis)
{
    ph_view view = with_axis(l, x, ph_axis(l, axis, x->shape.rank + 1), 1, 1);
    return ph_keep_view(l, &view);
}

const ph_view *ph_frames(ph_lowering *l, const ph_view *x, int axis, int64_t frames, int64_t hop,
                         int64_t size, int64_t dilation)
{
    axis = ph_axis(l, axis, x->shape.rank);
    ph_view view = with_axis(l, x, axis, frames, 0);
    view.shape.dims[axis + 1] = size;
    ph_check_shape(l, &view.shape);
    if (frames > 0 && size > 0) {
        int64_t last_frame = ph_checked_mul(l, frames - 1, hop);
        int64_t last_tap = ph_checked_mul(l, size - 1, dilation);
        require_position(l, x, axis, ph_min(last_frame, last_tap));
        require_position(l, x, axis, ph_checked_add(l, last_frame, last_tap));
        view.strides[axis] = stepped(x->strides[axis], frames, hop);
        view.strides[axis + 1] = stepped(x->strides[axis], size, dilation);
    }
    return ph_keep_view(l, &view);
}

const ph_view *ph_diagonal(ph_lowering *l, const ph_view *x, int kept, int dropped)
{
    kept = ph_axis(l, kept, x->shape.rank);
    dropped = ph_axis(l, dropped, x->shape.rank);
    PH_REQUIRE(l, kept != dropped && x->shape.dims[kept] == x->shape.dims[dropped],
               "axes %d and %d of shape %s have no diagonal", kept, dropped, PH_SHAPE_OF(x));
    ph_view view = *x;
    view.strides[kept] += x->strides[dropped];
    view = without_axis(&view, dropped);
    return ph_keep_view(l, &view);
}

ph_shape ph_broadcast_shapes(ph_lowering *l, const ph_shape *a, const ph_shape *b)
{
    const ph_shape *shorter = a->rank < b->rank ? a : b;
    ph_shape shape = a->rank < b->rank ? *b : *a;
    int64_t *aligned = shape.dims + shape.rank - shorter->rank;
    for (int i = 0; i < shorter->rank; i++) {
        int64_t extent = shorter->dims[i];
        PH_REQUIRE(l, extent == aligned[i] || extent == 1 || aligned[i] == 1,
                   "the shapes %s and %s cannot be broadcast together", ph_shape_text(a).text,
                   ph_shape_text(b).text);
        if (extent != 1)
            aligned[i] = extent;
    }
    ph_check_shape(l, &shape);
    return shape;
}

const ph_view *ph_broadcast(ph_lowering *l, const ph_view *x, ph_shape shape)
{
    if (ph_shape_equal(&x->shape, &shape))
        return x;
    ph_check_shape(l, &shape);
    ph_view view = {.buffer = x->buffer, .type = x->type, .shape = shape, .offset = x->offset};
    int added = shape.rank - x->shape.rank;
    for (int i = 0; i < x->shape.rank; i++) {
        int64_t extent = x->shape.dims[i];
        PH_REQUIRE(l, added >= 0 && (extent == 1 || extent == shape.dims[added + i]),
                   "the shape %s cannot be broadcast to %s", PH_SHAPE_OF(x),
                   ph_shape_text(&shape).text);
        view.strides[added + i] = extent == 1 ? 0 : x->strides[i];
    }
    return ph_keep_view(l, &view);
}

const ph_view *ph_reinterpret(ph_lowering *l, const ph_view *x, phasor_type type)
{
    PH_REQUIRE(l, phasor_type_size(type) == phasor_type_size(x->type), "%s and %s differ in width",
               phasor_type_name(x->type), phasor_type_name(type));
    ph_view view = *x;
    view.type = type;
    return ph_keep_view(l, &view);
}
