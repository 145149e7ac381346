/* A live input, which an interrupt ends as if its source had stopped, so that the take is kept. */
#ifndef RUNNER_SUPPORT_LIVE_H
#define RUNNER_SUPPORT_LIVE_H

#include "support/arena.h"

/* Replaces a pipe from which nothing has been read, and catches SIGINT, SIGTERM, SIGHUP and
 * SIGPIPE from then on. */
bool make_live(arena *memory, FILE **pipe);
/* The first of those signals to have come, or 0. */
int interruption(void);
/* Ends the program by that signal, if there was one, as a shell expects. */
void pass_interruption_on(void);

#endif
