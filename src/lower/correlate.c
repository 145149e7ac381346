/* Long filters by overlap-save. */
#include <math.h>

#include "kernel/filter.h"
#include "lower/context.h"

int64_t ph_correlation_block(int64_t taps, ph_extent count)
{
    enum { SHORTEST = 256 };
    int64_t block = 2;
    while (block < ph_max(4 * taps, SHORTEST) && ph_less(block, ph_add(count, taps - 1)))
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

/* Filters [..., M, C, K] to [..., M, 2]: the margin and the quantum of each. */
static phasor_status *judge_filters(const ph_host_call *call)
{
    const ph_tensor *filters = &call->inputs[0];
    int rank = filters->shape.rank;
    int64_t depth = ph_shape_product(&filters->shape, rank - 2, rank);
    const ph_array filter = ph_dense_array(NULL, filters->type, &PH_SHAPE(depth));
    /* A filter of one sign measures a level, and every decibel of that is read. The sums of any
     * other cross zero all the time, and a long one cannot afford to look at each crossing. */
    const double for_levels = 1 << 15,
                 for_signals = fmax(64, fmin(1 << 12, 0x1p20 / (double)depth));
    for (int64_t i = 0; i < ph_shape_product(&filters->shape, 0, rank - 2); i++) {
        PH_TRY(ph_pace(call->stop, i));
        ph_filter_traits traits = ph_examine_filter(
            &filter, (const char *)filters->data + (size_t)i * ph_array_bytes(&filter));
        ph_store_double(filters->type, call->outputs[0], 2 * i,
                        traits.bits & PH_FILTER_HAS_ONE_SIGN ? for_levels : for_signals);
        ph_store_double(filters->type, call->outputs[0], 2 * i + 1, traits.quantum);
    }
    return NULL;
}

/* As PH_REFINE takes them. The spectra [..., M, C, bins, 2] are scaled by 1 / block. */
static const ph_view *traits_of(ph_lowering *l, const ph_view *filters, const ph_view *spectra,
                                int64_t block)
{
    int rank = filters->shape.rank;
    const ph_view *parts = ph_unary(l, PH_MAP_ABS, spectra);
    const ph_view *sizes =
        ph_binary(l, PH_MAP_ADD, ph_pick(l, parts, -1, 0), ph_pick(l, parts, -1, 1));
    const ph_view *gains = ph_reduce(l, PH_REDUCE_MAX, sizes, 1U << (rank - 1));
    gains = ph_reduce(l, PH_REDUCE_SUM_SQUARE, ph_cast(l, gains, PHASOR_FLOAT64), 1U << (rank - 2));
    gains = ph_with_scalar(l, PH_MAP_MUL, ph_unary(l, PH_MAP_SQRT, gains), (double)block);
    gains = ph_cast(l, ph_pick(l, gains, -1, 0), filters->type);
    ph_extents shape = gains->shape;
    shape.dims[rank - 2] = ph_number(2);
    return joined(l, gains,
                  ph_host(l, (ph_host_params){.name = "filter traits", .function = judge_filters},
                          &(ph_emission){PH_INPUTS(filters), PH_OUTPUT(filters->type, shape)})[0],
                  -1);
}

/* `view` with the leading axes of x [..., C, L] in place of its own, before its last `kept`. */
static const ph_view *for_each_signal(ph_lowering *l, const ph_view *view, int kept,
                                      const ph_view *x)
{
    ph_extents shape = x->shape;
    shape.rank -= 2;
    for (int axis = -kept; axis < 0; axis++)
        ph_append_dim(l, &shape, ph_length(view, axis));
    return ph_broadcast(l, view, shape);
}

typedef struct correlation {
    const ph_view *x, *spectra; /* of x's blocks */
    ph_refine_params params;
    int64_t block;
    ph_extent count;
} correlation;

static const ph_view *apply(ph_lowering *l, const correlation *c, const ph_view *filters)
{
    filters = ph_dense(l, filters);
    const ph_view *responses = spectrum_of(l, filters, c->block, 1 / (double)c->block);
    const ph_view *y =
        (ph_dim(filters, -2) == 1 ? filter_one_channel : mix_channels)(l, c->spectra, responses);
    y = ph_fft(l, y, -2, PH_FFT_COMPLEX_TO_REAL, c->block, 1, NULL);
    y = ph_slice(l, ph_pick(l, y, -1, 0), -1, 0, c->block - ph_dim(filters, -1) + 1, 1);

    ph_extents shape = y->shape;
    shape.rank--;
    shape.dims[shape.rank - 1] = c->count;
    const ph_view *traits = for_each_signal(l, traits_of(l, filters, responses, c->block), 2, c->x);
    return ph_emit(l,
                   &(ph_emission){PH_REFINE, PH_PARAMS(c->params),
                                  PH_INPUTS(c->x, for_each_signal(l, filters, 3, c->x), traits, y),
                                  PH_OUTPUT(y->type, shape)})[0];
}

const ph_view *ph_fft_correlate(ph_lowering *l, const ph_view *x, const ph_view *filters,
                                ph_refine_params params, ph_extent count)
{
    const int64_t taps = ph_dim(filters, -1), maps = ph_dim(filters, -3);
    const ph_extent span = ph_add(ph_mul(ph_sub(count, 1), params.stride), 1);
    const int64_t block = ph_correlation_block(taps, span), hop = block - taps + 1;
    const ph_extent blocks = ph_div_up(span, hop);
    /* Enough for any remainder, so that all lengths share a plan. */
    const ph_extent reached =
        ph_add(ph_is_number(span) ? ph_mul(ph_sub(blocks, 1), hop) : ph_sub(span, 1), block);
    const ph_extent after = ph_larger(ph_sub(reached, ph_add(ph_length(x, -1), params.before)), 0);
    const ph_view *padded = ph_pad_axis(l, x, -1, params.before, after, PH_PAD_CONSTANT);
    correlation c = {x, spectrum_of(l, ph_frames(l, padded, -1, blocks, hop, block, 1), block, 1),
                     params, block, count};
    /* A bank on one signal goes some filters at a time, so that their products stay in cache. */
    bool is_bank = maps > 1 && ph_equal(ph_size(x), ph_length(x, -1));
    int64_t strip =
        is_bank ? ph_pin(ph_strip_length(l, ph_number(maps), ph_byte_size(c.spectra))) : maps;
    int64_t strips = ph_ceil_div(maps, strip);
    const ph_view **pieces = ph_region_alloc(ph_work(l), strips * sizeof(void *));
    for (int64_t i = 0; i < strips; i++)
        pieces[i] =
            apply(l, &c, ph_slice(l, filters, -3, i * strip, ph_min(strip, maps - i * strip), 1));
    return ph_concat(l, pieces, strips, -2);
}
