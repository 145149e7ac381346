#include "ops/matrix/attend.h"

#include <math.h>

#include "ops/matrix/matmul.h"
#include "ops/nn/normalize.h"

static void check_heads(ph_lowering *l, const ph_view *q, const ph_view *k, const ph_view *v)
{
    bool keys_fit = ph_equal(ph_length(k, 0), ph_length(q, 0)) && ph_dim(k, 3) == ph_dim(q, 3) &&
                    ph_dim(k, 1) > 0 && ph_dim(q, 1) % ph_dim(k, 1) == 0;
    bool values_fit = ph_equal(ph_length(v, 0), ph_length(k, 0)) && ph_dim(v, 1) == ph_dim(k, 1) &&
                      ph_equal(ph_length(v, 2), ph_length(k, 2));
    PH_REQUIRE(l, keys_fit && values_fit,
               "as [batch, heads, positions, size], Q %s, K %s and V %s do not fit together",
               PH_SHAPE_OF(q), PH_SHAPE_OF(k), PH_SHAPE_OF(v));
}

ph_attention ph_plain_attention(ph_lowering *l, const ph_view *q, const ph_view *k,
                                const ph_view *v)
{
    check_heads(l, q, k, v);
    const ph_extents scores =
        PH_EXTENTS(ph_length(q, 0), ph_length(q, 1), ph_length(q, 2), ph_length(k, 2));
    ph_check_shape(l, &scores);
    return (ph_attention){q,
                          k,
                          v,
                          .scale = 1 / sqrt((double)ph_dim(q, 3)),
                          .softmax_type = q->type,
                          .visibility = {scores, .left = -1, .right = -1}};
}

/* Each head of b serves a group of a's. */
static const ph_view *grouped_product(ph_lowering *l, const ph_view *a, const ph_view *b)
{
    const ph_extent batch = ph_length(a, 0), rows = ph_length(a, 2);
    const int64_t heads = ph_dim(a, 1), groups = ph_dim(b, 1);
    a = ph_reshape(l, a, PH_EXTENTS(batch, groups, heads / groups, rows, ph_length(a, 3)));
    b = ph_insert_axis(l, ph_cast(l, b, a->type), 2);
    return ph_reshape(l, ph_matmul(l, a, b, NULL),
                      PH_EXTENTS(batch, heads, rows, ph_length(b, -1)));
}

/* Never in less than the scores' own precision. */
static const ph_view *softmax(ph_lowering *l, const ph_view *scores, phasor_type type)
{
    const ph_view *x = type == PHASOR_FLOAT64 ? ph_cast(l, scores, type) : scores;
    return ph_cast(l, ph_softmax(l, x, 3, 4), scores->type);
}

static const ph_view *weights_of(ph_lowering *l, const ph_attention *a, const ph_view *scores)
{
    if (!a->sinks)
        return softmax(l, scores, a->softmax_type);
    ph_extents column = scores->shape;
    column.dims[3] = ph_number(1);
    const ph_view *sinks = ph_reshape(l, a->sinks, PH_EXTENTS(column.dims[1], 1, 1));
    const ph_view *all =
        ph_concat(l, (const ph_view *[]){scores, ph_broadcast(l, sinks, column)}, 2, 3);
    return ph_slice(l, softmax(l, all, a->softmax_type), 3, 0, ph_length(scores, 3), 1);
}

/* The queries are scaled already. */
static const ph_view *attend_block(ph_lowering *l, const ph_attention *a, ph_span queries,
                                   ph_span keys, const ph_view **stages)
{
    const ph_view *q = ph_slice(l, a->q, 2, queries.first, queries.count, 1);
    const ph_view *k = ph_slice(l, a->k, 2, keys.first, keys.count, 1);
    const ph_view *scores = stages[PH_AFTER_PRODUCT] = grouped_product(l, q, ph_transposed(l, k));
    if (a->softcap > 0) {
        scores = ph_unary(l, PH_MAP_TANH, ph_with_scalar(l, PH_MAP_DIV, scores, a->softcap));
        scores = ph_with_scalar(l, PH_MAP_MUL, scores, a->softcap);
    }
    stages[PH_AFTER_SOFTCAP] = scores;
    stages[PH_AFTER_MASK] = ph_mask_scores(l, &a->visibility, scores, queries, keys);
    stages[PH_AFTER_SOFTMAX] = weights_of(l, a, stages[PH_AFTER_MASK]);
    return grouped_product(l, stages[PH_AFTER_SOFTMAX],
                           ph_slice(l, a->v, 2, keys.first, keys.count, 1));
}

/* Each block of queries meets only the keys in its reach, so a window spares most of the work. */
static const ph_view *attend_by_blocks(ph_lowering *l, const ph_attention *a)
{
    enum { LEAST_QUERIES = 256, MOST_BLOCKS = 64 };
    const ph_visibility *v = &a->visibility;
    ph_extent queries = ph_length(a->q, 2), size = queries;
    if (!v->lengths && !ph_is_streamed(l) && (v->left >= 0 || v->right >= 0))
        size = ph_larger(LEAST_QUERIES, ph_div_up(queries, MOST_BLOCKS));
    const ph_view *blocks[MOST_BLOCKS], *stages[PH_SCORE_STAGES];
    int count = 0;
    for (ph_extent first = {0}; count == 0 || ph_less(first, queries);
         first = ph_add(first, size)) {
        ph_span block = {first, ph_smaller(size, ph_sub(queries, first))};
        blocks[count++] = attend_block(l, a, block, ph_keys_in_reach(v, block), stages);
    }
    return ph_concat(l, blocks, count, 2);
}

const ph_view *ph_attend(ph_lowering *l, ph_attention a, const ph_view **stages)
{
    a.q = ph_with_scalar(l, PH_MAP_MUL, a.q, a.scale);
    if (!stages)
        return ph_zero_blind_rows(l, &a.visibility, attend_by_blocks(l, &a));
    const ph_view *y = attend_block(l, &a, (ph_span){.count = ph_length(a.q, 2)},
                                    (ph_span){.count = ph_length(a.k, 2)}, stages);
    stages[PH_AFTER_SOFTMAX] = ph_zero_blind_rows(l, &a.visibility, stages[PH_AFTER_SOFTMAX]);
    return ph_zero_blind_rows(l, &a.visibility, y);
}
