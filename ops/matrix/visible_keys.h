/* Which keys each query attends to: causality, windows, padding and mask. */
#ifndef PH_OPS_MATRIX_VISIBLE_KEYS_H
#define PH_OPS_MATRIX_VISIBLE_KEYS_H

#include "lower/lower.h"

typedef struct ph_span {
    ph_extent first, count;
} ph_span;

typedef struct ph_visibility {
    ph_extents scores;   /* [batch, heads, queries, keys] */
    ph_extent past;      /* the position of the first query, unless there are `lengths` */
    int64_t left, right; /* how far from its position a query sees; -1 for no bound */
    /* int64 [batch, 1, 1, 1], or NULL: the keys that are no padding. The queries end with them. */
    const ph_view *lengths;
    const ph_view *mask; /* real, of rank 4 and with every key, or NULL. It is added to scores. */
} ph_visibility;

/* The keys that some of these queries may see, as far as shapes alone tell. */
ph_span ph_keys_in_reach(const ph_visibility *v, ph_span queries);
/* Adds the mask to a block of scores, and minus infinity where a key is hidden. */
const ph_view *ph_mask_scores(ph_lowering *l, const ph_visibility *v, const ph_view *scores,
                              ph_span queries, ph_span keys);
/* Zeros in each row of `rows` [batch, heads, queries, any] whose query sees no key at all. */
const ph_view *ph_zero_blind_rows(ph_lowering *l, const ph_visibility *v, const ph_view *rows);

#endif
