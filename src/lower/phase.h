/* ONNX has no atan2, so exporters spell the phase of a bin as
 *
 *   a = Atan(im / re);  Where(re < 0, Where(im > 0, a + pi, a - pi), a)
 *
 * That goes wrong where im is exactly 0. Published models get by on the rounding noise of a less
 * exact transform, which ours does not leave. These give such bins the phase that atan2 does. */
#ifndef PH_LOWER_PHASE_H
#define PH_LOWER_PHASE_H

#include "lower/lower.h"

/* Atan(x), but 0 where x is 0 / 0 of the parts of a spectrum. */
const ph_view *ph_arctangent(ph_lowering *l, const ph_view *x);

/* `condition`, or im >= 0 if it is the im > 0 that chooses between a + pi and a - pi. */
const ph_view *ph_with_upper_cut(ph_lowering *l, const ph_view *condition, const ph_view *if_true,
                                 const ph_view *if_false);

#endif
