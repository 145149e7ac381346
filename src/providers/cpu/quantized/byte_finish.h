/* What becomes of a product's sums. */
#ifndef PH_PROVIDERS_CPU_QUANTIZED_BYTE_FINISH_H
#define PH_PROVIDERS_CPU_QUANTIZED_BYTE_FINISH_H

#include "providers/cpu/quantized/bytes.h"
#include "simd/integer.h"

/* A panel is as wide as a vector of bytes. */
enum { VECTORS = 4, WIDTH = VECTORS * LANES };

/* Some rows of a panel. Sums are unsigned, so that they wrap. */
typedef struct ph_byte_sums {
    const uint32_t *b_head; /* [PH_LINE_HEAD, WIDTH] */
    const uint32_t *sums;   /* [rows, WIDTH] */
    int64_t row, rows, column, width;
    bool lack_zero_points;
} ph_byte_sums;

void PH_VARIANT(ph_finish_byte_sums)(const ph_byte_block *block, const ph_byte_sums *part);

#endif
