/* How fast each part of a pipeline goes, and how much it has to hold. */
#ifndef PH_PLAN_PIPELINE_SIZES_H
#define PH_PLAN_PIPELINE_SIZES_H

#include "plan/pipeline/staging.h"

/* Gives the rates and the period, once the amounts are on the sheet. */
void ph_find_rates(ph_staging *s);
/* The most frames after which an output still has none. */
int64_t ph_wait_for_output(ph_pipeline *pipeline, const ph_terminal *output);
/* By a run without data: the lines' capacities, and the sizes of the stages' plans. */
void ph_find_sizes(ph_staging *s);
/* Of an endless pipeline: the look-ahead, the lag and the state of each output. */
void ph_find_delays(ph_staging *s);

#endif
