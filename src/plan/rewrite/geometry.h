/* Reasoning about views of a step's result. */
#ifndef PH_PLAN_REWRITE_GEOMETRY_H
#define PH_PLAN_REWRITE_GEOMETRY_H

#include "kernel/primitive.h"

/* If `view` reads each element of its buffer exactly once: `other`, which has its shape, with the
 * axes turned so that it runs in that buffer's memory order. */
bool ph_in_memory_order(const ph_view *view, const ph_view *other, ph_view *result);

/* How a view walks the dense tensor that it looks into. */
typedef struct ph_walk {
    int64_t origin[PH_MAX_RANK];                 /* by axis of the tensor */
    int64_t low[PH_MAX_RANK], high[PH_MAX_RANK]; /* the positions that it reaches, inclusive */
    int along[PH_MAX_RANK];     /* by axis of the view: the tensor's axis, or -1 if it stands */
    int64_t steps[PH_MAX_RANK]; /* likewise */
} ph_walk;

/* Fails if an axis of the view runs on from one axis of the tensor into the next. */
bool ph_find_walk(const ph_view *view, const ph_shape *tensor, ph_walk *walk);
/* `view`, walking `source` instead. That has the tensor's shape. */
ph_view ph_walk_over(const ph_view *view, const ph_walk *walk, const ph_view *source);
/* What `view` would show if its buffer were a dense copy of `source`. */
bool ph_look_through(const ph_view *view, const ph_view *source, ph_view *result);
/* The only axis of the view that moves along `axis` of the tensor, or -1. */
int ph_only_mover(const ph_view *view, const ph_walk *walk, int axis);

bool ph_same_view(const ph_view *a, const ph_view *b);
/* The view stands still on every axis but this one. */
bool ph_varies_only_along(const ph_view *view, int axis);

/* Where a PH_ASSEMBLE puts a piece. */
ph_view ph_piece_target(const ph_step *step, int piece);
bool ph_pieces_are_disjoint(const ph_step *step);

#endif
