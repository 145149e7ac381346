/* Attention and RotaryEmbedding. Both work on [batch, heads, positions, size]. */
#include <math.h>

#include "ops/matrix/matmul.h"

/* Splits the last axis of [batch, positions, heads * size]; rank 4 has its heads already. */
static const ph_view *by_heads(ph_lowering *l, const ph_view *x, const char *name,
                               const char *heads_attribute)
{
    PH_REQUIRE(l, x->shape.rank == 3 || x->shape.rank == 4,
               "%s has shape %s, but must have rank 3 or 4", name, PH_SHAPE_OF(x));
    if (x->shape.rank == 4)
        return x;
    int64_t heads = ph_required_attr(l, heads_attribute, PH_ATTRIBUTE_INT)->i;
    PH_REQUIRE(l, heads > 0 && ph_dim(x, 2) % heads == 0,
               "'%s' is %" PRId64 ", which does not divide the last axis of %s, of shape %s",
               heads_attribute, heads, name, PH_SHAPE_OF(x));
    x = ph_reshape(l, x, PH_SHAPE(ph_dim(x, 0), ph_dim(x, 1), heads, ph_dim(x, 2) / heads));
    return ph_move_axis(l, x, 2, 1);
}

static const ph_view *with_rank_of_input(ph_lowering *l, const ph_view *y)
{
    if (ph_input(l, 0)->shape.rank == 4)
        return y;
    return ph_reshape(l, ph_move_axis(l, y, 1, 2),
                      PH_SHAPE(ph_dim(y, 0), ph_dim(y, 2), ph_dim(y, 1) * ph_dim(y, 3)));
}

/* ---- Attention ---- */

enum { QUERY, KEY, VALUE, MASK, PAST_KEY, PAST_VALUE, VALID_KEYS };
enum { AFTER_PRODUCT, AFTER_SOFTCAP, AFTER_MASK, AFTER_SOFTMAX };

/* The keys or values with their past, which is also the output of the same number. */
static const ph_view *with_past(ph_lowering *l, int index, int past_index)
{
    const ph_view *x = by_heads(l, ph_input(l, index), index == KEY ? "K" : "V", "kv_num_heads");
    if (ph_has_input(l, past_index))
        x = ph_concat(l, (const ph_view *[]){ph_input_like(l, past_index, index), x}, 2, 2);
    ph_output_as(l, index, x, ph_input_type(l, index));
    return x;
}

/* Each head of b serves a group of a's. */
static const ph_view *grouped_product(ph_lowering *l, const ph_view *a, const ph_view *b)
{
    int64_t batch = ph_dim(a, 0), heads = ph_dim(a, 1), groups = ph_dim(b, 1), rows = ph_dim(a, 2);
    a = ph_reshape(l, a, PH_SHAPE(batch, groups, heads / groups, rows, ph_dim(a, 3)));
    b = ph_insert_axis(l, ph_cast(l, b, a->type), 2);
    return ph_reshape(l, ph_matmul(l, a, b, NULL), PH_SHAPE(batch, heads, rows, ph_dim(b, -1)));
}

static const ph_view *bias_of(ph_lowering *l, const ph_view *allowed, phasor_type type)
{
    return ph_select(l, allowed, ph_scalar(l, type, 0), ph_scalar(l, type, -INFINITY));
}

static const ph_view *given_mask(ph_lowering *l, const ph_view *scores)
{
    const ph_view *mask = ph_input(l, MASK);
    mask =
        mask->type == PHASOR_BOOL ? bias_of(l, mask, scores->type) : ph_cast(l, mask, scores->type);
    if (mask->shape.rank > 0 && ph_dim(mask, -1) < ph_dim(scores, -1)) {
        int64_t before[PH_MAX_RANK] = {0}, after[PH_MAX_RANK] = {0};
        after[mask->shape.rank - 1] = ph_dim(scores, -1) - ph_dim(mask, -1);
        mask = ph_pad(l, mask, before, after, PH_PAD_CONSTANT, ph_scalar(l, mask->type, -INFINITY));
    }
    return ph_broadcast(l, mask, scores->shape);
}

static const ph_view *hide_keys_from(ph_lowering *l, const ph_view *scores, const ph_view *ends)
{
    const ph_view *allowed = ph_binary(l, PH_MAP_LESS, ph_iota(l, ph_dim(scores, -1)), ends);
    return ph_binary(l, PH_MAP_ADD, scores, bias_of(l, allowed, scores->type));
}

static const ph_view *masked(ph_lowering *l, const ph_view *scores)
{
    if (ph_has_input(l, MASK))
        scores = ph_binary(l, PH_MAP_ADD, scores, given_mask(l, scores));
    if (ph_attr_int(l, "is_causal", 0)) {
        int64_t past = ph_has_input(l, PAST_KEY) ? ph_dim(ph_input(l, PAST_KEY), 2) : 0;
        const ph_view *queries = ph_insert_axis(l, ph_iota(l, ph_dim(scores, 2)), 1);
        scores =
            hide_keys_from(l, scores, ph_with_scalar(l, PH_MAP_ADD, queries, (double)past + 1));
    }
    if (ph_has_input(l, VALID_KEYS)) {
        const ph_view *valid = ph_input_of(l, VALID_KEYS, PH_TYPE(INT64));
        int64_t batch = ph_dim(scores, 0);
        PH_REQUIRE(l, ph_shape_equal(&valid->shape, &PH_SHAPE(batch)),
                   "nonpad_kv_seqlen has shape %s, but the batch is %" PRId64, PH_SHAPE_OF(valid),
                   batch);
        scores = hide_keys_from(l, scores, ph_reshape(l, valid, PH_SHAPE(batch, 1, 1, 1)));
    }
    return scores;
}

/* Never in less than the scores' own precision. */
static const ph_view *softmax(ph_lowering *l, const ph_view *scores)
{
    phasor_type type = ph_attr_type(l, "softmax_precision", scores->type);
    ph_shape rows = PH_SHAPE(ph_shape_product(&scores->shape, 0, 3), ph_dim(scores, 3), 1);
    const ph_view *x =
        ph_reshape(l, type == PHASOR_FLOAT64 ? ph_cast(l, scores, type) : scores, rows);
    ph_normalize_params params = {.op = PH_SOFTMAX};
    const ph_view *y =
        ph_emit(l, &(ph_emission){PH_NORMALIZE, PH_PARAMS(params), PH_INPUTS(x, NULL, NULL),
                                  PH_OUTPUT(x->type, rows)})[0];
    return ph_reshape(l, ph_cast(l, y, scores->type), scores->shape);
}

static void check_heads(ph_lowering *l, const ph_view *q, const ph_view *k, const ph_view *v)
{
    bool keys_fit = ph_dim(k, 0) == ph_dim(q, 0) && ph_dim(k, 3) == ph_dim(q, 3) &&
                    ph_dim(k, 1) > 0 && ph_dim(q, 1) % ph_dim(k, 1) == 0;
    bool values_fit = ph_dim(v, 0) == ph_dim(k, 0) && ph_dim(v, 1) == ph_dim(k, 1) &&
                      ph_dim(v, 2) == ph_dim(k, 2);
    PH_REQUIRE(l, keys_fit && values_fit,
               "as [batch, heads, positions, size], Q %s, K %s and V %s do not fit together",
               PH_SHAPE_OF(q), PH_SHAPE_OF(k), PH_SHAPE_OF(v));
}

static void lower_attention(ph_lowering *l)
{
    (void)ph_input_like(l, KEY, QUERY);
    (void)ph_input_of(l, VALUE, PH_FLOATS);
    PH_REQUIRE(l, ph_has_input(l, PAST_KEY) == ph_has_input(l, PAST_VALUE),
               "past_key and past_value must be given together");
    int64_t shown = ph_attr_int(l, "qk_matmul_output_mode", AFTER_PRODUCT);
    PH_REQUIRE(l, shown >= AFTER_PRODUCT && shown <= AFTER_SOFTMAX,
               "'qk_matmul_output_mode' is %" PRId64 ", but must be from 0 to 3", shown);
    const ph_view *q = by_heads(l, ph_input(l, QUERY), "Q", "q_num_heads");
    const ph_view *k = with_past(l, KEY, PAST_KEY), *v = with_past(l, VALUE, PAST_VALUE);
    check_heads(l, q, k, v);

    double scale = ph_attr_float(l, "scale", 1 / sqrt((double)ph_dim(q, 3)));
    double softcap = ph_attr_float(l, "softcap", 0);
    const ph_view *stages[AFTER_SOFTMAX + 1];
    const ph_view *scores = stages[AFTER_PRODUCT] =
        grouped_product(l, ph_with_scalar(l, PH_MAP_MUL, q, scale), ph_transposed(l, k));
    if (softcap > 0) {
        scores = ph_unary(l, PH_MAP_TANH, ph_with_scalar(l, PH_MAP_DIV, scores, softcap));
        scores = ph_with_scalar(l, PH_MAP_MUL, scores, softcap);
    }
    stages[AFTER_SOFTCAP] = scores;
    stages[AFTER_MASK] = masked(l, scores);
    stages[AFTER_SOFTMAX] = softmax(l, stages[AFTER_MASK]);
    ph_output(l, 0, with_rank_of_input(l, grouped_product(l, stages[AFTER_SOFTMAX], v)));
    ph_output(l, 3, stages[shown]);
}

/* ---- RotaryEmbedding ---- */

/* The cosines (input 1) or sines (2) for x, as [batch, 1, positions, pairs]. */
static const ph_view *rotations(ph_lowering *l, int index, const ph_view *x, int64_t pairs)
{
    const ph_view *cache = ph_input_like(l, index, 0);
    int rank = ph_has_input(l, 3) ? 2 : 3;
    PH_REQUIRE(l, cache->shape.rank == rank && ph_dim(cache, -1) == pairs,
               "%s has shape %s, but must have rank %d and end in %" PRId64,
               index == 1 ? "cos_cache" : "sin_cache", PH_SHAPE_OF(cache), rank, pairs);
    if (ph_has_input(l, 3))
        cache = ph_take(l, cache, ph_input_of(l, 3, PH_TYPE(INT64)), 0);
    return ph_insert_axis(l, ph_broadcast(l, cache, PH_SHAPE(ph_dim(x, 0), ph_dim(x, 2), pairs)),
                          1);
}

static void lower_rotary_embedding(ph_lowering *l)
{
    const ph_view *x = by_heads(l, ph_input(l, 0), "X", "num_heads");
    int64_t size = ph_dim(x, 3), rotated = ph_attr_int(l, "rotary_embedding_dim", 0);
    if (rotated == 0)
        rotated = size;
    PH_REQUIRE(l, rotated >= 0 && rotated <= size && rotated % 2 == 0,
               "cannot rotate %" PRId64 " of each head's %" PRId64 " elements in pairs", rotated,
               size);
    int64_t pairs = rotated / 2;
    const ph_view *cosines = rotations(l, 1, x, pairs), *sines = rotations(l, 2, x, pairs);

    bool interleaved = ph_attr_int(l, "interleaved", 0);
    const ph_view *re = ph_slice(l, x, 3, 0, pairs, interleaved ? 2 : 1);
    const ph_view *im = ph_slice(l, x, 3, interleaved ? 1 : pairs, pairs, interleaved ? 2 : 1);
    const ph_view *parts[] = {ph_binary(l, PH_MAP_SUB, ph_binary(l, PH_MAP_MUL, re, cosines),
                                        ph_binary(l, PH_MAP_MUL, im, sines)),
                              ph_binary(l, PH_MAP_ADD, ph_binary(l, PH_MAP_MUL, re, sines),
                                        ph_binary(l, PH_MAP_MUL, im, cosines))};
    int axis = interleaved ? 4 : 3;
    for (int i = 0; i < 2; i++)
        parts[i] = ph_insert_axis(l, parts[i], axis);
    ph_shape shape = x->shape;
    shape.dims[3] = rotated;
    const ph_view *pieces[] = {ph_reshape(l, ph_concat(l, parts, 2, axis), shape),
                               ph_slice(l, x, 3, rotated, size - rotated, 1)};
    ph_output(l, 0, with_rank_of_input(l, rotated < size ? ph_concat(l, pieces, 2, 3) : pieces[0]));
}

const ph_operator ph_attention_operators[] = {
    {"Attention", 23, 3, 7, 4, PH_FLOATS, PH_WIDENS, .lower = lower_attention},
    {"RotaryEmbedding", 23, 3, 4, 1, PH_FLOATS, PH_WIDENS, .lower = lower_rotary_embedding},
    {0}};
