/* The rules, and what they share. */
#ifndef PH_PLAN_REWRITE_RULE_H
#define PH_PLAN_REWRITE_RULE_H

#include "lower/geometry.h"
#include "plan/rewrite/needs.h"
#include "plan/rewrite/rewrite.h"

/* Looks at a live step. It returns a cheaper way to the same elements in the same order, under any
 * shape, or NULL: then it has done nothing, or has changed steps itself. */
typedef const ph_view *ph_rule(ph_draft *draft, ph_step *step);

ph_rule ph_simplify, ph_find_overlap_add, ph_find_baked_dft, ph_find_baked_sine, ph_convolve_by_fft,
    ph_crop, ph_fold_pad, ph_pad_ends_only, ph_fold_into_fft, ph_fold_power, ph_fold_bank,
    ph_fold_logarithm, ph_fold_mask, ph_convolve_by_phases, ph_fold_halves, ph_fold_synthesis,
    ph_fold_epilogue, ph_fold_prologue, ph_fuse_maps, ph_choose_layout, ph_convolve_once,
    ph_read_past_updates, ph_join_updates, ph_multiply_bytes, ph_find_normalization,
    ph_split_attention, ph_convolve_by_frames, ph_mend_phase, ph_keep_levels, ph_multiply_patches,
    ph_tabulate, ph_unround, ph_fold_byte_epilogue, ph_fold_byte_prologue, ph_fold_byte_pad,
    ph_keep_weights_packed;

/* Makes a step a copy of `view`, which its readers then look through. */
void ph_substitute(ph_draft *draft, ph_step *step, const ph_view *view);

/* Has a result's readers, whose walks can be found, read `tensor` of the same shape instead. */
void ph_move_readers(ph_draft *draft, ph_readers readers, const ph_view *tensor);

/* The step behind a view, if it is of this primitive and the view has its type. */
ph_step *ph_made_by(const ph_view *view, ph_primitive primitive);
bool ph_is_read_once(const ph_view *view);
/* Whether it is a constant with this value everywhere. An operand that is omitted counts as 0. */
bool ph_is_all(ph_lowering *l, const ph_view *view, double wanted);

/* Whether the step that a rule is looking at is placed on the device. */
static inline bool ph_is_for_device(const ph_lowering *l)
{
    return l->rewrites & PH_PLACED_ON_DEVICE;
}

/* Has new steps carry on the node and the rewrites of one that they absorb. */
void ph_inherit(ph_draft *draft, const ph_step *absorbed);
/* A step like `model`, with other parameters, inputs and shape. */
const ph_view *ph_emit_like(ph_draft *draft, const ph_step *model, const void *params,
                            const ph_view *const *inputs, int input_count, const ph_extents *shape);
/* `view`, looking into the buffer of a tensor of the same shape as its own. */
const ph_view *ph_moved_to(ph_draft *draft, const ph_view *view, const ph_view *tensor);
/* If `view` reads all of its producer's result once: `other`, a view of its shape, under the shape
 * of that result. Else NULL. */
const ph_view *ph_pull_back(ph_draft *draft, const ph_view *view, const ph_view *other);
/* Adds a minimum, a maximum or a leak with this value to an activation, if that can say it. */
bool ph_fold_activation(ph_activation *activation, ph_map_op op, double value);
/* The elements along one axis, at position 0 of the others. */
const ph_view *ph_line_of(ph_draft *draft, const ph_view *view, int axis);

#endif
