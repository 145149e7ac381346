/* The last segment of a run, through a pipeline: for output that comes early, and for a signal so
 * long that its tensors should never be in memory whole. */
#ifndef PH_PLAN_RUN_PIECES_H
#define PH_PLAN_RUN_PIECES_H

#include "plan/bind/held.h"
#include "plan/run/machine.h"

/* Opens machine->pieces, unless the segment cannot run so. With `saves_memory` it does so only if
 * that takes much less than the binding would. */
phasor_status *ph_open_pieces(ph_machine *machine, ph_held *held, bool saves_memory);
/* Fills the output slots with all that is left. */
phasor_status *ph_join_pieces(ph_machine *machine, const ph_held *held);
/* Adds what an output has gained to the whole one. */
void ph_join_output(const ph_machine *machine, ph_terminal *output);
/* Has threads take the open pieces most of the way, where that can be done. It may leave another
 * pipeline in their place, made by this request. */
phasor_status *ph_share_blocks(ph_machine *machine, const ph_pipeline_request *request);
void ph_release_pieces(ph_machine *machine);

#endif
