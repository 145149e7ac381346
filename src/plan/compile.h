/* From a draft to calls that are ready to run. */
#ifndef PH_PLAN_COMPILE_H
#define PH_PLAN_COMPILE_H

#include "plan/draft.h"
#include "plan/segment.h"

void ph_compile(ph_draft *draft, ph_segment *segment);

#endif
