/* Where in an arena each intermediate tensor lies. The example decides which lie above which, once.
 * Other lengths only add up sizes, and none that is smaller needs more memory. */
#ifndef PH_PLAN_BIND_LAYOUT_H
#define PH_PLAN_BIND_LAYOUT_H

#include "plan/draft.h"
#include "plan/segment.h"

/* Gives each of the scheduled steps' buffers a lot, and tells each step which inputs it overwrites.
 */
ph_layout ph_lay_out(ph_draft *draft, ph_planned_step *steps, ph_region *region);

/* Fills in the lots' offsets and the arenas' sizes. Nothing on a device lies in two pages. */
void ph_stack_lots(const ph_layout *layout, const int64_t *values, uint64_t page_bytes,
                   uint64_t *offsets, uint64_t sizes[PH_ARENA_COUNT]);

#endif
