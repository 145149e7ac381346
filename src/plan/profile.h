/* A record of the steps that a session's runs take. */
#ifndef PH_PLAN_PROFILE_H
#define PH_PLAN_PROFILE_H

#include "base/table.h"
#include "plan/segment.h"

/* Initialise with {.region.heap = ..., .provider = ...}. */
typedef struct ph_profile {
    ph_region region;
    const char *provider;
    ph_table segments; /* their first entries, by serial */
    PH_LIST(phasor_step_info *) steps;
} ph_profile;

/* As ph_segment_run over all calls, timing each. */
phasor_status *ph_profile_run(ph_profile *profile, const ph_segment *segment, void *memory,
                              ph_run run);
void ph_profile_clear(ph_profile *profile);

#endif
