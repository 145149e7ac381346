/* The forms in which steps reach along time. Each step here pads its own input, as it would in a
 * whole run, and the padding becomes a step of its own. */
#include <math.h>
#include <string.h>

#include "kernel/recurrent.h"
#include "plan/pipeline/staging.h"
#include "plan/rewrite/rule.h"

/* At least `extent`, and the same for every length if that can be. */
static ph_extent ample(ph_extent extent)
{
    enum { GENEROUS = 2048 };
    const int64_t most = ph_most(extent);
    return ph_larger(extent, ph_follows_length(extent) ? 2 * ph_max(extent.example, GENEROUS)
                                                       : ph_max(most, 0));
}

const ph_view *ph_zero_extended(ph_lowering *l, const ph_view *x, int axis, int64_t before,
                                ph_extent length)
{
    const ph_extent lack = ph_sub(length, ph_add(ph_length(x, axis), before));
    const ph_extent after = ph_follows_length(lack) ? ph_larger(lack, 0) : ample(lack);
    return ph_slice(l, ph_pad_axis(l, x, axis, before, after, PH_PAD_CONSTANT), axis, 0, length, 1);
}

static const ph_view *repeated(ph_lowering *l, const ph_view *value, const ph_view *like, int axis,
                               ph_extent count)
{
    ph_extents shape = like->shape;
    shape.dims[axis] = count;
    return ph_broadcast(l, value, shape);
}

/* The same with any other margins, which are joined to it. */
static const ph_view *extended(ph_lowering *l, const ph_view *x, int axis, int64_t before,
                               ph_extent length, ph_pad_mode mode, const ph_view *fill)
{
    if (mode == PH_PAD_CONSTANT && !fill)
        return ph_zero_extended(l, x, axis, before, length);
    const ph_extent count = ph_length(x, axis), last = ph_sub(count, 1);
    const ph_extent after = ample(ph_sub(length, ph_add(count, before)));
    const ph_view *pieces[] = {NULL, x, NULL};
    ph_rely_on_order(ph_number(mode == PH_PAD_REFLECT ? before + 1 : 1), count);
    if (mode == PH_PAD_WRAP) {
        pieces[0] = ph_slice(l, x, axis, ph_sub(count, before), before, 1);
        pieces[2] = ph_slice(l, x, axis, 0, after, 1);
    } else if (mode == PH_PAD_REFLECT) {
        pieces[0] = ph_slice(l, x, axis, before, before, -1);
        pieces[2] = ph_slice(l, x, axis, ph_sub(last, 1), after, -1);
    } else {
        const bool is_edge = mode == PH_PAD_EDGE;
        pieces[0] =
            repeated(l, is_edge ? ph_slice(l, x, axis, 0, 1, 1) : fill, x, axis, ph_number(before));
        pieces[2] = repeated(l, is_edge ? ph_slice(l, x, axis, last, 1, 1) : fill, x, axis, after);
    }
    return ph_slice(l, ph_concat(l, pieces, 3, axis), axis, 0, length, 1);
}

static const ph_view *form_pad(ph_lowering *l, const ph_step *step, int time)
{
    const ph_view *x = step->operands[0], *y = ph_step_output(step, 0);
    const ph_pad_mode mode = (ph_pad_mode)(*(const int64_t *)step->params);
    ph_extent before[PH_MAX_RANK] = {0}, after[PH_MAX_RANK] = {0};
    if (ph_time_axis(x) != time || ph_follows_length(step->extents[time]))
        return NULL;
    for (int axis = 0; axis < x->shape.rank; axis++) {
        if (axis == time)
            continue;
        before[axis] = step->extents[axis];
        after[axis] = ph_sub(ph_length(y, axis), ph_add(ph_length(x, axis), before[axis]));
    }
    const ph_view *fill = ph_step_input(step, 1);
    return extended(l, ph_pad(l, x, before, after, mode, fill), time, ph_pin(step->extents[time]),
                    ph_length(y, time), mode, fill);
}

/* A step like this one, on another first input and with another length. */
static const ph_view *again(ph_draft *draft, const ph_step *step, const void *params,
                            const ph_view *x, int time, ph_extent length)
{
    const ph_view *inputs[] = {x, ph_step_input(step, 1), ph_step_input(step, 2)};
    ph_extents shape = ph_step_output(step, 0)->shape;
    shape.dims[time] = length;
    return ph_emit_like(draft, step, params, inputs, step->input_count, &shape);
}

static ph_extent under_windows(const ph_window *window, int axis, int64_t taps, ph_extent count)
{
    return ph_add(ph_mul(ph_sub(count, 1), window->strides[axis]),
                  (taps - 1) * window->dilations[axis] + 1);
}

static const ph_view *form_conv(const ph_staging *s, const ph_step *step, int time)
{
    const ph_view *partitioned = ph_partition_filter(s, step);
    if (partitioned)
        return partitioned;
    ph_draft *draft = s->draft;
    ph_conv_params params = *(const ph_conv_params *)step->params;
    const ph_extent count = ph_length(ph_step_output(step, 0), time);
    const ph_view *x = ph_zero_extended(
        &draft->lowering, step->operands[0], time, params.window.pads[time - 2],
        under_windows(&params.window, time - 2, ph_dim(step->operands[1], time), count));
    params.window.pads[time - 2] = 0;
    return again(draft, step, &params, x, time, count);
}

/* The share of each window that lies on `length` positions, after `before` that do not count. */
static const ph_view *covered_share(ph_lowering *l, const ph_pool_params *pool, const ph_view *y,
                                    int time, int64_t before, ph_extent length)
{
    const int axis = time - 2;
    const ph_pool_params params = {
        PH_POOL_MEAN,
        {{pool->window.strides[axis]}, {pool->window.dilations[axis]}, {0}},
        .taps = {pool->taps[axis]}};
    const ph_extent count = ph_length(y, time);
    const ph_view *ones =
        ph_zero_extended(l, ph_broadcast(l, ph_scalar(l, y->type, 1), PH_EXTENTS(1, 1, length)), 2,
                         before, under_windows(&pool->window, axis, pool->taps[axis], count));
    const ph_view *share =
        ph_emit(l, &(ph_emission){PH_POOL, PH_PARAMS(params), PH_INPUTS(ones),
                                  PH_OUTPUT(y->type, PH_EXTENTS(1, 1, count))})[0];
    for (int later = time + 1; later < y->shape.rank; later++)
        share = ph_insert_axis(l, share, -1);
    while (share->shape.rank > y->shape.rank)
        share = ph_pick(l, share, 0, 0);
    return share;
}

static const ph_view *form_pool(ph_draft *draft, const ph_step *step, int time)
{
    ph_lowering *l = &draft->lowering;
    ph_pool_params params = *(const ph_pool_params *)step->params;
    const int axis = time - 2;
    const ph_view *x = step->operands[0];
    const int64_t before = params.window.pads[axis];
    const ph_extent count = ph_length(ph_step_output(step, 0), time);
    const ph_extent reached = under_windows(&params.window, axis, params.taps[axis], count);
    const bool counts_pads = params.op == PH_POOL_PADDED_MEAN;
    const ph_extent counted =
        ph_add(ph_length(x, time), counts_pads ? before + params.end_pads[axis] : 0);
    const int64_t uncounted = counts_pads ? 0 : before;
    const ph_view *fill = params.op == PH_POOL_MAX ? ph_scalar(l, x->type, -INFINITY) : NULL;
    params.window.pads[axis] = params.end_pads[axis] = 0;
    const ph_view *y =
        again(draft, step, &params, extended(l, x, time, before, reached, PH_PAD_CONSTANT, fill),
              time, count);
    if (params.op < PH_POOL_MEAN || (!uncounted && ph_most(ph_sub(reached, counted)) <= 0))
        return y;
    return ph_binary(l, PH_MAP_DIV, y, covered_share(l, &params, y, time, uncounted, counted));
}

/* An input that is spread over `span` outputs, `hop` after the last, completes `hop` of them. So
 * each turn looks back at the inputs that reach those, and no unfinished sum is kept. `first` is
 * the parameter that says where the result starts. */
static const ph_view *form_spread(ph_draft *draft, const ph_step *step, int time,
                                  const void *params, int64_t hop, int64_t span, int64_t *first)
{
    ph_lowering *l = &draft->lowering;
    const ph_extent count = ph_length(ph_step_output(step, 0), time);
    const int64_t earlier = (span - 1) / hop, empty = ph_ceil_div(ph_max(-*first, 0), hop);
    const int64_t skipped = *first + empty * hop;
    const ph_extent turns = ph_div_up(ph_add(count, skipped), hop);
    const ph_view *x =
        ph_zero_extended(l, step->operands[0], time, earlier + empty, ph_add(turns, earlier));
    *first = earlier * hop;
    return ph_slice(l, again(draft, step, params, x, time, ph_mul(turns, hop)), time, skipped,
                    count, 1);
}

static const ph_view *form_transposed(ph_draft *draft, const ph_step *step, int time)
{
    ph_conv_params params = *(const ph_conv_params *)step->params;
    ph_window *window = &params.window;
    const int64_t span = (ph_dim(step->operands[1], time) - 1) * window->dilations[time - 2] + 1;
    return form_spread(draft, step, time, &params, window->strides[time - 2], span,
                       &window->pads[time - 2]);
}

static const ph_view *form_overlap_add(ph_draft *draft, const ph_step *step, int time)
{
    ph_overlap_add_params params = *(const ph_overlap_add_params *)step->params;
    return form_spread(draft, step, time, &params, params.hop, ph_dim(step->operands[0], -1),
                       &params.first);
}

/* A stretch of time that is replaced is a join. So is one that ends in a remainder's worth of one
 * value, with the excess left off. */
static const ph_view *form_join(ph_lowering *l, const ph_step *step, int time)
{
    const int count = step->input_count;
    const ph_view *y = ph_step_output(step, 0), *last = step->operands[count - 1];
    ph_extent start;
    if (!ph_is_stretch(step, count - 1, time, &start))
        return NULL;
    const ph_extent length = ph_length(last, time), end = ph_add(start, length);
    const ph_view *first = step->operands[0];
    if (count == 2 && ph_is_certainly(ph_size(first), ph_size(y))) {
        first = ph_reshape(l, first, y->shape);
        const ph_view *pieces[] = {
            ph_slice(l, first, time, 0, start, 1), last,
            ph_slice(l, first, time, end, ph_sub(ph_length(y, time), end), 1)};
        return ph_concat(l, pieces, 3, time);
    }
    if (ph_is_number(length) || ph_follows_length(length) || ph_moves_along(last, time) ||
        !ph_pieces_are_disjoint(step))
        return NULL;
    const ph_view **pieces =
        ph_region_copy(ph_work(l), step->operands, (size_t)count * sizeof(void *));
    pieces[count - 1] = repeated(l, ph_slice(l, last, time, 0, 1, 1), last, time, ample(length));
    return ph_slice(l, ph_concat(l, pieces, count, time), time, 0, ph_length(y, time), 1);
}

/* Exporters may say that each sequence is as long as the signal. */
static void drop_full_lengths(ph_draft *draft, ph_step *step)
{
    const ph_view *inputs[PH_RECURRENT_INPUTS], *lengths = step->operands[PH_RECURRENT_LENGTHS];
    const ph_extent *elements = lengths ? ph_traced_elements(&draft->lowering, lengths) : NULL;
    const int time = (int)((const ph_recurrent_params *)step->params)->batch_major;
    if (!elements)
        return;
    for (int64_t i = 0; i < ph_count(lengths); i++)
        if (!ph_is_certainly(elements[i], ph_length(step->operands[PH_RECURRENT_X], time)))
            return;
    memcpy(inputs, step->operands, sizeof inputs);
    inputs[PH_RECURRENT_LENGTHS] = NULL;
    ph_draft_replace(draft, step,
                     &(ph_emission){PH_RECURRENT, step->params, step->params_size, .inputs = inputs,
                                    PH_RECURRENT_INPUTS},
                     NULL);
}

static const ph_view *form_of(const ph_staging *s, ph_step *step)
{
    ph_draft *draft = s->draft;
    if (step->primitive == PH_RECURRENT)
        drop_full_lengths(draft, step);
    const int time = ph_time_axis(ph_step_output(step, 0));
    const ph_view *x = ph_step_input(step, 0), *w = ph_step_input(step, 1);
    if (time < 0 || !x)
        return NULL;
    const bool slides = ph_time_axis(x) == time && (!w || ph_time_axis(w) == -1);
    switch (step->primitive) {
    case PH_PAD:
        return form_pad(&draft->lowering, step, time);
    case PH_ASSEMBLE:
        return form_join(&draft->lowering, step, time);
    case PH_CONV:
        return slides && w && time >= 2 ? form_conv(s, step, time) : NULL;
    case PH_POOL:
        return slides && time >= 2 ? form_pool(draft, step, time) : NULL;
    case PH_CONV_TRANSPOSE:
        return slides && w && time >= 2 ? form_transposed(draft, step, time) : NULL;
    case PH_OVERLAP_ADD:
        return slides && time == x->shape.rank - 2 ? form_overlap_add(draft, step, time) : NULL;
    default:
        return NULL;
    }
}

/* With NULL for the rule, each step's own form. */
static void apply(const ph_staging *s, ph_rule *rule)
{
    ph_draft *draft = s->draft;
    ph_lowering *l = &draft->lowering;
    for (size_t i = 0; i < draft->steps.count; i++) {
        ph_step *step = draft->steps.items[i];
        l->node = step->node;
        l->rewrites = step->rewrites;
        /* A new step must never be merged with one that reads it. */
        l->emitted = (ph_table){0};
        const ph_view *form = !ph_is_live(step) ? NULL
                              : rule            ? rule(draft, step)
                                                : form_of(s, step);
        if (form)
            ph_substitute(draft, step, form);
    }
    ph_draft_schedule(draft);
}

void ph_use_streaming_forms(const ph_staging *s)
{
    apply(s, ph_find_overlap_add);
    apply(s, ph_attend_in_band);
    apply(s, NULL);
}
