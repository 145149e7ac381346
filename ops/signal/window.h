#ifndef PH_OPS_SIGNAL_WINDOW_H
#define PH_OPS_SIGNAL_WINDOW_H

#include "lower/lower.h"

/* w[i] = a0 - a1 cos(2 pi i / period) + a2 cos(4 pi i / period) */
typedef struct ph_cosine_sum {
    double a0, a1, a2;
} ph_cosine_sum;

#define PH_HANN ((ph_cosine_sum){0.5, 0.5, 0})
#define PH_BLACKMAN ((ph_cosine_sum){0.42, 0.5, 0.08})

/* A constant of `size` >= 0 elements, computed in double. A period of 0 gives NaN. */
const ph_view *ph_cosine_window(ph_lowering *l, phasor_type type, ph_cosine_sum terms, int64_t size,
                                int64_t period);

#endif
