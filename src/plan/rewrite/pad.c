/* Padding that need not be written out. */
#include "plan/rewrite/rule.h"

/* A view of a padded tensor, as a view of the tensor itself with padding around it. */
typedef struct unpadded {
    ph_view view;
    int64_t before[PH_MAX_RANK], after[PH_MAX_RANK];
} unpadded;

static bool unpad(const ph_view *view, const ph_step *pad, unpadded *result)
{
    const int64_t *before = ((const ph_pad_params *)pad->params)->before;
    const ph_view *x = pad->operands[0];
    ph_walk walk;
    if (!ph_find_walk(view, &ph_step_output(pad, 0)->shape, &walk))
        return false;
    *result = (unpadded){.view = *view};
    for (int d = 0; d < x->shape.rank; d++) {
        int64_t ahead = ph_max(before[d] - walk.low[d], 0);
        int64_t behind = ph_max(walk.high[d] + 1 - before[d] - x->shape.dims[d], 0);
        walk.origin[d] += ahead - before[d];
        if (!ahead && !behind)
            continue;
        int axis = ph_only_mover(view, &walk, d);
        if (axis < 0 || walk.steps[axis] != 1 || ahead + behind >= view->shape.dims[axis])
            return false;
        result->before[axis] = ahead;
        result->after[axis] = behind;
        result->view.shape.dims[axis] -= ahead + behind;
    }
    result->view = ph_walk_over(&result->view, &walk, x);
    return true;
}

static bool pads_only(const unpadded *found, int from, int to, bool may_pad_before)
{
    for (int axis = 0; axis < found->view.shape.rank; axis++) {
        bool is_free = axis >= from && axis < to;
        if ((found->before[axis] && !(is_free && may_pad_before)) ||
            (found->after[axis] && !is_free))
            return false;
    }
    return true;
}

/* Convolutions and transforms supply their own zeros. */
const ph_view *ph_fold_pad(ph_draft *draft, ph_step *step)
{
    ph_lowering *l = &draft->lowering;
    if (step->primitive != PH_CONV && step->primitive != PH_FFT)
        return NULL;
    const ph_step *pad = ph_made_by(step->operands[0], PH_PAD);
    unpadded found;
    if (!pad || ((const ph_pad_params *)pad->params)->mode != PH_PAD_CONSTANT ||
        ph_step_input(pad, 1) || !unpad(step->operands[0], pad, &found))
        return NULL;
    int rank = found.view.shape.rank;
    const ph_view *inputs[] = {ph_keep_view(l, &found.view), ph_step_input(step, 1),
                               ph_step_input(step, 2)};
    const ph_shape *shape = &ph_step_output(step, 0)->shape;
    if (step->primitive == PH_CONV) {
        ph_conv_params conv = *(const ph_conv_params *)step->params;
        for (int axis = 2; axis < rank; axis++)
            conv.window.pads[axis - 2] += found.before[axis];
        return pads_only(&found, 2, rank, true) ? ph_emit_like(draft, step, &conv, inputs, 3, shape)
                                                : NULL;
    }
    const ph_fft_params *fft = step->params;
    if (!pads_only(&found, rank - 2, rank - 1, false))
        return NULL;
    if (inputs[1] && (fft->kind == PH_FFT_FORWARD || fft->kind == PH_FFT_REAL_TO_COMPLEX))
        inputs[1] = ph_slice(l, inputs[1], 0, 0, ph_min(ph_dim(inputs[0], -2), fft->length), 1);
    return ph_emit_like(draft, step, fft, inputs, 3, shape);
}

/* Frames of a signal that is padded along its length alone. */
typedef struct framing {
    const ph_step *fft, *pad;
    ph_walk walk;
    int time_axis;  /* of the signal */
    int frame_axis; /* of the transform */
    int64_t before, length, hop, span;
} framing;

static bool find_framing(const ph_step *step, framing *f)
{
    const ph_view *x = step->operands[0];
    *f = (framing){.fft = step, .pad = ph_made_by(x, PH_PAD), .frame_axis = x->shape.rank - 3};
    if (!f->pad || f->frame_axis < 0 || !ph_is_read_once(x))
        return false;
    const ph_shape *padded = &ph_step_output(f->pad, 0)->shape, *bare = &f->pad->operands[0]->shape;
    const ph_pad_params *params = f->pad->params;
    if (params->mode == PH_PAD_WRAP || !ph_find_walk(x, padded, &f->walk))
        return false;
    f->time_axis = f->walk.along[f->frame_axis];
    if (f->time_axis < 0 || f->walk.steps[f->frame_axis + 1] != 1)
        return false;
    for (int axis = 0; axis < x->shape.rank; axis++)
        if ((f->walk.along[axis] == f->time_axis) !=
            (axis == f->frame_axis || axis == f->frame_axis + 1))
            return false;
    for (int d = 0; d < bare->rank; d++)
        if (d != f->time_axis && bare->dims[d] != padded->dims[d])
            return false;
    f->before = params->before[f->time_axis];
    f->length = bare->dims[f->time_axis];
    f->hop = f->walk.steps[f->frame_axis];
    f->span = ph_dim(x, -2);
    return f->hop > 0;
}

/* Transforms frames `first` up to `end`, of a signal that starts at `start` in the padded one. */
static const ph_view *transform_frames(ph_draft *draft, const framing *f, const ph_view *signal,
                                       int64_t start, int64_t first, int64_t end)
{
    ph_walk walk = f->walk;
    walk.origin[f->time_axis] += first * f->hop - start;
    ph_view frames = ph_walk_over(f->fft->operands[0], &walk, signal);
    ph_shape shape = ph_step_output(f->fft, 0)->shape;
    frames.shape.dims[f->frame_axis] = shape.dims[f->frame_axis] = end - first;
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
    if (step->primitive != PH_FFT || step->operands[0]->buffer->bytes < LEAST_BYTES ||
        !find_framing(step, &f))
        return NULL;
    int64_t frames = ph_dim(step->operands[0], f.frame_axis), origin = f.walk.origin[f.time_axis];
    int64_t after = ph_dim(ph_step_output(f.pad, 0), f.time_axis) - f.before - f.length;
    /* Enough of the signal for the outermost frames and for what a reflection repeats. */
    int64_t edge = f.before + after + origin + f.span + (TILE + 1) * f.hop;
    if (8 * edge > f.length)
        return NULL;
    int64_t head = ph_round_up(ph_ceil_div(ph_max(f.before - origin, 0), f.hop), TILE);
    int64_t tail = ph_min((f.before + f.length - origin - f.span) / f.hop + 1, frames);
    if (head >= tail)
        return NULL;

    const ph_view *x = f.pad->operands[0], *ends[2];
    for (int side = 0; side < 2; side++) {
        int64_t amounts[2][PH_MAX_RANK] = {{0}};
        amounts[side][f.time_axis] = side ? after : f.before;
        ends[side] =
            ph_pad(l, ph_slice(l, x, f.time_axis, side ? f.length - edge : 0, edge, 1), amounts[0],
                   amounts[1], (ph_pad_mode)((const ph_pad_params *)f.pad->params)->mode,
                   ph_step_input(f.pad, 1));
    }
    const ph_view *parts[] = {
        transform_frames(draft, &f, ends[0], 0, 0, head),
        transform_frames(draft, &f, x, f.before, head, tail),
        transform_frames(draft, &f, ends[1], f.before + f.length - edge, tail, frames)};
    return ph_concat(l, parts, 3, f.frame_axis);
}
