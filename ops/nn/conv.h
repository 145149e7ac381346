#ifndef PH_OPS_NN_CONV_H
#define PH_OPS_NN_CONV_H

#include "lower/lower.h"

/* PH_CONV or PH_CONV_TRANSPOSE, of this node's first three inputs and by its attributes. */
const ph_view *ph_conv_of_node(ph_lowering *l, ph_primitive primitive);

#endif
