/* From a session that has run to a target. */
#ifndef RUNNER_RUN_RESULTS_H
#define RUNNER_RUN_RESULTS_H

#include "outputs/writing.h"

typedef struct run_job {
    input_set inputs;
    phasor_model *model;
    phasor_session *session;
    target_list targets;
} run_job;

result describe_output(const input_set *inputs, const phasor_port *port, const value *output);
/* One for each of the target's names. */
bool get_results(const run_job *job, const target *to, result **results);
/* Chooses a pipe's format, and finds what the format needs to know of the output. */
sound_rates settle_format(const run_job *job, target *to, result *output);
bool write_outputs(const run_job *job, target *to);

#endif
