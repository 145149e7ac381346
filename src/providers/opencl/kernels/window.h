/* The host's side of window.cl. */
#ifndef PH_OPENCL_KERNELS_WINDOW_H
#define PH_OPENCL_KERNELS_WINDOW_H

#include "providers/opencl/kernels/nest.h"

typedef struct ph_cl_steps {
    int32_t image, channel, axes[PH_MAX_SPATIAL];
} ph_cl_steps;

typedef struct ph_cl_window {
    ph_cl_divisor taps[PH_MAX_SPATIAL], outputs[PH_MAX_SPATIAL], channels;
    int32_t inputs[PH_MAX_SPATIAL], strides[PH_MAX_SPATIAL], dilations[PH_MAX_SPATIAL],
        pads[PH_MAX_SPATIAL];
    int32_t count;
    ph_cl_steps x, y;
} ph_cl_window;

extern const char ph_cl_window_source[];

/* Of a view [N, C, ...], which may be NULL. */
ph_cl_steps ph_cl_steps_of(const ph_array *view);
/* `taps` has an entry for each spatial axis of x and y. */
ph_cl_window ph_cl_window_of(const ph_window *window, const int64_t *taps, const ph_array *x,
                             const ph_array *y);
/* Whether int holds every position that the window reaches. */
bool ph_cl_window_fits(const ph_window *window, const int64_t *taps, const ph_array *x,
                       const ph_array *y);

#endif
