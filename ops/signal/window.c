#include "ops/signal/window.h"

#include <math.h>

#include "ops/ops.h"
#include "ops/signal/arguments.h"

typedef struct window_arguments {
    ph_cosine_sum terms;
    int64_t period;
} window_arguments;

static phasor_status *fill_window(const ph_host_call *call)
{
    const window_arguments *window = call->arguments;
    const ph_cosine_sum *terms = &window->terms;
    const ph_tensor *y = &call->output_shapes[0];
    for (int64_t i = 0; i < y->shape.dims[0]; i++) {
        PH_TRY(ph_pace(call->stop, i));
        /* The nearer end gives the angle, so that the two halves mirror each other exactly. */
        double angle = 2 * PH_PI * (double)ph_min(i, window->period - i) / (double)window->period;
        double value = terms->a0 - terms->a1 * cos(angle) + terms->a2 * cos(2 * angle);
        ph_store_double(y->type, call->outputs[0], i, value);
    }
    return NULL;
}

const ph_view *ph_cosine_window(ph_lowering *l, phasor_type type, ph_cosine_sum terms, int64_t size,
                                int64_t period)
{
    window_arguments arguments = {terms, period};
    return ph_host(l, (ph_host_params){.name = "window", .function = fill_window},
                   &(ph_emission){PH_PARAMS(arguments), PH_OUTPUT(type, PH_EXTENTS(size))})[0];
}

enum { HANN, HAMMING, BLACKMAN };

/* Until opset 29 its coefficients were the exact ones, which SciPy rounds to 0.54 and 0.46. */
static ph_cosine_sum hamming_terms(ph_lowering *l)
{
    if (ph_opset_of(l) < 29)
        return (ph_cosine_sum){25.0 / 46, 21.0 / 46, 0};
    return (ph_cosine_sum){ph_attr_float(l, "alpha", 0.54F), ph_attr_float(l, "beta", 0.46F), 0};
}

static void lower_window(ph_lowering *l)
{
    const ph_cosine_sum terms[] = {
        [HANN] = PH_HANN, [HAMMING] = hamming_terms(l), [BLACKMAN] = PH_BLACKMAN};
    int64_t size = ph_count_input(l, 0, "size", 0);
    phasor_type type = ph_output_datatype(l, PH_NUMBERS);
    int64_t period = ph_attr_int(l, "periodic", 1) ? size : size - 1;
    ph_output(l, 0, ph_cosine_window(l, type, terms[ph_variant(l)], size, period));
}

const ph_operator ph_window_operators[] = {
    {"HannWindow", 17, 1, 1, 1, PH_INDICES, .lower = lower_window, .variant = HANN},
    {"HammingWindow", 17, 1, 1, 1, PH_INDICES, .lower = lower_window, .variant = HAMMING},
    {"BlackmanWindow", 17, 1, 1, 1, PH_INDICES, .lower = lower_window, .variant = BLACKMAN},
    {0}};
