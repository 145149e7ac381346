/* Tensors as a kernel sees them when it is prepared: views whose extents are all numbers. */
#ifndef PH_KERNEL_ARRAY_H
#define PH_KERNEL_ARRAY_H

#include "graph/shape.h"
#include "kernel/buffer.h"

/* Offset and strides count elements. A stride may be zero or negative, and means nothing where the
 * extent is 1. Elements of an input may overlap, as frames do.  */
typedef struct ph_array {
    ph_buffer *buffer;
    phasor_type type;
    ph_shape shape;
    int64_t offset;
    int64_t strides[PH_MAX_RANK];
} ph_array;

/* Row-major from the start of the buffer. */
ph_array ph_dense_array(ph_buffer *buffer, phasor_type type, const ph_shape *shape);

static inline int64_t ph_array_count(const ph_array *view)
{
    return ph_shape_count(&view->shape);
}

static inline uint64_t ph_array_bytes(const ph_array *view)
{
    return (uint64_t)ph_array_count(view) * phasor_type_size(view->type);
}

/* A negative axis counts from the end. */
static inline int64_t ph_array_dim(const ph_array *view, int axis)
{
    return view->shape.dims[axis < 0 ? axis + view->shape.rank : axis];
}

static inline int64_t ph_array_stride(const ph_array *view, int axis)
{
    return view->strides[axis < 0 ? axis + view->shape.rank : axis];
}

static inline bool ph_array_is_constant(const ph_array *view)
{
    return view->buffer->constant;
}

/* Where item `index` starts, of those that the first `axes` axes hold in row-major order. */
static inline int64_t ph_offset_of(const ph_array *view, int axes, int64_t index)
{
    int64_t offset = 0;
    for (int axis = axes - 1; axis >= 0; axis--) {
        offset += index % view->shape.dims[axis] * view->strides[axis];
        index /= view->shape.dims[axis];
    }
    return offset;
}

/* Axes `from` onwards are row-major with no gaps. */
bool ph_array_is_dense_from(const ph_array *view, int from);

static inline bool ph_array_is_dense(const ph_array *view)
{
    return ph_array_is_dense_from(view, 0);
}

/* Simplifies views of one shape for a loop over them all: drops axes of extent 1, and joins
 * neighbours that are contiguous in every view. The rank ends up at least 1. */
void ph_coalesce_arrays(ph_array *views, int count);

/* `seed` extended by the view's contents: its buffer's id and its geometry. */
ph_hash ph_hash_array(ph_hash seed, const ph_array *view);

#endif
