/* The partial evaluator. It lowers nodes from a statement on, with what the slots hold as its
 * example, until it meets a loop, the end, or a value that has yet to be computed. */
#ifndef PH_PLAN_TRACE_TRACE_H
#define PH_PLAN_TRACE_TRACE_H

#include "plan/draft.h"
#include "plan/segment.h"
#include "plan/trace/script.h"

/* For a trace that will run in pieces: the lengths that are time. No other is free. */
typedef struct ph_timing {
    const int64_t *lengths;
    size_t count;
    bool is_endless;
} ph_timing;

/* From segment->start and segment->overrides, gives the draft its steps and the segment its end,
 * imports, exports and guards. `timing` may be NULL. */
void ph_trace(ph_draft **draft, ph_planning *planning, ph_script *script, ph_slot *slots,
              const ph_timing *timing, ph_segment *segment);

/* Marks the exports of a finished segment that may grow in the memory of what its loop carried. */
void ph_find_takeovers(const ph_script *script, ph_segment *segment);

#endif
