#include "lower/geometry.h"

#include <string.h>

bool ph_in_memory_order(const ph_view *view, const ph_view *other, ph_view *result)
{
    if (!ph_same(view->offset, 0) || !ph_same(ph_byte_size(view), view->buffer->size))
        return false;
    *result = *other;
    int rank = view->shape.rank, placed = rank;
    uint32_t left = 0;
    for (int axis = 0; axis < rank; axis++)
        left |= (uint32_t)!ph_equal(view->shape.dims[axis], 1) << axis;
    for (ph_extent stride = ph_number(1); left;) {
        int axis = rank - 1;
        while (axis >= 0 && !(left >> axis & 1 && ph_same(view->strides[axis], stride)))
            axis--;
        if (axis < 0)
            return false;
        left &= ~(1U << axis);
        placed--;
        result->shape.dims[placed] = view->shape.dims[axis];
        result->strides[placed] = other->strides[axis];
        stride = ph_mul(stride, view->shape.dims[axis]);
    }
    while (placed > 0)
        result->shape.dims[--placed] = ph_number(1);
    return true;
}

ph_map_op ph_only_op(const ph_step *step)
{
    if (!step || step->primitive != PH_MAP || step->params_size != sizeof(ph_instruction))
        return PH_MAP_OP_COUNT;
    const ph_instruction *only = step->params;
    for (int i = 0; i < ph_map_arity(only->op); i++)
        if (only->operands[i] != i)
            return PH_MAP_OP_COUNT;
    return only->op;
}

ph_view ph_piece_target(const ph_step *step, int piece)
{
    const ph_place *place = (const ph_place *)step->extents + piece;
    ph_view target = *ph_step_output(step, 0);
    target.shape = step->operands[piece]->shape;
    target.offset = ph_add(target.offset, place->offset);
    memcpy(target.strides, place->strides, sizeof target.strides);
    return target;
}

bool ph_pieces_are_disjoint(const ph_step *step)
{
    /* Together they cover the result, so any excess is overlap. */
    ph_extent left = ph_size(ph_step_output(step, 0));
    for (int i = 0; i < step->input_count; i++)
        left = ph_sub(left, ph_size(step->operands[i]));
    return ph_equal(left, 0);
}

bool ph_find_walk(const ph_view *view, const ph_extents *tensor, ph_walk *walk)
{
    ph_extent strides[PH_MAX_RANK];
    ph_dense_strides(tensor, strides);
    ph_extent rest = view->offset;
    for (int d = 0; d < tensor->rank; d++) {
        const bool stays = ph_equal(tensor->dims[d], 1) || (!rest.formula && ph_equal(rest, 0));
        const ph_extent origin = stays ? ph_number(0) : ph_div(rest, strides[d]);
        walk->origin[d] = walk->low[d] = walk->high[d] = origin;
        rest = ph_sub(rest, ph_mul(origin, strides[d]));
    }
    for (int axis = 0; axis < view->shape.rank; axis++) {
        walk->along[axis] = -1;
        walk->steps[axis] = ph_number(0);
        if (!ph_moves_along(view, axis))
            continue;
        const ph_extent stride = view->strides[axis], distance = ph_abs(stride);
        int d = 0;
        while (d < tensor->rank && (ph_equal(tensor->dims[d], 1) || ph_less(distance, strides[d])))
            d++;
        if (d >= tensor->rank || !ph_splits_evenly(stride, strides[d]))
            return false;
        walk->along[axis] = d;
        walk->steps[axis] = ph_div(stride, strides[d]);
        const bool rises = ph_less(0, stride);
        ph_extent *end = rises ? &walk->high[d] : &walk->low[d];
        *end = ph_add(*end, ph_mul(ph_sub(view->shape.dims[axis], 1), walk->steps[axis]));
        if (rises ? !ph_less(*end, tensor->dims[d]) : ph_less(*end, 0))
            return false;
    }
    return true;
}

ph_view ph_walk_over(const ph_view *view, const ph_walk *walk, const ph_view *source)
{
    ph_view result = {source->buffer, source->type, view->shape, source->offset, {{0}}};
    for (int d = 0; d < source->shape.rank; d++)
        if (walk->origin[d].formula || walk->origin[d].example)
            result.offset = ph_add(result.offset, ph_mul(walk->origin[d], source->strides[d]));
    for (int axis = 0; axis < view->shape.rank; axis++)
        if (walk->along[axis] >= 0)
            result.strides[axis] = ph_mul(walk->steps[axis], source->strides[walk->along[axis]]);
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
    if (a->buffer != b->buffer || a->type != b->type || !ph_same(a->offset, b->offset) ||
        !ph_extents_equal(&a->shape, &b->shape))
        return false;
    for (int axis = 0; axis < a->shape.rank; axis++)
        if (ph_less(1, a->shape.dims[axis]) && !ph_same(a->strides[axis], b->strides[axis]))
            return false;
    return true;
}

bool ph_varies_only_along(const ph_view *view, int axis)
{
    for (int i = 0; i < view->shape.rank; i++)
        if (i != axis && ph_moves_along(view, i))
            return false;
    return true;
}
