/* The flows, stages and lines that steps are sorted into. */
#ifndef PH_PLAN_PIPELINE_WIRING_H
#define PH_PLAN_PIPELINE_WIRING_H

#include "plan/pipeline/staging.h"

static inline ph_hash ph_address_key(const void *address)
{
    return ph_hash_pair((ph_hash){0}, (uintptr_t)address, 0);
}

/* Starts afresh, with the inputs and the prelude. */
void ph_open_wiring(ph_staging *s);
/* Puts the stages in order, and finds the outputs. */
void ph_close_wiring(ph_staging *s);

/* NULL for a constant. */
ph_flow *ph_flow_of(ph_staging *s, const ph_view *view);
/* With a tick for each position of axis `time`, or for -1 a single one. */
ph_flow *ph_new_flow(ph_staging *s, const ph_view *tensor, ph_crew *crew, int time, int64_t passes);

/* One that `opens` reads nothing of the signal, and goes before all that do. */
ph_crew *ph_new_crew(ph_staging *s, ph_extent length, bool opens);
/* For a timed step of so many turns. Sets its `turns_per_tick`. */
ph_crew *ph_crew_for(ph_staging *s, ph_member *member, ph_extent turns);
/* What it reads from other stages becomes lines. */
void ph_enlist(ph_staging *s, ph_crew *crew, ph_member *member);
/* Has `part` written to the line of `whole`, after the parts before it. */
void ph_write_into(ph_staging *s, ph_flow *whole, ph_flow *part, ph_extent start);

#endif
