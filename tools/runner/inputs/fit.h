/* Giving a signal, which has only frames and channels, the shape of a model's input. */
#ifndef RUNNER_INPUTS_FIT_H
#define RUNNER_INPUTS_FIT_H

#include "formats/formats.h"

/* Reads all of the signal, mixed down if the input takes one channel and resampled to `rate`.
 * `*signal` is replaced as in signal/stage.h. */
bool fit_signal(arena *memory, const char *label, const phasor_port *port, double rate,
                source **signal, phasor_tensor *tensor);

/* The input's axis of time, or -1. */
int time_axis_of(const phasor_port *port);
bool check_sample_type(const source *signal, const phasor_port *port);
/* Whether it is sound of several channels, and the input takes one. */
bool needs_mixing(const phasor_port *port, const source *signal);
/* Whether an array that was split into frames along its first axis is [channels, frames]. */
bool has_channels_first(const phasor_port *port, const source *array);

#endif
