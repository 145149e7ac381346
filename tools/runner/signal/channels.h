/* Mixing and picking a signal's channels. Those that take a label or a file say so on stderr. */
#ifndef RUNNER_SIGNAL_CHANNELS_H
#define RUNNER_SIGNAL_CHANNELS_H

#include "signal/stage.h"

static inline double mean_of(const double *frame, size_t channels)
{
    double sum = 0;
    for (size_t c = 0; c < channels; c++)
        sum += frame[c];
    return sum / (double)channels;
}

/* From several to one, or the same sound in each of several. */
void mix_to(arena *memory, size_t channels, source **signal);
void mix_down(arena *memory, const char *label, source **signal);
void note_mixing(const char *label, size_t channels);
void take_channels(arena *memory, const size_t *numbers, size_t count, source **signal);
/* Those of --column. */
bool pick_channels(arena *memory, const input_file *input, source **signal);
/* For an array of [channels, frames]. Holds all of it in memory. */
bool swap_axes(arena *memory, const char *label, source **signal);

#endif
