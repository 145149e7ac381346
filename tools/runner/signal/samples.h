/* Between a signal's doubles and a model's type. An int16 is sound as PCM. */
#ifndef RUNNER_SIGNAL_SAMPLES_H
#define RUNNER_SIGNAL_SAMPLES_H

#include "signal/stage.h"

/* Converts `count` values. */
bool store_samples(phasor_type type, const source *signal, const double *samples, size_t count,
                   void *data);
bool read_whole_signal(arena *memory, source *signal, phasor_type type, buffer *bytes);

#endif
