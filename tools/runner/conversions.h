/* What is done to a signal between its file and the model. Each step says so on stderr, wraps
 * `*signal` in a new source, and leaves it fit to be closed after a failure. */
#ifndef RUNNER_CONVERSIONS_H
#define RUNNER_CONVERSIONS_H

#include "formats/formats.h"

/* The file's frames, with the channels that --column picks. An array is split into frames. */
bool open_signal(arena *memory, const format *found, const input_file *input, source **signal);
void close_signal(source *signal);

void mix_down(arena *memory, const char *label, source **signal);
/* A signal whose own rate is unknown is taken to have this one. 0 leaves it as it is. */
bool resample(arena *memory, const char *label, double rate, source **signal);

/* The factor that brings samples to a model's input type: an int16 input takes audio as PCM. */
double sample_scale(const source *signal, phasor_type type);

#endif
