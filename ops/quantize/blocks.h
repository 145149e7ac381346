/* Tensors with a scale for each block of an axis. That axis is split in two, so that the scales
 * broadcast, and nothing is made of them that is as large as the tensor. */
#ifndef PH_OPS_QUANTIZE_BLOCKS_H
#define PH_OPS_QUANTIZE_BLOCKS_H

#include "lower/quantized.h"

typedef struct ph_blocks {
    int axis;         /* not negative */
    int64_t size;     /* positive; the last block may be short */
    ph_extent length; /* of the axis */
} ph_blocks;

/* x's shape, with the number of blocks in place of the axis. */
ph_extents ph_shape_of_blocks(const ph_view *x, ph_blocks blocks);

/* As [..., blocks, size, ...], with the last block filled up. The scale and the zero point are
 * scalars, or have an element for each block. */
ph_quantized ph_split_blocks(ph_lowering *l, ph_quantized x, ph_blocks blocks);
const ph_view *ph_join_blocks(ph_lowering *l, const ph_view *split, ph_blocks blocks);

static inline const ph_view *ph_dequantize_blocks(ph_lowering *l, ph_quantized x, ph_blocks blocks)
{
    return ph_join_blocks(l, ph_dequantize(l, ph_split_blocks(l, x, blocks)), blocks);
}

#endif
