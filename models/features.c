/* Front ends for speech and audio models. */
#include <float.h>
#include <math.h>

#include "blocks.h"
#include "recipes.h"

/* Raises what lies more than `range` below the peak of its signal. */
static phasor_value *limit_range(phasor_builder *b, phasor_value *level, double range)
{
    phasor_value *peak = reduce(b, "ReduceMax", level, PHASOR_INTS(1, 2));
    return OP("Max", level, OP("Sub", peak, real(b, range)));
}

enum { MELS = 80 };

/* Slaney's mels are 200/3 Hz each up to 1 kHz, and then 27 to a factor of 6.4. */
static double mel_centre(int band)
{
    const double top = 15 + 27 * log(SPEECH_RATE / 2000.0) / log(6.4),
                 mel = top * (band + 1) / (MELS + 1);
    return mel < 15 ? mel * 200 / 3 : 1000 * pow(6.4, (mel - 15) / 27);
}

static void add_log_mel(phasor_builder *b, bool limits_range)
{
    enum { N_FFT = 400, HOP = 160 };
    describe(b, "axes.log_mel", "[\"batch\",%s," TIME_AXIS "]", bands_axis(MELS, mel_centre).json,
             HOP);
    phasor_value *power = power_spectrogram(b, audio_input(b), N_FFT, HOP, "reflect");
    /* Whisper drops the last frame, so that 30 seconds give 3,000. */
    phasor_value *mel =
        OP("MatMul", mel_bank(b, SPEECH_RATE, N_FFT, MELS), slice(b, power, 2, 0, -1));
    phasor_value *level = scaled_log10(b, mel, 1e-10, 1);
    level = limits_range ? limit_range(b, level, 8) : level;
    phasor_add_output(b, "log_mel", PHASOR_FLOAT32, "[batch,80,frames]",
                      OP("Mul", OP("Add", level, real(b, 4)), real(b, 0.25)));
}

void build_log_mel(phasor_builder *b)
{
    add_log_mel(b, true);
}

/* The floor under a signal's peak needs the whole of it. */
void build_log_mel_stream(phasor_builder *b)
{
    add_log_mel(b, false);
}

enum { MFCC_MELS = 40, MFCC_COUNT = 13 };

/* The orthonormal DCT-II. */
static double cosine_basis(int64_t k, int64_t band)
{
    return sqrt((k ? 2.0 : 1.0) / MFCC_MELS) *
           cos(M_PI * (double)k * ((double)band + 0.5) / MFCC_MELS);
}

void build_mfcc(phasor_builder *b)
{
    enum { N_FFT = 512, HOP = 160 };
    describe(b, "axes.mfcc", "[\"batch\",\"coefficient\"," TIME_AXIS "]", HOP);
    phasor_value *power = power_spectrogram(b, audio_input(b), N_FFT, HOP, "constant");
    phasor_value *mel = OP("MatMul", mel_bank(b, SPEECH_RATE, N_FFT, MFCC_MELS), power);
    phasor_value *decibels = limit_range(b, scaled_log10(b, mel, 1e-10, 10), 80);
    phasor_add_output(b, "mfcc", PHASOR_FLOAT32, "[batch,13,frames]",
                      OP("MatMul", table(b, MFCC_COUNT, MFCC_MELS, cosine_basis), decibels));
}

enum { KALDI_FRAME = 400, KALDI_HOP = 160, KALDI_N_FFT = 512, KALDI_MELS = 80 };

/* Povey's window from its second element on, times the scale of Kaldi's 16-bit samples. */
static double kaldi_window(int64_t row, int64_t i)
{
    (void)row;
    return 32768 * pow(0.5 - 0.5 * cos(2 * M_PI * (double)(i + 1) / (KALDI_FRAME - 1)), 0.85);
}

static double kaldi_mel(double hertz)
{
    return 1127 * log1p(hertz / 700);
}

/* Unlike MelFilterBank's, these triangles are straight in mels. */
static double kaldi_weight(int64_t bin, int64_t band)
{
    double low = kaldi_mel(20), step = (kaldi_mel(SPEECH_RATE / 2.0) - low) / (KALDI_MELS + 1);
    double position = (kaldi_mel((double)bin * SPEECH_RATE / KALDI_N_FFT) - low) / step;
    return fmax(1 - fabs(position - (double)(band + 1)), 0);
}

static double kaldi_centre(int band)
{
    double low = kaldi_mel(20), step = (kaldi_mel(SPEECH_RATE / 2.0) - low) / (KALDI_MELS + 1);
    return 700 * expm1((low + step * (band + 1)) / 1127);
}

void build_kaldi_fbank(phasor_builder *b)
{
    describe(b, "axes.fbank", "[\"batch\"," TIME_AXIS ",%s]", KALDI_HOP,
             bands_axis(KALDI_MELS, kaldi_centre).json);
    phasor_value *frames = frames_of(b, audio_input(b), KALDI_FRAME, KALDI_HOP);
    phasor_value *mean = reduce(b, "ReduceMean", frames, PHASOR_INTS(2));
    /* The window starts with 0 and a shift changes no power, so the first sample, which has no
     * predecessor, is left out. */
    phasor_value *current = OP("Sub", slice(b, frames, 2, 1, KALDI_FRAME), mean);
    phasor_value *previous = OP("Sub", slice(b, frames, 2, 0, KALDI_FRAME - 1), mean);
    phasor_value *emphasised = OP("Sub", current, OP("Mul", previous, real(b, 0.97)));
    phasor_value *windowed = OP("Mul", emphasised, table(b, 0, KALDI_FRAME - 1, kaldi_window));
    phasor_value *mel = OP("MatMul", power_of(b, spectra_of(b, windowed, integer(b, KALDI_N_FFT))),
                           table(b, KALDI_N_FFT / 2 + 1, KALDI_MELS, kaldi_weight));
    phasor_add_output(b, "fbank", PHASOR_FLOAT32, "[batch,frames,80]",
                      OP("Log", OP("Max", mel, real(b, FLT_EPSILON))));
}
