/* What a model's sessions share: its script, its store, and its recent segments. */
#ifndef PH_PLAN_PLANNER_H
#define PH_PLAN_PLANNER_H

#include "plan/bind/fit.h"
#include "plan/trace/script.h"

typedef struct ph_planner {
    /* Set by the owner before ph_planner_init, and then never changed. */
    const ph_provider *provider;
    struct ph_device *device; /* may be NULL */
    ph_processor processor;
    unsigned flags;
    uint64_t disabled_rewrites;
    ph_pool *pool;
    ph_heap *heap;
    uint64_t weight_bytes;

    ph_script script;
    ph_heap cache;  /* of the segments, and the store's tables */
    ph_heap packed; /* of the rest of the store, which is about as large as the weights */
    ph_store store;
    /* Guards the shelves, and is taken only when a session lacks a segment. Planning goes on
     * outside it, so sessions that meet new shapes do not wait for each other. */
    ph_lock lock;
    struct ph_shelf **shelves; /* by statement */
    struct ph_shelf *newest_shelf;
    uint64_t clock;
    _Atomic uint64_t segments_made;
} ph_planner;

/* Throws to the region's trap, and then needs no release. */
void ph_planner_init(ph_planner *planner, ph_region *region, const ph_program *program);
void ph_planner_release(ph_planner *planner);

/* All but its regions and holdings. */
ph_planning ph_planning_of(ph_planner *planner, ph_trap *trap, const ph_stop *stop);

uint64_t ph_allowed_rewrites(const ph_planner *planner);

/* Gives a segment that fits, and makes the caller a holder. With `anew` it is sure to be traced for
 * this request. */
phasor_status *ph_planner_acquire(ph_planner *planner, const ph_request *request, bool anew,
                                  ph_segment **segment);
void ph_planner_let_go(ph_planner *planner, ph_segment *segment);

/* How large the cache may be, as long as something can be evicted. */
size_t ph_planner_budget(const ph_planner *planner);
/* Drops segments that no session holds, the stalest first, until the cache is no larger than this.
 */
void ph_planner_evict(ph_planner *planner, uint64_t bytes);

#endif
