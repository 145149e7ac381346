/* Which steps run on the device, and what crosses between it and the CPU.
 *
 * With a device, every length is pinned. A step runs where its outputs lie. A PH_COPY whose input
 * lies on the other side is a transfer. */
#ifndef PH_PLAN_REWRITE_PLACEMENT_H
#define PH_PLAN_REWRITE_PLACEMENT_H

#include "kernel/device.h"
#include "plan/draft.h"

/* Marks the steps that would go to the device as they stand, for the rewrites that suit one side.
 */
void ph_forecast_sides(ph_draft *draft);

/* These two take a scheduled draft that has a device, and leave one. The first gives each step its
 * side. The second does so for the copies that were added since, and then adds the transfers. */
void ph_place_steps(ph_draft *draft);
void ph_add_transfers(ph_draft *draft);

static inline bool ph_lies_on_device(const ph_buffer *buffer)
{
    return buffer->storage && buffer->storage->side == PH_SIDE_DEVICE;
}

/* Transfers do too. */
bool ph_involves_device(const ph_step *step);

/* As ph_takes_view and ph_prepare, wherever the step runs. */
bool ph_placed_takes_view(const ph_planning *planning, const ph_step *step,
                          const ph_bound_step *bound, int operand, const ph_array *view);
ph_kernel ph_placed_prepare(ph_planning *planning, const ph_step *step, const ph_bound_step *bound);

#endif
