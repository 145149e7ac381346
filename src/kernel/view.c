#include "kernel/view.h"

ph_view ph_dense_view(ph_buffer *buffer, phasor_type type, const ph_shape *shape)
{
    ph_view view = {.buffer = buffer, .type = type, .shape = *shape};
    int64_t stride = 1;
    for (int axis = shape->rank - 1; axis >= 0; axis--) {
        view.strides[axis] = stride;
        stride *= shape->dims[axis];
    }
    return view;
}

bool ph_is_dense_from(const ph_view *view, int from)
{
    int64_t stride = 1;
    for (int axis = view->shape.rank - 1; axis >= from; axis--) {
        if (view->shape.dims[axis] != 1 && view->strides[axis] != stride)
            return ph_count(view) == 0;
        stride *= view->shape.dims[axis];
    }
    return true;
}

bool ph_is_uniform(const ph_view *view)
{
    for (int axis = 0; axis < view->shape.rank; axis++)
        if (view->shape.dims[axis] != 1 && view->strides[axis] != 0)
            return false;
    return ph_count(view) > 0;
}

bool ph_try_reshape(const ph_view *view, const ph_shape *shape, ph_view *result)
{
    ph_view runs = *view;
    *result = ph_dense_view(runs.buffer, runs.type, shape);
    result->offset = runs.offset;
    if (ph_is_dense(&runs))
        return true;

    /* Each evenly spaced run of the old view must split into whole axes of the new one. */
    ph_coalesce(&runs, 1);
    int run = runs.shape.rank - 1;
    int64_t covered = 1;
    for (int axis = shape->rank - 1; axis >= 0; axis--) {
        if (covered == runs.shape.dims[run] && run > 0) {
            run--;
            covered = 1;
        }
        result->strides[axis] = covered * runs.strides[run];
        covered *= shape->dims[axis];
        if (runs.shape.dims[run] % covered != 0)
            return false;
    }
    return true;
}

static bool continues_axis(const ph_view *views, int count, int outer, int inner, int64_t extent)
{
    for (int i = 0; i < count; i++)
        if (views[i].strides[outer] != views[i].strides[inner] * extent)
            return false;
    return true;
}

void ph_coalesce(ph_view *views, int count)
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

ph_hash ph_hash_view(ph_hash seed, const ph_view *view)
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
