/* The state that trace.c (the walk) and crossing.c (what enters and leaves a segment) share. */
#ifndef PH_PLAN_TRACER_H
#define PH_PLAN_TRACER_H

#include "plan/trace.h"

typedef struct ph_tracer {
    ph_draft draft; /* first, so that the oracle finds the tracer from its lowering */
    ph_script *script;
    const ph_slot *slots;
    ph_segment *segment;
    ph_value *values;         /* by id */
    PH_LIST(int32_t) defined; /* the ids computed in this segment */
} ph_tracer;

extern const ph_oracle ph_tracer_oracle;

ph_value ph_import_slot(ph_tracer *t, int32_t slot);
/* With `may_be_known`, a small constant stays one for the segment that imports it. */
void ph_export_value(ph_tracer *t, ph_value value, int32_t slot, const char *name,
                     bool may_be_known);

#endif
