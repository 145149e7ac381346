/* A pass of PH_REDUCE, which reduces axis 0 of each tile. The tile's operands are x and y. */
#ifndef PH_PROVIDERS_CPU_REDUCE_PASS_H
#define PH_PROVIDERS_CPU_REDUCE_PASS_H

#include "providers/cpu/tile/tiles.h"
#include "simd/variant.h"

/* The state of a tile function. */
typedef struct ph_pass {
    int64_t from[PH_TILE_RANK], to[PH_TILE_RANK]; /* strides in bytes */
    int64_t divisor;                              /* of each result, for a mean; else 1 */
    ph_reduce_op op;                              /* not MEAN */
    phasor_type from_type, to_type;
} ph_pass;

/* Tiles for `columns` have no more than one and a half times this along axis 1. */
enum { PH_PASS_COLUMNS = 512 };

/* For reals, by operation. */
typedef struct ph_pass_loops {
    ph_tile_fn *rows[PH_REDUCE_MAX + 1];    /* x is adjacent along axis 0 */
    ph_tile_fn *columns[PH_REDUCE_MAX + 1]; /* any strides, best if adjacent along axis 1 */
} ph_pass_loops;

PH_DECLARE_FITTED_VARIANTS(ph_pass_loops, ph_vector_passes);

/* The ARG forms, likewise. Columns must be shorter than 2^31. */
typedef struct ph_search_loops {
    ph_tile_fn *rows, *columns;
} ph_search_loops;

PH_DECLARE_FITTED_VARIANTS(ph_search_loops, ph_vector_searches);

/* Integers and bools, and the ARG forms for any type, strides and length. */
ph_tile_fn ph_widened_pass;

#endif
