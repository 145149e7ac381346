#include "providers/cpu/tile/nest.h"

#include <stdlib.h>

void ph_nest_init(ph_nest *nest, const ph_shape *shape, int operand_count)
{
    nest->rank = shape->rank;
    nest->operand_count = operand_count;
    for (int axis = 0; axis < shape->rank; axis++)
        nest->axes[axis].extent = shape->dims[shape->rank - 1 - axis];
}

void ph_nest_set(ph_nest *nest, int operand, const int64_t *strides, size_t size)
{
    for (int axis = 0; axis < nest->rank; axis++)
        nest->axes[axis].strides[operand] =
            nest->axes[axis].extent > 1 ? strides[nest->rank - 1 - axis] * (int64_t)size : 0;
}

void ph_nest_of_views(ph_nest *nest, const ph_array *const *views, int count)
{
    ph_nest_init(nest, &views[0]->shape, count);
    for (int i = 0; i < count; i++)
        ph_nest_set(nest, i, views[i]->strides, phasor_type_size(views[i]->type));
}

static void copy_axis(const ph_nest *nest, ph_nest_axis *to, const ph_nest_axis *from)
{
    to->extent = from->extent;
    for (int i = 0; i < nest->operand_count; i++)
        to->strides[i] = from->strides[i];
}

static bool continues(const ph_nest *nest, const ph_nest_axis *inner, const ph_nest_axis *outer)
{
    for (int i = 0; i < nest->operand_count; i++)
        if (outer->strides[i] != inner->strides[i] * inner->extent)
            return false;
    return true;
}

/* A broadcast axis counts as the outermost. */
static uint64_t spacing(const ph_nest *nest, int axis, int operand)
{
    return (uint64_t)llabs(nest->axes[axis].strides[operand]) - 1;
}

static void join_axes(ph_nest *nest)
{
    int rank = 0;
    for (int axis = 0; axis < nest->rank; axis++) {
        if (nest->axes[axis].extent == 1)
            continue;
        if (rank > 0 && continues(nest, &nest->axes[rank - 1], &nest->axes[axis]))
            nest->axes[rank - 1].extent *= nest->axes[axis].extent;
        else
            copy_axis(nest, &nest->axes[rank++], &nest->axes[axis]);
    }
    nest->rank = rank;
}

void ph_nest_simplify(ph_nest *nest, int leader)
{
    static const ph_nest_axis single = {.extent = 1};
    join_axes(nest);
    if (leader != PH_KEEP_ORDER && nest->rank > 1) {
        for (int axis = 1; axis < nest->rank; axis++) {
            int place = axis;
            while (place > 0 && spacing(nest, place - 1, leader) > spacing(nest, axis, leader))
                place--;
            ph_nest_move_in(nest, axis, place);
        }
        join_axes(nest);
    }
    while (nest->rank < PH_TILE_RANK)
        nest->axes[nest->rank++] = single;
}

ph_nest_axis ph_nest_remove(ph_nest *nest, int index)
{
    ph_nest_axis removed = nest->axes[index];
    nest->rank--;
    for (int axis = index; axis < nest->rank; axis++)
        copy_axis(nest, &nest->axes[axis], &nest->axes[axis + 1]);
    return removed;
}

void ph_nest_insert(ph_nest *nest, int index, const ph_nest_axis *axis)
{
    copy_axis(nest, &nest->axes[nest->rank++], axis);
    ph_nest_move_in(nest, nest->rank - 1, index);
}

void ph_nest_move_in(ph_nest *nest, int from, int to)
{
    if (from == to)
        return;
    ph_nest_axis moved = nest->axes[from];
    for (int axis = from; axis > to; axis--)
        copy_axis(nest, &nest->axes[axis], &nest->axes[axis - 1]);
    copy_axis(nest, &nest->axes[to], &moved);
}

int ph_nest_find(const ph_nest *nest, int from, int operand, int64_t stride)
{
    for (int axis = from; axis < nest->rank; axis++)
        if (nest->axes[axis].strides[operand] == stride)
            return axis;
    return -1;
}
