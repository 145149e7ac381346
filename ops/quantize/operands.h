/* Scales and zero points, as the quantised operators read and check them. */
#ifndef PH_OPS_QUANTIZE_OPERANDS_H
#define PH_OPS_QUANTIZE_OPERANDS_H

#include "lower/quantized.h"

enum { PH_SCALE_TYPES = PH_HALVES | PH_TYPE(FLOAT32) };

/* With halves as float. A constant one must be finite, and a divisor also not zero. */
const ph_view *ph_scale_input(ph_lowering *l, int index, ph_types allowed);
const ph_view *ph_divisor_input(ph_lowering *l, int index, ph_types allowed);
/* It has the type of input `of`. NULL if omitted. */
const ph_view *ph_zero_input(ph_lowering *l, int index, int of);

/* A scalar, or a vector with one element. */
bool ph_is_one_number(const ph_view *values);

/* These check the shape of `values`, which stand for input `index`. NULL stays. */
/* As a scalar. */
const ph_view *ph_one_number(ph_lowering *l, const ph_view *values, int index);
/* A scalar, or a vector with an element for each of so many `things`. */
const ph_view *ph_one_or_each(ph_lowering *l, const ph_view *values, int index, ph_extent count,
                              const char *things);
/* Such that it can be broadcast to `shape`. */
const ph_view *ph_fitting(ph_lowering *l, const ph_view *values, int index, ph_extents shape);

/* Bytes, with one scale and one zero point in the next two inputs. */
ph_quantized ph_per_tensor_input(ph_lowering *l, int index);

/* The node's attribute says whether the channels of its maps are their last axis. These two move
 * them to axis 1, and back. */
const ph_view *ph_channels_first(ph_lowering *l, const ph_view *x);
const ph_view *ph_channels_as_given(ph_lowering *l, const ph_view *y);

#endif
