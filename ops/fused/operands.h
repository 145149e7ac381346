/* What several of ONNX Runtime's fused operators read alike. */
#ifndef PH_OPS_FUSED_OPERANDS_H
#define PH_OPS_FUSED_OPERANDS_H

#include "lower/quantized.h"
#include "ops/matrix/attend.h"
#include "ops/matrix/rotary.h"

/* For a row of a table of operators. */
#define PH_FUSED(function) PH_WIDENS, .lower = (function), .domain = PH_MICROSOFT_DOMAIN

/* For a row's `refusal`: whether the node has an input from `first` on. */
bool ph_has_input_from(const ph_node *node, int first);

/* These fail with the input's name, and return its view. */
const ph_view *ph_ranked_input(ph_lowering *l, int index, int rank);
const ph_view *ph_shaped_input(ph_lowering *l, int index, ph_extents shape);
/* A value for each of x's last axis, of the type of input `like`. NULL if omitted. */
const ph_view *ph_optional_row(ph_lowering *l, int index, int like, const ph_view *x);
/* x plus such a row. */
const ph_view *ph_plus_row(ph_lowering *l, int index, int like, const ph_view *x);

/* Inputs `levels`, `scale` and `zero`, which may be omitted. The last two have one element, or one
 * for each column if that is allowed. */
ph_quantized ph_quantized_input(ph_lowering *l, int levels, int scale, int zero,
                                bool allows_columns);

/* Plain, but for the node's `scale`, where 0 stands for the usual one. */
ph_attention ph_fused_attention(ph_lowering *l, const ph_view *q, const ph_view *k,
                                const ph_view *v);
/* What an input adds to scores of this shape. Its first two axes may be 1. NULL if omitted. */
const ph_view *ph_attention_bias(ph_lowering *l, int index, ph_extents scores);

/* [batch or 1, positions], for x by heads. */
const ph_view *ph_position_ids(ph_lowering *l, int index, const ph_view *x);
/* The rows of caches for `count` positions from `first` on. */
ph_rotations ph_rotations_from(ph_lowering *l, ph_rotations caches, ph_extent first,
                               ph_extent count);

#endif
