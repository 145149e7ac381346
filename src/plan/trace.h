/* The partial evaluator. It lowers nodes from a site on, with the shapes that the slots hold, until
 * it meets a loop, the end, or a value that has yet to be computed. */
#ifndef PH_PLAN_TRACE_H
#define PH_PLAN_TRACE_H

#include "plan/draft.h"
#include "plan/script.h"
#include "plan/segment.h"

/* From segment->start and segment->overrides, gives the draft its steps and the segment its end,
 * imports, exports and guards. */
void ph_trace(ph_draft **draft, ph_planning *planning, ph_script *script, const ph_slot *slots,
              ph_segment *segment);

#endif
