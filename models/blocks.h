/* Pieces that the models share, of standard operators only. Signals are float [batch, samples]. */
#ifndef MODELS_BLOCKS_H
#define MODELS_BLOCKS_H

#include <phasor/builder.h>

/* The first with DFT and STFT, so that the most runtimes take the files. */
enum { OPSET = 17 };

/* These two use the builder `b` that is in scope. */
#define OP(op, ...) PHASOR_NODE(b, op, __VA_ARGS__)
#define INTS(...) phasor_add_ints(b, PHASOR_INTS(__VA_ARGS__))

phasor_value *real(phasor_builder *b, double value);
phasor_value *integer(phasor_builder *b, int64_t value);
/* A float constant [rows, columns] of entry(row, column); of rank 1 if `rows` is 0. */
phasor_value *table(phasor_builder *b, int64_t rows, int64_t columns,
                    double (*entry)(int64_t row, int64_t column));
/* librosa's bank [n_mels, bins], as a constant. */
phasor_value *mel_bank(phasor_builder *b, int rate, int n_fft, int n_mels);

/* Metadata, in which these formats take a hop, and a first frequency and a step as shares of the
 * rate. */
void describe(phasor_builder *b, const char *key, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
#define TIME_AXIS "{\"name\":\"time\",\"unit\":\"samples\",\"step\":%d}"
#define BINS_AXIS "{\"name\":\"frequency\",\"unit\":\"cycles/sample\",\"start\":%g,\"step\":%.12g}"

typedef struct axis_text {
    char json[1024];
} axis_text;

/* For bands with these centres. */
axis_text bands_axis(int count, double (*hertz)(int band));

phasor_value *audio_input(phasor_builder *b);
/* A reduction that keeps its axes. Not ReduceSum, which takes them as an input. */
phasor_value *reduce(phasor_builder *b, const char *op, phasor_value *x, const int64_t *axes,
                     size_t count);
/* x[start:end] along an axis. */
phasor_value *slice(phasor_builder *b, phasor_value *x, int64_t axis, int64_t start, int64_t end);
/* The extent of an axis, as an int64 scalar. */
phasor_value *extent(phasor_builder *b, phasor_value *x, int64_t axis);
/* An int64 scalar as a list of one. */
phasor_value *listed(phasor_builder *b, phasor_value *scalar);
/* Adds samples at the ends of signals; the amounts are int64 scalars. */
phasor_value *pad_ends(phasor_builder *b, phasor_value *x, phasor_value *before,
                       phasor_value *after, const char *mode);
/* [batch, frames, size]: every frame that fits, which may be none. */
phasor_value *frames_of(phasor_builder *b, phasor_value *x, int size, int hop);
/* The onesided transform [batch, frames, bins, 2] of real frames, zero-filled to `length`. */
phasor_value *spectra_of(phasor_builder *b, phasor_value *frames, phasor_value *length);
/* re * re + im * im, without the last dimension. */
phasor_value *power_of(phasor_builder *b, phasor_value *spectrum);
/* factor * log10(max(x, least)) */
phasor_value *scaled_log10(phasor_builder *b, phasor_value *x, double least, double factor);
/* The power [batch, bins, frames] of centred frames under a periodic Hann window. */
phasor_value *power_spectrogram(phasor_builder *b, phasor_value *audio, int n_fft, int hop,
                                const char *pad_mode);

#endif
