/* What the operators of ai.phasor share: their attributes, signals, axes and windows.
 *
 * A user's real tensor is plain, and a complex one has a last dimension of 2. In here every signal
 * has that last dimension, of 1 or 2, as ph_fft wants it. Axes never count it. */
#ifndef PH_OPS_PHASOR_OPERANDS_H
#define PH_OPS_PHASOR_OPERANDS_H

#include "ops/signal/arguments.h"

/* ---- Attributes and scalars ---- */

/* For a form of an operator that takes only some of its attributes. Any other is an error. */
void ph_allow_attrs(ph_lowering *l, const char *const *names);
bool ph_flag(ph_lowering *l, const char *name, bool otherwise);
int64_t ph_count_attr(ph_lowering *l, const char *name, int64_t otherwise, int64_t least);
/* An input of one number, of any type. */
double ph_number_input(ph_lowering *l, int index, const char *name);
double ph_positive_input(ph_lowering *l, int index, const char *name);

/* ---- Signals ---- */

/* An input as a signal of float or double. */
const ph_view *ph_signal_input(ph_lowering *l, int index, const char *name, bool is_complex);
/* Back in the user's form. */
const ph_view *ph_from_signal(ph_lowering *l, const ph_view *signal);
/* re * re + im * im of a complex signal, as a real one. */
const ph_view *ph_power(ph_lowering *l, const ph_view *signal);

static inline int ph_signal_rank(const ph_view *signal)
{
    return signal->shape.rank - 1;
}

/* ---- Axes, of which there are `rank` ---- */

typedef struct ph_axes {
    int64_t count;
    const int *values; /* from 0 */
} ph_axes;

int ph_named_axis(ph_lowering *l, const char *name, int64_t axis, int rank);
/* The attribute `axes`, or else the last `otherwise` axes. */
ph_axes ph_axes_attr(ph_lowering *l, int rank, int64_t otherwise);

/* ---- Windows ---- */

/* The length of the window that is input `index`, or `otherwise` if that is omitted. */
int64_t ph_window_length(ph_lowering *l, int index, int64_t otherwise);
/* That input, or else the periodic window that the attribute `window` names, or else Hann's or a
 * boxcar. It is double and has `length` elements, which an error calls `length_name`. */
const ph_view *ph_window_operand(ph_lowering *l, int index, bool defaults_to_hann,
                                 const char *length_name, int64_t length);
/* What ph_fft wants: NULL for a window of ones. */
const ph_view *ph_unless_ones(ph_lowering *l, const ph_view *window);

/* ---- Frequencies ---- */

/* NumPy's fftfreq or rfftfreq, in double. */
const ph_view *ph_frequencies(ph_lowering *l, int64_t length, double spacing, bool onesided);

#endif
