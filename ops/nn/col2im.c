/* Col2Im: overlap-add on every spatial axis. */
#include "ops/nn/window.h"
#include "ops/ops.h"
#include "ops/tensor/operands.h"

/* The blocks have an axis for the maps, and two for each of the image's. */
enum { MAX_AXES = (PH_MAX_RANK - 1) / 2 };

typedef struct folding {
    int rank;
    const ph_extent *image;
    const int64_t *block;
    int64_t strides[MAX_AXES], dilations[MAX_AXES], pads[2 * MAX_AXES];
    ph_extent padded[MAX_AXES], frames[MAX_AXES];
} folding;

static folding read_folding(ph_lowering *l)
{
    ph_extent_list image = ph_input_extents(l, 1);
    ph_ints block = ph_input_ints(l, 2);
    ph_text image_text = ph_extent_list_text(image);
    ph_text block_text = ph_ints_text(block.values, (size_t)block.count);
    PH_REQUIRE(l, image.count > 0 && image.count == block.count,
               "image_shape %s and block_shape %s must have one value for each spatial axis",
               image_text.text, block_text.text);
    if (image.count > MAX_AXES)
        ph_refuse(l, "image_shape %s has more than %d axes", image_text.text, MAX_AXES);
    folding f = {.rank = (int)image.count, .image = image.values, .block = block.values};
    ph_window_attr(l, "strides", f.rank, 1, f.strides);
    ph_window_attr(l, "dilations", f.rank, 1, f.dilations);
    ph_window_attr(l, "pads", 2 * f.rank, 0, f.pads);
    for (int i = 0; i < f.rank; i++) {
        PH_REQUIRE(
            l, !ph_less(f.image[i], 0) && !ph_less(PH_MAX_ELEMENTS, f.image[i]) && f.block[i] > 0,
            "image_shape %s or block_shape %s is out of range", image_text.text, block_text.text);
        int64_t span = ph_window_span(l, f.block[i], f.dilations[i]);
        f.padded[i] = ph_add(f.image[i], f.pads[i] + f.pads[f.rank + i]);
        PH_REQUIRE(l, !ph_less(f.padded[i], span),
                   "block_shape %s does not fit the padded image_shape %s", block_text.text,
                   image_text.text);
        f.frames[i] = ph_add(ph_div(ph_sub(f.padded[i], span), f.strides[i]), 1);
    }
    return f;
}

/* Both of these turn [maps, block..., frames...] into [maps, image...]. */

static const ph_view *fold_by_overlap_add(ph_lowering *l, const ph_view *x, const folding *f)
{
    /* Each round takes the first block axis and the first frame axis, and appends an image axis. */
    for (int i = 0; i < f->rank; i++) {
        x = ph_move_axis(l, ph_move_axis(l, x, 1 + f->rank - i, -1), 1, -1);
        x = ph_overlap_add(l, x, f->strides[i], f->pads[i], f->image[i]);
    }
    return x;
}

static const ph_view *fold_by_scatter(ph_lowering *l, const ph_view *x, const folding *f)
{
    const int64_t op = PH_SCATTER_ADD;
    ph_scatter_walk to = {0};
    ph_extents padded = PH_EXTENTS(ph_length(x, 0));
    for (int i = 0; i < f->rank; i++)
        ph_append_dim(l, &padded, f->padded[i]);
    const ph_view *zeros = ph_zeros(l, x->type, &padded);
    to.walk[0] = ph_extents_product(&padded, 1, padded.rank);
    for (int i = 0; i < f->rank; i++) {
        ph_extent step = ph_extents_product(&padded, i + 2, padded.rank);
        to.walk[1 + i] = ph_mul(step, f->block[i] > 1 ? f->dilations[i] : 0);
        to.walk[1 + f->rank + i] = ph_mul(step, ph_less(1, f->frames[i]) ? f->strides[i] : 0);
    }
    const ph_view *y = ph_emit(l, &(ph_emission){PH_SCATTER, PH_PARAMS(op), PH_INPUTS(zeros, x),
                                                 PH_OUTPUT(x->type, padded), PH_VARYING(to)})[0];
    for (int i = 0; i < f->rank; i++)
        y = ph_slice(l, y, 1 + i, f->pads[i], f->image[i], 1);
    return y;
}

static void lower_col2im(ph_lowering *l)
{
    folding f = read_folding(l);
    const ph_view *x = ph_input(l, 0);
    int64_t block_size = 1;
    ph_extent frames = ph_number(1);
    bool dilated = false;
    for (int i = 0; i < f.rank; i++) {
        block_size = ph_checked_mul(l, block_size, f.block[i]);
        frames = ph_checked_product(l, frames, f.frames[i]);
        dilated |= f.dilations[i] > 1 && f.block[i] > 1;
    }
    PH_REQUIRE(l,
               x->shape.rank == 3 && ph_dim(x, 1) % block_size == 0 &&
                   ph_equal(ph_length(x, 2), frames),
               "the input is %s, but must be [N, C * %" PRId64 ", %" PRId64 "]", PH_SHAPE_OF(x),
               block_size, frames.example);

    ph_extents result = PH_EXTENTS(ph_length(x, 0), ph_dim(x, 1) / block_size);
    ph_extents blocks = PH_EXTENTS(ph_volume(&result));
    for (int i = 0; i < f.rank; i++) {
        ph_append_dim(l, &result, f.image[i]);
        ph_append_dim(l, &blocks, ph_number(f.block[i]));
    }
    for (int i = 0; i < f.rank; i++)
        ph_append_dim(l, &blocks, f.frames[i]);
    const ph_view *y = ph_reshape(l, x, blocks);
    if (ph_type_in(x->type, PH_REALS) && !dilated)
        y = fold_by_overlap_add(l, y, &f);
    else
        y = fold_by_scatter(l, x->type == PHASOR_BOOL ? ph_cast(l, y, PHASOR_INT64) : y, &f);
    ph_output_as(l, 0, ph_reshape(l, y, result), ph_input_type(l, 0));
}

const ph_operator ph_col2im_operators[] = {
    {"Col2Im", 18, 3, 3, 1, PH_ANY_TYPE, PH_WIDENS, .lower = lower_col2im},
    {0},
};
