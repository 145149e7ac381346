/* Running a bound segment. */
#ifndef PH_PLAN_RUN_CALLS_H
#define PH_PLAN_RUN_CALLS_H

#include "plan/bind/binding.h"

typedef struct ph_frame {
    const ph_segment *segment;
    const ph_binding *binding;
    void *memory, *settled; /* of the binding's sizes */
} ph_frame;

/* Makes room for the exports, and finds them and the imports. */
phasor_status *ph_enter_frame(const ph_frame *frame, ph_slot *slots, ph_heap *heap);
/* Calls from `first` up to `last`. It starts and ends with denormal numbers flushed. */
phasor_status *ph_run_calls(const ph_frame *frame, size_t first, size_t last, ph_run run);

#endif
