/* Products of int8 and uint8: what bytes.c decides and hands out, and byte_tiles.c computes.
 *
 * Weights are read where they lie, and a task packs what it needs into 32-bit words. With dot
 * instructions a word is four steps of k, and the zero points come in at the end, through the sums
 * of a's rows and b's columns. Otherwise it is two steps as int16, less their zero points, since
 * x86's older instruction for bytes would saturate. All sums are exact. */
#ifndef PH_PROVIDERS_CPU_QUANTIZED_BYTES_H
#define PH_PROVIDERS_CPU_QUANTIZED_BYTES_H

#include "providers/cpu/gemm/product.h"
#include "simd/variant.h"

enum { PH_BYTE_TILE_ROWS = 6 };

/* The words of a row of a, or of a column of b, follow these. */
enum { PH_LINE_ZERO, PH_LINE_TERM, PH_LINE_HEAD };

typedef struct ph_byte_plan {
    ph_product product;
    phasor_type types[PH_ROLES];
    int64_t words;   /* along k */
    int64_t a_pitch; /* in words */
    ph_activation activation;
    float y_scale, y_zero;
} ph_byte_plan;

/* Where b's rows lie: row k starts at channel k / tap_count, plus the offset of tap k % tap_count.
 */
typedef struct ph_byte_rows {
    const uint8_t *first;
    int64_t channel_pitch, tap_count;
    const int64_t *taps;
    int64_t column_stride;
    const uint8_t *end; /* of the memory that may be read */
} ph_byte_rows;

/* Some rows and columns of one matrix. */
typedef struct ph_byte_block {
    const ph_byte_plan *plan;
    char *at[PH_ROLES]; /* each operand but b at the block's first row and column, or NULL */
    ph_byte_rows b;
    int64_t rows, columns;
    float fitted_scale; /* 1, unless a factor was float */
    uint32_t *a_words;  /* [rows, a_pitch] */
    uint32_t *panel;    /* [PH_LINE_HEAD + words, rounded up to the lanes; panel_width] */
} ph_byte_block;

typedef struct ph_byte_kernels {
    int lanes, panel_width, word_steps;
    void (*pack_a)(const ph_byte_block *block);
    void (*multiply)(const ph_byte_block *block); /* after that */
    const struct ph_byte_kernels *with_dots;      /* may be NULL */
} ph_byte_kernels;

PH_DECLARE_FLOAT_VARIANTS(ph_byte_kernels, ph_byte_variant);

#endif
