/* Tracing a model with time as its one free length. */
#ifndef PH_PLAN_PIPELINE_EXAMPLE_H
#define PH_PLAN_PIPELINE_EXAMPLE_H

#include "plan/pipeline/staging.h"

/* With these frames of each of the request's inputs, or with NULL at its length. The draft is left
 * with the outputs that the request wants. */
void ph_trace_in_time(ph_staging *s, ph_planning *planning, const int64_t *frames);
/* The same for an endless signal: at lengths that the model takes, and as long as may be. */
void ph_trace_long_example(ph_staging *s, ph_planning *planning);

/* False for NULL. */
bool ph_has_timed_export(const ph_draft *draft);

#endif
