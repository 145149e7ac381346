/* One run from files to files, which `run` does once and `run --each` many times. */
#ifndef RUNNER_COMMANDS_RUN_H
#define RUNNER_COMMANDS_RUN_H

#include "inputs/inputs.h"
#include "outputs/targets.h"

/* With no targets, prints a summary of each output. */
bool run_once(input_set *inputs, phasor_model *model, phasor_session *session,
              target_list *targets);

/* Returns the exit status. */
int run_each(arena *memory, const options *given, phasor_model *model, const word_list *outputs);

#endif
