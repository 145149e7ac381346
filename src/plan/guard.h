/* Whether a run has the values that a segment was planned with. */
#ifndef PH_PLAN_GUARD_H
#define PH_PLAN_GUARD_H

#include "plan/segment.h"

enum { PH_KEPT_MEASURES = 4 };

/* What was measured during one search for a segment, so that each candidate does not read the same
 * tensors again. Only `count` starts at zero. */
typedef struct ph_measured {
    size_t count;
    ph_hash keys[PH_KEPT_MEASURES];
    int64_t results[PH_KEPT_MEASURES][PH_MAX_RANK];
} ph_measured;

/* With the segment's imports bound in `memory`. */
bool ph_guards_hold(const ph_segment *segment, void *memory, ph_measured *measured,
                    const ph_stop *stop);

/* The scratch memory that checking a guard takes. */
size_t ph_guard_scratch_bytes(const ph_guard *guard);

#endif
