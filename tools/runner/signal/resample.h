/* Changing the rate, through libsoxr, on the way in and on the way out. */
#ifndef RUNNER_SIGNAL_RESAMPLE_H
#define RUNNER_SIGNAL_RESAMPLE_H

#include "signal/stage.h"

/* A signal whose own rate is unknown is taken to have this one. 0 leaves it as it is. */
bool resample(arena *memory, const char *label, double rate, source **signal);
/* Makes `*rows`, which takes doubles at `rate`, take rows of `layout`. Sound that lasts as long as
 * `length`, which may be NULL, still does so to the sample. */
bool resample_rows(arena *memory, const row_layout *layout, double rate, const origin *length,
                   sink **rows);

#endif
