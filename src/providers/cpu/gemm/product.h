/* A PH_GEMM step of any type, reduced to a batch of strided matrices and cut into tasks. */
#ifndef PH_PROVIDERS_CPU_GEMM_PRODUCT_H
#define PH_PROVIDERS_CPU_GEMM_PRODUCT_H

#include "kernel/provider.h"
#include "kernel/quantized.h"

typedef struct ph_strides {
    int64_t row, column;
} ph_strides;

typedef struct ph_batch_axis {
    int64_t extent, strides[PH_ROLES];
} ph_batch_axis;

typedef struct ph_product {
    int64_t m, n, k;
    int16_t operands[PH_ROLES]; /* places among the step's; -1 for one that is left out */
    int rank;                   /* of the batch */
    ph_strides strides[PH_ROLES];
    int64_t matrices;
    int64_t tasks, task_matrices, task_rows, task_columns;
    ph_batch_axis axes[PH_MAX_RANK]; /* innermost first */
} ph_product;

/* Rows or columns from `first` up to, not including, `end`. */
typedef struct ph_span {
    int64_t first, end;
} ph_span;

typedef struct ph_product_task {
    ph_span matrices, rows, columns;
} ph_product_task;

/* The context of a run's tasks. */
typedef struct ph_product_job {
    const void *plan;
    void *const *operands;
    const ph_run *run;
} ph_product_job;

ph_product ph_unfolded_product_of(const ph_bound_step *step);
/* Batch axes along which b (or a) stays the same become more rows (or columns) if strides allow. */
ph_product ph_product_of(const ph_bound_step *step);
/* To the same result as (b' a')'. */
void ph_swap_product(ph_product *product);
/* Cuts columns before rows, at multiples of the tile, in the same way for any number of threads.
 * The kernel does about `speed` multiply-adds in a cycle. */
void ph_product_split(ph_product *product, int64_t tile_rows, int64_t tile_columns, double speed);

/* NULL for an operand that is left out. */
const ph_array *ph_product_view(const ph_product *product, const ph_bound_step *step, ph_role role);
/* The batch of an operand's distinct matrices, which does not depend on the other operand. */
ph_product ph_product_distinct(const ph_product *product, ph_role role);
/* `seed` extended by all that the elements of a or b depend on. */
ph_hash ph_product_hash(ph_hash seed, const ph_product *product, const ph_bound_step *step,
                        ph_role role);
/* Makes the batch walk through an operand's distinct matrices, laid out `size` elements apart. */
void ph_product_relocate(ph_product *product, ph_role role, int64_t size);

ph_product_task ph_product_task_at(const ph_product *product, size_t task);
/* Where a matrix of the batch starts in each operand, in elements. */
void ph_product_offsets(const ph_product *product, int64_t matrix, int64_t offsets[PH_ROLES]);

/* The kernels of the family, by element type. */
ph_kernel ph_prepare_real_product(ph_planning *planning, const ph_bound_step *step);
ph_kernel ph_prepare_byte_product(ph_planning *planning, const ph_bound_step *step);
ph_kernel ph_prepare_integer_product(ph_planning *planning, const ph_bound_step *step);

#endif
