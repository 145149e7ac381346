/* Primitives that move elements. */
#include <string.h>

#include "lower/context.h"

const ph_view *ph_dense(ph_lowering *l, const ph_view *x)
{
    if (ph_is_dense(x))
        return x;
    return ph_emit(l, &(ph_emission){PH_COPY, PH_INPUTS(x), PH_OUTPUT(x->type, x->shape)})[0];
}

static ph_shape joined_shape(ph_lowering *l, const ph_view *const *pieces, int64_t count, int axis)
{
    ph_shape shape = pieces[0]->shape;
    for (int64_t i = 1; i < count; i++) {
        ph_require_same_type(l, pieces[0], pieces[i]);
        ph_shape other = pieces[i]->shape;
        other.dims[axis] = shape.dims[axis];
        PH_REQUIRE(l, ph_shape_equal(&other, &shape),
                   "the shapes %s and %s cannot be joined along axis %d", PH_SHAPE_OF(pieces[0]),
                   PH_SHAPE_OF(pieces[i]), axis);
        shape.dims[axis] = ph_checked_add(l, shape.dims[axis], pieces[i]->shape.dims[axis]);
    }
    ph_check_shape(l, &shape);
    return shape;
}

const ph_view *ph_concat(ph_lowering *l, const ph_view *const *pieces, int64_t count, int axis)
{
    PH_REQUIRE(l, count > 0, "there is nothing to join");
    axis = ph_axis(l, axis, pieces[0]->shape.rank);
    ph_shape shape = joined_shape(l, pieces, count, axis);
    ph_view whole = ph_dense_view(NULL, pieces[0]->type, &shape);
    const ph_view **filled = ph_region_alloc(ph_work(l), (size_t)count * sizeof(void *));
    ph_placement *places = PH_NEW_ARRAY(ph_work(l), ph_placement, (size_t)count);
    int used = 0;
    for (int64_t i = 0, at = 0; i < count; at += pieces[i++]->shape.dims[axis]) {
        if (pieces[i]->shape.dims[axis] == shape.dims[axis])
            return pieces[i];
        if (pieces[i]->shape.dims[axis] == 0)
            continue;
        places[used].offset = at * whole.strides[axis];
        for (int d = 0; d < shape.rank; d++)
            places[used].strides[d] = whole.strides[d];
        filled[used++] = pieces[i];
    }
    return ph_emit(l, &(ph_emission){PH_ASSEMBLE, places, (size_t)used * sizeof *places, filled,
                                     used, PH_OUTPUT(whole.type, shape)})[0];
}

const ph_view *ph_pad(ph_lowering *l, const ph_view *x, const int64_t *before, const int64_t *after,
                      ph_pad_mode mode, const ph_view *fill)
{
    ph_pad_params params = {.mode = mode};
    ph_shape shape = x->shape;
    for (int axis = 0; axis < shape.rank; axis++) {
        PH_REQUIRE(l, before[axis] >= 0 && after[axis] >= 0, "axis %d has negative padding", axis);
        int64_t added = ph_checked_add(l, before[axis], after[axis]);
        PH_REQUIRE(l, mode == PH_PAD_CONSTANT || !added || shape.dims[axis],
                   "the empty axis %d of shape %s has no elements to pad with", axis,
                   PH_SHAPE_OF(x));
        params.before[axis] = before[axis];
        shape.dims[axis] = ph_checked_add(l, shape.dims[axis], added);
    }
    if (ph_shape_equal(&shape, &x->shape))
        return x;
    if (fill) {
        ph_require_same_type(l, x, fill);
        fill = ph_reshape(l, fill, (ph_shape){0});
    }
    if (ph_count(x) == 0)
        return ph_broadcast(l, fill ? fill : ph_scalar(l, x->type, 0), shape);
    static const char zero[sizeof(double)];
    bool is_default = !fill || mode != PH_PAD_CONSTANT ||
                      (ph_is_constant(fill) && !memcmp(ph_elements(l, fill), zero, ph_bytes(fill)));
    return ph_emit(l,
                   &(ph_emission){PH_PAD, PH_PARAMS(params), PH_INPUTS(x, is_default ? NULL : fill),
                                  PH_OUTPUT(x->type, shape)})[0];
}

const ph_view *ph_pad_axis(ph_lowering *l, const ph_view *x, int axis, int64_t before,
                           int64_t after, ph_pad_mode mode)
{
    int64_t befores[PH_MAX_RANK] = {0}, afters[PH_MAX_RANK] = {0};
    axis = ph_axis(l, axis, x->shape.rank);
    befores[axis] = before;
    afters[axis] = after;
    return ph_pad(l, x, befores, afters, mode, NULL);
}

/* -1 if out of range. */
static int64_t index_at(phasor_type type, const void *data, int64_t at, int64_t extent)
{
    int64_t index =
        type == PHASOR_INT64 ? ((const int64_t *)data)[at] : ((const int32_t *)data)[at];
    if (index < -extent || index >= extent)
        return -1;
    return index < 0 ? index + extent : index;
}

bool ph_even_indices(ph_lowering *l, const ph_view *indices, int64_t extent, int64_t *first,
                     int64_t steps[PH_MAX_RANK])
{
    if (!indices->buffer->fixed || ph_count(indices) == 0)
        return false;
    const void *data = ph_constant_data(l->planning, indices);
    *first = index_at(indices->type, data, 0, extent);
    /* An axis along which the view repeats itself needs no second look. */
    ph_shape distinct = indices->shape;
    for (int axis = 0; axis < distinct.rank; axis++) {
        if (indices->strides[axis] == 0)
            distinct.dims[axis] = 1;
        steps[axis] = distinct.dims[axis] == 1
                          ? 0
                          : index_at(indices->type, data, indices->strides[axis], extent) - *first;
    }
    int64_t position[PH_MAX_RANK] = {0}, at = 0, expected = *first;
    for (;;) {
        if (expected < 0 || index_at(indices->type, data, at, extent) != expected)
            return false;
        int axis = distinct.rank - 1;
        for (; axis >= 0 && position[axis] == distinct.dims[axis] - 1; axis--) {
            at -= position[axis] * indices->strides[axis];
            expected -= position[axis] * steps[axis];
            position[axis] = 0;
        }
        if (axis < 0)
            return true;
        position[axis]++;
        at += indices->strides[axis];
        expected += steps[axis];
    }
}

/* x with `axis` replaced by axes of the given shape and strides. */
static ph_view spliced(ph_lowering *l, const ph_view *x, int axis, const ph_shape *shape,
                       const int64_t *strides)
{
    ph_view view = *x;
    view.shape.rank = axis;
    for (int i = 0; i < shape->rank; i++) {
        ph_append_dim(l, &view.shape, shape->dims[i]);
        view.strides[view.shape.rank - 1] = strides[i];
    }
    for (int i = axis + 1; i < x->shape.rank; i++) {
        ph_append_dim(l, &view.shape, x->shape.dims[i]);
        view.strides[view.shape.rank - 1] = x->strides[i];
    }
    ph_check_shape(l, &view.shape);
    return view;
}

const ph_view *ph_take(ph_lowering *l, const ph_view *x, const ph_view *indices, int axis)
{
    ph_require_type(l, indices, PH_INDICES);
    axis = ph_axis(l, axis, x->shape.rank);
    int64_t first, steps[PH_MAX_RANK] = {0};
    bool even = ph_even_indices(l, indices, x->shape.dims[axis], &first, steps);
    for (int i = 0; i < indices->shape.rank; i++)
        steps[i] = even && indices->shape.dims[i] > 1 ? steps[i] * x->strides[axis] : 0;
    ph_view y = spliced(l, x, axis, &indices->shape, steps);
    if (even) {
        y.offset += first * x->strides[axis];
        return ph_keep_view(l, &y);
    }

    const ph_view *data = ph_move_axis(l, x, axis, 0);
    for (int i = 0; i < indices->shape.rank; i++)
        data = ph_insert_axis(l, data, axis + 1);
    for (int i = axis + 1; i < x->shape.rank; i++)
        indices = ph_insert_axis(l, indices, -1);
    return ph_emit(l, &(ph_emission){PH_GATHER, PH_INPUTS(data, ph_broadcast(l, indices, y.shape)),
                                     PH_OUTPUT(x->type, y.shape)})[0];
}
