/* Exact products and convolutions of int8 and uint8, which give int32. */
#ifndef PH_LOWER_BYTES_H
#define PH_LOWER_BYTES_H

#include "lower/lower.h"

/* (a - a_zero) (b - b_zero) + addend. The last three may be NULL. */
typedef struct ph_byte_operands {
    const ph_view *a, *b, *addend, *a_zero, *b_zero;
} ph_byte_operands;

/* The factors have the product's leading axes, and the rest are broadcast. */
const ph_view *ph_byte_matmul(ph_lowering *l, ph_byte_operands given);

/* As PH_CONV, with x as a and the filters as b. a's zero point is a scalar. b's and the addend are
 * scalars, or have an element for each filter. */
const ph_view *ph_byte_conv(ph_lowering *l, ph_byte_operands given, const ph_window *window,
                            int64_t groups, const ph_shape *shape);

#endif
