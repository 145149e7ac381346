/* Tensors as operators and rewrites see them: strided views of buffers, for any length. */
#ifndef PH_KERNEL_VIEW_H
#define PH_KERNEL_VIEW_H

#include "extent/extents.h"
#include "kernel/array.h"

/* Offset and strides count elements. A stride may be zero or negative, and means nothing where the
 * extent is 1. Elements of an input may overlap, as frames do. Views are never modified. */
typedef struct ph_view {
    ph_buffer *buffer;
    phasor_type type;
    ph_extents shape;
    ph_extent offset;
    ph_extent strides[PH_MAX_RANK];
} ph_view;

/* Row-major from the start of the buffer. */
ph_view ph_dense_view(ph_buffer *buffer, phasor_type type, const ph_extents *shape);
void ph_dense_strides(const ph_extents *shape, ph_extent *strides);

/* A negative axis counts from the end. */
static inline ph_extent ph_length(const ph_view *view, int axis)
{
    return view->shape.dims[axis < 0 ? axis + view->shape.rank : axis];
}

static inline ph_extent ph_stride(const ph_view *view, int axis)
{
    return view->strides[axis < 0 ? axis + view->shape.rank : axis];
}

static inline ph_extent ph_size(const ph_view *view)
{
    return ph_volume(&view->shape);
}

static inline ph_extent ph_byte_size(const ph_view *view)
{
    return ph_mul(ph_size(view), (int64_t)phasor_type_size(view->type));
}

/* The same as plain numbers, which pins them. So use these for weights and channels, and those
 * above for what may be time. */
static inline int64_t ph_dim(const ph_view *view, int axis)
{
    return ph_pin(ph_length(view, axis));
}

static inline int64_t ph_count(const ph_view *view)
{
    return ph_pin(ph_size(view));
}

/* With the whole of its geometry pinned. */
ph_array ph_pinned_array(const ph_view *view);
/* At these values of a sheet's formulas, or with NULL the example. */
void ph_bind_view(const ph_view *view, const int64_t *values, ph_array *array);

static inline bool ph_is_empty(const ph_view *view)
{
    return ph_has_no_elements(&view->shape);
}

/* Whether the elements along an axis are not all the same one. */
static inline bool ph_moves_along(const ph_view *view, int axis)
{
    return !ph_equal(ph_length(view, axis), 1) && !ph_equal(ph_stride(view, axis), 0);
}

/* Whether any extent of it is a formula. */
bool ph_has_formulas(const ph_view *view);
/* At other lengths, rather than repeating the same ones more or less often. */
bool ph_shows_other_elements(const ph_view *view);

static inline bool ph_is_constant(const ph_view *view)
{
    return view->buffer->constant && !ph_shows_other_elements(view);
}
/* Row-major with no gaps. */
bool ph_is_dense(const ph_view *view);
/* Every element is the same one. */
bool ph_is_uniform(const ph_view *view);

/* The same elements in the same order under another shape, if strides can express that. */
bool ph_try_reshape(const ph_view *view, const ph_extents *shape, ph_view *result);

/* Simplifies views of one shape for a loop over them all: drops axes of extent 1, and joins
 * neighbours that are contiguous in every view. The rank ends up at least 1. */
void ph_coalesce(ph_view *views, int count);

/* `seed` extended by the view's contents: its buffer's id and its geometry. */
ph_hash ph_hash_view(ph_hash seed, const ph_view *view);
ph_hash ph_hash_extents(ph_hash seed, const ph_extent *extents, size_t count);

#endif
