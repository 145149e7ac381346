/* Pooling by the node's attributes, which the quantised operators share. */
#ifndef PH_OPS_NN_POOL_H
#define PH_OPS_NN_POOL_H

#include "ops/nn/window.h"

/* Of reals or bytes. */
const ph_view *ph_max_pool(ph_lowering *l, const ph_view *x, const ph_sliding *s);
const ph_view *ph_average_pool(ph_lowering *l, const ph_view *x);
/* A bit for each axis after the batch and the channels. */
uint32_t ph_spatial_axes(ph_lowering *l, const ph_view *x);

#endif
