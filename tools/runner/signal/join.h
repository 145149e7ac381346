/* One signal from a recording's parts, with the channels of the first. */
#ifndef RUNNER_SIGNAL_JOIN_H
#define RUNNER_SIGNAL_JOIN_H

#include "formats/formats.h"

void join_parts(arena *memory, const input_file *input, source **signal);

#endif
