/* Runs a Fourier basis that was baked into the weights of a product or convolution as an FFT. */
#include <math.h>

#include "plan/rewrite/basis.h"
#include "plan/rewrite/linear.h"

static bool is_cheaper_by_fft(const ph_basis *basis)
{
    double length = (double)basis->length;
    return (double)(basis->parts * basis->bins * basis->taps) > 5 * length * log2(length);
}

static bool is_one_sided(const ph_basis *basis)
{
    return basis->first + basis->bins <= basis->length / 2 + 1;
}

static const ph_view *table(ph_lowering *l, const double *values, ph_shape shape, phasor_type type)
{
    return ph_cast(l, ph_literal(l, PHASOR_FLOAT64, &shape, values), type);
}

/* Multiplies [..., parts, bins], unless every gain is 1. */
static const ph_view *with_gains(ph_lowering *l, const ph_view *x, const ph_basis *basis,
                                 const double *gains)
{
    double by_part[2] = {gains[0], gains[(basis->parts - 1) * basis->bins]};
    for (int64_t i = 0; i < basis->parts * basis->bins; i++)
        if (gains[i] != by_part[i / basis->bins])
            return ph_binary(l, PH_MAP_MUL, x,
                             table(l, gains, PH_SHAPE(basis->parts, basis->bins), x->type));
    if (by_part[0] == 1 && by_part[1] == 1)
        return x;
    return ph_binary(l, PH_MAP_MUL, x, table(l, by_part, PH_SHAPE(basis->parts, 1), x->type));
}

/* [..., taps] to [..., rows]. */
static const ph_view *analyse(ph_lowering *l, const ph_view *frames, const ph_basis *basis)
{
    const ph_view *window = table(l, basis->window, PH_SHAPE(basis->taps), frames->type);
    const ph_view *y = ph_fft(l, ph_insert_axis(l, frames, -1), -2,
                              is_one_sided(basis) ? PH_FFT_REAL_TO_COMPLEX : PH_FFT_FORWARD,
                              basis->length, 1, window);
    y = ph_slice(l, y, -2, basis->first, basis->bins, 1);
    y = ph_slice(l, y, -1, basis->is_imaginary, basis->parts, basis->is_imaginary ? -1 : 1);
    y = with_gains(l, ph_move_axis(l, y, -1, -2), basis, basis->gains);
    ph_extents shape = frames->shape;
    shape.dims[shape.rank - 1] = ph_number(basis->parts * basis->bins);
    return ph_reshape(l, basis->is_interleaved ? ph_move_axis(l, y, -1, -2) : y, shape);
}

/* A real inverse counts each inner bin twice, so it runs at half scale, with the others doubled. */
static const double *synthesis_gains(ph_lowering *l, const ph_basis *basis)
{
    size_t count = (size_t)(basis->parts * basis->bins);
    double *gains = ph_region_copy(ph_work(l), basis->gains, count * sizeof *gains);
    for (int part = 0; is_one_sided(basis) && part < basis->parts; part++) {
        double *row = gains + part * basis->bins;
        for (int64_t bin = 0; bin < basis->bins; bin += basis->bins - 1)
            if (2 * (basis->first + bin) % basis->length == 0)
                row[bin] = part ^ basis->is_imaginary ? row[1] : 2 * row[bin];
    }
    return gains;
}

static const ph_view *less_parity_shares(ph_lowering *l, const ph_view *y, const ph_basis *basis)
{
    const ph_view *pairs = ph_frames(l, y, -1, basis->taps / 2, 2, 2, 1);
    const ph_view *sums = ph_reduce(l, PH_REDUCE_SUM, pairs, 1U << (pairs->shape.rank - 2));
    const ph_view *shares = ph_with_scalar(l, PH_MAP_MUL, sums, ph_parity_share(basis));
    return ph_reshape(l, ph_binary(l, PH_MAP_SUB, pairs, shares), y->shape);
}

/* [..., rows] to [..., taps]. */
static const ph_view *synthesise(ph_lowering *l, const ph_view *x, const ph_basis *basis)
{
    x = basis->is_interleaved ? ph_frames(l, x, -1, basis->parts, 1, basis->bins, basis->parts)
                              : ph_frames(l, x, -1, basis->parts, basis->bins, basis->bins, 1);
    x = with_gains(l, x, basis, synthesis_gains(l, basis));
    if (basis->parts == 1)
        x = ph_pad_axis(l, x, -2, basis->is_imaginary, !basis->is_imaginary, PH_PAD_CONSTANT);
    else if (basis->is_imaginary)
        x = ph_reverse(l, x, -2);
    x = ph_move_axis(l, ph_pad_axis(l, x, -1, basis->first, 0, PH_PAD_CONSTANT), -2, -1);

    const ph_view *window = table(l, basis->window, PH_SHAPE(basis->taps), x->type);
    const ph_view *padded =
        basis->is_pseudo_inverse
            ? NULL
            : ph_pad_axis(l, window, 0, 0, basis->length - basis->taps, PH_PAD_CONSTANT);
    const ph_view *y = is_one_sided(basis)
                           ? ph_fft(l, x, -2, PH_FFT_COMPLEX_TO_REAL, basis->length, 0.5, padded)
                           : ph_fft(l, x, -2, PH_FFT_INVERSE, basis->length, 1, padded);
    y = ph_slice(l, ph_pick(l, y, -1, 0), -1, 0, basis->taps, 1);
    return padded ? y : ph_binary(l, PH_MAP_MUL, less_parity_shares(l, y, basis), window);
}

/* A step's weights as a basis, either way round. */
typedef struct baked {
    ph_linear linear;
    const ph_basis *basis;
    bool synthesises;
} baked;

static const ph_basis *basis_of(ph_lowering *l, const ph_view *matrix, const ph_basis *like)
{
    const ph_array weights = ph_pinned_array(matrix);
    return ph_find_basis(l->planning, &weights, like);
}

static bool recognise(ph_draft *draft, const ph_step *step, baked *found)
{
    enum { LEAST_SIDE = 12 };
    ph_lowering *l = &draft->lowering;
    /* The rounded weights leave noise in bins that an exact transform empties. */
    if (ph_needs(step, PH_NEEDS_ITS_NOISE) || !ph_as_linear(l, step, &found->linear))
        return false;
    const ph_view *matrix = found->linear.matrix;
    if (ph_dim(matrix, 0) < LEAST_SIDE || ph_dim(matrix, 1) < LEAST_SIDE)
        return false;
    found->basis = basis_of(l, matrix, NULL);
    found->synthesises = !found->basis;
    if (found->synthesises)
        found->basis = basis_of(l, ph_move_axis(l, matrix, 0, 1), NULL);
    return found->basis && (found->synthesises || !found->basis->is_pseudo_inverse) &&
           is_cheaper_by_fft(found->basis);
}

static const ph_view *by_fft(ph_lowering *l, const baked *found)
{
    const ph_view *x = ph_linear_input(l, &found->linear);
    return ph_linear_output(l, &found->linear,
                            (found->synthesises ? synthesise : analyse)(l, x, found->basis));
}

/* Sines in a tensor of their own can share a transform with cosines of the same input. */
static const ph_view *by_shared_fft(ph_draft *draft, const baked *cosines)
{
    enum { MOST_SIBLINGS = 8 };
    ph_lowering *l = &draft->lowering;
    for (size_t i = 0, tried = 0; i < draft->steps.count && tried < MOST_SIBLINGS; i++) {
        ph_step *sibling = draft->steps.items[i];
        baked sines = {0};
        if (sibling == cosines->linear.step || !ph_is_live(sibling) ||
            ph_needs(sibling, PH_NEEDS_ITS_NOISE) || !ph_as_linear(l, sibling, &sines.linear) ||
            !ph_same_view(sines.linear.x, cosines->linear.x))
            continue;
        tried++;
        sines.basis = basis_of(l, sines.linear.matrix, cosines->basis);
        if (sines.basis)
            ph_substitute(draft, sibling, by_fft(l, &sines));
    }
    return by_fft(l, cosines);
}

const ph_view *ph_find_baked_dft(ph_draft *draft, ph_step *step)
{
    baked found;
    if (!recognise(draft, step, &found))
        return NULL;
    if (found.basis->parts == 2 || found.synthesises)
        return by_fft(&draft->lowering, &found);
    return found.basis->is_imaginary ? NULL : by_shared_fft(draft, &found);
}

/* What no cosines have claimed. */
const ph_view *ph_find_baked_sine(ph_draft *draft, ph_step *step)
{
    baked found;
    return recognise(draft, step, &found) ? by_fft(&draft->lowering, &found) : NULL;
}
