/* The one spelling of quantised arithmetic, by which the rewrites know it. */
#ifndef PH_LOWER_QUANTIZED_H
#define PH_LOWER_QUANTIZED_H

#include "lower/lower.h"

/* Stands for (levels - zero) * scale. The last two broadcast, and `zero` may be NULL. */
typedef struct ph_quantized {
    const ph_view *levels, *scale, *zero;
} ph_quantized;

const ph_view *ph_dequantize(ph_lowering *l, ph_quantized x);
/* round(x / scale) + zero, saturated to an integer type. `scale` and `zero` may be NULL. */
const ph_view *ph_quantize(ph_lowering *l, const ph_view *x, const ph_view *scale,
                           const ph_view *zero, phasor_type type);
/* float32 to uint8, over the range of x and 0. The scale and the zero point are scalars. */
ph_quantized ph_quantize_dynamically(ph_lowering *l, const ph_view *x);

/* ---- Exact products and convolutions of int8 and uint8, which give int32 ---- */

/* (a - a_zero) (b - b_zero) + addend. The last three may be NULL. */
typedef struct ph_byte_operands {
    const ph_view *a, *b, *addend, *a_zero, *b_zero;
} ph_byte_operands;

/* The factors have the product's leading axes, and the rest are broadcast. */
const ph_view *ph_byte_matmul(ph_lowering *l, ph_byte_operands given);

/* As PH_CONV, with x as a and the filters as b. a's zero point is a scalar. b's and the addend are
 * scalars, or have an element for each filter. */
const ph_view *ph_byte_conv(ph_lowering *l, ph_byte_operands given, const ph_window *window,
                            int64_t groups, const ph_extents *shape);

/* Such sums as float32, times a factor. */
const ph_view *ph_scale_sums(ph_lowering *l, const ph_view *sums, const ph_view *factor);

#endif
