/* PH_POOL's plan. A task takes some rows of y: for each it combines the rows of x that lie in the
 * window into one line, and then slides along that. */
#ifndef PH_PROVIDERS_CPU_CONV_POOL_H
#define PH_PROVIDERS_CPU_CONV_POOL_H

#include "kernel/provider.h"
#include "simd/variant.h"

typedef struct ph_pool_axis {
    int64_t inputs, outputs, taps, stride, dilation, pad, end_pad;
} ph_pool_axis;

typedef struct ph_pool_plan {
    ph_pool_op op;
    ph_pool_axis axes[PH_MAX_SPATIAL]; /* the last runs along rows */
    int64_t rows, task_rows;
    int64_t task_outputs, row_tasks; /* a very long row is several tasks */
    int64_t inner_begin, inner_end;  /* the outputs of a row whose windows lie wholly in x */
    bool joins_rows; /* the windows tile the rows, so that several may be taken as one */
    /* Short rows go through scratch in batches, padded to this pitch. Else it is 0. */
    int64_t pitch, batch_rows;
    size_t line_bytes;
} ph_pool_plan;

typedef struct ph_pool_kernels {
    ph_kernel_fn *run; /* of a ph_pool_plan */
} ph_pool_kernels;

PH_DECLARE_VARIANTS(ph_pool_kernels, ph_pool_variant);

#endif
