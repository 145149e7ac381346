/* What a table of queries against keys holds at some distance from its diagonal. */
#ifndef PH_PLAN_PIPELINE_MASKS_H
#define PH_PLAN_PIPELINE_MASKS_H

#include "plan/pipeline/staging.h"

/* A query sees so many keys before it and after it. */
typedef struct ph_band {
    int64_t before, after;
} ph_band;

/* What lies outside a band: zeros, or scores so low that their exponentials are. */
typedef enum ph_nothing { PH_ZEROS, PH_HIDDEN } ph_nothing;

/* For a view [..., queries, keys]. False if no band holds all that it has. */
bool ph_find_band(ph_lowering *l, const ph_view *table, ph_nothing outside, ph_band *band);

/* The input of a softmax as [rows, queries, keys], if `table` is all of its result. Else NULL. */
const ph_view *ph_scores_behind(ph_lowering *l, const ph_view *table);

#endif
