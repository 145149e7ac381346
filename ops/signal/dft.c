#include "ops/ops.h"
#include "ops/signal/arguments.h"

enum { DFT_AXIS_IS_INPUT = 20 };

static int dft_axis(ph_lowering *l, int rank)
{
    int64_t axis = -2;
    if (ph_opset_of(l) < DFT_AXIS_IS_INPUT) {
        PH_REQUIRE(l, !ph_has_input(l, 2), "before opset 20, axis is an attribute, not an input");
        axis = ph_attr_int(l, "axis", 1);
    } else if (ph_has_input(l, 2)) {
        axis = ph_count_input(l, 2, "axis", INT64_MIN);
    }
    PH_REQUIRE(l, axis >= -rank && axis != -1 && axis <= rank - 2,
               "axis is %" PRId64 ", but for rank %d it must be in [%d, -2] or [0, %d]", axis, rank,
               -rank, rank - 2);
    return ph_axis(l, axis, rank);
}

static ph_fft_kind dft_kind(ph_lowering *l, bool complex_input)
{
    bool inverse = ph_attr_int(l, "inverse", 0);
    if (!ph_attr_int(l, "onesided", 0))
        return inverse ? PH_FFT_INVERSE : PH_FFT_FORWARD;
    if (inverse) {
        PH_REQUIRE(l, complex_input, "a onesided inverse needs a complex input, not a real one");
        return PH_FFT_COMPLEX_TO_REAL;
    }
    PH_REQUIRE(l, !complex_input, "a complex input needs onesided = 0");
    return PH_FFT_REAL_TO_COMPLEX;
}

static void lower_dft(ph_lowering *l)
{
    const ph_view *x = ph_input(l, 0);
    ph_fft_kind kind = dft_kind(l, ph_is_complex(l, x, "the signal"));
    int axis = dft_axis(l, x->shape.rank);
    int64_t length = ph_has_input(l, 1)               ? ph_count_input(l, 1, "dft_length", 1)
                     : kind == PH_FFT_COMPLEX_TO_REAL ? 2 * (ph_dim(x, axis) - 1)
                                                      : ph_dim(x, axis);
    PH_REQUIRE(l, length > 0, "axis %d of shape %s is too short to transform without a dft_length",
               axis, PH_SHAPE_OF(x));
    bool inverse = kind == PH_FFT_INVERSE || kind == PH_FFT_COMPLEX_TO_REAL;
    ph_output(l, 0, ph_fft(l, x, axis, kind, length, inverse ? 1 / (double)length : 1, NULL));
}

static int64_t stft_frame_length(ph_lowering *l, const ph_view *window, ph_extent signal_length)
{
    int64_t length = ph_has_input(l, 3) ? ph_count_input(l, 3, "frame_length", 1) : 0;
    if (!window)
        return length ? length : ph_pin(signal_length);
    PH_REQUIRE(l, window->shape.rank == 1, "the window has shape %s, but must have rank 1",
               PH_SHAPE_OF(window));
    PH_REQUIRE(l, !length || length == ph_dim(window, 0),
               "the window has %" PRId64 " elements, but frame_length is %" PRId64,
               ph_dim(window, 0), length);
    return ph_dim(window, 0);
}

static void lower_stft(ph_lowering *l)
{
    int64_t hop = ph_count_input(l, 1, "frame_step", 1);
    const ph_view *x = ph_input(l, 0);
    const ph_view *window = ph_has_input(l, 2) ? ph_input_like(l, 2, 0) : NULL;
    PH_REQUIRE(l, x->shape.rank == 2 || x->shape.rank == 3,
               "the signal has shape %s, but must be [batch, length, 1 or 2] or [batch, length]",
               PH_SHAPE_OF(x));
    const ph_extent samples = ph_length(x, 1);
    const int64_t length = stft_frame_length(l, window, samples);
    ph_at_least(l, "the frame length", length, 1);
    PH_REQUIRE(l, !ph_less(samples, length),
               "the signal has %" PRId64 " samples, fewer than the %" PRId64 " of one frame",
               samples.example, length);
    if (x->shape.rank == 2)
        x = ph_insert_axis(l, x, 2);
    bool onesided = ph_attr_int(l, "onesided", 1), is_complex = ph_is_complex(l, x, "the signal");

    const ph_extent count = ph_add(ph_div(ph_sub(samples, length), hop), 1);
    const ph_view *frames = ph_frames(l, x, 1, count, hop, length, 1);
    ph_fft_kind kind = onesided && !is_complex ? PH_FFT_REAL_TO_COMPLEX : PH_FFT_FORWARD;
    const ph_view *y = ph_fft(l, frames, 2, kind, length, 1, window);
    /* ONNX gives the same shape for a complex signal, though its other bins mirror nothing. */
    ph_output(l, 0, onesided && is_complex ? ph_slice(l, y, 2, 0, length / 2 + 1, 1) : y);
}

const ph_operator ph_dft_operators[] = {
    {"DFT", 17, 1, 3, 1, PH_FLOATS, PH_WIDENS, .lower = lower_dft},
    {"STFT", 17, 2, 4, 1, PH_FLOATS, PH_WIDENS, .lower = lower_stft},
    {0}};
