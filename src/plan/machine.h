/* A session's side of running: its slots, its working memory, and the segments that it holds. */
#ifndef PH_PLAN_MACHINE_H
#define PH_PLAN_MACHINE_H

#include "kernel/device.h"
#include "plan/planner.h"
#include "plan/profile.h"

/* Initialise the first four fields, and leave the rest zero. */
typedef struct ph_machine {
    ph_planner *planner;
    ph_heap *heap;
    uint64_t seed;
    ph_block slots; /* the main graph's inputs and outputs, at least */

    ph_hash overrides; /* of the inputs that replace defaults, and the ports on a device; or zero */
    ph_queue *queue;   /* if the planner has a device */
    ph_stop stop;
    uint64_t draws;
    ph_profile *profile; /* or NULL */

    ph_block memory;
    ph_block held; /* segments, by site, and the newest of a site first */
    size_t held_count;
    uint64_t clock;
} ph_machine;

/* From the input slots to the output slots. */
phasor_status *ph_machine_run(ph_machine *machine);
/* Gives back all but the first `kept_slots` slots. */
void ph_machine_trim(ph_machine *machine, size_t kept_slots);

#endif
