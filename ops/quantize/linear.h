/* The last step of every operator that gives quantised values. */
#ifndef PH_OPS_QUANTIZE_LINEAR_H
#define PH_OPS_QUANTIZE_LINEAR_H

#include "lower/lower.h"

/* round(x) + zero, saturated to an integer type of 8 or 16 bits. `zero` may be NULL. */
const ph_view *ph_quantize(ph_lowering *l, const ph_view *x, const ph_view *zero, phasor_type type);

#endif
