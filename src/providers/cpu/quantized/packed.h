/* PH_PACKED_GEMM: a task expands a few columns of the weights into the cache, and hands them to the
 * product of floats. A few rows are multiplied as the weights go by. */
#ifndef PH_PROVIDERS_CPU_QUANTIZED_PACKED_H
#define PH_PROVIDERS_CPU_QUANTIZED_PACKED_H

#include "providers/cpu/gemm/product.h"
#include "simd/variant.h"

enum { PH_MOST_PACKED_COLUMNS = 2048 };

/* A line is a contiguous row or column of levels. */
typedef struct ph_packed_weights {
    phasor_type type; /* int4 or uint4 for nibbles */
    bool runs_along_n;
    int64_t depth, block_size;
    int64_t line_bytes, expanded_pitch; /* from each line to the next */
    ph_strides scale, zero;
    phasor_type zero_type;
} ph_packed_weights;

typedef struct ph_packed_loops {
    /* `operands` are the step's. With a contiguous row of a, `to` gets just its products with the
     * columns. */
    void (*expand)(const ph_packed_weights *weights, void *const *operands, ph_span columns,
                   const float *a, float *to);
} ph_packed_loops;

PH_DECLARE_FLOAT_VARIANTS(ph_packed_loops, ph_packed_variant);

#endif
