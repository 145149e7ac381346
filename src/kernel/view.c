#include "kernel/view.h"

#include "extent/sheet.h"

void ph_dense_strides(const ph_extents *shape, ph_extent *strides)
{
    for (int axis = shape->rank - 1; axis >= 0; axis--)
        strides[axis] = axis + 1 < shape->rank ? ph_mul(strides[axis + 1], shape->dims[axis + 1])
                                               : ph_number(1);
}

ph_view ph_dense_view(ph_buffer *buffer, phasor_type type, const ph_extents *shape)
{
    ph_view view = {.buffer = buffer, .type = type, .shape = *shape};
    ph_dense_strides(shape, view.strides);
    return view;
}

void ph_bind_view(const ph_view *view, const int64_t *values, ph_array *array)
{
    *array = (ph_array){view->buffer, view->type, .shape.rank = view->shape.rank,
                        .offset = ph_value_at(view->offset, values)};
    for (int axis = 0; axis < view->shape.rank; axis++) {
        array->shape.dims[axis] = ph_value_at(view->shape.dims[axis], values);
        array->strides[axis] = ph_value_at(view->strides[axis], values);
    }
}

ph_array ph_pinned_array(const ph_view *view)
{
    (void)ph_pin(view->offset);
    for (int axis = 0; axis < view->shape.rank; axis++)
        if (ph_dim(view, axis) > 1)
            (void)ph_pin(view->strides[axis]);
    ph_array array;
    ph_bind_view(view, NULL, &array);
    return array;
}

static bool is_one(ph_extent extent)
{
    return extent.example == 1 && ph_is_number(extent);
}

static bool has_formulas(const ph_view *view, bool counts_repeats)
{
    for (int axis = 0; axis < view->shape.rank; axis++) {
        const ph_extent length = view->shape.dims[axis], stride = view->strides[axis];
        if (!is_one(length) && (!ph_is_number(stride) ||
                                (!ph_is_number(length) && (counts_repeats || stride.example))))
            return true;
    }
    return !ph_is_number(view->offset);
}

bool ph_has_formulas(const ph_view *view)
{
    return has_formulas(view, true);
}

bool ph_shows_other_elements(const ph_view *view)
{
    return has_formulas(view, false);
}

bool ph_is_dense(const ph_view *view)
{
    ph_extent stride = ph_number(1), inner = stride;
    for (int axis = view->shape.rank - 1; axis >= 0; axis--) {
        if (ph_equal(view->shape.dims[axis], 1))
            continue;
        stride = ph_mul(stride, inner);
        if (!ph_same(view->strides[axis], stride))
            return ph_is_empty(view);
        inner = view->shape.dims[axis];
    }
    return true;
}

bool ph_is_uniform(const ph_view *view)
{
    for (int axis = 0; axis < view->shape.rank; axis++)
        if (ph_moves_along(view, axis))
            return false;
    return !ph_is_empty(view);
}

bool ph_try_reshape(const ph_view *view, const ph_extents *shape, ph_view *result)
{
    if (ph_is_dense(view)) {
        *result = *view;
        result->shape = *shape;
        ph_dense_strides(shape, result->strides);
        return true;
    }

    /* Each evenly spaced run of the old view must split into whole axes of the new one. */
    ph_view runs = *view;
    *result = runs;
    result->shape = *shape;
    ph_coalesce(&runs, 1);
    int run = runs.shape.rank - 1;
    ph_extent covered = ph_number(1);
    for (int axis = shape->rank - 1; axis >= 0; axis--) {
        if (run > 0 && ph_same(covered, runs.shape.dims[run])) {
            run--;
            covered = ph_number(1);
        }
        result->strides[axis] = ph_mul(covered, runs.strides[run]);
        covered = ph_mul(covered, shape->dims[axis]);
        if (!ph_splits_evenly(runs.shape.dims[run], covered))
            return false;
    }
    return true;
}

static bool continues_axis(const ph_view *views, int count, int outer, int inner, ph_extent extent)
{
    /* The examples come first, so that one view's refusal spares the others' guards. */
    for (int pass = 0; pass < 2; pass++) {
        for (const ph_view *view = views; view < views + count; view++) {
            const ph_extent found = view->strides[outer],
                            wanted = ph_mul(view->strides[inner], extent);
            if ((pass || found.example != wanted.example) && !ph_same(found, wanted))
                return false;
        }
    }
    return true;
}

void ph_coalesce(ph_view *views, int count)
{
    const ph_extents before = views[0].shape;
    ph_extents after = {0};
    for (int axis = 0; axis < before.rank; axis++) {
        ph_extent extent = before.dims[axis];
        if (ph_equal(extent, 1))
            continue;
        if (after.rank > 0 && continues_axis(views, count, after.rank - 1, axis, extent))
            after.dims[after.rank - 1] = ph_mul(after.dims[after.rank - 1], extent);
        else
            after.dims[after.rank++] = extent;
        for (int i = 0; i < count; i++)
            views[i].strides[after.rank - 1] = views[i].strides[axis];
    }
    for (int i = 0; i < count; i++) {
        views[i].shape = after.rank ? after : PH_EXTENTS(1);
        if (!after.rank)
            views[i].strides[0] = ph_number(1);
    }
}

static uint64_t name_of(ph_extent extent)
{
    return ph_is_number(extent) ? UINT64_MAX : ~(uint64_t)extent.formula->index - 1;
}

/* The example counts too, since another trace may give a formula's index to another. */
ph_hash ph_hash_extents(ph_hash seed, const ph_extent *extents, size_t count)
{
    for (size_t i = 0; i < count; i += 2) {
        const ph_extent a = extents[i], b = i + 1 < count ? extents[i + 1] : ph_number(0);
        seed = ph_hash_pair(seed, (uint64_t)a.example, (uint64_t)b.example);
        if (!ph_is_number(a) || !ph_is_number(b))
            seed = ph_hash_pair(seed, name_of(a), name_of(b));
    }
    return seed;
}

ph_hash ph_hash_view(ph_hash seed, const ph_view *view)
{
    if (!view)
        return ph_hash_pair(seed, 0, 0);
    seed = ph_hash_pair(seed, view->buffer->id.low, view->buffer->id.high);
    const ph_extent head[] = {ph_number(view->type << 8 | view->shape.rank), view->offset};
    seed = ph_hash_extents(seed, head, 2);
    for (int axis = 0; axis < view->shape.rank; axis++) {
        const ph_extent pair[] = {view->shape.dims[axis], is_one(view->shape.dims[axis])
                                                              ? ph_number(0)
                                                              : view->strides[axis]};
        seed = ph_hash_extents(seed, pair, 2);
    }
    return seed;
}
