/* The part of a file's own source that --start and --duration pick. */
#ifndef RUNNER_SIGNAL_EXCERPT_H
#define RUNNER_SIGNAL_EXCERPT_H

#include "formats/formats.h"

/* Leaves `*signal` as in stage.h. */
bool take_excerpt(arena *memory, const input_file *input, source **signal);

#endif
