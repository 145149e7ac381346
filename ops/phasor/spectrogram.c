/* Spectrogram and ISTFT, as torch.stft and torch.istft. */
#include <math.h>

#include "ops/ops.h"
#include "ops/phasor/operands.h"

enum { INPUT, WINDOW, LENGTH };

typedef struct framing {
    int64_t size, hop;
    int64_t margin; /* what centring adds at each end of the signal */
    bool is_normalized;
    const ph_view *window; /* double [size] */
} framing;

static framing read_framing(ph_lowering *l)
{
    ph_required_attr(l, "n_fft", PH_ATTRIBUTE_INT);
    int64_t size = ph_count_attr(l, "n_fft", 0, 1);
    int64_t width = ph_count_attr(l, "win_length", ph_window_length(l, WINDOW, size), 1);
    PH_REQUIRE(l, width <= size,
               "win_length, the length of the window, is %" PRId64 ", but must be at most n_fft, "
               "%" PRId64,
               width, size);
    const ph_view *window = ph_window_operand(l, WINDOW, false, "win_length", width);
    int64_t before = (size - width) / 2;
    return (framing){.size = size,
                     .hop = ph_count_attr(l, "hop_length", size / 4, 1),
                     .margin = ph_flag(l, "center", true) ? size / 2 : 0,
                     .is_normalized = ph_flag(l, "normalized", false),
                     .window =
                         ph_pad_axis(l, window, 0, before, size - width - before, PH_PAD_CONSTANT)};
}

/* ---- Spectrogram ---- */

static const ph_view *centred_frames(ph_lowering *l, const framing *f, const ph_view *x)
{
    const ph_pad_mode modes[] = {PH_PAD_REFLECT, PH_PAD_CONSTANT, PH_PAD_EDGE, PH_PAD_WRAP};
    int mode =
        ph_attr_choice(l, "pad_mode", PH_CHOICES("reflect", "constant", "replicate", "circular"));
    const ph_extent samples = ph_length(x, -2), room = ph_add(samples, 2 * f->margin - f->size);
    int64_t least = ph_max(f->size - 2 * f->margin, modes[mode] != PH_PAD_CONSTANT);
    PH_REQUIRE(l, !ph_less(samples, least),
               "input has %" PRId64 " samples, but needs at least %" PRId64 " for n_fft = %" PRId64
               " and center = %d",
               samples.example, least, f->size, f->margin > 0);
    return ph_frames(l, ph_pad_axis(l, x, -2, f->margin, f->margin, modes[mode]), -2,
                     ph_add(ph_div(room, f->hop), 1), f->hop, f->size, 1);
}

static void lower_spectrogram(ph_lowering *l)
{
    enum { COMPLEX, MAGNITUDE, POWER };
    framing f = read_framing(l);
    int output = ph_attr_choice(l, "output", PH_CHOICES("complex", "magnitude", "power"));
    bool is_complex = ph_flag(l, "complex", false), onesided = ph_flag(l, "onesided", !is_complex);
    PH_REQUIRE(l, !is_complex || !onesided, "onesided is 1, but must be 0 for a complex input");

    const ph_view *frames = centred_frames(l, &f, ph_signal_input(l, INPUT, "input", is_complex));
    const ph_view *y =
        ph_fft(l, frames, -2, onesided ? PH_FFT_REAL_TO_COMPLEX : PH_FFT_FORWARD, f.size,
               f.is_normalized ? 1 / sqrt((double)f.size) : 1, ph_unless_ones(l, f.window));
    if (output != COMPLEX)
        y = ph_power(l, y);
    if (output == MAGNITUDE)
        y = ph_unary(l, PH_MAP_SQRT, y);
    ph_output(l, 0, ph_from_signal(l, ph_move_axis(l, y, -2, -3)));
}

/* ---- ISTFT ----
 * Positions count from the first sample of the first frame. The envelope is the sum of the squared
 * windows that cover a position, and divides the sum of the frames there. */

typedef struct synthesis {
    framing f;
    const ph_view *spectra; /* [..., frames, bins, 2] */
    ph_fft_kind kind;
} synthesis;

/* The frames that reach the positions from `from` up to `to`. */
typedef struct reach {
    ph_extent first, count;
    int64_t offset; /* of `from` in the first */
} reach;

static reach reach_of(const synthesis *s, ph_extent from, ph_extent to)
{
    const ph_extent first = ph_larger(ph_add(ph_div(ph_sub(from, s->f.size), s->f.hop), 1), 0);
    const ph_extent end = ph_smaller(ph_div_up(to, s->f.hop), ph_length(s->spectra, -3));
    return (reach){first, ph_sub(end, first), ph_pin(ph_sub(from, ph_mul(first, s->f.hop)))};
}

/* Passes an envelope on, unless it cannot divide. The arguments are the hop and the first sample.
 */
static phasor_status *check_envelope(const ph_host_call *call)
{
    const double least = 1e-11; /* PyTorch's limit */
    const int64_t *arguments = call->arguments;
    const double *values = call->inputs[0].data;
    for (int64_t i = 0; i < call->inputs[0].shape.dims[0]; i++) {
        if (!(values[i] >= least))
            return ph_error(PHASOR_INVALID_ARGUMENT,
                            "this window cannot be inverted at a hop_length of %" PRId64
                            ": its squares add up to %.3g at sample %" PRId64
                            ", but must reach %g at every sample",
                            arguments[0], values[i], arguments[1] + i, least);
        ((double *)call->outputs[0])[i] = values[i];
    }
    return NULL;
}

static const ph_view *envelope_of(ph_lowering *l, const synthesis *s, ph_extent from, ph_extent to)
{
    reach r = reach_of(s, from, to);
    const ph_view *squares = ph_binary(l, PH_MAP_MUL, s->f.window, s->f.window);
    const ph_view *envelope =
        ph_overlap_add(l, ph_broadcast(l, squares, PH_EXTENTS(r.count, s->f.size)), s->f.hop,
                       r.offset, ph_sub(to, from));
    const ph_extent arguments[] = {ph_number(s->f.hop), ph_sub(from, s->f.margin)};
    return ph_host(
        l, (ph_host_params){.name = "envelope", .function = check_envelope, .separable_axes = 1},
        &(ph_emission){PH_INPUTS(envelope), PH_OUTPUT(envelope->type, envelope->shape),
                       PH_VARYING(arguments)})[0];
}

/* [..., 1 or 2, to - from] */
static const ph_view *added_frames(ph_lowering *l, const synthesis *s, const ph_view *window,
                                   ph_extent from, ph_extent to)
{
    reach r = reach_of(s, from, to);
    double size = (double)s->f.size;
    const ph_view *frames =
        ph_fft(l, ph_slice(l, s->spectra, -3, r.first, r.count, 1), -2, s->kind, s->f.size,
               1 / (s->f.is_normalized ? sqrt(size) : size), ph_unless_ones(l, window));
    return ph_overlap_add(l, ph_move_axis(l, frames, -1, -3), s->f.hop, r.offset, ph_sub(to, from));
}

static const ph_view *any_stretch(ph_lowering *l, const synthesis *s, ph_extent from, ph_extent to)
{
    if (!ph_less(from, to)) {
        ph_extents none = s->spectra->shape;
        none.rank--;
        none.dims[none.rank - 2] = ph_number(s->kind == PH_FFT_INVERSE ? 2 : 1);
        none.dims[none.rank - 1] = ph_number(0);
        return ph_zeros(l, s->spectra->type, &none);
    }
    const ph_view *sum = added_frames(l, s, s->f.window, from, to);
    return ph_binary(l, PH_MAP_DIV, sum, ph_cast(l, envelope_of(l, s, from, to), sum->type));
}

/* Away from the ends the envelope repeats at every hop, so it can divide the window instead of the
 * signal. That saves a pass, and a table as long as the signal. `from` is a multiple of the hop. */
static const ph_view *steady_stretch(ph_lowering *l, const synthesis *s, ph_extent from,
                                     ph_extent to)
{
    const ph_view *envelope = envelope_of(l, s, from, ph_add(from, s->f.size));
    return added_frames(l, s, ph_binary(l, PH_MAP_DIV, s->f.window, envelope), from, to);
}

static const ph_view *synthesise(ph_lowering *l, const synthesis *s, ph_extent from, ph_extent to)
{
    enum { LEAST_STEADY_FRAME_LENGTHS = 32 };
    const ph_extent steady_from = ph_number(ph_round_up(s->f.size, s->f.hop));
    const ph_extent steady_to = ph_smaller(ph_mul(ph_length(s->spectra, -3), s->f.hop), to);
    if (ph_is_streamed(l) ||
        ph_less(ph_sub(steady_to, steady_from), LEAST_STEADY_FRAME_LENGTHS * s->f.size))
        return any_stretch(l, s, from, to);
    const ph_view *pieces[3];
    pieces[0] = any_stretch(l, s, from, steady_from);
    pieces[1] = steady_stretch(l, s, steady_from, steady_to);
    pieces[2] = any_stretch(l, s, steady_to, to);
    return ph_concat(l, pieces, 3, -1);
}

static const ph_view *read_spectra(ph_lowering *l, int64_t size, bool returns_complex)
{
    const ph_view *x = ph_signal_input(l, INPUT, "input", true);
    PH_REQUIRE(l, x->shape.rank >= 3 && ph_less(0, ph_length(x, -2)),
               "input has shape %s, but must be [..., bins, frames, 2] with at least one frame",
               PH_SHAPE_OF(x));
    int64_t bins = ph_dim(x, -3);
    bool onesided = ph_flag(l, "onesided", bins != size);
    int64_t wanted = onesided ? size / 2 + 1 : size;
    PH_REQUIRE(l, bins == wanted,
               "input has %" PRId64 " bins, but must have %" PRId64 " for n_fft = %" PRId64
               " and onesided = %d",
               bins, wanted, size, onesided);
    PH_REQUIRE(l, !onesided || !returns_complex,
               "return_complex is 1, but must be 0 for a onesided input");
    return ph_move_axis(l, x, -3, -2);
}

static void lower_istft(ph_lowering *l)
{
    ph_extent length =
        ph_has_input(l, LENGTH) ? ph_length_input(l, LENGTH, "length", 0) : ph_number(0);
    /* With the window as a constant, its envelope is worked out once. */
    if (ph_window_length(l, WINDOW, 0))
        ph_input_doubles(l, WINDOW);
    bool returns_complex = ph_flag(l, "return_complex", false);
    synthesis s = {read_framing(l), NULL,
                   returns_complex ? PH_FFT_INVERSE : PH_FFT_COMPLEX_TO_REAL};
    s.spectra = read_spectra(l, s.f.size, returns_complex);
    PH_REQUIRE(l, s.f.hop <= s.f.size,
               "hop_length is %" PRId64 ", which cannot be inverted: it must be at most n_fft, "
               "%" PRId64,
               s.f.hop, s.f.size);

    const ph_extent last =
        ph_checked_product(l, ph_sub(ph_length(s.spectra, -3), 1), ph_number(s.f.hop));
    const ph_extent covered = ph_checked_sum(l, last, ph_number(s.f.size - s.f.margin));
    if (!ph_has_input(l, LENGTH))
        length = ph_sub(covered, s.f.margin);
    const ph_extent known = ph_smaller(length, covered);
    const ph_view *y = synthesise(l, &s, ph_number(s.f.margin), ph_add(known, s.f.margin));
    y = ph_pad_axis(l, y, -1, 0, ph_sub(length, known), PH_PAD_CONSTANT);
    ph_output(l, 0, ph_from_signal(l, ph_move_axis(l, y, -2, -1)));
}

const ph_operator ph_spectrogram_operators[] = {
    {"Spectrogram", 1, 1, 2, 1, PH_NUMBERS, PH_WIDENS, .lower = lower_spectrogram,
     .domain = PH_PHASOR_DOMAIN},
    {"ISTFT", 1, 1, 3, 1, PH_NUMBERS, PH_WIDENS, .lower = lower_istft, .domain = PH_PHASOR_DOMAIN},
    {0}};
