/* The state that trace.c (the walk) and crossing.c (what enters and leaves a segment) share. */
#ifndef PH_PLAN_TRACE_TRACER_H
#define PH_PLAN_TRACE_TRACER_H

#include "plan/trace/trace.h"

typedef struct ph_tracer {
    ph_draft draft; /* first, so that the oracle finds the tracer from its lowering */
    ph_script *script;
    ph_slot *slots;
    ph_segment *segment;
    ph_value **pages;         /* see ph_traced */
    ph_table opened;          /* sequences, by import */
    PH_LIST(int32_t) defined; /* the ids computed in this segment */
} ph_tracer;

enum { PH_VALUES_PER_PAGE = 128 };

/* A value by id. Pages are made on demand, so that a short segment of a long graph is cheap. */
static inline ph_value *ph_traced(ph_tracer *t, int32_t id)
{
    id = t->script->values[id].original;
    ph_value **page = &t->pages[id / PH_VALUES_PER_PAGE];
    if (!*page)
        *page = PH_NEW_ARRAY(ph_work(&t->draft.lowering), ph_value, PH_VALUES_PER_PAGE);
    return &(*page)[id % PH_VALUES_PER_PAGE];
}

extern const ph_oracle ph_tracer_oracle;

ph_value ph_import_slot(ph_tracer *t, int32_t slot);
typedef enum ph_purpose {
    PH_FOR_A_RESULT, /* of the graph, or of a loop's start or turn */
    PH_FOR_GROWTH,   /* likewise, and the next turn will add to it */
    PH_FOR_LATER     /* across a cut; a small constant stays one for the segment that imports it */
} ph_purpose;

void ph_export_value(ph_tracer *t, ph_value value, int32_t slot, const char *name,
                     ph_purpose purpose);

#endif
