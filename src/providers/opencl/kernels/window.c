#include "providers/opencl/kernels/window.h"

#include <math.h>

const char ph_cl_window_source[] =
#include "src/providers/opencl/kernels/window.inc"
    ;

ph_cl_steps ph_cl_steps_of(const ph_array *view)
{
    if (!view)
        return (ph_cl_steps){0};
    ph_cl_steps steps = {.image = (int32_t)view->strides[0], .channel = (int32_t)view->strides[1]};
    for (int axis = 2, rank = view->shape.rank; axis < rank; axis++)
        steps.axes[PH_MAX_SPATIAL - rank + axis] = (int32_t)view->strides[axis];
    return steps;
}

ph_cl_window ph_cl_window_of(const ph_window *window, const int64_t *taps, const ph_array *x,
                             const ph_array *y)
{
    ph_cl_window w = {.channels = ph_cl_divisor_of(ph_array_dim(y, 1)),
                      .count = (int32_t)ph_array_count(y),
                      .x = ph_cl_steps_of(x),
                      .y = ph_cl_steps_of(y)};
    for (int i = 0; i < PH_MAX_SPATIAL; i++) {
        int axis = i - (PH_MAX_SPATIAL + 2 - x->shape.rank);
        bool exists = axis >= 0;
        w.taps[i] = ph_cl_divisor_of(exists ? taps[axis] : 1);
        w.outputs[i] = ph_cl_divisor_of(exists ? ph_array_dim(y, 2 + axis) : 1);
        w.inputs[i] = exists ? (int32_t)ph_array_dim(x, 2 + axis) : 1;
        w.strides[i] = exists ? (int32_t)window->strides[axis] : 1;
        w.dilations[i] = exists ? (int32_t)window->dilations[axis] : 1;
        w.pads[i] = exists ? (int32_t)window->pads[axis] : 0;
    }
    return w;
}

bool ph_cl_window_fits(const ph_window *window, const int64_t *taps, const ph_array *x,
                       const ph_array *y)
{
    for (int i = 0; i + 2 < x->shape.rank; i++) {
        double extent = (double)ph_max(ph_array_dim(x, 2 + i), ph_array_dim(y, 2 + i));
        double reach = extent * (double)window->strides[i] + fabs((double)window->pads[i]) +
                       (double)taps[i] * (double)window->dilations[i];
        if (taps[i] < 1 || reach >= 0x1p30 + 0x1p29)
            return false;
    }
    return true;
}
