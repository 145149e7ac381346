/* LogCumSumExp. No one shift suits every prefix, so each is taken relative to its own peak. */
#include <math.h>

#include "lower/lower.h"

/* Along the last axis. */
static phasor_status *accumulate(const ph_host_call *call)
{
    const ph_tensor *x = &call->inputs[0];
    const int64_t count = ph_shape_count(&x->shape), length = x->shape.dims[x->shape.rank - 1];
    for (int64_t first = 0; first < count; first += length) {
        double peak = -INFINITY, others = 0; /* their sum, as a share of the peak */
        for (int64_t i = first; i < first + length; i++) {
            PH_TRY(ph_pace(call->stop, i));
            double value = ph_load_double(x->type, x->data, i);
            if (value > peak) {
                others = (others + 1) * exp(peak - value);
                peak = value;
            } else {
                others += value == peak ? 1 : exp(value - peak);
            }
            ph_store_double(x->type, call->outputs[0], i, peak + log1p(others));
        }
    }
    return NULL;
}

static void lower_log_cum_sum_exp(ph_lowering *l)
{
    const ph_view *x = ph_input(l, 0);
    int axis = ph_axis(l, ph_attr_int(l, "axis", 0), x->shape.rank);
    x = ph_move_axis(l, x, axis, -1);
    const ph_view *y = ph_host(l,
                               (ph_host_params){"log-cum-sum-exp", .function = accumulate,
                                                .separable_axes = (size_t)x->shape.rank - 1},
                               &(ph_emission){PH_INPUTS(x), PH_OUTPUT(x->type, x->shape)})[0];
    ph_output(l, 0, ph_move_axis(l, y, -1, axis));
}

const ph_operator ph_log_cum_sum_exp_operators[] = {
    {"LogCumSumExp", 29, 1, 1, 1, PH_FLOATS, PH_WIDENS, .lower = lower_log_cum_sum_exp},
    {0},
};
