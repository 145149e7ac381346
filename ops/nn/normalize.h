/* Softmax, and layer normalisation over `axis` and those after it. */
#ifndef PH_OPS_NN_NORMALIZE_H
#define PH_OPS_NN_NORMALIZE_H

#include "lower/lower.h"

/* Over axes `from` up to `to`, taken as one. */
const ph_view *ph_softmax(ph_lowering *l, const ph_view *x, int from, int to);

/* `scale` and `bias` broadcast to x, or are NULL. */
const ph_view *ph_normalize_layer(ph_lowering *l, ph_normalize_params params, const ph_view *x,
                                  int axis, const ph_view *scale, const ph_view *bias);
/* Sets output `index` to the mean that it takes away. */
void ph_output_layer_mean(ph_lowering *l, int index, ph_normalize_params params, const ph_view *x,
                          int axis);
/* Sets output `index` to one over what it divides by. */
void ph_output_layer_gain(ph_lowering *l, int index, ph_normalize_params params, const ph_view *x,
                          int axis);

#endif
