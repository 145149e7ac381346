/* Tensors as [batch, heads, positions, size], for attention and rotary embeddings. */
#ifndef PH_OPS_MATRIX_HEADS_H
#define PH_OPS_MATRIX_HEADS_H

#include "lower/lower.h"

/* Of [batch, positions, heads * size]. */
static inline const ph_view *ph_split_heads(ph_lowering *l, const ph_view *x, int64_t heads)
{
    x = ph_reshape(l, x, PH_EXTENTS(ph_length(x, 0), ph_length(x, 1), heads, ph_dim(x, 2) / heads));
    return ph_move_axis(l, x, 2, 1);
}

static inline const ph_view *ph_join_heads(ph_lowering *l, const ph_view *y)
{
    return ph_reshape(l, ph_move_axis(l, y, 1, 2),
                      PH_EXTENTS(ph_length(y, 0), ph_length(y, 2), ph_dim(y, 1) * ph_dim(y, 3)));
}

/* Splits rank 3 into as many heads as an attribute says; rank 4 has its heads already. */
static inline const ph_view *ph_by_heads(ph_lowering *l, const ph_view *x, const char *name,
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
    return ph_split_heads(l, x, heads);
}

/* Joins the heads again, if the node's first input has them joined. */
static inline const ph_view *ph_with_rank_of_input(ph_lowering *l, const ph_view *y)
{
    return ph_input(l, 0)->shape.rank == 4 ? y : ph_join_heads(l, y);
}

#endif
