/* What is done to a signal between its file and the model. Each step says so on stderr, wraps
 * `*signal` in a new source, and leaves it fit to be closed after a failure. */
#ifndef RUNNER_SIGNAL_CONVERSIONS_H
#define RUNNER_SIGNAL_CONVERSIONS_H

#include "formats/formats.h"

void close_signal(source *signal);

/* Makes one signal of a recording's parts, with the channels of the first. */
void join_parts(arena *memory, const input_file *input, source **signal);
bool pick_channels(arena *memory, const input_file *input, source **signal);
void mix_down(arena *memory, const char *label, source **signal);
/* A signal whose own rate is unknown is taken to have this one. 0 leaves it as it is. */
bool resample(arena *memory, const char *label, double rate, source **signal);

/* For an array of [channels, frames]. Holds all of it in memory. */
bool swap_axes(arena *memory, const char *label, source **signal);

bool check_sample_type(const source *signal, const phasor_port *port);
/* Converts `count` values. An int16 input takes audio as PCM. */
bool store_samples(phasor_type type, const source *signal, const double *samples, size_t count,
                   void *data);
bool read_whole_signal(arena *memory, source *signal, phasor_type type, buffer *bytes);

#endif
