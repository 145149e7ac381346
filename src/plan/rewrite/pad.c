/* Padding that need not be written out. */
#include "plan/rewrite/quantized.h"

/* A view of a padded tensor, as a view of the tensor itself with padding around it. */
typedef struct unpadded {
    ph_view view;
    ph_extent before[PH_MAX_RANK], after[PH_MAX_RANK];
} unpadded;

static ph_pad_mode mode_of(const ph_step *pad)
{
    return (ph_pad_mode) * (const int64_t *)pad->params;
}

/* At every length, so that no remainder gets a plan of its own. */
static bool is_none(ph_extent amount)
{
    return ph_is_number(amount) && ph_equal(amount, 0);
}

static bool unpad(const ph_view *view, const ph_step *pad, unpadded *result)
{
    const ph_extent *before = pad->extents;
    const ph_view *x = pad->operands[0];
    ph_walk walk;
    if (!ph_find_walk(view, &ph_step_output(pad, 0)->shape, &walk))
        return false;
    *result = (unpadded){.view = *view};
    for (int d = 0; d < x->shape.rank; d++) {
        const ph_extent ahead = ph_larger(ph_sub(before[d], walk.low[d]), 0);
        const ph_extent behind =
            ph_larger(ph_sub(ph_add(walk.high[d], 1), ph_add(before[d], x->shape.dims[d])), 0);
        const ph_extent both = ph_add(ahead, behind);
        walk.origin[d] = ph_add(walk.origin[d], ph_sub(ahead, before[d]));
        if (is_none(both))
            continue;
        int axis = ph_only_mover(view, &walk, d);
        if (axis < 0 || !ph_equal(walk.steps[axis], 1) || !ph_less(both, view->shape.dims[axis]))
            return false;
        result->before[axis] = ahead;
        result->after[axis] = behind;
        result->view.shape.dims[axis] = ph_sub(view->shape.dims[axis], both);
    }
    result->view = ph_walk_over(&result->view, &walk, x);
    return true;
}

static bool pads_only(const unpadded *found, int from, int to, bool may_pad_before)
{
    for (int axis = 0; axis < found->view.shape.rank; axis++) {
        bool is_free = axis >= from && axis < to;
        if (!ph_is_number(found->before[axis]) ||
            (!is_none(found->before[axis]) && !(is_free && may_pad_before)) ||
            (!is_none(found->after[axis]) && !is_free))
            return false;
    }
    return true;
}

/* A table that is padded to the signal's length, as relative positions are, is mostly zeros. */
static const ph_view *multiply_unpadded(ph_draft *draft, const ph_step *step)
{
    ph_lowering *l = &draft->lowering;
    const ph_view *a = step->operands[0], *b = step->operands[1];
    const ph_step *pad = b->buffer->varies ? b->buffer->producer : NULL;
    const int rank = b->shape.rank;
    unpadded found;
    if (!pad || pad->primitive != PH_PAD || mode_of(pad) != PH_PAD_CONSTANT ||
        ph_step_input(pad, 1) || step->input_count != 3 || step->operands[2] ||
        pad->operands[0]->type != b->type || !unpad(b, pad, &found) ||
        ph_less(ph_size(b), ph_mul(ph_size(&found.view), 4)))
        return NULL;
    for (int axis = 0; axis < rank - 2; axis++)
        if (!is_none(found.before[axis]) || !is_none(found.after[axis]))
            return NULL;
    b = ph_keep_view(l, &found.view);
    a = ph_slice(l, a, -1, found.before[rank - 2], ph_length(b, -2), 1);
    return ph_pad_axis(l, ph_matmul(l, a, b, NULL), -1, found.before[rank - 1],
                       found.after[rank - 1], PH_PAD_CONSTANT);
}

/* Convolutions and transforms supply their own zeros. */
const ph_view *ph_fold_pad(ph_draft *draft, ph_step *step)
{
    ph_lowering *l = &draft->lowering;
    if (step->primitive == PH_GEMM)
        return multiply_unpadded(draft, step);
    if (step->primitive != PH_CONV && step->primitive != PH_FFT)
        return NULL;
    const ph_step *pad = ph_made_by(step->operands[0], PH_PAD);
    unpadded found;
    if (!pad || mode_of(pad) != PH_PAD_CONSTANT || ph_step_input(pad, 1) ||
        !unpad(step->operands[0], pad, &found))
        return NULL;
    int rank = found.view.shape.rank;
    const ph_view *inputs[] = {ph_keep_view(l, &found.view), ph_step_input(step, 1),
                               ph_step_input(step, 2)};
    const ph_extents *shape = &ph_step_output(step, 0)->shape;
    if (step->primitive == PH_CONV) {
        if (!pads_only(&found, 2, rank, true))
            return NULL;
        ph_conv_params conv = *(const ph_conv_params *)step->params;
        for (int axis = 2; axis < rank; axis++)
            conv.window.pads[axis - 2] += ph_pin(found.before[axis]);
        return ph_emit_like(draft, step, &conv, inputs, 3, shape);
    }
    const ph_fft_params *fft = step->params;
    if (!pads_only(&found, rank - 2, rank - 1, false))
        return NULL;
    if (inputs[1] && (fft->kind == PH_FFT_FORWARD || fft->kind == PH_FFT_REAL_TO_COMPLEX))
        inputs[1] =
            ph_slice(l, inputs[1], 0, 0, ph_smaller(ph_length(inputs[0], -2), fft->length), 1);
    return ph_emit_like(draft, step, fft, inputs, 3, shape);
}

/* What stands for 0 in a factor: its zero point, if it has one. */
static bool fills_with_zero(ph_lowering *l, const ph_view *fill, const ph_view *zero)
{
    double filled = 0;
    return (!fill || ph_known_scalar(l, fill, &filled)) && ph_is_all(l, zero, filled);
}

/* So do those of bytes. Zeros make no difference to the range of a float factor. */
const ph_view *ph_fold_byte_pad(ph_draft *draft, ph_step *step)
{
    enum { SPATIAL = 3 };
    ph_lowering *l = &draft->lowering;
    ph_byte_product_params params = ph_byte_params_of(step);
    const ph_step *pad = params.patches.rank ? ph_made_by(step->operands[PH_B], PH_PAD) : NULL;
    unpadded found;
    if (!pad || mode_of(pad) != PH_PAD_CONSTANT ||
        !fills_with_zero(l, ph_step_input(pad, 1), step->operands[PH_B_ZERO]) ||
        !unpad(step->operands[PH_B], pad, &found) ||
        !pads_only(&found, SPATIAL, found.view.shape.rank, true))
        return NULL;
    const ph_view *inputs[PH_Y], *y = ph_step_output(step, 0);
    for (int i = 0; i < PH_Y; i++)
        inputs[i] = i == PH_B ? ph_keep_view(l, &found.view) : step->operands[i];
    for (int axis = 0; axis < params.patches.rank; axis++)
        params.patches.window.pads[axis] += ph_pin(found.before[SPATIAL + axis]);
    return ph_byte_product(l, &params, step->extents, inputs, (ph_result){y->type, y->shape});
}

/* Frames of a signal that is padded along its length alone. */
typedef struct framing {
    const ph_step *fft, *pad;
    ph_walk walk;
    int time_axis;  /* of the signal */
    int frame_axis; /* of the transform */
    ph_extent length;
    int64_t before, after, origin, hop, span;
} framing;

static bool find_framing(const ph_step *step, framing *f)
{
    const ph_view *x = step->operands[0];
    *f = (framing){.fft = step, .pad = ph_made_by(x, PH_PAD), .frame_axis = x->shape.rank - 3};
    if (!f->pad || f->frame_axis < 0 || !ph_is_read_once(x))
        return false;
    const ph_extents *padded = &ph_step_output(f->pad, 0)->shape,
                     *bare = &f->pad->operands[0]->shape;
    if (mode_of(f->pad) == PH_PAD_WRAP || !ph_find_walk(x, padded, &f->walk))
        return false;
    f->time_axis = f->walk.along[f->frame_axis];
    if (f->time_axis < 0 || !ph_equal(f->walk.steps[f->frame_axis + 1], 1))
        return false;
    for (int axis = 0; axis < x->shape.rank; axis++)
        if ((f->walk.along[axis] == f->time_axis) !=
            (axis == f->frame_axis || axis == f->frame_axis + 1))
            return false;
    for (int d = 0; d < bare->rank; d++)
        if (d != f->time_axis && !ph_equal(bare->dims[d], padded->dims[d]))
            return false;
    f->length = bare->dims[f->time_axis];
    const ph_extent before = f->pad->extents[f->time_axis], origin = f->walk.origin[f->time_axis];
    const ph_extent after = ph_sub(padded->dims[f->time_axis], ph_add(before, f->length));
    f->before = ph_pin(before);
    f->after = ph_pin(after);
    f->origin = ph_pin(origin);
    f->hop = ph_pin(f->walk.steps[f->frame_axis]);
    f->span = ph_dim(x, -2);
    return f->hop > 0;
}

/* Transforms frames `first` up to `end`, of a signal that starts at `start` in the padded one. */
static const ph_view *transform_frames(ph_draft *draft, const framing *f, const ph_view *signal,
                                       ph_extent start, ph_extent first, ph_extent end)
{
    ph_walk walk = f->walk;
    walk.origin[f->time_axis] = ph_sub(ph_add(ph_mul(first, f->hop), f->origin), start);
    ph_view frames = ph_walk_over(f->fft->operands[0], &walk, signal);
    ph_extents shape = ph_step_output(f->fft, 0)->shape;
    frames.shape.dims[f->frame_axis] = shape.dims[f->frame_axis] = ph_sub(end, first);
    const ph_view *inputs[] = {ph_keep_view(&draft->lowering, &frames), ph_step_input(f->fft, 1),
                               ph_step_input(f->fft, 2)};
    return ph_emit_like(draft, f->fft, f->fft->params, inputs, 3, &shape);
}

/* A long signal is transformed where it lies. Only the frames at its ends read padded copies. */
const ph_view *ph_pad_ends_only(ph_draft *draft, ph_step *step)
{
    enum { LEAST_BYTES = 1 << 20, TILE = 16 };
    ph_lowering *l = &draft->lowering;
    framing f;
    if (step->primitive != PH_FFT || !ph_made_by(step->operands[0], PH_PAD) ||
        ph_less(step->operands[0]->buffer->size, LEAST_BYTES) || !find_framing(step, &f))
        return NULL;
    /* Enough of the signal for the outermost frames and for what a reflection repeats. */
    const int64_t edge = f.before + f.after + f.origin + f.span + (TILE + 1) * f.hop;
    if (ph_less(f.length, 8 * edge))
        return NULL;
    const ph_extent none = {0}, frames = ph_length(step->operands[0], f.frame_axis);
    const ph_extent head =
        ph_number(ph_round_up(ph_ceil_div(ph_max(f.before - f.origin, 0), f.hop), TILE));
    const ph_extent inside = ph_div(ph_add(f.length, f.before - f.origin - f.span), f.hop);
    const ph_extent tail = ph_smaller(ph_add(inside, 1), frames),
                    last_edge = ph_sub(f.length, edge);
    if (!ph_less(head, tail))
        return NULL;

    const ph_view *x = f.pad->operands[0], *ends[2];
    for (int side = 0; side < 2; side++) {
        ph_extent amounts[2][PH_MAX_RANK] = {{{0}}};
        amounts[side][f.time_axis] = ph_number(side ? f.after : f.before);
        ends[side] = ph_pad(l, ph_slice(l, x, f.time_axis, side ? last_edge : none, edge, 1),
                            amounts[0], amounts[1], mode_of(f.pad), ph_step_input(f.pad, 1));
    }
    const ph_view *parts[] = {
        transform_frames(draft, &f, ends[0], none, none, head),
        transform_frames(draft, &f, x, ph_number(f.before), head, tail),
        transform_frames(draft, &f, ends[1], ph_add(last_edge, f.before), tail, frames)};
    return ph_concat(l, parts, 3, f.frame_axis);
}
