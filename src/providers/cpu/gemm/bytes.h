/* Products of int8 and uint8: what bytes.c decides, and byte_tiles.c carries out.
 *
 * Both factors are widened to int16, less their zero points, and multiplied two steps of k at a
 * time. That is exact, where x86's instruction for bytes would saturate. */
#ifndef PH_PROVIDERS_CPU_GEMM_BYTES_H
#define PH_PROVIDERS_CPU_GEMM_BYTES_H

#include "providers/cpu/gemm/product.h"
#include "simd/variant.h"

enum { PH_BYTE_TILE_ROWS = 4 };

typedef struct ph_byte_plan {
    const uint32_t *b;  /* pre-packed panels of [pairs, panel_width], or NULL */
    int64_t pairs;      /* of steps along k */
    int64_t a_pitch;    /* in pairs, and whole vectors */
    uint8_t flips[2];   /* for a and b: the bit that makes a signed byte unsigned, or 0 */
    size_t panel_bytes; /* scratch: a panel of b, then a task's rows of a */
    size_t scratch_bytes;
    ph_product product;
} ph_byte_plan;

typedef struct ph_byte_kernels {
    int lanes, panel_width;
    ph_kernel_fn *run; /* of a ph_byte_plan */
    /* Packs the panel of one matrix that starts at `column`. `zeros` may be NULL. */
    void (*pack)(const ph_byte_plan *plan, uint32_t *panel, const uint8_t *b, const uint8_t *zeros,
                 int64_t column);
} ph_byte_kernels;

/* The variants for doubles are empty. */
PH_DECLARE_VARIANTS(ph_byte_kernels, ph_byte_variant);

#endif
