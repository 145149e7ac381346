/* Rotary embeddings, of x [batch, heads, positions, size]. */
#ifndef PH_OPS_MATRIX_ROTARY_H
#define PH_OPS_MATRIX_ROTARY_H

#include "lower/lower.h"

/* Each broadcasts to [batch, positions, pairs]. */
typedef struct ph_rotations {
    const ph_view *cosines, *sines;
} ph_rotations;

/* How many of each head's elements turn, in pairs: `rotary_embedding_dim`, or else all. */
int64_t ph_rotated_pairs(ph_lowering *l, const ph_view *x);
/* Input `index` and the next, which must have this rank and end in `pairs`. */
ph_rotations ph_read_rotations(ph_lowering *l, int index, int rank, int64_t pairs);
/* The rows of caches [most positions, pairs]. */
ph_rotations ph_rotations_at(ph_lowering *l, ph_rotations caches, const ph_view *positions);
/* A pair is two neighbours if `interleaved`, and else one from each half of what turns. */
const ph_view *ph_rotate(ph_lowering *l, const ph_view *x, ph_rotations by, bool interleaved);

#endif
