/* What several operators read or do alike. */
#ifndef PH_OPS_TENSOR_OPERANDS_H
#define PH_OPS_TENSOR_OPERANDS_H

#include "lower/lower.h"

/* For %s in a message. */
#define PH_TEXT_OF(list) (ph_ints_text((list).values, (size_t)(list).count).text)
ph_text ph_extent_list_text(ph_extent_list list);

/* A list that is attribute `name` in old opsets, and input `index` in later ones. */
ph_ints ph_list_operand(ph_lowering *l, const char *name, int index);
ph_extent_list ph_extents_operand(ph_lowering *l, const char *name, int index);
/* A bit per axis. */
uint32_t ph_axis_set(ph_lowering *l, ph_ints axes, int rank);
/* Fills `axes` with `count` distinct ones: those listed, or else 0, 1... */
void ph_distinct_axes(ph_lowering *l, ph_ints listed, int64_t count, int rank, int *axes);
/* A valid shape. */
ph_extents ph_listed_shape(ph_lowering *l, ph_extent_list dims);
/* Of a tensor with one element, as rank 0. */
const ph_view *ph_only_element(ph_lowering *l, const ph_view *x, const char *name);

/* Without the axes in the set, which have extent 1. */
const ph_view *ph_drop_axes(ph_lowering *l, const ph_view *x, uint32_t axes);
/* With axes of extent 1 added at the end, and then broadcast. */
const ph_view *ph_broadcast_leading(ph_lowering *l, const ph_view *x, ph_extents shape);
/* As ONNX's GatherElements. */
const ph_view *ph_take_along(ph_lowering *l, const ph_view *x, const ph_view *indices, int axis);
/* Checks what GatherElements and ScatterElements ask of their indices' shape. */
void ph_check_element_indices(ph_lowering *l, const ph_view *x, const ph_view *indices, int axis);

#endif
