/* The steps that a session recorded, for `info --plan` and `bench --profile`. */
#ifndef RUNNER_INSPECT_STEPS_H
#define RUNNER_INSPECT_STEPS_H

#include "support/json.h"
#include "support/options.h"

bool record_steps(phasor_session *session, int64_t runs);
/* Times are per run, and are left out if `runs` is 0. */
void print_steps(arena *memory, const phasor_session *session, int64_t runs);
json_t *steps_json(const phasor_session *session, int64_t runs);

#endif
