/* FFTN: one transform for each axis, in NumPy's order, which shows when an axis is repeated. */
#include <math.h>

#include "ops/ops.h"
#include "ops/phasor/operands.h"

enum { A, S };
enum { NORM_BACKWARD, NORM_ORTHO, NORM_FORWARD };

static int64_t next_power_of_two(int64_t n)
{
    int64_t power = 1;
    while (power < n)
        power *= 2;
    return power;
}

static const int64_t *lengths_of(ph_lowering *l, const ph_view *x, ph_axes axes, ph_ints s,
                                 bool ends_in_real)
{
    PH_REQUIRE(l, !s.values || s.count == axes.count,
               "s has %" PRId64 " lengths, but must have %" PRId64 ", one for each of axes",
               s.count, axes.count);
    bool pads = ph_flag(l, "pad_to_power_of_two", false);
    int64_t *lengths = PH_NEW_ARRAY(ph_work(l), int64_t, axes.count);
    for (int64_t i = 0; i < axes.count; i++) {
        int64_t length = ph_dim(x, axes.values[i]);
        if (s.values && s.values[i] != -1) {
            length = s.values[i];
            PH_REQUIRE(l, length >= 1 && length <= PH_MAX_ELEMENTS,
                       "s[%" PRId64 "] is %" PRId64 ", but must be from 1 to %" PRId64
                       ", or -1 for the input's length",
                       i, length, PH_MAX_ELEMENTS);
        } else if (!s.values && ends_in_real && i == axes.count - 1) {
            length = 2 * (length - 1);
        }
        PH_REQUIRE(l, length >= 1,
                   "axis %d has length %" PRId64 ", so s must give it a length of at least 1",
                   axes.values[i], ph_dim(x, axes.values[i]));
        lengths[i] = pads ? next_power_of_two(length) : length;
    }
    return lengths;
}

static double scale_of(int norm, bool inverse, int64_t length)
{
    if (norm == NORM_ORTHO)
        return 1 / sqrt((double)length);
    return norm == (inverse ? NORM_BACKWARD : NORM_FORWARD) ? 1 / (double)length : 1;
}

static void lower_fftn(ph_lowering *l)
{
    ph_ints s = {0};
    if (ph_has_input(l, S)) {
        ph_input_of(l, S, PH_INDICES);
        s = ph_input_ints(l, S);
    }
    bool inverse = ph_flag(l, "inverse", false), onesided = ph_flag(l, "onesided", false);
    bool from_real = onesided && !inverse, to_real = onesided && inverse;
    bool is_complex = ph_flag(l, "complex", !from_real);
    PH_REQUIRE(l, !from_real || !is_complex,
               "complex is 1, but must be 0 for a onesided forward transform");
    int norm = ph_attr_choice(l, "norm", PH_CHOICES("backward", "ortho", "forward"));

    const ph_view *x =
        ph_signal_input(l, A, is_complex ? "a (complex = 0 takes a real one)" : "a", is_complex);
    int rank = ph_signal_rank(x);
    PH_REQUIRE(l, s.count <= rank || ph_has_attr(l, "axes"),
               "s has %" PRId64 " lengths, but without axes it must have at most %d, the rank",
               s.count, rank);
    ph_axes axes = ph_axes_attr(l, rank, s.values ? s.count : rank);
    PH_REQUIRE(l, axes.count || !onesided, "axes is empty, but onesided = 1 needs at least one");
    const int64_t *lengths = lengths_of(l, x, axes, s, to_real);

    if (!is_complex && (to_real || !axes.count))
        x = ph_pad_axis(l, x, -1, 0, 1, PH_PAD_CONSTANT);
    for (int64_t step = 0; step < axes.count; step++) {
        int64_t i = to_real ? step : axes.count - 1 - step;
        ph_fft_kind kind = inverse ? PH_FFT_INVERSE : PH_FFT_FORWARD;
        if (onesided && i == axes.count - 1)
            kind = inverse ? PH_FFT_COMPLEX_TO_REAL : PH_FFT_REAL_TO_COMPLEX;
        x = ph_fft(l, x, axes.values[i], kind, lengths[i], scale_of(norm, inverse, lengths[i]),
                   NULL);
    }
    ph_output(l, 0, ph_from_signal(l, x));
}

const ph_operator ph_fftn_operators[] = {
    {"FFTN", 1, 1, 2, 1, PH_NUMBERS, PH_WIDENS, .lower = lower_fftn, .domain = PH_PHASOR_DOMAIN},
    {0}};
