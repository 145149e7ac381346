#include "plan/rewrite/geometry.h"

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
