/* Takes long attention some rows of scores at a time: product, mask, softmax and product. The
 * scores, which grow as the square of the length, then stay in the cache and are never all held at
 * once. */
#include "plan/rewrite/rule.h"

enum { LEAST_BYTES = 16 << 20, PART_BYTES = 2 << 20, MOST_PARTS = 128 };
enum { LONGEST_CHAIN = 4, MOST_INPUTS = PH_MAP_MAX_INPUTS };

/* Of the scores, counted through all their leading axes. */
typedef struct rows {
    int64_t first, count, length;
} rows;

/* The axes before this one count a step's rows. */
static int column_axis(const ph_step *step)
{
    return step->primitive == PH_NORMALIZE ? 1 : ph_step_output(step, 0)->shape.rank - 1;
}

/* The step that makes the scores in `view`, if it can do so by rows, for this reader alone. */
static const ph_step *scorer_of(const ph_view *view, int64_t count, int64_t length)
{
    const ph_step *step = ph_producer(view);
    if (!step || (step->primitive != PH_GEMM && step->primitive != PH_MAP &&
                  step->primitive != PH_NORMALIZE))
        return NULL;
    const ph_view *scores = ph_step_output(step, 0);
    int axis = column_axis(step);
    bool suits = axis > 0 && ph_is_read_once(view) && ph_is_dense(view) &&
                 ph_equal(view->offset, 0) && view->type == scores->type &&
                 ph_count(view) == count && ph_count(scores) == count &&
                 ph_dim(scores, axis) == length &&
                 ph_pin(ph_extents_product(&scores->shape, 0, axis)) * length == count;
    return suits ? step : NULL;
}

/* Cuts the leading axes of a view, which are the result's or 1; but not from `kept` on. Gives NULL
 * unless the rows form a box. */
static const ph_view *cut(ph_lowering *l, const ph_step *step, const ph_view *view, rows part,
                          int kept)
{
    const ph_extents *shape = &ph_step_output(step, 0)->shape;
    for (int axis = column_axis(step) - 1; axis >= 0; axis--) {
        int64_t extent = ph_pin(shape->dims[axis]), start = part.first % extent;
        int64_t count = ph_min(part.count, extent);
        if (start + count > extent || (part.count > extent && part.count % extent))
            return NULL;
        if (axis < kept && ph_dim(view, axis) > 1)
            view = ph_slice(l, view, axis, start, count, 1);
        part.first /= extent;
        part.count /= count;
    }
    return view;
}

/* Emits a step again for some rows, and with it those that feed it scores. `reaches_product` is set
 * if the scores start from a product. Gives NULL if the rows do not suit the steps' shapes. */
/* NOLINTNEXTLINE(misc-no-recursion): no deeper than LONGEST_CHAIN */
static const ph_view *emit_part(ph_draft *draft, const ph_step *step, rows part, int64_t count,
                                int depth, bool *reaches_product)
{
    ph_lowering *l = &draft->lowering;
    const bool is_product = step->primitive == PH_GEMM, is_first = is_product && depth > 0;
    const int axis = column_axis(step);
    const ph_view *inputs[MOST_INPUTS], *output = cut(l, step, ph_step_output(step, 0), part, axis);
    *reaches_product |= is_first;
    for (int i = 0; output && i < step->input_count; i++) {
        const ph_view *input = step->operands[i];
        inputs[i] = input ? cut(l, step, input, part, axis - (is_product && i == 1)) : NULL;
        bool holds_scores = !is_first && depth < LONGEST_CHAIN && (!is_product || i == 0);
        const ph_step *scorer = holds_scores ? scorer_of(input, count, part.length) : NULL;
        if (!scorer)
            continue;
        const ph_view *scores = emit_part(draft, scorer, part, count, depth + 1, reaches_product);
        if (!scores)
            return NULL;
        inputs[i] = ph_reshape(l, scores, inputs[i]->shape);
    }
    return output
               ? ph_emit_like(draft, step, step->params, inputs, step->input_count, &output->shape)
               : NULL;
}

const ph_view *ph_split_attention(ph_draft *draft, ph_step *step)
{
    ph_lowering *l = &draft->lowering;
    const ph_view *scores = step->primitive == PH_GEMM ? step->operands[0] : NULL;
    if (!scores || !ph_made_by(scores, PH_NORMALIZE) || ph_is_for_device(l) ||
        ph_less(ph_byte_size(scores), LEAST_BYTES))
        return NULL;
    /* Each part is a stretch of one axis, with all that lies inside it. */
    const int64_t count = ph_count(scores), length = ph_dim(scores, -1), all = count / length;
    const int64_t wanted =
        ph_ceil_div(all, ph_min(ph_pin(ph_byte_size(scores)) / PART_BYTES, MOST_PARTS));
    int64_t inner = 1, span = 1;
    for (int axis = scores->shape.rank - 2; span <= wanted; axis--) {
        if (axis < 0)
            return NULL;
        inner = span;
        span *= ph_dim(scores, axis);
    }
    const int64_t size = ph_ceil_div(span / inner, ph_ceil_div(span, wanted)) * inner;
    PH_LIST(const ph_view *) parts = {0};
    for (rows part = {0, 0, length}; part.first < all; part.first += part.count) {
        bool reaches_product = false;
        part.count = ph_min(size, span - part.first % span);
        const ph_view *y = emit_part(draft, step, part, count, 0, &reaches_product);
        if (!y || !reaches_product)
            return NULL;
        PH_APPEND(ph_work(l), parts, ph_reshape(l, y, PH_EXTENTS(ph_size(y))));
    }
    return ph_concat(l, parts.items, (int64_t)parts.count, 0);
}
