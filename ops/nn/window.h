/* Where a sliding window goes, from a node's attributes. Everything here is checked: x has 1 to
 * PH_MAX_SPATIAL spatial axes, and no position that a window reaches overflows. */
#ifndef PH_OPS_NN_WINDOW_H
#define PH_OPS_NN_WINDOW_H

#include "lower/lower.h"

typedef struct ph_sliding {
    int rank; /* spatial axes; the arrays hold zero beyond them */
    ph_window window;
    int64_t taps[PH_MAX_SPATIAL], end_pads[PH_MAX_SPATIAL];
    int64_t groups;
    ph_extents output; /* [N, channels, ...] */
} ph_sliding;

/* From kernel_shape, strides, dilations, pads, auto_pad and ceil_mode. */
ph_sliding ph_pool_sliding(ph_lowering *l, const ph_view *x);
/* The least shape that such a pooling turns into x's. This one takes any number of axes. */
ph_extents ph_unpooled_shape(ph_lowering *l, const ph_view *x);
/* Also from group and the filters w [M, C / group, ...]. `bias` is only checked, and may be NULL.
 */
ph_sliding ph_conv_sliding(ph_lowering *l, const ph_view *x, const ph_view *w, const ph_view *bias);
/* Also from output_padding and output_shape, with w [C, M / group, ...]. */
ph_sliding ph_transposed_sliding(ph_lowering *l, const ph_view *x, const ph_view *w,
                                 const ph_view *bias);

/* Fills `values` with an attribute of `count` ints from `least` to PH_MAX_ELEMENTS, or, if it is
 * absent, with `least`. */
void ph_window_attr(ph_lowering *l, const char *name, int count, int64_t least, int64_t *values);
/* The distance from a window's first tap to just past its last. */
int64_t ph_window_span(ph_lowering *l, int64_t taps, int64_t dilation);

#endif
