/* Reasoning about views of a step's result. */
#ifndef PH_PLAN_REWRITE_GEOMETRY_H
#define PH_PLAN_REWRITE_GEOMETRY_H

#include "kernel/primitive.h"

/* If `view` reads each element of its buffer exactly once: `other`, which has its shape, with the
 * axes turned so that it runs in that buffer's memory order. */
bool ph_in_memory_order(const ph_view *view, const ph_view *other, ph_view *result);

/* Where a PH_ASSEMBLE puts a piece. */
ph_view ph_piece_target(const ph_step *step, int piece);
bool ph_pieces_are_disjoint(const ph_step *step);

#endif
