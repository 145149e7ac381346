/* PSD: of a spectrum, or of a signal as scipy.signal's welch and periodogram. */
#include "ops/ops.h"
#include "ops/phasor/operands.h"

enum { X, FS, WINDOW };
enum { DENSITY, FREQUENCIES };
enum { DIRECT, WELCH, PERIODOGRAM };

static int read_axis(ph_lowering *l, const ph_view *x)
{
    return ph_named_axis(l, "axis", ph_attr_int(l, "axis", -1), ph_signal_rank(x));
}

static void lower_direct(ph_lowering *l)
{
    ph_allow_attrs(l, PH_CHOICES("method", "n", "axis"));
    PH_REQUIRE(l,
               !ph_has_input(l, FS) && !ph_has_input(l, WINDOW) && !ph_wants_output(l, FREQUENCIES),
               "method is 'direct', but fs, window and the output f need 'welch' or 'periodogram'");
    const ph_view *x = ph_signal_input(l, X, "x (a spectrum, since method is 'direct')", true);
    const int axis = read_axis(l, x);
    int64_t n = ph_count_attr(l, "n", ph_has_attr(l, "n") ? 1 : ph_max(ph_dim(x, axis), 1), 1);
    ph_output(l, DENSITY,
              ph_from_signal(l, ph_with_scalar(l, PH_MAP_DIV, ph_power(l, x), (double)n)));
}

/* ---- From a signal. Its segments are [..., segments, samples or bins, 1 or 2]. ---- */

typedef struct segmenting {
    int64_t size, hop, nfft;
    const ph_view *window;
} segmenting;

static segmenting welch_segments(ph_lowering *l, ph_extent samples)
{
    int64_t size = ph_count_attr(l, "nperseg", ph_window_length(l, WINDOW, 256), 1);
    PH_REQUIRE(l, !ph_less(samples, size) || !ph_has_input(l, WINDOW),
               "window has %" PRId64 " elements, but must have at most the %" PRId64 " of x",
               ph_window_length(l, WINDOW, 0), samples.example);
    size = ph_less(samples, size) ? ph_pin(samples) : size;
    int64_t overlap = ph_count_attr(l, "noverlap", size / 2, 0);
    PH_REQUIRE(l, overlap < size,
               "noverlap is %" PRId64 ", but must be less than the %" PRId64
               " samples of a segment",
               overlap, size);
    return (segmenting){size, size - overlap, ph_count_attr(l, "nfft", size, size),
                        ph_window_operand(l, WINDOW, true, "nperseg", size)};
}

static segmenting one_segment(ph_lowering *l, int64_t samples)
{
    int64_t nfft = ph_count_attr(l, "nfft", samples, 1), size = ph_min(samples, nfft);
    return (segmenting){size, samples, nfft,
                        ph_window_operand(l, WINDOW, false, "the length transformed", size)};
}

static const ph_view *along(ph_lowering *l, ph_reduce_op op, const ph_view *x, int axis)
{
    return ph_reduce(l, op, x, 1U << ph_axis(l, axis, x->shape.rank));
}

static const ph_view *detrended(ph_lowering *l, const ph_view *segments)
{
    enum { CONSTANT, LINEAR, NONE };
    int trend = ph_attr_choice(l, "detrend", PH_CHOICES("constant", "linear", "none"));
    if (trend == NONE)
        return segments;
    segments = ph_binary(l, PH_MAP_SUB, segments, along(l, PH_REDUCE_MEAN, segments, -2));
    int64_t size = ph_dim(segments, -2);
    if (trend == CONSTANT || size == 1)
        return segments;
    double n = (double)size;
    const ph_view *time =
        ph_cast(l, ph_insert_axis(l, ph_iota(l, ph_number(size)), -1), segments->type);
    time = ph_with_scalar(l, PH_MAP_SUB, time, (n - 1) / 2);
    const ph_view *weights = ph_with_scalar(l, PH_MAP_DIV, time, n * (n * n - 1) / 12);
    const ph_view *slope = along(l, PH_REDUCE_SUM, ph_binary(l, PH_MAP_MUL, segments, weights), -2);
    return ph_binary(l, PH_MAP_SUB, segments, ph_binary(l, PH_MAP_MUL, slope, time));
}

static const ph_view *segment_power(ph_lowering *l, const segmenting *s, const ph_view *segments,
                                    bool onesided)
{
    return ph_power(l, ph_fft(l, detrended(l, segments), -2,
                              onesided ? PH_FFT_REAL_TO_COMPLEX : PH_FFT_FORWARD, s->nfft, 1,
                              ph_unless_ones(l, s->window)));
}

static const ph_view *mean_power(ph_lowering *l, const segmenting *s, const ph_view *segments,
                                 bool onesided)
{
    const ph_extent count = ph_length(segments, -3);
    const ph_extent strip = ph_strip_length(l, count, ph_div(ph_byte_size(segments), count));
    const ph_view *total = NULL;
    for (ph_extent first = {0}; !total || ph_less(first, count); first = ph_add(first, strip)) {
        const ph_view *some =
            ph_slice(l, segments, -3, first, ph_smaller(strip, ph_sub(count, first)), 1);
        const ph_view *sum = along(l, PH_REDUCE_SUM, segment_power(l, s, some, onesided), -3);
        total = total ? ph_binary(l, PH_MAP_ADD, total, sum) : sum;
    }
    return ph_binary(l, PH_MAP_DIV, total, ph_extent_scalar(l, total->type, count));
}

/* Whether fewer than `limit` segments meet the condition. Floats add fastest, while exact. */
static const ph_view *are_fewer(ph_lowering *l, const ph_view *condition, int64_t limit)
{
    phasor_type type = ph_dim(condition, -3) < 1 << 24 ? PHASOR_FLOAT32 : PHASOR_FLOAT64;
    return ph_with_scalar(l, PH_MAP_LESS, along(l, PH_REDUCE_SUM, ph_cast(l, condition, type), -3),
                          (double)limit);
}

/* The power that has `rank` smaller ones among the segments. Floats that are not negative are in
 * the order of their bits, so it is found bit by bit, with no sorting, which a device may lack. */
static const ph_view *power_of_rank(ph_lowering *l, const ph_view *power, int64_t rank)
{
    int width = 8 * (int)phasor_type_size(power->type);
    phasor_type word = width == 32 ? PHASOR_INT32 : PHASOR_INT64;
    const ph_view *bits = ph_reinterpret(l, power, word), *found = ph_int_scalar(l, word, 0);
    for (int bit = width - 2; bit >= 0; bit--) {
        const ph_view *trial =
            ph_binary(l, PH_MAP_OR, found, ph_int_scalar(l, word, (int64_t)1 << bit));
        found = ph_select(l, are_fewer(l, ph_binary(l, PH_MAP_LESS, bits, trial), rank + 1), trial,
                          found);
    }
    return ph_reinterpret(l, found, power->type);
}

/* Scaled to estimate the mean, which it falls short of since powers are exponentially spread. */
static const ph_view *median_power(ph_lowering *l, const ph_view *power)
{
    int64_t count = ph_dim(power, -3);
    const ph_view *largest = along(l, PH_REDUCE_MAX, power, -3);
    const ph_view *median = power_of_rank(l, power, count / 2);
    if (count % 2 == 0) {
        const ph_view *is_smaller = ph_binary(l, PH_MAP_LESS, power, median);
        const ph_view *next = along(
            l, PH_REDUCE_MAX, ph_select(l, is_smaller, power, ph_scalar(l, power->type, 0)), -3);
        /* With fewer than half below it, the two in the middle are equal. */
        next = ph_select(l, are_fewer(l, is_smaller, count / 2), median, next);
        median = ph_with_scalar(l, PH_MAP_MUL, ph_binary(l, PH_MAP_ADD, median, next), 0.5);
    }
    double bias = 1;
    for (int64_t k = 2; k < ph_min(count, 1 << 26); k += 2) /* the rest adds under 1e-8 */
        bias += 1 / (double)(k + 1) - 1 / (double)k;
    median = ph_with_scalar(l, PH_MAP_DIV, median, bias);
    const ph_view *has_no_nan = ph_binary(l, PH_MAP_EQUAL, largest, largest);
    return ph_select(l, has_no_nan, median, largest);
}

/* What each bin's power is multiplied by, in double. */
static const ph_view *bin_weights(ph_lowering *l, const segmenting *s, double rate, bool onesided)
{
    const ph_view *divisor;
    if (ph_attr_choice(l, "scaling", PH_CHOICES("density", "spectrum")) == 0) {
        divisor = ph_with_scalar(l, PH_MAP_MUL, along(l, PH_REDUCE_SUM_SQUARE, s->window, 0), rate);
    } else {
        const ph_view *sum = along(l, PH_REDUCE_SUM, s->window, 0);
        divisor = ph_binary(l, PH_MAP_MUL, sum, sum);
    }
    const ph_view *one = ph_scalar(l, PHASOR_FLOAT64, 1), *shares = one;
    /* A bin stands for its negative twin too, but 0 Hz and half the rate have none. */
    if (onesided)
        shares = ph_pad(
            l, ph_broadcast(l, ph_scalar(l, PHASOR_FLOAT64, 2), PH_EXTENTS((s->nfft - 1) / 2)),
            (ph_extent[]){ph_number(1)}, (ph_extent[]){ph_number(s->nfft % 2 == 0)},
            PH_PAD_CONSTANT, one);
    return ph_binary(l, PH_MAP_DIV, shares, divisor);
}

static void lower_estimate(ph_lowering *l, int method)
{
    double rate = ph_has_input(l, FS) ? ph_positive_input(l, FS, "fs") : 1;
    bool is_complex = ph_flag(l, "complex", false);
    bool onesided = ph_flag(l, "return_onesided", true) && !is_complex;
    bool takes_median = ph_attr_choice(l, "average", PH_CHOICES("mean", "median"));
    const ph_view *x = ph_signal_input(l, X, "x", is_complex);
    int axis = read_axis(l, x);
    const ph_extent samples = ph_length(x, axis);
    if (ph_equal(samples, 0)) {
        ph_output(l, DENSITY, ph_pick(l, x, -1, 0));
        ph_output(l, FREQUENCIES, ph_zeros(l, x->type, &PH_EXTENTS(0)));
        return;
    }
    segmenting s = method == WELCH ? welch_segments(l, samples) : one_segment(l, ph_pin(samples));
    const ph_view *segments =
        ph_frames(l, ph_move_axis(l, x, axis, -2), -2,
                  ph_add(ph_div(ph_sub(samples, s.size), s.hop), 1), s.hop, s.size, 1);
    const ph_view *power = takes_median ? median_power(l, segment_power(l, &s, segments, onesided))
                                        : mean_power(l, &s, segments, onesided);
    power = ph_binary(l, PH_MAP_MUL, ph_pick(l, ph_pick(l, power, -1, 0), -2, 0),
                      ph_cast(l, bin_weights(l, &s, rate, onesided), x->type));
    ph_output(l, DENSITY, ph_move_axis(l, power, -1, axis));
    ph_output(l, FREQUENCIES, ph_cast(l, ph_frequencies(l, s.nfft, 1 / rate, onesided), x->type));
}

#define ESTIMATE_ATTRIBUTES                                                                        \
    "method", "window", "nfft", "detrend", "return_onesided", "scaling", "axis", "complex"

static void lower_psd(ph_lowering *l)
{
    int method = ph_attr_choice(l, "method", PH_CHOICES("direct", "welch", "periodogram"));
    if (method == DIRECT) {
        lower_direct(l);
        return;
    }
    ph_allow_attrs(l, method == WELCH
                          ? PH_CHOICES(ESTIMATE_ATTRIBUTES, "nperseg", "noverlap", "average")
                          : PH_CHOICES(ESTIMATE_ATTRIBUTES));
    lower_estimate(l, method);
}

const ph_operator ph_psd_operators[] = {
    {"PSD", 1, 1, 3, 2, PH_NUMBERS, PH_WIDENS, .lower = lower_psd, .domain = PH_PHASOR_DOMAIN},
    {0}};
