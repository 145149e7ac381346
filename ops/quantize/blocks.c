#include "ops/quantize/blocks.h"

/* No block is filled up beyond the axis itself. */
static int64_t block_size(ph_blocks blocks)
{
    return ph_pin(ph_clamped(blocks.length, 1, blocks.size));
}

ph_extents ph_shape_of_blocks(const ph_view *x, ph_blocks blocks)
{
    ph_extents shape = x->shape;
    shape.dims[blocks.axis] = ph_div_up(blocks.length, block_size(blocks));
    return shape;
}

static const ph_view *over_blocks(ph_lowering *l, const ph_view *values, ph_blocks blocks)
{
    return values && values->shape.rank ? ph_insert_axis(l, values, blocks.axis + 1) : values;
}

ph_quantized ph_split_blocks(ph_lowering *l, ph_quantized x, ph_blocks blocks)
{
    const int64_t size = block_size(blocks);
    const ph_extent count = ph_div_up(blocks.length, size);
    const ph_extent lack = ph_sub(ph_mul(count, size), blocks.length);
    const ph_view *filled = ph_pad_axis(l, x.levels, blocks.axis, 0, lack, PH_PAD_CONSTANT);
    return (ph_quantized){ph_frames(l, filled, blocks.axis, count, size, size, 1),
                          over_blocks(l, x.scale, blocks), over_blocks(l, x.zero, blocks)};
}

const ph_view *ph_join_blocks(ph_lowering *l, const ph_view *split, ph_blocks blocks)
{
    ph_extents shape = split->shape;
    shape.dims[blocks.axis] = ph_extents_product(&shape, blocks.axis, blocks.axis + 2);
    shape.rank--;
    for (int axis = blocks.axis + 1; axis < shape.rank; axis++)
        shape.dims[axis] = shape.dims[axis + 1];
    return ph_slice(l, ph_reshape(l, split, shape), blocks.axis, 0, blocks.length, 1);
}
