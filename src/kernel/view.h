/* Tensors as the planner sees them: strided views of buffers that have no address yet. */
#ifndef PH_KERNEL_VIEW_H
#define PH_KERNEL_VIEW_H

#include "base/hash.h"
#include "graph/shape.h"

typedef struct ph_buffer {
    ph_hash id; /* equal for buffers that were computed in the same way from the same things */
    size_t bytes;
    bool fixed;       /* the same on every run of the plan, so it can be evaluated while planning */
    bool constant;    /* fixed, and small enough to keep rather than to compute on each run */
    const void *data; /* of a fixed buffer, once it has been evaluated */
    size_t source_bytes;      /* of the largest table that a fixed buffer was made from */
    struct ph_step *producer; /* NULL for what comes from outside the plan, and for literals */
    struct ph_residence *residence; /* the planner's notes */
} ph_buffer;

/* Offset and strides count elements. A stride may be zero or negative, and means nothing where the
 * extent is 1. Elements of an input may overlap, as frames do. Views are never modified. */
typedef struct ph_view {
    ph_buffer *buffer;
    phasor_type type;
    ph_shape shape;
    int64_t offset;
    int64_t strides[PH_MAX_RANK];
} ph_view;

/* Row-major from the start of the buffer. */
ph_view ph_dense_view(ph_buffer *buffer, phasor_type type, const ph_shape *shape);

static inline int64_t ph_count(const ph_view *view)
{
    return ph_shape_count(&view->shape);
}

static inline size_t ph_bytes(const ph_view *view)
{
    return (size_t)ph_count(view) * phasor_type_size(view->type);
}

/* A negative axis counts from the end. */
static inline int64_t ph_dim(const ph_view *view, int axis)
{
    return view->shape.dims[axis < 0 ? axis + view->shape.rank : axis];
}

static inline int64_t ph_stride(const ph_view *view, int axis)
{
    return view->strides[axis < 0 ? axis + view->shape.rank : axis];
}

static inline bool ph_is_constant(const ph_view *view)
{
    return view->buffer->constant;
}

/* Axes `from` onwards are row-major with no gaps. */
bool ph_is_dense_from(const ph_view *view, int from);

static inline bool ph_is_dense(const ph_view *view)
{
    return ph_is_dense_from(view, 0);
}

/* Every element is the same one. */
bool ph_is_uniform(const ph_view *view);

/* The same elements in the same order under another shape, if strides can express that. */
bool ph_try_reshape(const ph_view *view, const ph_shape *shape, ph_view *result);

/* Simplifies views of one shape for a loop over them all: drops axes of extent 1, and joins
 * neighbours that are contiguous in every view. The rank ends up at least 1. */
void ph_coalesce(ph_view *views, int count);

/* `seed` extended by the view's contents: its buffer's id and its geometry. */
ph_hash ph_hash_view(ph_hash seed, const ph_view *view);

#endif
