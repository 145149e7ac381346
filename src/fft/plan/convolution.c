/* The tables of Rader's and Bluestein's algorithms. */
#include <tgmath.h>

#include "fft/lengths.h"
#include "fft/plan/planner.h"

static void transform_by_sums(ph_region *work, ph_complex *values, int64_t length)
{
    const ph_complex *given = ph_region_copy(work, values, length * sizeof *values);
    const ph_roots roots = ph_roots_create(work, length);
    for (int64_t k = 0; k < length; k++) {
        values[k] = (ph_complex){0, 0};
        for (int64_t j = 0; j < length; j++) {
            const ph_complex root = ph_root(&roots, j * k % length);
            values[k].re += given[j].re * root.re - given[j].im * root.im;
            values[k].im += given[j].re * root.im + given[j].im * root.re;
        }
    }
}

/* In place, and in double whatever the plan's precision. A build with no kernels for doubles meets
 * only the short frames of a stream. */
static void transform(const ph_fft_planner *planner, ph_complex *values, int64_t length)
{
    if (!PH_HAS_DOUBLES) {
        transform_by_sums(planner->work, values, length);
        return;
    }
    ph_fft_planner precise = {planner->work, planner->work, planner->isa, true,
                              ph_fft_kernels_for(planner->isa, true)};
    const ph_fft_line_plan *plan = ph_fft_plan_factored_line(&precise, length, false, 1);
    ph_fft_room room = {.shared = ph_region_alloc_data(planner->work, plan->shared_bytes)};
    room.threads = ph_region_alloc_data(planner->work, plan->thread_bytes);
    precise.kernels->transform_line(plan, values, values, &room);
}

static ph_fft_convolution plan_rader(const ph_fft_planner *planner, int64_t prime, int sign)
{
    int64_t length = prime - 1, generator = ph_primitive_root(prime);
    uint32_t *order = PH_NEW_ARRAY(planner->keep, uint32_t, length);
    ph_complex *taps = PH_NEW_ARRAY(planner->work, ph_complex, length);
    ph_roots roots = ph_roots_create(planner->work, prime);
    for (int64_t j = 0, power = 1; j < length; j++, power = power * generator % prime) {
        order[j] = (uint32_t)power;
        taps[j ? length - j : 0] = ph_root(&roots, sign * power);
    }
    transform(planner, taps, length);

    /* The spectrum is of Gauss sums, whose symmetry and modulus remove most of its rounding. */
    void *filter = ph_fft_new_pairs(planner, length);
    ph_fft_set_pair(planner, filter, 0, (ph_complex){-1 / (double)length, 0});
    for (int64_t k = 1; k < length; k++) {
        ph_precise parity = k % 2 ? -1 : 1;
        ph_precise re = taps[k].re + parity * taps[length - k].re;
        ph_precise im = taps[k].im - parity * taps[length - k].im;
        ph_precise gain = sqrt((ph_precise)prime / (re * re + im * im)) / (ph_precise)length;
        ph_fft_set_pair(planner, filter, k, (ph_complex){(double)(re * gain), (double)(im * gain)});
    }
    return (ph_fft_convolution){.filter = filter, .order = order};
}

static ph_fft_convolution plan_bluestein(const ph_fft_planner *planner, int64_t length,
                                         int64_t inner_length, int sign)
{
    void *chirp = ph_fft_new_pairs(planner, length);
    ph_complex *taps = PH_NEW_ARRAY(planner->work, ph_complex, inner_length);
    ph_roots roots = ph_roots_create(planner->work, 2 * length);
    for (int64_t j = 0; j < length; j++) {
        ph_complex root = ph_root(&roots, sign * (j * j % (2 * length)));
        ph_fft_set_pair(planner, chirp, j, root);
        taps[j] = taps[j ? inner_length - j : 0] = (ph_complex){root.re, -root.im};
    }
    transform(planner, taps, inner_length);

    /* The spectrum is even, so the mean of its two halves has less rounding than either. */
    void *filter = ph_fft_new_pairs(planner, inner_length);
    double divisor = 2 * (double)inner_length;
    for (int64_t k = 0; k < inner_length; k++) {
        ph_complex a = taps[k], b = taps[k ? inner_length - k : 0];
        ph_fft_set_pair(planner, filter, k,
                        (ph_complex){(a.re + b.re) / divisor, (a.im + b.im) / divisor});
    }
    return (ph_fft_convolution){.filter = filter, .chirp = chirp};
}

ph_fft_convolution ph_fft_plan_convolution(const ph_fft_planner *planner, ph_fft_method method,
                                           int64_t length, int64_t inner_length, bool inverse)
{
    int sign = inverse ? -1 : 1;
    return method == PH_METHOD_RADER ? plan_rader(planner, length, sign)
                                     : plan_bluestein(planner, length, inner_length, sign);
}
