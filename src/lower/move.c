/* Primitives that move elements. */
#include <string.h>

#include "lower/context.h"

static ph_extents joined_shape(ph_lowering *l, const ph_view *const *pieces, int64_t count,
                               int axis)
{
    ph_extents shape = pieces[0]->shape;
    for (int64_t i = 1; i < count; i++) {
        ph_require_same_type(l, pieces[0], pieces[i]);
        ph_extents other = pieces[i]->shape;
        other.dims[axis] = shape.dims[axis];
        PH_REQUIRE(l, ph_extents_equal(&other, &shape),
                   "the shapes %s and %s cannot be joined along axis %d", PH_SHAPE_OF(pieces[0]),
                   PH_SHAPE_OF(pieces[i]), axis);
        shape.dims[axis] = ph_checked_sum(l, shape.dims[axis], ph_length(pieces[i], axis));
    }
    ph_check_shape(l, &shape);
    return shape;
}

const ph_view *ph_concat(ph_lowering *l, const ph_view *const *pieces, int64_t count, int axis)
{
    PH_REQUIRE(l, count > 0, "there is nothing to join");
    axis = ph_axis(l, axis, pieces[0]->shape.rank);
    ph_extents shape = joined_shape(l, pieces, count, axis);
    ph_view whole = ph_dense_view(NULL, pieces[0]->type, &shape);
    const ph_view **filled = ph_region_alloc(ph_work(l), count * sizeof(void *));
    ph_place *places = PH_NEW_ARRAY(ph_work(l), ph_place, count);
    int used = 0;
    ph_extent at = {0};
    for (int64_t i = 0; i < count; i++) {
        if (ph_equal(ph_length(pieces[i], axis), 0))
            continue;
        places[used].offset = ph_mul(at, whole.strides[axis]);
        memcpy(places[used].strides, whole.strides, sizeof whole.strides);
        filled[used++] = pieces[i];
        at = ph_add(at, ph_length(pieces[i], axis));
    }
    if (used <= 1)
        return used ? filled[0] : pieces[0];
    return ph_emit(l, &(ph_emission){PH_ASSEMBLE, .inputs = filled, .input_count = used,
                                     PH_OUTPUT(whole.type, shape), PH_PLACES(places, used)})[0];
}

const ph_view *ph_pad(ph_lowering *l, const ph_view *x, const ph_extent *before,
                      const ph_extent *after, ph_pad_mode mode, const ph_view *fill)
{
    ph_extent ahead[PH_MAX_RANK] = {0};
    ph_extents shape = x->shape;
    bool adds = false;
    for (int axis = 0; axis < shape.rank; axis++) {
        PH_REQUIRE(l, !ph_less(before[axis], 0) && !ph_less(after[axis], 0),
                   "axis %d has negative padding", axis);
        ph_extent added = ph_checked_sum(l, before[axis], after[axis]);
        PH_REQUIRE(l, mode == PH_PAD_CONSTANT || ph_less(0, shape.dims[axis]) || ph_equal(added, 0),
                   "the empty axis %d of shape %s has no elements to pad with", axis,
                   PH_SHAPE_OF(x));
        /* Padding up to a multiple is none at some lengths, which need no plan of their own. */
        adds = adds || !ph_is_number(added) || ph_less(0, added);
        ahead[axis] = before[axis];
        shape.dims[axis] = ph_checked_sum(l, shape.dims[axis], added);
    }
    if (!adds)
        return x;
    if (fill) {
        ph_require_same_type(l, x, fill);
        fill = ph_reshape(l, fill, (ph_extents){0});
    }
    if (ph_is_empty(x))
        return ph_broadcast(l, fill ? fill : ph_scalar(l, x->type, 0), shape);
    static const char zero[sizeof(double)];
    bool is_default =
        !fill || mode != PH_PAD_CONSTANT ||
        (ph_is_constant(fill) && !memcmp(ph_elements(l, fill), zero, phasor_type_size(fill->type)));
    const int64_t params = mode;
    return ph_emit(l,
                   &(ph_emission){PH_PAD, PH_PARAMS(params), PH_INPUTS(x, is_default ? NULL : fill),
                                  PH_OUTPUT(x->type, shape), PH_VARYING(ahead)})[0];
}

const ph_view *(ph_pad_axis)(ph_lowering *l, const ph_view *x, int axis, ph_extent before,
                             ph_extent after, ph_pad_mode mode)
{
    ph_extent befores[PH_MAX_RANK] = {0}, afters[PH_MAX_RANK] = {0};
    axis = ph_axis(l, axis, x->shape.rank);
    befores[axis] = before;
    afters[axis] = after;
    return ph_pad(l, x, befores, afters, mode, NULL);
}

ph_extent ph_padding_up_to(ph_extent reached, ph_extent length, int64_t usual)
{
    const ph_extent lack = ph_sub(reached, length);
    return ph_larger(lack, ph_is_number(lack) ? 0 : usual);
}

/* x with `axis` replaced by axes of the given shape and strides. */
static ph_view spliced(ph_lowering *l, const ph_view *x, int axis, const ph_extents *shape,
                       const ph_extent *strides)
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

const ph_view *ph_repeat(ph_lowering *l, const ph_view *x, int axis, int64_t times)
{
    const ph_view *spread = ph_insert_axis(l, x, axis + 1);
    ph_extents repeated = spread->shape, result = x->shape;
    repeated.dims[axis + 1] = ph_number(times);
    result.dims[axis] = ph_mul(result.dims[axis], times);
    return ph_reshape(l, ph_broadcast(l, spread, repeated), result);
}

/* A stream can follow such indices only as a view. NULL for any others. */
static const ph_view *take_repeatedly(ph_lowering *l, const ph_view *x, const ph_view *indices,
                                      int axis)
{
    int64_t skipped, times;
    if (!ph_is_streamed(l) || x->shape.rank == PH_MAX_RANK ||
        !ph_repeated_indices(l, indices, &skipped, &times) ||
        ph_less(ph_mul(ph_length(x, axis), times), ph_add(ph_size(indices), skipped)))
        return NULL;
    return ph_slice(l, ph_repeat(l, x, axis, times), axis, skipped, ph_size(indices), 1);
}

const ph_view *ph_take(ph_lowering *l, const ph_view *x, const ph_view *indices, int axis)
{
    ph_require_type(l, indices, PH_INDICES);
    axis = ph_axis(l, axis, x->shape.rank);
    ph_view positions;
    ph_extent steps[PH_MAX_RANK] = {0};
    bool even = ph_even_indices(l, indices, x->shape.dims[axis], &positions);
    for (int i = 0; even && i < indices->shape.rank; i++)
        steps[i] = ph_mul(positions.strides[i], x->strides[axis]);
    ph_view y = spliced(l, x, axis, &indices->shape, steps);
    if (even) {
        y.offset = ph_add(y.offset, ph_mul(positions.offset, x->strides[axis]));
        return ph_keep_view(l, &y);
    }

    const ph_view *repeated = take_repeatedly(l, x, indices, axis);
    if (repeated)
        return repeated;

    const ph_view *data = ph_move_axis(l, x, axis, 0);
    for (int i = 0; i < indices->shape.rank; i++)
        data = ph_insert_axis(l, data, axis + 1);
    for (int i = axis + 1; i < x->shape.rank; i++)
        indices = ph_insert_axis(l, indices, -1);
    return ph_emit(l, &(ph_emission){PH_GATHER, PH_INPUTS(data, ph_broadcast(l, indices, y.shape)),
                                     PH_OUTPUT(x->type, y.shape)})[0];
}
