/* What `run` and `stream` share: a job from files to files, done once or for --each file. */
#ifndef RUNNER_COMMANDS_JOB_H
#define RUNNER_COMMANDS_JOB_H

#include "inputs/input_set.h"

typedef struct job_order {
    const options *given; /* with --each, as if the command line had named the one file */
    phasor_model *model;
    word_list outputs;       /* the model's own */
    const input_set *shared; /* with --each, what -i gave; else NULL */
} job_order;

/* `*seconds` is of the signal that it went through. A failure of "" has been reported. */
typedef bool job_function(arena *memory, const job_order *order, double *seconds);

/* Loads the model, and returns the exit status. */
int do_job(arena *memory, const options *given, job_function *job);

#endif
