/* A progress bar with the real-time factor. It shows only on a terminal, and only on long work. */
#ifndef RUNNER_SUPPORT_PROGRESS_H
#define RUNNER_SUPPORT_PROGRESS_H

#include <stdbool.h>

/* Seconds since an arbitrary moment. */
double now(void);

typedef struct progress {
    bool is_shown;
    double start, next_draw;
} progress;

progress progress_start(void);
/* `fraction` is negative if the end is unknown, and `signal_seconds` 0 if the rate is. */
void progress_update(progress *bar, double fraction, double signal_seconds);
void progress_end(void);

#endif
