/* NumPy's rules for the operands of a matrix product, which the quantised products share. */
#ifndef PH_OPS_MATRIX_MATMUL_H
#define PH_OPS_MATRIX_MATMUL_H

#include "lower/lower.h"

typedef struct ph_factors {
    const ph_view *a, *b; /* of rank 2 or more, with equal leading axes */
    ph_extents product;   /* their product's shape */
    ph_extents result;    /* the same, without the axes that vectors were given */
} ph_factors;

ph_factors ph_matmul_factors(ph_lowering *l, const ph_view *a, const ph_view *b);
/* What Gemm gives for this node's inputs and attributes. */
const ph_view *ph_gemm_of_node(ph_lowering *l);

/* The last two axes exchanged. */
static inline const ph_view *ph_transposed(ph_lowering *l, const ph_view *matrices)
{
    return ph_move_axis(l, matrices, -1, -2);
}

#endif
