/* ONNX's Attention. */
#include <math.h>

#include "ops/matrix/attend.h"
#include "ops/matrix/heads.h"

enum { QUERY, KEY, VALUE, MASK, PAST_KEY, PAST_VALUE, VALID_KEYS };
enum { SCORES = 3 }; /* the output that shows a ph_score_stage */

/* The keys or values with their past, which is also the output of the same number. */
static const ph_view *with_past(ph_lowering *l, int index, int past_index)
{
    const ph_view *x = ph_by_heads(l, ph_input(l, index), index == KEY ? "K" : "V", "kv_num_heads");
    if (ph_has_input(l, past_index))
        x = ph_concat(l, (const ph_view *[]){ph_input_like(l, past_index, index), x}, 2, 2);
    ph_output_as(l, index, x, ph_input_type(l, index));
    return x;
}

/* At its own size, so that what a view merely repeats is looked at once. */
static const ph_view *read_mask(ph_lowering *l, const ph_extents *scores, phasor_type type)
{
    const ph_view *mask = ph_input(l, MASK);
    ph_extent before[4] = {0}, after[4] = {0};
    ph_extents shape = *scores;
    if (mask->shape.rank > 0)
        shape.dims[3] = ph_smaller(ph_length(mask, -1), shape.dims[3]);
    after[3] = ph_sub(scores->dims[3], shape.dims[3]);
    mask = ph_broadcast(l, mask, shape);
    for (int axis = 0; axis < 3; axis++)
        if (!ph_moves_along(mask, axis) && ph_less(1, ph_length(mask, axis)))
            mask = ph_slice(l, mask, axis, 0, 1, 1);
    const ph_view *hidden = ph_scalar(l, type, -INFINITY);
    mask = mask->type == PHASOR_BOOL ? ph_select(l, mask, ph_scalar(l, type, 0), hidden)
                                     : ph_cast(l, mask, type);
    return ph_pad(l, mask, before, after, PH_PAD_CONSTANT, hidden);
}

static int64_t window_size(ph_lowering *l, const char *name)
{
    int64_t size = ph_attr_int(l, name, -1);
    PH_REQUIRE(l, size >= -1, "'%s' is %" PRId64 ", but must be at least -1", name, size);
    return size > PH_MAX_ELEMENTS ? -1 : size;
}

static void read_visibility(ph_lowering *l, const ph_view *q, ph_visibility *v)
{
    if (ph_has_input(l, PAST_KEY))
        v->past = ph_length(ph_input(l, PAST_KEY), 2);
    v->left = window_size(l, "left_window_size");
    v->right = window_size(l, "right_window_size");
    if (ph_attr_int(l, "is_causal", 0))
        v->right = 0;
    if (ph_has_input(l, MASK))
        v->mask = read_mask(l, &v->scores, q->type);
    if (ph_has_input(l, VALID_KEYS)) {
        const ph_view *valid = ph_input_of(l, VALID_KEYS, PH_TYPE(INT64));
        const ph_extent batch = ph_length(q, 0);
        PH_REQUIRE(l, ph_extents_equal(&valid->shape, &PH_EXTENTS(batch)),
                   "nonpad_kv_seqlen has shape %s, but the batch is %" PRId64, PH_SHAPE_OF(valid),
                   batch.example);
        PH_REQUIRE(l, !ph_has_input(l, PAST_KEY), "nonpad_kv_seqlen cannot go with past_key");
        v->lengths = ph_reshape(l, valid, PH_EXTENTS(batch, 1, 1, 1));
    }
}

static void lower_attention(ph_lowering *l)
{
    (void)ph_input_like(l, KEY, QUERY);
    (void)ph_input_of(l, VALUE, PH_FLOATS);
    PH_REQUIRE(l, ph_has_input(l, PAST_KEY) == ph_has_input(l, PAST_VALUE),
               "past_key and past_value must be given together");
    const ph_view *q = ph_by_heads(l, ph_input(l, QUERY), "Q", "q_num_heads");
    const ph_view *k = with_past(l, KEY, PAST_KEY), *v = with_past(l, VALUE, PAST_VALUE);
    ph_attention a = ph_plain_attention(l, q, k, v);
    a.scale = ph_attr_float(l, "scale", a.scale);
    a.softcap = ph_attr_float(l, "softcap", 0);
    a.softmax_type = ph_attr_type(l, "softmax_precision", a.softmax_type);
    read_visibility(l, q, &a.visibility);
    const ph_view *stages[PH_SCORE_STAGES] = {0};
    const ph_view *y = ph_attend(l, a, ph_wants_output(l, SCORES) ? stages : NULL);
    ph_output(l, 0, ph_with_rank_of_input(l, y));
    ph_output(l, SCORES, stages[ph_attr_int(l, "qk_matmul_output_mode", PH_AFTER_PRODUCT)]);
}

const ph_operator ph_attention_operators[] = {
    {"Attention", 23, 3, 7, 4, PH_FLOATS, PH_WIDENS, .lower = lower_attention},
    {0},
};
