/* Inputs for `bench` and `info --plan`. */
#ifndef RUNNER_INSPECT_TRIAL_INPUTS_H
#define RUNNER_INSPECT_TRIAL_INPUTS_H

#include "support/options.h"

/* The usage of --shape. */
bool check_shapes(arena *memory, const options *given);
/* Binds what the command line gives, and for the rest a case's first data set or random values. */
bool bind_trial_inputs(arena *memory, const options *given, const phasor_model *model,
                       phasor_session *session);

#endif
