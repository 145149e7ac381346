#include "ops/matrix/visible_keys.h"

#include <math.h>

#include "ops/tensor/operands.h"

enum { QUERIES = 2, KEYS };

ph_span ph_keys_in_reach(const ph_visibility *v, ph_span queries)
{
    const ph_extent position = ph_add(v->past, queries.first);
    ph_extent first = {0}, end = v->scores.dims[KEYS];
    if (!v->lengths && v->right >= 0)
        end = ph_smaller(ph_add(position, ph_add(queries.count, v->right)), end);
    if (!v->lengths && v->left >= 0)
        first = ph_clamped(ph_sub(position, v->left), 0, end);
    return (ph_span){first, ph_sub(end, first)};
}

/* A query sees the keys from `first` up to `end`. Each is int64 that broadcasts to
 * [batch, 1, queries, 1], or NULL for no bound. */
typedef struct bounds {
    const ph_view *first, *end;
} bounds;

static const ph_view *plus(ph_lowering *l, const ph_view *x, ph_extent amount)
{
    return ph_binary(l, PH_MAP_ADD, x, ph_extent_scalar(l, PHASOR_INT64, amount));
}

/* Counted from `first_key`, so that blocks along a window share one table. With `lengths` it is 0.
 */
static bounds bounds_of(ph_lowering *l, const ph_visibility *v, ph_span queries,
                        ph_extent first_key)
{
    const ph_view *positions = ph_insert_axis(l, ph_iota(l, queries.count), 1);
    if (v->lengths)
        positions = ph_binary(l, PH_MAP_ADD, positions, v->lengths);
    ph_extent offset = ph_sub(queries.first, first_key);
    offset = v->lengths ? ph_sub(offset, v->scores.dims[QUERIES]) : ph_add(offset, v->past);
    bounds b = {v->left < 0 ? NULL : plus(l, positions, ph_sub(offset, v->left)), v->lengths};
    if (v->right >= 0) {
        const ph_view *end = plus(l, positions, ph_add(offset, v->right + 1));
        b.end = b.end ? ph_binary(l, PH_MAP_MIN, b.end, end) : end;
    }
    return b;
}

const ph_view *ph_mask_scores(ph_lowering *l, const ph_visibility *v, const ph_view *scores,
                              ph_span queries, ph_span keys)
{
    if (v->mask) {
        const ph_view *mask = ph_broadcast(l, v->mask, v->scores);
        mask = ph_slice(l, mask, QUERIES, queries.first, queries.count, 1);
        scores =
            ph_binary(l, PH_MAP_ADD, scores, ph_slice(l, mask, KEYS, keys.first, keys.count, 1));
    }
    bounds b = bounds_of(l, v, queries, keys.first);
    const ph_view *key = ph_iota(l, keys.count);
    const ph_view *hidden = ph_scalar(l, scores->type, -INFINITY);
    if (b.first)
        scores = ph_select(l, ph_binary(l, PH_MAP_LESS, key, b.first), hidden, scores);
    return b.end ? ph_select(l, ph_binary(l, PH_MAP_LESS, key, b.end), scores, hidden) : scores;
}

/* How many of the keys before each bound the mask lets through. Counting once along each of the
 * mask's rows spares a table of every query against every key. */
static const ph_view *open_keys_before(ph_lowering *l, const ph_visibility *v, const ph_view *bound)
{
    const ph_extent keys = v->scores.dims[KEYS];
    bound = ph_binary(l, PH_MAP_MIN, bound, ph_extent_scalar(l, PHASOR_INT64, keys));
    bound = ph_with_scalar(l, PH_MAP_MAX, bound, 0);
    if (!v->mask)
        return bound;
    const ph_view *open =
        ph_unary(l, PH_MAP_NOT, ph_with_scalar(l, PH_MAP_EQUAL, v->mask, -INFINITY));
    open = ph_pad_axis(l, open, KEYS, 1, 0, PH_PAD_CONSTANT);
    open = ph_cast(l, open, ph_less(keys, 1 << 24) ? PHASOR_FLOAT32 : PHASOR_FLOAT64);
    ph_scan_params scan = {PH_REDUCE_SUM, KEYS, false};
    const ph_view *counts = ph_emit(l, &(ph_emission){PH_SCAN, PH_PARAMS(scan), PH_INPUTS(open),
                                                      PH_OUTPUT(open->type, open->shape)})[0];
    ph_extents shape = ph_broadcast_shapes(l, &counts->shape, &bound->shape);
    counts = ph_broadcast(l, counts, shape);
    shape.dims[KEYS] = ph_number(1);
    return ph_take_along(l, counts, ph_broadcast(l, bound, shape), KEYS);
}

/* A bool for each query, or NULL if each of them sees a key. */
static const ph_view *blind_queries(ph_lowering *l, const ph_visibility *v)
{
    const ph_extent queries = v->scores.dims[QUERIES], keys = v->scores.dims[KEYS];
    if (!v->mask && !v->lengths &&
        ph_less(0, ph_keys_in_reach(v, (ph_span){ph_sub(queries, 1), ph_number(1)}).count))
        return NULL;
    bounds b = bounds_of(l, v, (ph_span){.count = queries}, ph_number(0));
    if (v->mask && !b.first && !b.end)
        return ph_with_scalar(l, PH_MAP_EQUAL, ph_reduce(l, PH_REDUCE_MAX, v->mask, 1U << KEYS),
                              -INFINITY);
    const ph_view *first = b.first ? b.first : ph_int_scalar(l, PHASOR_INT64, 0);
    const ph_view *end = b.end ? b.end : ph_extent_scalar(l, PHASOR_INT64, keys);
    return ph_binary(l, PH_MAP_LESS_EQUAL, open_keys_before(l, v, end),
                     open_keys_before(l, v, first));
}

const ph_view *ph_zero_blind_rows(ph_lowering *l, const ph_visibility *v, const ph_view *rows)
{
    const ph_view *blind = ph_is_empty(rows) ? NULL : blind_queries(l, v);
    return blind ? ph_select(l, blind, ph_scalar(l, rows->type, 0), rows) : rows;
}
