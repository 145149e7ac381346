/* Reasoning about views of a step's result. */
#ifndef PH_LOWER_GEOMETRY_H
#define PH_LOWER_GEOMETRY_H

#include "kernel/step.h"

/* If `view` reads each element of its buffer exactly once: `other`, which has its shape, with the
 * axes turned so that it runs in that buffer's memory order. */
bool ph_in_memory_order(const ph_view *view, const ph_view *other, ph_view *result);

/* How a view walks the dense tensor that it looks into. */
typedef struct ph_walk {
    ph_extent origin[PH_MAX_RANK];                 /* by axis of the tensor */
    ph_extent low[PH_MAX_RANK], high[PH_MAX_RANK]; /* the positions that it reaches, inclusive */
    int along[PH_MAX_RANK];       /* by axis of the view: the tensor's axis, or -1 if it stands */
    ph_extent steps[PH_MAX_RANK]; /* likewise */
} ph_walk;

/* Fails if an axis of the view runs on from one axis of the tensor into the next. */
bool ph_find_walk(const ph_view *view, const ph_extents *tensor, ph_walk *walk);
/* `view`, walking `source` instead. That has the tensor's shape. */
ph_view ph_walk_over(const ph_view *view, const ph_walk *walk, const ph_view *source);
/* What `view` would show if its buffer were a dense copy of `source`. */
bool ph_look_through(const ph_view *view, const ph_view *source, ph_view *result);
/* The only axis of the view that moves along `axis` of the tensor, or -1. */
int ph_only_mover(const ph_view *view, const ph_walk *walk, int axis);

bool ph_same_view(const ph_view *a, const ph_view *b);
/* The view stands still on every axis but this one. */
bool ph_varies_only_along(const ph_view *view, int axis);

/* The operation of a PH_MAP with one instruction, or else PH_MAP_OP_COUNT. Its operands are the
 * step's inputs, in order. Takes NULL. */
ph_map_op ph_only_op(const ph_step *step);

/* Where a PH_ASSEMBLE puts a piece. */
ph_view ph_piece_target(const ph_step *step, int piece);
bool ph_pieces_are_disjoint(const ph_step *step);

#endif
