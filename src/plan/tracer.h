/* The state that trace.c (the walk) and crossing.c (what enters and leaves a segment) share. */
#ifndef PH_PLAN_TRACER_H
#define PH_PLAN_TRACER_H

#include "plan/trace.h"

typedef struct ph_tracer {
    ph_draft draft; /* first, so that the oracle finds the tracer from its lowering */
    ph_script *script;
    const ph_slot *slots;
    ph_segment *segment;
    ph_value **pages;         /* see ph_traced */
    PH_LIST(int32_t) defined; /* the ids computed in this segment */
} ph_tracer;

enum { PH_VALUES_PER_PAGE = 128 };

/* A value by id. Pages are made on demand, so that a short segment of a long graph is cheap. */
static inline ph_value *ph_traced(ph_tracer *t, int32_t id)
{
    ph_value **page = &t->pages[id / PH_VALUES_PER_PAGE];
    if (!*page)
        *page = PH_NEW_ARRAY(ph_work(&t->draft.lowering), ph_value, PH_VALUES_PER_PAGE);
    return &(*page)[id % PH_VALUES_PER_PAGE];
}

extern const ph_oracle ph_tracer_oracle;

ph_value ph_import_slot(ph_tracer *t, int32_t slot);
/* With `may_be_known`, a small constant stays one for the segment that imports it. */
void ph_export_value(ph_tracer *t, ph_value value, int32_t slot, const char *name,
                     bool may_be_known);

#endif
