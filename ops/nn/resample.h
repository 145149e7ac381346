/* Interpolation along one axis: what Resize does to each. */
#ifndef PH_OPS_NN_RESAMPLE_H
#define PH_OPS_NN_RESAMPLE_H

#include "lower/lower.h"

typedef enum ph_interpolation { PH_NEAREST, PH_LINEAR, PH_CUBIC } ph_interpolation;
typedef enum ph_rounding { PH_HALF_DOWN, PH_HALF_UP, PH_DOWN, PH_UP } ph_rounding;

/* Output o lies at (o * step + start) / divisor in the input. Where all three are whole, so that a
 * tie is meant as a tie, that is exact. */
typedef struct ph_resampling {
    int64_t inputs, outputs;
    double step, start, divisor;
    int64_t interpolation, rounding;
    double cubic_a;
    double stretch;          /* of the filter, against aliasing; at least 1 */
    int64_t exclude_outside; /* else the edge repeats */
} ph_resampling;

/* Keys's cubic kernel, with coefficient a, at a distance d. */
double ph_cubic_weight(double d, double a);
/* x is real, unless the interpolation is PH_NEAREST, and has elements. */
const ph_view *ph_resample(ph_lowering *l, const ph_view *x, int axis, const ph_resampling *r);
/* The same at any length, if `r` is for a whole factor and one input, and repeats one pattern along
 * the axis. Else NULL. */
const ph_view *ph_upsample(ph_lowering *l, const ph_view *x, int axis, const ph_resampling *r);
/* With the same pattern for each block of inputs, so that no table follows the length. */
const ph_view *ph_resample_in_blocks(ph_lowering *l, const ph_view *x, int axis,
                                     const ph_resampling *block, ph_extent outputs);
/* A bool for each output, shaped to broadcast along `axis`: does it lie beyond the input? */
const ph_view *ph_lies_outside(ph_lowering *l, int axis, int rank, const ph_resampling *r);

#endif
