/* Long filters by overlap-save. */
#include "lower/context.h"

int64_t ph_correlation_block(int64_t taps, int64_t count)
{
    enum { SHORTEST = 256 };
    int64_t block = 2;
    while (block < ph_min(ph_max(4 * taps, SHORTEST), count + taps - 1))
        block *= 2;
    return block;
}

static const ph_view *spectrum_of(ph_lowering *l, const ph_view *x, int64_t block, double scale)
{
    return ph_fft(l, ph_insert_axis(l, x, -1), -2, PH_FFT_REAL_TO_COMPLEX, block, scale, NULL);
}

static const ph_view *joined(ph_lowering *l, const ph_view *first, const ph_view *second, int axis)
{
    return ph_concat(l, (const ph_view *[]){first, second}, 2, axis);
}

/* x [..., 1, blocks, bins, 2] times the conjugate of h [..., M, 1, bins, 2]. */
static const ph_view *filter_one_channel(ph_lowering *l, const ph_view *x, const ph_view *h)
{
    const ph_view *products[2][2];
    for (int i = 0; i < 2; i++)
        for (int j = 0; j < 2; j++)
            products[i][j] =
                ph_binary(l, PH_MAP_MUL, ph_slice(l, x, -1, i, 1, 1), ph_slice(l, h, -1, j, 1, 1));
    return joined(l, ph_binary(l, PH_MAP_ADD, products[0][0], products[1][1]),
                  ph_binary(l, PH_MAP_SUB, products[1][0], products[0][1]), -1);
}

/* The same summed over C channels: for each bin, a real product [2M, 2C] by [2C, blocks]. */
static const ph_view *mix_channels(ph_lowering *l, const ph_view *x, const ph_view *h)
{
    int64_t outputs = ph_dim(h, -4);
    const ph_view *re = ph_move_axis(l, ph_pick(l, h, -1, 0), -1, -3);
    const ph_view *im = ph_move_axis(l, ph_pick(l, h, -1, 1), -1, -3);
    const ph_view *matrix =
        joined(l, joined(l, re, im, -1), joined(l, ph_unary(l, PH_MAP_NEG, im), re, -1), -2);
    const ph_view *columns = joined(l, ph_move_axis(l, ph_pick(l, x, -1, 0), -1, -3),
                                    ph_move_axis(l, ph_pick(l, x, -1, 1), -1, -3), -2);
    const ph_view *y =
        ph_frames(l, ph_matmul(l, matrix, columns, NULL), -2, 2, outputs, outputs, 1);
    return ph_move_axis(l, ph_move_axis(l, y, -4, -1), -4, -1);
}

const ph_view *ph_fft_correlate(ph_lowering *l, const ph_view *x, const ph_view *filters,
                                int64_t before, int64_t count)
{
    int64_t taps = ph_dim(filters, -1), block = ph_correlation_block(taps, count);
    int64_t hop = block - taps + 1, blocks = ph_ceil_div(count, hop);
    int64_t after = ph_max((blocks - 1) * hop + block - before - ph_dim(x, -1), 0);
    x = ph_frames(l, ph_pad_axis(l, x, -1, before, after, PH_PAD_CONSTANT), -1, blocks, hop, block,
                  1);
    const ph_view *y = (ph_dim(filters, -2) == 1 ? filter_one_channel : mix_channels)(
        l, spectrum_of(l, x, block, 1), spectrum_of(l, filters, block, 1 / (double)block));
    y = ph_fft(l, y, -2, PH_FFT_COMPLEX_TO_REAL, block, 1, NULL);
    y = ph_slice(l, ph_pick(l, y, -1, 0), -1, 0, hop, 1);
    ph_shape shape = y->shape;
    shape.rank--;
    shape.dims[shape.rank - 1] = blocks * hop;
    return ph_slice(l, ph_reshape(l, y, shape), -1, 0, count, 1);
}
