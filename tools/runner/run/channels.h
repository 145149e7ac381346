/* Sound of several channels, through a model that takes one. */
#ifndef RUNNER_RUN_CHANNELS_H
#define RUNNER_RUN_CHANNELS_H

#include "run/results.h"

/* Sound comes from each channel alone, and any other output from their mix. */
bool run_channels(const run_job *job);

#endif
