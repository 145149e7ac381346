/* ONNX Runtime's MultiHeadAttention, and its Attention and QAttention, which project first. */
#include <float.h>

#include "ops/fused/operands.h"
#include "ops/matrix/heads.h"
#include "ops/matrix/matmul.h"
#include "ops/tensor/operands.h"

enum { Q, K, V, PARTS };
enum { NO_INPUT = INT16_MAX };

/* ---- What they share ---- */

/* A vector holds where the keys of each row of the batch end. If it is twice the batch, their
 * starts follow. If it is three times that and two, offsets follow that only a GPU needs. */
static const ph_view *keys_in_bounds(ph_lowering *l, const ph_view *bounds, ph_extent batch,
                                     ph_extent keys)
{
    const ph_extent count = ph_length(bounds, 0);
    const bool has_starts = ph_equal(count, ph_mul(batch, 2));
    PH_REQUIRE(l,
               has_starts || ph_equal(count, batch) || ph_equal(count, ph_add(ph_mul(batch, 3), 2)),
               "the mask has shape %s, which does not suit a batch of %" PRId64,
               PH_SHAPE_OF(bounds), batch.example);
    bounds = ph_reshape(l, ph_cast(l, bounds, PHASOR_INT64), PH_EXTENTS(count, 1, 1, 1));
    const ph_view *key = ph_iota(l, keys);
    const ph_view *open = ph_binary(l, PH_MAP_LESS, key, ph_slice(l, bounds, 0, 0, batch, 1));
    if (!has_starts)
        return open;
    const ph_view *starts = ph_slice(l, bounds, 0, batch, batch, 1);
    return ph_binary(l, PH_MAP_AND, open, ph_binary(l, PH_MAP_LESS_EQUAL, starts, key));
}

/* Bools [batch, 1, 1 or queries, keys] for the keys that are no padding; NULL for all of them. */
static const ph_view *open_keys(ph_lowering *l, int index, const ph_extents *scores)
{
    if (!ph_has_input(l, index))
        return NULL;
    const ph_view *mask = ph_input_of(l, index, PH_INDICES);
    const ph_extent batch = scores->dims[0], keys = scores->dims[3];
    if (mask->shape.rank == 1)
        return keys_in_bounds(l, mask, batch, keys);
    if (mask->shape.rank > 3)
        ph_refuse(l, "the mask has shape %s, but only ranks up to 3 are supported",
                  PH_SHAPE_OF(mask));
    /* One value for all keys shifts their scores alike. */
    if (mask->shape.rank == 2 && ph_equal(ph_length(mask, 1), 1))
        return NULL;
    mask = mask->shape.rank == 3
               ? ph_shaped_input(l, index, PH_EXTENTS(batch, scores->dims[2], keys))
               : ph_insert_axis(l, ph_shaped_input(l, index, PH_EXTENTS(batch, keys)), 1);
    return ph_binary(l, PH_MAP_LESS, ph_scalar(l, mask->type, 0), ph_insert_axis(l, mask, 1));
}

/* `parts` are by heads, and the keys and values begin with `past` earlier ones. `mask` and `bias`
 * are inputs. Padding is not hidden, but has a penalty added to its scores. */
static ph_attention masked_attention(ph_lowering *l, const ph_view *const *parts, ph_extent past,
                                     int mask, int bias)
{
    ph_attention a = ph_fused_attention(l, parts[Q], parts[K], parts[V]);
    ph_visibility *v = &a.visibility;
    v->past = past;
    v->mask = ph_attention_bias(l, bias, v->scores);
    const ph_view *open = open_keys(l, mask, &v->scores);
    if (open) {
        const double penalty = ph_attr_float(l, "mask_filter_value", -10000);
        const ph_view *padding =
            ph_select(l, open, ph_scalar(l, a.q->type, 0), ph_scalar(l, a.q->type, penalty));
        v->mask = v->mask ? ph_binary(l, PH_MAP_ADD, v->mask, padding) : padding;
    }
    const ph_extent queries = v->scores.dims[2], new_keys = ph_sub(v->scores.dims[3], past);
    if (!ph_attr_int(l, "unidirectional", 0) || ph_equal(queries, 1))
        return a;
    /* ONNX Runtime aligns the last query with the last key, and the others with the first. */
    if (ph_less(queries, new_keys))
        ph_refuse(l,
                  "'unidirectional' is not supported with %" PRId64 " new keys for %" PRId64
                  " queries",
                  new_keys.example, queries.example);
    v->right = 0;
    return a;
}

static const ph_view *joined(ph_lowering *l, const ph_view *first, const ph_view *second, int axis)
{
    return ph_concat(l, (const ph_view *[]){first, second}, 2, axis);
}

static const ph_view *by_heads(ph_lowering *l, const ph_view *x, int part)
{
    return ph_by_heads(l, x, (const char *[]){"Q", "K", "V"}[part], "num_heads");
}

/* ---- Attention and QAttention ---- */

/* Cuts [batch, positions, Q's + K's + V's]. */
static void split_projection(ph_lowering *l, const ph_view *all, const ph_view **parts)
{
    const int64_t width = ph_dim(all, 2), thirds[] = {width / 3, width / 3, width / 3};
    const ph_ints given = ph_attr_ints(l, "qkv_hidden_sizes");
    const ph_ints sizes = given.count ? given : (ph_ints){PARTS, thirds};
    int64_t at = 0;
    int part = Q;
    for (; sizes.count == PARTS && part < PARTS; part++) {
        const int64_t size = sizes.values[part];
        if (size <= 0 || size > width - at)
            break;
        parts[part] = by_heads(l, ph_slice(l, all, 2, at, size, 1), part);
        at += size;
    }
    PH_REQUIRE(l, part == PARTS && at == width,
               "the weights have %" PRId64 " columns, which are not Q, K and V of sizes %s", width,
               PH_TEXT_OF(sizes));
}

/* Of inputs. The results have the type of input `like`. */
typedef struct places {
    int like, mask, past, bias;
} places;

/* The past and the present hold keys and values as one tensor, along a new first axis. */
static void attend_to_projection(ph_lowering *l, const ph_view *projection, places at)
{
    enum { PROJECTION_BIAS = 2, PRESENT = 1 };
    const phasor_type type = ph_input_type(l, at.like);
    const ph_view *parts[PARTS];
    split_projection(l, ph_plus_row(l, PROJECTION_BIAS, at.like, projection), parts);
    ph_extent earlier = {0};
    if (ph_has_input(l, at.past) || ph_wants_output(l, PRESENT)) {
        const ph_view *present =
            joined(l, ph_insert_axis(l, parts[K], 0), ph_insert_axis(l, parts[V], 0), 0);
        if (ph_has_input(l, at.past)) {
            earlier = ph_length(ph_ranked_input(l, at.past, 5), 3);
            present = joined(l, ph_input_like(l, at.past, at.like), present, 3);
            parts[K] = ph_pick(l, present, 0, 0);
            parts[V] = ph_pick(l, present, 0, 1);
        }
        ph_output_as(l, PRESENT, present, type);
    }
    const ph_attention a = masked_attention(l, parts, earlier, at.mask, at.bias);
    ph_output_as(l, 0, ph_join_heads(l, ph_attend(l, a, NULL)), type);
}

static ph_factors projection_factors(ph_lowering *l)
{
    return ph_matmul_factors(l, ph_ranked_input(l, 0, 3), ph_ranked_input(l, 1, 2));
}

static void lower_attention(ph_lowering *l)
{
    (void)ph_input_like(l, 1, 0);
    const ph_factors factors = projection_factors(l);
    attend_to_projection(l, ph_matmul(l, factors.a, factors.b, NULL),
                         (places){.like = 0, .mask = 3, .past = 4, .bias = 5});
}

static void lower_quantized_attention(ph_lowering *l)
{
    enum { X, W, X_SCALE = 3, W_SCALE, MASK, X_ZERO, W_ZERO, PAST };
    const ph_factors factors = projection_factors(l);
    const ph_quantized x = ph_quantized_input(l, X, X_SCALE, X_ZERO, false);
    const ph_quantized w = ph_quantized_input(l, W, W_SCALE, W_ZERO, true);
    const ph_view *sums =
        ph_byte_matmul(l, (ph_byte_operands){factors.a, factors.b, NULL, x.zero, w.zero});
    const ph_view *projection = ph_scale_sums(l, sums, ph_binary(l, PH_MAP_MUL, x.scale, w.scale));
    attend_to_projection(l, projection, (places){X_SCALE, MASK, PAST, NO_INPUT});
}

/* ---- MultiHeadAttention ---- */

enum { BIAS = PARTS, KEY_MASK, SCORE_BIAS, PAST_KEY, PAST_VALUE, PAST_LENGTH };

/* Of [batch, positions, heads, parts, size], which holds the parts from `first` on. */
static const ph_view *unpacked(ph_lowering *l, int first, int part)
{
    const ph_view *x = ph_ranked_input(l, first, 5);
    x = ph_shaped_input(l, first,
                        PH_EXTENTS(ph_length(x, 0), ph_length(x, 1),
                                   ph_required_attr(l, "num_heads", PH_ATTRIBUTE_INT)->i,
                                   PARTS - first, ph_length(x, 4)));
    return ph_move_axis(l, ph_pick(l, x, 3, part - first), 2, 1);
}

/* By heads, with their biases. Keys and values that come by heads are from an earlier run, and have
 * had theirs. */
static void read_parts(ph_lowering *l, const ph_view **parts)
{
    const int last = ph_has_input(l, V) ? V : ph_has_input(l, K) ? K : Q;
    int64_t starts[PARTS + 1] = {0};
    for (int part = Q; part < PARTS; part++) {
        (void)ph_input_like(l, part < last ? part : last, Q);
        parts[part] = last < V && part >= last ? unpacked(l, last, part)
                      : part == Q              ? by_heads(l, ph_ranked_input(l, Q, 3), Q)
                                               : by_heads(l, ph_input(l, part), part);
        starts[part + 1] =
            starts[part] + ph_pin(ph_mul(ph_length(parts[part], 1), ph_length(parts[part], 3)));
    }
    if (!ph_has_input(l, BIAS))
        return;
    (void)ph_input_like(l, BIAS, Q);
    const ph_view *all = ph_shaped_input(l, BIAS, PH_EXTENTS(starts[PARTS]));
    for (int part = Q; part < PARTS; part++) {
        if (part != Q && last == V && ph_input(l, part)->shape.rank == 4)
            continue;
        const ph_view *x = parts[part];
        const ph_view *bias = ph_slice(l, all, 0, starts[part], starts[part + 1] - starts[part], 1);
        bias = ph_reshape(l, bias, PH_EXTENTS(ph_length(x, 1), 1, ph_length(x, 3)));
        parts[part] = ph_binary(l, PH_MAP_ADD, x, bias);
    }
}

static void lower_multi_head_attention(ph_lowering *l)
{
    enum { SCORES = 3 };
    const ph_view *parts[PARTS], *stages[PH_SCORE_STAGES];
    read_parts(l, parts);
    const bool has_past = ph_has_input(l, PAST_KEY) || ph_has_input(l, PAST_VALUE);
    const ph_extent earlier =
        has_past ? ph_length(ph_ranked_input(l, PAST_KEY, 4), 2) : ph_number(0);
    for (int part = K; part <= V; part++) {
        if (has_past)
            parts[part] = joined(l, ph_input_like(l, PAST_KEY + part - K, Q), parts[part], 2);
        ph_output(l, part, parts[part]);
    }
    const ph_attention a = masked_attention(l, parts, earlier, KEY_MASK, SCORE_BIAS);
    const bool shows_scores = ph_wants_output(l, SCORES);
    ph_output(l, 0, ph_join_heads(l, ph_attend(l, a, shows_scores ? stages : NULL)));
    if (shows_scores)
        ph_output(l, SCORES, ph_with_scalar(l, PH_MAP_MAX, stages[PH_AFTER_MASK], -FLT_MAX));
}

/* The inputs from `first` on serve only that. */
static const char *shared_buffer(const ph_node *node, int first)
{
    return ph_has_input_from(node, first) ? "one buffer for past and present" : NULL;
}

static const char *attention_refusal(const ph_node *node)
{
    return shared_buffer(node, 6);
}

static const char *multi_head_refusal(const ph_node *node)
{
    return shared_buffer(node, PAST_LENGTH);
}

const ph_operator ph_fused_attention_operators[] = {
    {"Attention", 1, 2, 6, 2, PH_FLOATS, PH_FUSED(lower_attention), .refusal = attention_refusal},
    {"QAttention", 1, 5, 9, 2, PH_BYTES, PH_FUSED(lower_quantized_attention)},
    {"MultiHeadAttention", 1, 1, 8, 4, PH_FLOATS, PH_FUSED(lower_multi_head_attention),
     .refusal = multi_head_refusal},
    {0},
};
