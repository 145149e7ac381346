/* Finding quantised arithmetic, as lower/quantized.h spells it. */
#ifndef PH_PLAN_REWRITE_QUANTIZED_H
#define PH_PLAN_REWRITE_QUANTIZED_H

#include "kernel/quantized.h"
#include "lower/quantized.h"
#include "plan/rewrite/rule.h"

/* If this one operation makes `view`, even as a constant: an operand, as `view` would show it.
 * Else, or for NULL, NULL. */
const ph_view *ph_operand_behind(ph_lowering *l, const ph_view *view, ph_map_op op, int index);

/* Whether a view is bytes less a zero point of their type, as reals; or that times a scale. All
 * that is found has the view's shape. */
bool ph_find_centred(ph_lowering *l, const ph_view *view, ph_quantized *found);
bool ph_find_dequantized(ph_lowering *l, const ph_view *view, ph_quantized *found);

/* The PH_FIT_BYTES that gives a view, which may be NULL, as this output; or NULL. */
enum { PH_FITTED_LEVELS, PH_FITTED_SCALE, PH_FITTED_ZERO };
const ph_step *ph_fit_behind(const ph_view *view, int output);
/* If `scale` is that of `fit` times something, or is it alone: that something, or 1. Else NULL. */
const ph_view *ph_beside_fitted_scale(ph_lowering *l, const ph_view *scale, const ph_step *fit);

/* Whether a convolution is large enough to gain by bytes; and whether, with these real weights, it
 * would gain by Winograd's transforms about as much as by pairs of bytes. */
bool ph_repays_packing(const ph_step *convolution);
bool ph_repays_transforms(ph_lowering *l, const ph_step *convolution, const ph_view *weights);

/* Emits PH_BYTE_PRODUCT. `positions` stand for those of the parameters. */
const ph_view *ph_byte_product(ph_lowering *l, const ph_byte_product_params *params,
                               const ph_extent positions[PH_MAX_SPATIAL],
                               const ph_view *const inputs[PH_Y], ph_result y);
/* The parameters of such a step, or of a PH_GEMM of bytes, without the positions. */
ph_byte_product_params ph_byte_params_of(const ph_step *step);

/* Whether a PH_GEMM's b is to stay as few bits as it is stored in. */
bool ph_has_packed_weights(ph_lowering *l, const ph_step *product);

#endif
