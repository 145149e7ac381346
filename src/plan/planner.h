/* What a model's sessions share: its script, its store, and its recent segments. */
#ifndef PH_PLAN_PLANNER_H
#define PH_PLAN_PLANNER_H

#include "plan/guard.h"
#include "plan/script.h"

typedef struct ph_planner {
    /* Set by the owner before ph_planner_init, and then never changed. */
    const ph_provider *provider;
    struct ph_device *device; /* may be NULL */
    ph_isa isa;
    unsigned flags;
    ph_pool *pool;
    ph_heap *heap;

    ph_script script;
    ph_store store;
    /* Guards the shelves, and is taken only when a session lacks a segment. Planning goes on
     * outside it, so sessions that meet new shapes do not wait for each other. */
    ph_lock lock;
    struct ph_shelf **shelves; /* by site */
    uint64_t clock;
    _Atomic uint64_t segments_made;
} ph_planner;

/* Throws to the region's trap, and then needs no release. */
void ph_planner_init(ph_planner *planner, ph_region *region, const ph_program *program);
void ph_planner_release(ph_planner *planner);

/* Where a session stands when it needs a segment. */
typedef struct ph_request {
    int32_t site;
    ph_hash overrides;
    ph_heap *heap; /* of the next two, which may grow */
    ph_block *slots, *memory;
    const ph_stop *stop;
    ph_measured *measured;
} ph_request;

/* Whether a segment fits the request. If so, its memory is reserved and its imports are bound. */
phasor_status *ph_try_segment(const ph_segment *segment, const ph_request *request, bool *fits);

/* Finds or makes a segment that fits, as ph_try_segment leaves it. The caller becomes a holder. */
phasor_status *ph_planner_acquire(ph_planner *planner, const ph_request *request,
                                  ph_segment **segment);
void ph_planner_let_go(ph_planner *planner, ph_segment *segment);

#endif
