#include "kernel/array.h"

ph_array ph_dense_array(ph_buffer *buffer, phasor_type type, const ph_shape *shape)
{
    ph_array view = {.buffer = buffer, .type = type, .shape = *shape};
    int64_t stride = 1;
    for (int axis = shape->rank - 1; axis >= 0; axis--) {
        view.strides[axis] = stride;
        stride *= shape->dims[axis];
    }
    return view;
}

bool ph_array_is_dense_from(const ph_array *view, int from)
{
    int64_t stride = 1;
    for (int axis = view->shape.rank - 1; axis >= from; axis--) {
        if (view->shape.dims[axis] != 1 && view->strides[axis] != stride)
            return ph_array_count(view) == 0;
        stride *= view->shape.dims[axis];
    }
    return true;
}

static bool continues_axis(const ph_array *views, int count, int outer, int inner, int64_t extent)
{
    for (int i = 0; i < count; i++)
        if (views[i].strides[outer] != views[i].strides[inner] * extent)
            return false;
    return true;
}

void ph_coalesce_arrays(ph_array *views, int count)
{
    const ph_shape before = views[0].shape;
    ph_shape after = {0};
    for (int axis = 0; axis < before.rank; axis++) {
        int64_t extent = before.dims[axis];
        if (extent == 1)
            continue;
        if (after.rank > 0 && continues_axis(views, count, after.rank - 1, axis, extent))
            after.dims[after.rank - 1] *= extent;
        else
            after.dims[after.rank++] = extent;
        for (int i = 0; i < count; i++)
            views[i].strides[after.rank - 1] = views[i].strides[axis];
    }
    for (int i = 0; i < count; i++) {
        views[i].shape = after.rank ? after : PH_SHAPE(1);
        if (!after.rank)
            views[i].strides[0] = 1;
    }
}

ph_hash ph_hash_array(ph_hash seed, const ph_array *view)
{
    if (!view)
        return ph_hash_pair(seed, 0, 0);
    seed = ph_hash_pair(seed, view->buffer->id.low, view->buffer->id.high);
    seed = ph_hash_pair(seed, (uint64_t)view->type << 8 | (uint64_t)view->shape.rank,
                        (uint64_t)view->offset);
    for (int axis = 0; axis < view->shape.rank; axis++) {
        int64_t extent = view->shape.dims[axis];
        seed =
            ph_hash_pair(seed, (uint64_t)extent, extent == 1 ? 0 : (uint64_t)view->strides[axis]);
    }
    return seed;
}
