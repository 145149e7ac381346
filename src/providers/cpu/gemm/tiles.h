/* The innermost loops of a product of reals, for one instruction set and precision. */
#ifndef PH_PROVIDERS_CPU_GEMM_TILES_H
#define PH_PROVIDERS_CPU_GEMM_TILES_H

#include "providers/cpu/gemm/real.h"
#include "simd/vector.h"

enum {
    PANEL_VECTORS = VECTOR_REGISTERS / 8,
    PANEL_WIDTH = PANEL_VECTORS * LANES,
    MAX_TILE_VECTORS = 8,
    MASKS_ARE_FREE = VECTOR_BITS == 512
};

/* Some vectors of columns: y = activation(a b + addend). Strides count elements. */
typedef struct strip {
    const real *a, *b, *addend; /* the addend may be NULL, or y */
    real *y;
    int64_t depth;
    const uint16_t
        *picks; /* for one row: the only steps along k to take, `depth` of them; or NULL */
    ph_strides a_strides;
    int64_t b_step, b_panel;   /* to b's next row, and to its next panel */
    ph_strides addend_strides; /* the column stride is 0 or 1 */
    int64_t y_row;
    size_t last_lanes; /* of y and the addend, if MASKS_ARE_FREE; else they are whole vectors */
    const ph_activation *activation; /* may be NULL */
    /* In a large product: the next strip's rows of b, of which each tile fetches a few. Else NULL.
     */
    const real *ahead;
    int64_t ahead_step, ahead_rows;
} strip;

/* Computes rows from `row` up to `end`, which are a whole number of its tiles. */
typedef void tile_fn(const strip *s, int64_t row, int64_t end);

/* By rows and vectors, each less one. Only tiles of few rows are wider than a panel. */
extern tile_fn *const PH_VARIANT(ph_gemm_tiles)[PH_TILE_ROWS][MAX_TILE_VECTORS];

/* For an a with contiguous rows, and a b with contiguous columns that are `b_step` apart. It reads
 * only `columns` of b. */
void PH_VARIANT(ph_gemm_dots)(const strip *s, int64_t rows, int64_t columns);

/* ph_gemm_kernels.pack, and its inverse. */
void PH_VARIANT(ph_gemm_pack)(void *to, int64_t pitch, const void *from, ph_strides strides,
                              int64_t rows, int64_t columns);
void PH_VARIANT(ph_gemm_unpack)(real *to, ph_strides strides, const real *from, int64_t pitch,
                                int64_t rows, int64_t columns);

#endif
