/* A session's side of running: its slots, its working memory, and the segments that it holds. */
#ifndef PH_PLAN_RUN_MACHINE_H
#define PH_PLAN_RUN_MACHINE_H

#include "kernel/device.h"
#include "plan/pipeline/pipeline.h"

/* The last segment of a run, if it goes through a pipeline. That is kept for the next such run. */
typedef struct ph_pieces {
    ph_pipeline *pipeline;
    ph_hash key;
    int64_t length, reached;
    bool is_open;    /* there are more to come */
    bool has_served; /* the outputs are one of them */
} ph_pieces;

/* Initialise the first four fields, and leave the rest zero. */
typedef struct ph_machine {
    ph_planner *planner;
    ph_heap *heap;
    uint64_t seed;
    ph_block slots; /* the main graph's inputs and outputs, at least */

    ph_hash overrides; /* of the inputs that replace defaults, and the ports on a device; or zero */
    ph_pool *pool;     /* the planner's, or NULL to stay on the caller's thread */
    ph_queue *queue;   /* if the planner has a device */
    ph_stop stop;
    uint64_t draws;
    ph_profile *profile; /* or NULL */

    ph_block memory, values;
    ph_block statements; /* those at which it holds segments, in order */
    size_t statement_count;
    size_t left_cached; /* by its last eviction */
    ph_pieces pieces;
} ph_machine;

static inline ph_run ph_run_of(ph_machine *m)
{
    return (ph_run){.pool = m->pool, &m->stop, m->seed, &m->draws, m->queue};
}

/* From the input slots to the output slots. `in_pieces`, it may instead leave `pieces` open. */
phasor_status *ph_machine_run(ph_machine *machine, bool in_pieces);
/* Puts the next piece into the output slots. */
phasor_status *ph_machine_next_piece(ph_machine *machine);
/* Lets go of its segments, and gives back all but the first `kept_slots` slots. */
void ph_machine_trim(ph_machine *machine, size_t kept_slots);

#endif
