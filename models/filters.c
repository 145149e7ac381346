/* Sound in, sound out. */
#include <math.h>

#include "blocks.h"
#include "recipes.h"

/* ---- The FIR filter ---- */

/* By default, a sinc under Hamming's window, with a gain of 1 at 0 Hz. */
static phasor_value *taps_input(phasor_builder *b)
{
    enum { HALF = 127, TAPS = 2 * HALF + 1, CUTOFF_HERTZ = 2000 };
    double shape[TAPS], sum = 0;
    for (int i = 0; i < TAPS; i++) {
        double phase = 2 * M_PI * CUTOFF_HERTZ / SPEECH_RATE * (i - HALF);
        shape[i] = (i == HALF ? 1 : sin(phase) / phase) * (0.54 - 0.46 * cos(M_PI * i / HALF));
        sum += shape[i];
    }
    float taps[TAPS];
    for (int i = 0; i < TAPS; i++)
        taps[i] = (float)(shape[i] / sum);
    return phasor_add_optional_input(b, "taps", "[taps]",
                                     &(phasor_tensor){PHASOR_FLOAT32, 1, (int64_t[]){TAPS}, taps});
}

/* A power of two that is about four times the filter's length, and at least 512. */
static phasor_value *block_length(phasor_builder *b, phasor_value *taps)
{
    phasor_value *count = phasor_set_int(OP("Cast", taps), "to", PHASOR_FLOAT32);
    phasor_value *bits = OP("Round", OP("Div", OP("Log", count), real(b, log(2))));
    bits = OP("Max", OP("Add", bits, real(b, 2)), real(b, 9));
    return phasor_set_int(OP("Cast", OP("Round", OP("Pow", real(b, 2), bits))), "to", PHASOR_INT64);
}

static phasor_value *complex_product(phasor_builder *b, phasor_value *x, phasor_value *y)
{
    phasor_value *x_re, *x_im, *y_re, *y_im;
    phasor_add_split_complex(b, x, &x_re, &x_im);
    phasor_add_split_complex(b, y, &y_re, &y_im);
    return phasor_add_join_complex(b, OP("Sub", OP("Mul", x_re, y_re), OP("Mul", x_im, y_im)),
                                   OP("Add", OP("Mul", x_re, y_im), OP("Mul", x_im, y_re)));
}

/* By overlap-save. The output is the middle of the full convolution, so it has no delay. */
void build_fir_filter(phasor_builder *b)
{
    phasor_value *audio = audio_input(b), *filter = taps_input(b), *one = integer(b, 1);
    phasor_value *samples = extent(b, audio, 1), *taps = extent(b, filter, 0);
    phasor_value *block = block_length(b, taps), *overlap = OP("Sub", taps, one);
    phasor_value *hop = OP("Sub", block, overlap), *before = OP("Div", taps, integer(b, 2));
    phasor_value *after = OP("Sub", OP("Sub", block, before), OP("Mod", samples, hop));

    phasor_value *padded = OP("Unsqueeze", pad_ends(b, audio, before, after, "constant"), INTS(2));
    phasor_value *spectra =
        complex_product(b, OP("STFT", padded, hop, NULL, block),
                        spectra_of(b, OP("Unsqueeze", filter, INTS(0, 1)), block));
    phasor_value *blocks = phasor_set_int(OP("DFT", spectra, block), "axis", 2);
    phasor_set_int(phasor_set_int(blocks, "inverse", 1), "onesided", 1);

    phasor_value *valid = OP("Slice", blocks, listed(b, overlap), listed(b, block), INTS(2));
    phasor_add_output(b, "filtered", PHASOR_FLOAT32, "[batch,samples]",
                      OP("Slice", OP("Flatten", valid), INTS(0), listed(b, samples), INTS(1)));
}

/* ---- The denoiser. Levels are [batch, 1, frames, bins], as pooling wants them. ---- */

static phasor_value *setting(phasor_builder *b, const char *name, float otherwise)
{
    return phasor_add_optional_input(b, name, "[]",
                                     &(phasor_tensor){.type = PHASOR_FLOAT32, .data = &otherwise});
}

/* Over so many bins and frames to each side, at every `stride`th frame. */
static phasor_value *pool(phasor_builder *b, const char *op, phasor_value *x, int bins, int frames,
                          int stride)
{
    phasor_value *node = OP(op, x);
    phasor_set_ints(node, "kernel_shape", PHASOR_INTS(2 * frames + 1, 2 * bins + 1));
    phasor_set_ints(node, "pads", PHASOR_INTS(frames, bins, frames, bins));
    return phasor_set_ints(node, "strides", PHASOR_INTS(stride, 1));
}

static phasor_value *decibels(phasor_builder *b, phasor_value *power)
{
    return scaled_log10(b, power, 1e-20, 10);
}

/* In each bin, the level of the quietest quarter of a second within a second or so. */
static phasor_value *noise_floor(phasor_builder *b, phasor_value *power)
{
    enum { STRIDE = 16 };
    phasor_value *slow = decibels(b, pool(b, "AveragePool", power, 1, STRIDE, STRIDE));
    phasor_value *least = OP("Neg", pool(b, "MaxPool", OP("Neg", slow), 0, 8, 1));
    phasor_value *frames = OP("Range", integer(b, 0), extent(b, power, 2), integer(b, 1));
    return phasor_set_int(OP("Gather", least, OP("Div", frames, integer(b, STRIDE))), "axis", 2);
}

static phasor_value *swap_bins_and_frames(phasor_builder *b, phasor_value *spectrum)
{
    return phasor_set_ints(OP("Transpose", spectrum), "perm", PHASOR_INTS(0, 2, 1, 3));
}

void build_denoise(phasor_builder *b)
{
    enum { N_FFT = 512, HOP = 128 };
    phasor_value *audio = audio_input(b);
    phasor_value *threshold = setting(b, "threshold_db", 7);
    phasor_value *reduction = setting(b, "reduction_db", 20);

    phasor_value *spectrum =
        swap_bins_and_frames(b, phasor_add_spectrogram(b, audio, N_FFT, HOP, "hann", "complex"));
    phasor_value *power = OP("Unsqueeze", phasor_add_psd(b, spectrum, 1), INTS(1));
    phasor_value *level = decibels(b, pool(b, "AveragePool", power, 1, 2, 1));
    phasor_value *excess = OP("Sub", level, OP("Add", noise_floor(b, power), threshold));
    /* A gate that opens over a few decibels leaves less musical noise than one that snaps. */
    phasor_value *open = OP("Sigmoid", OP("Mul", excess, real(b, 0.5)));
    phasor_value *shut = OP("Exp", OP("Mul", reduction, real(b, -log(10) / 20)));
    phasor_value *gain = OP("Add", shut, OP("Mul", open, OP("Sub", real(b, 1), shut)));

    phasor_value *gated =
        OP("Mul", spectrum, OP("Unsqueeze", OP("Squeeze", gain, INTS(1)), INTS(3)));
    phasor_add_output(b, "denoised", PHASOR_FLOAT32, "[batch,samples]",
                      phasor_add_istft(b, swap_bins_and_frames(b, gated), N_FFT, HOP, "hann",
                                       extent(b, audio, 1)));
}
