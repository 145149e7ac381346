/* What the operators of ai.phasor share: their attributes, signals, axes and windows.
 *
 * A user's real tensor is plain, and a complex one has a last dimension of 2. In here every signal
 * has that last dimension, of 1 or 2, as ph_fft wants it. Axes never count it. */
#ifndef PH_OPS_PHASOR_OPERANDS_H
#define PH_OPS_PHASOR_OPERANDS_H

#include "ops/signal/arguments.h"

/* ---- Attributes and scalars ---- */

/* Any other attribute is an error, so that a misspelt one is not silently at its default. */
void ph_allow_attrs(ph_lowering *l, const char *const *names);
bool ph_flag(ph_lowering *l, const char *name, bool otherwise);
int64_t ph_count_attr(ph_lowering *l, const char *name, int64_t otherwise, int64_t least);
/* An input of one number of any type, as a double of rank 0. Its value may change between runs. */
const ph_view *ph_scalar_input(ph_lowering *l, int index, const char *name);
/* The same, for a value that the plan depends on. */
double ph_number_input(ph_lowering *l, int index, const char *name);
double ph_positive_input(ph_lowering *l, int index, const char *name);

#endif
