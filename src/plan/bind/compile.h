/* From a rewritten draft to a segment that can be bound to lengths. */
#ifndef PH_PLAN_BIND_COMPILE_H
#define PH_PLAN_BIND_COMPILE_H

#include "plan/draft.h"
#include "plan/segment.h"

/* Prepares every kernel for the example, and keeps those that no length changes. */
void ph_compile(ph_draft *draft, ph_segment *segment);

#endif
