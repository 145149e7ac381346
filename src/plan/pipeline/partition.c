/* A long filter at short chunks. Its newest taps are summed directly, so nothing comes later. The
 * rest meet only samples that have long arrived, and go a block at a time through transforms. */
#include "plan/pipeline/staging.h"
#include "plan/rewrite/rule.h"

enum { LEAST_TAPS = 1536, LEAST_BLOCK = 256 };

typedef struct partition {
    int64_t block, parts;
    int64_t groups, maps, channels; /* the last two within a group */
    ph_extent batch, blocks;
} partition;

/* [..., n] to [..., 2, bins]. In doubles, the transforms' error is far below a float's. */
static const ph_view *spectra_of(ph_lowering *l, const partition *p, const ph_view *x, double scale)
{
    x = ph_insert_axis(l, ph_cast(l, x, PHASOR_FLOAT64), -1);
    x = ph_fft(l, x, -2, PH_FFT_REAL_TO_COMPLEX, 2 * p->block, scale, NULL);
    return ph_dense(l, ph_move_axis(l, x, -1, -2));
}

/* a b + sign c d, summed over the channels and the parts. */
static const ph_view *mixed(ph_lowering *l, const ph_view *const factors[4], ph_map_op sign)
{
    const ph_view *terms = ph_binary(l, sign, ph_binary(l, PH_MAP_MUL, factors[0], factors[1]),
                                     ph_binary(l, PH_MAP_MUL, factors[2], factors[3]));
    return ph_reduce(l, PH_REDUCE_SUM, terms, 1U << 3 | 1U << 5);
}

/* x [N, C, samples] and w [M, C / groups, parts * block] to [N, M, blocks, block].
 */
static const ph_view *filter_blocks(ph_lowering *l, const partition *p, const ph_view *x,
                                    const ph_view *w)
{
    const ph_extent frames = ph_add(p->blocks, p->parts - 1);
    const int64_t size = 2 * p->block, bins = p->block + 1;
    x = ph_reshape(l, spectra_of(l, p, ph_frames(l, x, 2, frames, p->block, size, 1), 1),
                   PH_EXTENTS(p->batch, p->groups, p->channels, frames, 2, bins));
    w = ph_reshape(l, w, PH_EXTENTS(p->groups, p->maps, p->channels, 1, p->parts, p->block));
    w = ph_kept(l, spectra_of(l, p, w, 1 / (double)size));
    /* Each is [N, groups, maps, channels, blocks, parts, bins]. */
    const ph_view *xs[2], *ws[2];
    for (int i = 0; i < 2; i++) {
        xs[i] =
            ph_insert_axis(l, ph_frames(l, ph_pick(l, x, -2, i), 3, p->blocks, 1, p->parts, 1), 2);
        ws[i] = ph_pick(l, w, -2, i);
    }
    const ph_extents shape = PH_EXTENTS(p->batch, p->groups * p->maps, p->blocks, bins, 1);
    const ph_view *sums[] = {
        ph_reshape(l, mixed(l, (const ph_view *[]){xs[0], ws[0], xs[1], ws[1]}, PH_MAP_ADD), shape),
        ph_reshape(l, mixed(l, (const ph_view *[]){xs[1], ws[0], xs[0], ws[1]}, PH_MAP_SUB),
                   shape)};
    const ph_view *y = ph_pick(
        l, ph_fft(l, ph_concat(l, sums, 2, -1), -2, PH_FFT_COMPLEX_TO_REAL, size, 1, NULL), -1, 0);

    /* What is no larger than their error is silence, and stays so. */
    const ph_view *error = ph_with_scalar(
        l, PH_MAP_MUL, ph_reduce(l, PH_REDUCE_MAX, ph_unary(l, PH_MAP_ABS, y), 1U << 3), 0x1p-42);
    y = ph_slice(l, y, -1, 0, p->block, 1);
    const ph_view *is_silent = ph_binary(l, PH_MAP_LESS, ph_unary(l, PH_MAP_ABS, y), error);
    return ph_cast(l, ph_select(l, is_silent, ph_scalar(l, y->type, 0), y), PHASOR_FLOAT32);
}

static bool is_worth_it(const ph_staging *s, const ph_step *step)
{
    const ph_view *x = step->operands[0], *w = step->operands[1];
    const ph_window *window = &((const ph_conv_params *)step->params)->window;
    if (!s->pipeline->is_endless || !ph_may_rewrite(s->draft, PH_REWRITE_FFT_CONVOLUTION) ||
        x->shape.rank != 3 || x->type != PHASOR_FLOAT32 || !ph_is_constant(w) ||
        window->strides[0] != 1 || window->dilations[0] != 1 || ph_needs(step, PH_NEEDS_EXACT_SUMS))
        return false;
    /* A long chunk has transforms of its own. */
    const double chunk =
        (double)s->request->chunk * (double)ph_length(x, 2).example / (double)s->frames[0];
    return ph_dim(w, 2) >= LEAST_TAPS && 2 * chunk < (double)ph_dim(w, 2);
}

const ph_view *ph_partition_filter(const ph_staging *s, const ph_step *step)
{
    if (!is_worth_it(s, step))
        return NULL;
    ph_lowering *l = &s->draft->lowering;
    ph_conv_params params = *(const ph_conv_params *)step->params;
    const ph_view *x = step->operands[0], *w = step->operands[1], *y = ph_step_output(step, 0);
    const int64_t taps = ph_dim(w, 2);
    const ph_extent count = ph_length(y, 2);
    partition p = {LEAST_BLOCK,     0,  params.groups, ph_dim(w, 0) / params.groups, ph_dim(w, 1),
                   ph_length(x, 0), {0}};
    /* A tap costs some thirty times less than a part does. */
    while (p.block * p.block < 16 * taps)
        p.block *= 2;
    p.parts = (taps - 1) / p.block;
    p.blocks = ph_div_up(count, p.block);
    const int64_t older = taps - p.block, unused = p.parts * p.block - older;
    x = ph_zero_extended(l, x, 2, params.window.pads[0] + unused,
                         ph_mul(ph_add(p.blocks, p.parts + 1), p.block));

    l->rewrites |= ph_rewrite_bit(PH_REWRITE_FFT_CONVOLUTION);
    const ph_view *tail = filter_blocks(
        l, &p, x, ph_pad_axis(l, ph_slice(l, w, 2, 0, older, 1), 2, unused, 0, PH_PAD_CONSTANT));
    l->rewrites = step->rewrites;
    tail = ph_reshape(l, tail, PH_EXTENTS(p.batch, ph_length(y, 1), ph_mul(p.blocks, p.block)));

    params.window.pads[0] = 0;
    const ph_view *inputs[] = {ph_slice(l, x, 2, p.parts * p.block, ph_add(count, p.block - 1), 1),
                               ph_slice(l, w, 2, older, p.block, 1), ph_step_input(step, 2)};
    return ph_binary(l, PH_MAP_ADD, ph_emit_like(s->draft, step, &params, inputs, 3, &y->shape),
                     ph_slice(l, tail, 2, 0, count, 1));
}
