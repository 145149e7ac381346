/* Whoever reads a pipe gets the start of a sound or a table before the rest is computed. */
#ifndef RUNNER_RUN_PIECES_H
#define RUNNER_RUN_PIECES_H

#include "run/results.h"

bool run_into_pipe(const run_job *job, target *to);

#endif
