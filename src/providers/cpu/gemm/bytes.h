/* Products of int8 and uint8: what bytes.c decides, and byte_tiles.c carries out.
 *
 * Flipping a top bit makes a unsigned and b signed. Both are packed in 32-bit words: four steps of
 * k for VNNI, and else two as int16, since x86's older instruction for bytes would saturate. The
 * zero points come in at the end, through the sums of a's rows and b's columns. All is exact. */
#ifndef PH_PROVIDERS_CPU_GEMM_BYTES_H
#define PH_PROVIDERS_CPU_GEMM_BYTES_H

#include "providers/cpu/gemm/product.h"
#include "simd/variant.h"

enum { PH_BYTE_TILE_ROWS = 6 };

/* The words of a row of a or a column of b follow these. */
enum { PH_LINE_ZERO, PH_LINE_TERM, PH_LINE_HEAD };

typedef struct ph_byte_plan {
    const uint32_t *b;  /* pre-packed panels of [PH_LINE_HEAD + words, panel_width], or NULL */
    int64_t words;      /* along k */
    int64_t a_pitch;    /* in words: whole vectors, of which one is for the head */
    uint8_t flips[2];   /* for a and b */
    size_t panel_bytes; /* scratch: a panel of b, then a task's rows of a */
    size_t scratch_bytes;
    ph_product product;
} ph_byte_plan;

typedef struct ph_byte_kernels {
    int lanes, panel_width, word_steps;
    ph_kernel_fn *run; /* of a ph_byte_plan */
    /* Packs the panel of one matrix that starts at `column`. `zeros` may be NULL. */
    void (*pack)(const ph_byte_plan *plan, uint32_t *panel, const uint8_t *b, const uint8_t *zeros,
                 int64_t column);
    const struct ph_byte_kernels *with_vnni; /* for processors that have it; may be NULL */
} ph_byte_kernels;

/* The variants for doubles are empty. */
PH_DECLARE_VARIANTS(ph_byte_kernels, ph_byte_variant);

#endif
