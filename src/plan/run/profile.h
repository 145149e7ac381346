/* A record of the steps that a session's runs take. */
#ifndef PH_PLAN_RUN_PROFILE_H
#define PH_PLAN_RUN_PROFILE_H

#include "base/table.h"
#include "plan/run/calls.h"

/* Initialise with {.region.heap = ..., .provider = ...}. */
typedef struct ph_profile {
    ph_region region;
    const char *provider;
    ph_table segments; /* their first entries, by serial */
    PH_LIST(phasor_step_info *) steps;
} ph_profile;

/* As ph_run_calls from `first` to the end, timing each. */
phasor_status *ph_profile_run(ph_profile *profile, const ph_frame *frame, size_t first, ph_run run);
void ph_profile_clear(ph_profile *profile);

#endif
