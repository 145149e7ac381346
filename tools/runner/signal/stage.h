/* What is done to a signal between its file and the model. Each step wraps `*signal` in a new
 * source, and leaves it fit to be closed after a failure. */
#ifndef RUNNER_SIGNAL_STAGE_H
#define RUNNER_SIGNAL_STAGE_H

#include "formats/formats.h"

enum { BLOCK_VALUES = 1 << 14 };

/* A source that reads another, a block at a time. */
typedef struct stage {
    source base;
    source *inner;
    double *block;
    size_t block_frames;
} stage;

void wrap(arena *memory, stage *outer, source **signal);
bool read_block(stage *self, size_t wanted, size_t *count);
void close_stage(source *self);
/* Takes NULL. */
void close_signal(source *signal);

#endif
