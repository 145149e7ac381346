/* What happens between the segments of a Loop. Its whole state is in slots. */
#ifndef PH_PLAN_RUN_LOOP_H
#define PH_PLAN_RUN_LOOP_H

#include "plan/slot.h"
#include "plan/trace/script.h"

/* After a segment that ended at a PH_STATEMENT_LOOP or PH_STATEMENT_REPEAT: moves *at from that
 * statement to the start of the body, or past the loop. */
phasor_status *ph_loop_advance(const ph_script *script, ph_slot *slots, ph_heap *heap, int32_t *at);

#endif
