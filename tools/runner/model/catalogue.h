/* What well-known models need and do not state. docs/reference/metadata.md describes
 * catalogue.json. */
#ifndef RUNNER_MODEL_CATALOGUE_H
#define RUNNER_MODEL_CATALOGUE_H

#include "support/arena.h"

/* What is not known is 0 or NULL, and -1 for a context or a delay. */
typedef struct known_model {
    const char *name;
    const char *features; /* what it takes, if that is not a signal */
    double rate;
    int64_t chunk, context, delay, stft_size, stft_hop;
    const char *stft_window;
} known_model;

/* A model that works at several rates has settings for each. Any other `rate` gives the first. */
known_model find_in_catalogue(arena *memory, const phasor_model *model, double rate);

#endif
