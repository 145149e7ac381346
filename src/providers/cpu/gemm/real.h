/* Products of floats and doubles: what real.c decides, and blocks.c carries out.
 *
 * A tile of y is held in registers. Each step along k loads a few vectors from a row of b, and
 * broadcasts one element of a for each row of the tile. So a may have any strides, while b and y
 * want contiguous rows: where they have none, one panel at a time goes through scratch memory. */
#ifndef PH_PROVIDERS_CPU_GEMM_REAL_H
#define PH_PROVIDERS_CPU_GEMM_REAL_H

#include "providers/cpu/gemm/product.h"
#include "simd/variant.h"

enum {
    PH_TILE_ROWS = 6,
    PH_BLOCK_ROWS = 240, /* whole tiles; with one block of depth they stay in the second cache */
    PH_BLOCK_DEPTH = 320,
    PH_ROW_DEPTH = 768
};

typedef enum ph_b_access {
    PH_B_IN_PLACE,  /* but for a last panel that ends inside a vector */
    PH_B_COPIED,    /* a panel at a time */
    PH_B_PREPACKED, /* panels of [k, width]; the last is only as many vectors wide as it needs */
    PH_B_DOTTED     /* in place by contiguous columns, with vectors along k */
} ph_b_access;

typedef struct ph_real_plan {
    const void *a, *b; /* pre-packed, or NULL */
    /* For a banded constant: the part of k outside which each tile of a's rows, or each panel of
     * b, is all zeros. Else NULL. */
    const ph_span *a_bands, *b_bands;
    ph_b_access b_access;
    bool copies_a, fetches_ahead;
    bool skips_zeros;  /* of a single row of a, where they are many */
    bool is_one_block; /* of one matrix, with no bands in a and no copy of it */
    int64_t block_depth;
    uint64_t panel_bytes, a_offset,
        scratch_bytes; /* scratch: a panel of b, one of y, a block of a */
    ph_activation activation;
    ph_product product;
} ph_real_plan;

typedef struct ph_gemm_kernels {
    int lanes, panel_width;
    ph_kernel_fn *run; /* of a ph_real_plan */
    /* Copies a strided matrix to rows `pitch` apart, filling their last vectors with zeros. */
    void (*pack)(void *to, int64_t pitch, const void *from, ph_strides strides, int64_t rows,
                 int64_t columns);
} ph_gemm_kernels;

PH_DECLARE_LAYER_VARIANTS(ph_gemm_kernels, ph_gemm_variant);

#endif
