/* The loops of PH_NORMALIZE. Axis 0 of a tile is the whole of n. */
#ifndef PH_PROVIDERS_CPU_REDUCE_NORMALIZE_H
#define PH_PROVIDERS_CPU_REDUCE_NORMALIZE_H

#include "providers/cpu/tile/tiles.h"
#include "simd/variant.h"

enum { PH_NORM_X, PH_NORM_SCALE, PH_NORM_BIAS, PH_NORM_Y, PH_NORM_OPERANDS };
enum { PH_TINY_ROW = 7 };

/* The state of a tile function. */
typedef struct ph_norm {
    int64_t strides[PH_NORM_OPERANDS][PH_TILE_RANK]; /* in elements */
    int8_t places[PH_NORM_OPERANDS];                 /* among the tile's operands; -1 if absent */
    ph_normalize_op op;
    double epsilon;
} ph_norm;

/* Along one axis x and y are adjacent, and scale and bias are adjacent or constant. */
typedef struct ph_norm_loops {
    ph_tile_fn *rows;      /* axis 0 */
    ph_tile_fn *columns;   /* axis 1 */
    ph_tile_fn *tiny_rows; /* of up to PH_TINY_ROW, in one plane, with one scale and bias for all */
} ph_norm_loops;

PH_DECLARE_FITTED_VARIANTS(ph_norm_loops, ph_vector_norms);

#endif
