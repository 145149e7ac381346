#include "plan/rewrite/geometry.h"

#include <stdlib.h>
#include <string.h>

bool ph_in_memory_order(const ph_view *view, const ph_view *other, ph_view *result)
{
    if (view->offset != 0 || ph_bytes(view) != view->buffer->bytes)
        return false;
    *result = *other;
    int rank = view->shape.rank, placed = rank;
    for (int64_t stride = 1, count = ph_count(view); stride < count;) {
        int axis = 0;
        while (axis < rank && (view->shape.dims[axis] == 1 || view->strides[axis] != stride))
            axis++;
        if (axis == rank)
            return false;
        placed--;
        result->shape.dims[placed] = view->shape.dims[axis];
        result->strides[placed] = other->strides[axis];
        stride *= view->shape.dims[axis];
    }
    while (placed > 0)
        result->shape.dims[--placed] = 1;
    return true;
}

ph_view ph_piece_target(const ph_step *step, int piece)
{
    const ph_placement *place = (const ph_placement *)step->params + piece;
    ph_view target = *ph_step_output(step, 0);
    target.shape = step->operands[piece]->shape;
    target.offset += place->offset;
    memcpy(target.strides, place->strides, sizeof target.strides);
    return target;
}

bool ph_pieces_are_disjoint(const ph_step *step)
{
    /* Together they cover the result, so any excess is overlap. */
    int64_t left = ph_count(ph_step_output(step, 0));
    for (int i = 0; i < step->input_count && left >= 0; i++)
        left -= ph_count(step->operands[i]);
    return left == 0;
}

bool ph_find_walk(const ph_view *view, const ph_shape *tensor, ph_walk *walk)
{
    const ph_view dense = ph_dense_view(NULL, view->type, tensor);
    for (int d = 0; d < tensor->rank; d++)
        walk->origin[d] = walk->low[d] = walk->high[d] =
            view->offset / dense.strides[d] % tensor->dims[d];
    for (int axis = 0; axis < view->shape.rank; axis++) {
        int64_t stride = view->strides[axis], extent = view->shape.dims[axis];
        walk->along[axis] = -1;
        walk->steps[axis] = 0;
        if (extent == 1 || stride == 0)
            continue;
        int d = 0;
        while (d < tensor->rank && (tensor->dims[d] == 1 || dense.strides[d] > llabs(stride)))
            d++;
        if (d >= tensor->rank || stride % dense.strides[d] != 0)
            return false;
        walk->along[axis] = d;
        walk->steps[axis] = stride / dense.strides[d];
        (stride > 0 ? walk->high : walk->low)[d] += (extent - 1) * walk->steps[axis];
        if (walk->low[d] < 0 || walk->high[d] >= tensor->dims[d])
            return false;
    }
    return true;
}

ph_view ph_walk_over(const ph_view *view, const ph_walk *walk, const ph_view *source)
{
    ph_view result = {source->buffer, source->type, view->shape, source->offset, {0}};
    for (int d = 0; d < source->shape.rank; d++)
        if (walk->origin[d])
            result.offset += walk->origin[d] * source->strides[d];
    for (int axis = 0; axis < view->shape.rank; axis++)
        if (walk->along[axis] >= 0)
            result.strides[axis] = walk->steps[axis] * source->strides[walk->along[axis]];
    return result;
}

bool ph_look_through(const ph_view *view, const ph_view *source, ph_view *result)
{
    ph_view runs = *source;
    ph_coalesce(&runs, 1);
    ph_walk walk;
    if (!ph_find_walk(view, &runs.shape, &walk))
        return false;
    *result = ph_walk_over(view, &walk, &runs);
    return true;
}

int ph_only_mover(const ph_view *view, const ph_walk *walk, int axis)
{
    int found = -1;
    for (int i = 0; i < view->shape.rank; i++) {
        if (walk->along[i] != axis)
            continue;
        if (found >= 0)
            return -1;
        found = i;
    }
    return found;
}

bool ph_same_view(const ph_view *a, const ph_view *b)
{
    if (a->buffer != b->buffer || a->type != b->type || a->offset != b->offset ||
        !ph_shape_equal(&a->shape, &b->shape))
        return false;
    for (int axis = 0; axis < a->shape.rank; axis++)
        if (a->shape.dims[axis] > 1 && a->strides[axis] != b->strides[axis])
            return false;
    return true;
}

bool ph_varies_only_along(const ph_view *view, int axis)
{
    for (int i = 0; i < view->shape.rank; i++)
        if (i != axis && view->shape.dims[i] > 1 && view->strides[i] != 0)
            return false;
    return true;
}
