/* The activation functions, for their own operators and for those that end in one. */
#ifndef PH_OPS_MATH_ACTIVATION_H
#define PH_OPS_MATH_ACTIVATION_H

#include "lower/lower.h"

typedef enum ph_curve {
    PH_CURVE_RELU,
    PH_CURVE_CLIP,
    PH_CURVE_LEAKY_RELU,
    PH_CURVE_THRESHOLDED_RELU,
    PH_CURVE_ELU,
    PH_CURVE_SELU,
    PH_CURVE_CELU,
    PH_CURVE_SIGMOID,
    PH_CURVE_HARD_SIGMOID,
    PH_CURVE_TANH,
    PH_CURVE_SCALED_TANH,
    PH_CURVE_SOFTSIGN,
    PH_CURVE_SOFTPLUS,
    PH_CURVE_PARAMETRIC_SOFTPLUS,
    PH_CURVE_SWISH,
    PH_CURVE_HARD_SWISH,
    PH_CURVE_MISH,
    PH_CURVE_GELU,
    PH_CURVE_FAST_GELU,
    PH_CURVE_QUICK_GELU,
    PH_CURVE_COUNT
} ph_curve;

static inline const ph_view *ph_scaled(ph_lowering *l, const ph_view *x, double factor)
{
    return factor == 1 ? x : ph_with_scalar(l, PH_MAP_MUL, x, factor);
}

/* By its operator's name. */
ph_curve ph_curve_named(ph_lowering *l, const char *name);
/* With all of its parameters, such as alpha and beta. */
const ph_view *ph_apply_curve(ph_lowering *l, ph_curve curve, const ph_view *x,
                              ph_doubles parameters);
/* With those in the node's attributes, whose names come after `prefix`, or else the defaults. */
const ph_view *ph_activate(ph_lowering *l, ph_curve curve, const ph_view *x, const char *prefix);

#endif
