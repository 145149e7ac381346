/* The primitives of quantised models. Only the CPU computes them. */
#ifndef PH_KERNEL_QUANTIZED_H
#define PH_KERNEL_QUANTIZED_H

#include "kernel/primitive.h"

/* ---- PH_FIT_BYTES: x -> levels, scale, zero ----
 * Spreads the 256 levels of uint8 evenly over the range of 0 and of float x, as
 * DynamicQuantizeLinear does. The scale and the zero point are scalars. No parameters. */

/* ---- PH_TRANSLATE: x, table [256] -> y, all bytes ----
 * y = table[x], by x's bits. Only a rewrite makes it. No parameters. */

#pragma GCC diagnostic push
#pragma GCC diagnostic warning "-Wpadded"

/* The operands of the products. PH_GEMM has the first five inputs. */
typedef enum ph_role {
    PH_A,
    PH_B,
    PH_ADDEND,
    PH_A_ZERO,
    PH_B_ZERO,
    PH_SCALE,
    PH_RESIDUAL,
    PH_Y,
    PH_ROLES
} ph_role;

/* ---- PH_BYTE_PRODUCT: a, b, [addend], [a_zero], [b_zero], [scale], [residual] -> y ----
 * A PH_GEMM of bytes, with the steps around it. Only a rewrite makes it.
 *
 * An int32 y holds the sums. Otherwise they go on as floats, each operation rounded by itself:
 * activation(sums * scale + addend + residual). An int32 addend is part of the sums instead. A y of
 * bytes is PH_MAP_QUANTIZE of that. The three inputs have y's shape.
 *
 * One factor may be dense and float. It stands for its PH_FIT_BYTES, whose scale multiplies
 * `scale`.
 *
 * With a spatial rank, b is [N, groups, C, ...], and stands for its patches [N, groups, C * taps,
 * positions], padded with its one zero point. That is a convolution. */
typedef struct ph_patches {
    int64_t rank;
    ph_window window;
    int64_t taps[PH_MAX_SPATIAL], positions[PH_MAX_SPATIAL];
} ph_patches;

typedef struct ph_byte_product_params {
    ph_activation activation;
    double y_scale, y_zero;
    ph_patches patches;
} ph_byte_product_params;

/* ---- PH_PACKED_GEMM: a, levels, [addend], [scale], [zero] -> y ----
 * A PH_GEMM of floats, a [M, K], by (levels - zero) * scale, which is never all in memory. Only a
 * rewrite makes it. Levels are [blocks, size, N], and y is [M, N].
 *
 * Levels are bytes or halves, and contiguous along K or along N. The blocks may go on beyond K.
 * Scale and zero are [blocks, N]; the first is float, and the second float or bytes. */
enum { PH_PACKED_SCALE = PH_ADDEND + 1, PH_PACKED_ZERO, PH_PACKED_Y };

typedef struct ph_packed_gemm_params {
    ph_activation activation;
    int64_t runs_along_n;
    int64_t has_nibbles; /* then the contiguous axis has a byte for two levels, the low one first */
} ph_packed_gemm_params;

#pragma GCC diagnostic pop

#endif
