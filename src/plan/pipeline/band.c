/* Attention under a mask that bounds its reach. A table [..., queries, keys] becomes
 * [..., queries, band], whose keys are a window like any other. */
#include <math.h>

#include "lower/geometry.h"
#include "plan/pipeline/masks.h"
#include "plan/rewrite/rule.h"

enum { MOST_STEPS = 256 };

typedef struct banding {
    ph_draft *draft;
    ph_band band;
    int64_t width;
    ph_extent length;
    int steps_left;
} banding;

static bool is_table(const ph_view *view)
{
    return view && view->shape.rank >= 2 && view->shape.rank < PH_MAX_RANK &&
           ph_follows_length(ph_length(view, -1)) &&
           ph_is_certainly(ph_length(view, -1), ph_length(view, -2));
}

/* Replaces an axis of keys by two: the queries, and the keys in each one's band. */
static const ph_view *windows(const banding *b, const ph_view *x, int axis)
{
    ph_lowering *l = &b->draft->lowering;
    axis += x->shape.rank;
    x = ph_zero_extended(l, x, axis, b->band.before, ph_add(b->length, b->width - 1));
    return ph_frames(l, x, axis, b->length, 1, b->width, 1);
}

/* A band reaches past the signal's ends, where there are no keys. */
static const ph_view *without_margins(const banding *b, const ph_view *x, double nothing)
{
    ph_lowering *l = &b->draft->lowering;
    const ph_view *keys = ph_broadcast(l, ph_int_scalar(l, PHASOR_BOOL, 1), PH_EXTENTS(b->length));
    return ph_select(l, windows(b, keys, -1), x, ph_scalar(l, x->type, nothing));
}

static bool is_within(const banding *b, const ph_view *table, ph_nothing outside)
{
    ph_band own;
    return ph_find_band(&b->draft->lowering, table, outside, &own) &&
           own.before <= b->band.before && own.after <= b->band.after;
}

static ph_extents banded_shape(const banding *b, const ph_view *table)
{
    ph_extents shape = table->shape;
    shape.dims[shape.rank - 1] = ph_number(b->width);
    return shape;
}

/* NOLINTBEGIN(misc-no-recursion): for no more than MOST_STEPS */
static const ph_view *in_band(banding *b, const ph_view *table);

static const ph_view *softmax_in_band(banding *b, const ph_step *step, const ph_view *scores)
{
    ph_lowering *l = &b->draft->lowering;
    const ph_view *x = is_within(b, scores, PH_HIDDEN) ? in_band(b, scores) : NULL;
    if (!x)
        return NULL;
    const ph_extents rows = PH_EXTENTS(ph_div(ph_size(x), b->width), b->width, 1);
    const ph_view *inputs[] = {ph_reshape(l, without_margins(b, x, -INFINITY), rows), NULL, NULL};
    return ph_reshape(l, ph_emit_like(b->draft, step, step->params, inputs, 3, &rows), x->shape);
}

static const ph_view *product_in_band(banding *b, const ph_step *step)
{
    ph_lowering *l = &b->draft->lowering;
    const ph_view *addend = step->operands[2] ? in_band(b, step->operands[2]) : NULL;
    if (step->input_count > 3 || (step->operands[2] && !addend) ||
        ph_time_axis(step->operands[0]) < 0)
        return NULL;
    const ph_view *keys = ph_move_axis(l, windows(b, step->operands[1], -1), -2, -3);
    const ph_view *y =
        ph_pick(l, ph_matmul(l, ph_insert_axis(l, step->operands[0], -2), keys, NULL), -2, 0);
    return addend ? ph_binary(l, PH_MAP_ADD, y, addend) : y;
}

static const ph_view *map_in_band(banding *b, const ph_step *step, const ph_view *table)
{
    const ph_view *inputs[PH_MAP_MAX_INPUTS];
    for (int i = 0; i < step->input_count; i++) {
        const ph_view *seen = ph_operand_as_seen(&b->draft->lowering, table, step->operands[i]);
        if (!seen || !(inputs[i] = in_band(b, seen)))
            return NULL;
    }
    const ph_extents shape = banded_shape(b, table);
    return ph_emit_like(b->draft, step, step->params, inputs, step->input_count, &shape);
}

static const ph_view *in_band(banding *b, const ph_view *table)
{
    ph_lowering *l = &b->draft->lowering;
    const int rank = table->shape.rank;
    if (!ph_moves_along(table, -1))
        return ph_broadcast(l, ph_slice(l, table, -1, 0, 1, 1), banded_shape(b, table));
    if (!ph_moves_along(table, -2))
        return windows(b, ph_pick(l, table, rank - 2, 0), -1);
    const ph_step *step = table->buffer->producer;
    if (!step || b->steps_left-- <= 0 || ph_step_output(step, 0)->type != table->type)
        return NULL;
    const ph_view *scores = ph_scores_behind(l, table), *own = ph_step_output(step, 0), *y = NULL;
    const bool is_own = is_table(own) && ph_is_all_of_buffer(table);
    if (scores)
        y = softmax_in_band(b, step, scores);
    else if (step->primitive == PH_GEMM && is_own)
        y = product_in_band(b, step);
    else if (step->primitive == PH_MAP || step->primitive == PH_COPY)
        y = map_in_band(b, step, is_own ? own : table);
    return y ? ph_reshape(l, y, banded_shape(b, table)) : NULL;
}
/* NOLINTEND(misc-no-recursion) */

const ph_view *ph_attend_in_band(ph_draft *draft, ph_step *step)
{
    ph_lowering *l = &draft->lowering;
    const ph_view *table = ph_step_input(step, 0), *y = ph_step_output(step, 0);
    const bool is_product = step->primitive == PH_GEMM && step->input_count == 3;
    const ph_reduce_op op = step->primitive == PH_REDUCE
                                ? ((const ph_reduce_params *)step->params)->op
                                : PH_REDUCE_MEAN;
    if ((!is_product && op != PH_REDUCE_MAX && op != PH_REDUCE_SUM) || !is_table(table) ||
        ph_time_axis(y) != y->shape.rank - 2)
        return NULL;
    banding b = {draft, .length = ph_length(table, -1), .steps_left = MOST_STEPS};
    if (!ph_find_band(l, table, op == PH_REDUCE_MAX ? PH_HIDDEN : PH_ZEROS, &b.band))
        return NULL;
    b.width = b.band.before + 1 + b.band.after;
    const ph_view *x = in_band(&b, table);
    if (!x)
        return NULL;
    x = without_margins(&b, x, op == PH_REDUCE_MAX ? -INFINITY : 0);
    if (!is_product)
        return ph_emit_like(draft, step, step->params, &x, 1, &y->shape);
    const ph_view *sums = ph_pick(
        l, ph_matmul(l, ph_insert_axis(l, x, -2), windows(&b, step->operands[1], -2), NULL), -2, 0);
    return step->operands[2] ? ph_binary(l, PH_MAP_ADD, sums, step->operands[2]) : sums;
}
