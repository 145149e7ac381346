/* Whether a run has the shapes and values that a segment serves. */
#ifndef PH_PLAN_BIND_FIT_H
#define PH_PLAN_BIND_FIT_H

#include "plan/segment.h"

enum { PH_KEPT_MEASURES = 4 };

/* What was measured during one search for a segment, so that each candidate does not read the same
 * tensors again. Only `count` starts at zero. */
typedef struct ph_measured {
    size_t count;
    ph_hash keys[PH_KEPT_MEASURES];
    int64_t results[PH_KEPT_MEASURES][PH_MAX_RANK];
} ph_measured;

/* Where a session stands when it needs a segment. */
typedef struct ph_request {
    int32_t statement;
    ph_hash overrides;
    ph_heap *heap; /* of the next three, which may grow */
    ph_block *slots, *scratch;
    ph_block *values; /* of the formulas of the last segment that fitted */
    const ph_stop *stop;
    ph_measured *measured;
} ph_request;

typedef enum ph_fit { PH_MISFIT, PH_NEW_LENGTHS, PH_SAME_LENGTHS } ph_fit;

/* `bound` may be NULL, or holds the values from an earlier fit. The request's own are filled in
 * only for new lengths. */
phasor_status *ph_try_segment(const ph_segment *segment, const ph_request *request,
                              const int64_t *bound, ph_fit *fit);

#endif
