/* GroupQueryAttention, whose cache holds its own number of positions for each row of the batch.
 * Those numbers are lengths of the plan, so only keys that are in use are read. */
#include "ops/fused/operands.h"
#include "ops/matrix/heads.h"

enum { Q, K, V, PAST_KEY, PAST_VALUE, LAST_KEYS, TOTAL, COSINES, POSITIONS = 9, BIAS, SINKS };
enum { PARTS = V + 1 };

/* The tensors are by heads. All that are not NULL begin with the batch, or with 1 for all of it. */
typedef struct layer {
    const ph_view *parts[PARTS], *past[PARTS], *positions, *bias;
    ph_extent total, capacity; /* the most keys in use, and the room for them in the present */
    bool is_first;             /* the prompt, which starts at position 0 and may end in padding */
} layer;

static void read_parts(ph_lowering *l, const ph_view **parts)
{
    const ph_view *q = ph_ranked_input(l, Q, 3);
    if (ph_has_input(l, K) || ph_has_input(l, V)) {
        parts[Q] = ph_by_heads(l, q, "Q", "num_heads");
        for (int part = K; part <= V; part++) {
            const ph_extents shape = PH_EXTENTS(ph_length(q, 0), ph_length(q, 1),
                                                ph_length(ph_ranked_input(l, part, 3), 2));
            (void)ph_input_like(l, part, Q);
            parts[part] = ph_by_heads(l, ph_shaped_input(l, part, shape), part == K ? "K" : "V",
                                      "kv_num_heads");
        }
        return;
    }
    const int64_t heads = ph_required_attr(l, "num_heads", PH_ATTRIBUTE_INT)->i;
    const int64_t groups = ph_required_attr(l, "kv_num_heads", PH_ATTRIBUTE_INT)->i;
    const int64_t all = ph_checked_add(l, heads, ph_checked_mul(l, 2, groups));
    PH_REQUIRE(l, heads > 0 && groups > 0 && ph_dim(q, 2) % all == 0,
               "the packed input %s does not hold %" PRId64 " heads of Q, and %" PRId64
               " each of K and V",
               PH_SHAPE_OF(q), heads, groups);
    q = ph_split_heads(l, q, all);
    parts[Q] = ph_slice(l, q, 1, 0, heads, 1);
    parts[K] = ph_slice(l, q, 1, heads, groups, 1);
    parts[V] = ph_slice(l, q, 1, heads + groups, groups, 1);
}

static layer read_layer(ph_lowering *l, ph_extent total)
{
    layer n = {.total = total};
    read_parts(l, n.parts);
    const ph_view *q = n.parts[Q];
    const bool has_past = ph_has_input(l, PAST_KEY) || ph_has_input(l, PAST_VALUE);
    const ph_extent held = has_past ? ph_length(ph_ranked_input(l, PAST_KEY, 4), 2) : ph_number(0);
    for (int part = K; has_past && part <= V; part++) {
        ph_extents shape = n.parts[part]->shape;
        shape.dims[2] = held;
        (void)ph_input_like(l, PAST_KEY + part - K, Q);
        n.past[part] = ph_shaped_input(l, PAST_KEY + part - K, shape);
    }
    const ph_extent count = ph_length(q, 2);
    PH_REQUIRE(l, !ph_less(total, count) && !ph_less(ph_add(held, count), total),
               "total_sequence_length is %" PRId64 ", but there are %" PRId64
               " new positions, and %" PRId64 " in the cache",
               total.example, count.example, held.example);
    n.capacity = ph_larger(total, held);
    n.is_first = ph_equal(total, count);
    if (ph_attr_int(l, "do_rotary", 0) && ph_has_input(l, POSITIONS) && !n.is_first)
        n.positions = ph_position_ids(l, POSITIONS, q);
    n.bias = ph_attention_bias(l, BIAS, PH_EXTENTS(ph_length(q, 0), ph_length(q, 1), count, total));
    return n;
}

static const ph_view *rows_of(ph_lowering *l, const ph_view *x, ph_span rows)
{
    return ph_equal(ph_length(x, 0), 1) ? x : ph_slice(l, x, 0, rows.first, rows.count, 1);
}

static const ph_view *any_rows_of(ph_lowering *l, const ph_view *x, ph_span rows)
{
    return x ? rows_of(l, x, rows) : NULL;
}

static layer layer_of_rows(ph_lowering *l, layer n, ph_span rows)
{
    for (int part = Q; part < PARTS; part++) {
        n.parts[part] = rows_of(l, n.parts[part], rows);
        n.past[part] = any_rows_of(l, n.past[part], rows);
    }
    n.positions = any_rows_of(l, n.positions, rows);
    n.bias = any_rows_of(l, n.bias, rows);
    return n;
}

/* Of its position ids, a prompt takes only the very first, and counts up from that. */
static ph_rotations rotations_of(ph_lowering *l, const layer *n, ph_extent earlier)
{
    const ph_view *q = n->parts[Q];
    const int64_t pairs = ph_dim(ph_ranked_input(l, COSINES, 2), 1);
    PH_REQUIRE(l, pairs <= ph_dim(q, 3) / 2,
               "cos_cache turns %" PRId64 " pairs, but a head has %" PRId64 " elements", pairs,
               ph_dim(q, 3));
    const ph_rotations caches = ph_read_rotations(l, COSINES, 2, pairs);
    if (!ph_has_input(l, POSITIONS))
        return ph_rotations_from(l, caches, earlier, ph_length(q, 2));
    if (n->positions)
        return ph_rotations_at(l, caches, n->positions);
    const ph_view *ids = ph_input_of(l, POSITIONS, PH_INDICES);
    const ph_view *first = ph_pick(l, ph_reshape(l, ids, PH_EXTENTS(ph_size(ids))), 0, 0);
    return ph_rotations_at(
        l, caches,
        ph_binary(l, PH_MAP_ADD, ph_iota(l, ph_length(q, 2)), ph_cast(l, first, PHASOR_INT64)));
}

/* The earlier keys or values, the new ones, and zeros up to the capacity. */
static const ph_view *present(ph_lowering *l, const layer *n, int part, ph_extent earlier)
{
    const ph_view *x = n->parts[part], *past = n->past[part] ? n->past[part] : x;
    ph_extents unused = x->shape;
    unused.dims[2] = ph_sub(n->capacity, ph_add(earlier, ph_length(x, 2)));
    const ph_view *pieces[] = {ph_slice(l, past, 2, 0, earlier, 1), x,
                               ph_zeros(l, x->type, &unused)};
    return ph_concat(l, pieces, PH_COUNT(pieces), 2);
}

static void read_options(ph_lowering *l, ph_attention *a)
{
    const int64_t window = ph_attr_int(l, "local_window_size", -1);
    const bool is_causal = ph_attr_int(l, "causal", 1);
    PH_REQUIRE(l, window == -1 || (window > 0 && is_causal),
               "'local_window_size' is %" PRId64 ", but must be -1, or positive with 'causal'",
               window);
    /* The window counts the query's own position. */
    a->visibility.left = window < 0 || window > PH_MAX_ELEMENTS ? -1 : window - 1;
    a->visibility.right = is_causal ? 0 : -1;
    a->softcap = ph_attr_float(l, "softcap", 0);
    const ph_extents heads = PH_EXTENTS(ph_length(a->q, 1));
    if (ph_has_input(l, SINKS)) {
        (void)ph_input_like(l, SINKS, Q);
        a->sinks = ph_shaped_input(l, SINKS, heads);
    } else if (ph_attr_int(l, "smooth_softmax", 0) == 1) {
        a->sinks = ph_zeros(l, a->q->type, &heads);
    }
}

/* Gives the node's three outputs, for rows whose keys all end at position `last`. */
static void attend_up_to(ph_lowering *l, layer n, ph_extent last, const ph_view **results)
{
    const ph_extent count = ph_length(n.parts[Q], 2);
    const ph_extent least = n.is_first ? ph_number(0) : ph_sub(count, 1);
    const ph_extent end = n.bias && !n.is_first ? n.total : n.capacity;
    PH_REQUIRE(l, !ph_less(last, least) && ph_less(last, end),
               "seqlens_k has %" PRId64 ", but must be from %" PRId64 " to %" PRId64, last.example,
               least.example, end.example - 1);
    const ph_extent earlier = n.is_first ? ph_number(0) : ph_sub(last, least);
    const ph_extent keys = ph_smaller(ph_add(last, 1), ph_add(earlier, count));
    if (ph_attr_int(l, "do_rotary", 0)) {
        const ph_rotations by = rotations_of(l, &n, earlier);
        for (int part = Q; part <= K; part++)
            n.parts[part] =
                ph_rotate(l, n.parts[part], by, ph_attr_int(l, "rotary_interleaved", 0));
    }
    for (int part = K; part <= V; part++) {
        results[part] = present(l, &n, part, earlier);
        n.parts[part] = ph_slice(l, results[part], 2, 0, keys, 1);
    }
    ph_attention a = ph_fused_attention(l, n.parts[Q], n.parts[K], n.parts[V]);
    read_options(l, &a);
    a.visibility.past = earlier;
    a.visibility.mask = n.bias ? ph_slice(l, n.bias, 3, 0, keys, 1) : NULL;
    results[Q] = ph_join_heads(l, ph_attend(l, a, NULL));
}

static void lower_group_query_attention(ph_lowering *l)
{
    (void)ph_input_of(l, LAST_KEYS, PH_INDICES);
    (void)ph_input_of(l, TOTAL, PH_INDICES);
    const ph_extent_list lasts = ph_input_extents(l, LAST_KEYS);
    const ph_extent total = ph_input_extent(l, TOTAL);
    const layer whole = read_layer(l, total);
    const int64_t batch = ph_dim(whole.parts[Q], 0);
    PH_REQUIRE(l, batch > 0 && lasts.count == batch,
               "seqlens_k has %" PRId64 " elements, for a batch of %" PRId64, lasts.count, batch);

    /* Neighbouring rows of one length go together, and mostly that is all of them. */
    const ph_view **pieces = ph_region_alloc(ph_work(l), batch * PARTS * sizeof(void *));
    int64_t count = 0;
    for (int64_t first = 0, end = 0; first < batch; first = end, count++) {
        while (end < batch && ph_equal(lasts.values[end], lasts.values[first]))
            end++;
        const ph_span rows = {ph_number(first), ph_number(end - first)};
        const ph_view *results[PARTS];
        attend_up_to(l, layer_of_rows(l, whole, rows), lasts.values[first], results);
        for (int part = Q; part < PARTS; part++)
            pieces[part * batch + count] = results[part];
    }
    for (int part = Q; part < PARTS; part++)
        ph_output(l, part, ph_concat(l, pieces + part * batch, count, 0));
}

static const char *group_query_refusal(const ph_node *node)
{
    return ph_has_input_from(node, SINKS + 1)
               ? "scales of its cache, weights that normalise Q and K, or query_seqlens"
               : NULL;
}

const ph_operator ph_group_query_operators[] = {
    {"GroupQueryAttention", 1, 7, 12, 3, PH_FLOATS, PH_FUSED(lower_group_query_attention),
     .refusal = group_query_refusal},
    {0},
};
