/* A segment as one session holds it: bound to the lengths of its last run. */
#ifndef PH_PLAN_BIND_HELD_H
#define PH_PLAN_BIND_HELD_H

#include "plan/bind/binding.h"
#include "plan/planner.h"

typedef struct ph_held {
    struct ph_held *next; /* of the same statement, and used less recently */
    ph_segment *segment;

    const ph_binding *binding; /* NULL if it has none yet */
    ph_block settled;
    bool has_settled;
    bool is_best_whole; /* a pipeline would save no memory */

    /* The binding's memory is used again for the next. What that took from the store stays. */
    ph_region memory, lasting;
    ph_holdings holdings;
} ph_held;

/* Takes over the caller's hold, even if it fails. */
phasor_status *ph_hold(ph_planner *planner, ph_heap *heap, ph_segment *segment, ph_held **held);
void ph_release_held(ph_planner *planner, ph_held *held);

/* Whether its segment fits the request. If so, it is now bound to that. Lengths no larger than
 * before take no memory and no lock, unless a kernel wants its weights packed in a new way. */
phasor_status *ph_try_held(ph_planner *planner, ph_held *held, const ph_request *request,
                           bool *fits);

#endif
