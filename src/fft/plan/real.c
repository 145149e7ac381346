/* Plans for the real signal in each lane of a tile. */
#include <math.h>

#include "fft/plan/planner.h"

typedef struct real_radix {
    int radix, fold, count, left;
} real_radix;

static const real_radix radices[] = {
#define ROW_OF(radix, fold, a, b, left) {radix, fold, (a) * (b), left},
    PH_FFT_REAL_RADICES(ROW_OF) PH_FFT_LARGE_REAL_RADICES(ROW_OF)};

static const real_radix *find_radix(int radix)
{
    for (size_t i = 0; i < PH_COUNT(radices); i++)
        if (radices[i].radix == radix)
            return &radices[i];
    return NULL;
}

static bool is_large(int radix)
{
    return radix > 32;
}

static int64_t length_after(int64_t length, int radix)
{
    return length / radix * (2 - radix % 2);
}

/* Roughly, cycles for this pass and for those after it. */
static double cost_of(const ph_fft_planner *planner, int64_t length, int radix)
{
    const double call = 30, twiddle = 2;
    int64_t count = length / radix, columns = (radix - 1) / 2, left = length_after(length, radix);
    double spills = is_large(radix) ? 0.5 : 0;
    double cost = (double)length * (1 + 0.6 * log2(radix) + spills);
    if (count > 1)
        cost += call + (double)columns * ((double)(count - 1) * twiddle +
                                          (double)count * ph_fft_factor(planner, count).cost);
    return left > 2 ? cost + call + (double)left * (1 + 0.8 * log2((double)left)) : cost;
}

static const real_radix *choose_radix(const ph_fft_planner *planner, int64_t length)
{
    const real_radix *best = NULL;
    double least = INFINITY;
    for (const real_radix *r = radices; r < radices + PH_COUNT(radices); r++) {
        if (length % r->radix || (is_large(r->radix) && !planner->kernels->has_large_real_radices))
            continue;
        double cost = cost_of(planner, length, r->radix);
        if (cost < least) {
            least = cost;
            best = r;
        }
    }
    return best;
}

/* The bin of the step's own length that is row `row` of column `k`. */
static int bin_of(const real_radix *step, int k, int row)
{
    if (ph_fft_fold_has_twiddles(step->fold, step->count))
        return k + step->fold * row;
    while (k % step->count != row)
        k += step->fold;
    return k;
}

/* Follows a butterfly through its steps. Gives the bin in each of its rows, and its twiddles. */
static const void *plan_butterfly(const ph_fft_planner *planner, const ph_roots *roots,
                                  const real_radix *whole, int *bins)
{
    void *twiddles = ph_fft_new_pairs(planner, whole->radix / 2);
    int64_t at = 0;
    for (const real_radix *step = whole; step; step = find_radix(step->left))
        for (int k = 1; 2 * k < step->fold; k++)
            for (int row = 0; row < step->count; row++) {
                *bins++ = bin_of(step, k, row) * (whole->radix / step->radix);
                if (row && ph_fft_fold_has_twiddles(step->fold, step->count))
                    ph_fft_set_pair(planner, twiddles, at++,
                                    ph_root(roots, k * row * (roots->order / step->radix)));
            }
    return twiddles;
}

typedef struct construction {
    const ph_fft_planner *planner;
    ph_roots roots; /* of the whole length */
    uint32_t *places;
    int64_t rows;
} construction;

static void place_bin(const construction *c, int64_t bin, int64_t row)
{
    bool is_mirror = 2 * bin > c->roots.order;
    c->places[is_mirror ? c->roots.order - bin : bin] =
        (uint32_t)((size_t)(2 * row + is_mirror) * ph_fft_row_bytes(c->planner) / 2);
}

/* Row j of a span holds bins[j % columns] + first_radix (j / columns), of a transform that is
 * `joined` times as long as a butterfly. */
static ph_fft_stage plan_stage(const construction *c, const int *bins, int64_t first_radix,
                               int64_t joined, int radix)
{
    int64_t columns = (first_radix - 1) / 2, span = columns * joined, at = 0;
    int64_t step = c->roots.order / (first_radix * joined * radix);
    void *twiddles = ph_fft_new_pairs(c->planner, span * (radix - 1));
    for (int64_t j = 0; j < joined; j++)
        for (int64_t k = 0; k < columns; k++)
            for (int i = 1; i < radix; i++)
                ph_fft_set_pair(c->planner, twiddles, at++,
                                ph_root(&c->roots, i * (bins[k] + first_radix * j) * step));
    return (ph_fft_stage){radix, span, span, twiddles, NULL};
}

static ph_fft_real_pass plan_pass(construction *c, int64_t length)
{
    const ph_fft_planner *planner = c->planner;
    const real_radix *r = choose_radix(planner, length);
    int64_t count = length / r->radix, columns = (r->radix - 1) / 2, first_row = c->rows;
    int bins[PH_FFT_MAX_REAL_RADIX / 2] = {0};
    const void *twiddles = plan_butterfly(planner, &c->roots, r, bins);
    ph_fft_factors factors = ph_fft_factor(planner, count);
    ph_fft_stage *stages = PH_NEW_ARRAY(planner->keep, ph_fft_stage, factors.count);
    for (int64_t s = 0, joined = 1; s < factors.count; joined *= factors.radices[s++])
        stages[s] = plan_stage(c, bins, r->radix, joined, factors.radices[s]);
    uint32_t *row_of = PH_NEW_ARRAY(planner->keep, uint32_t, count);
    row_of[0] = (uint32_t)first_row;
    ph_fft_reverse_digits(stages, factors.count, row_of);
    for (int64_t j = 0; j < count; j++)
        for (int64_t k = 0; k < columns; k++)
            place_bin(c, (bins[k] + r->radix * j) * (c->roots.order / length), c->rows++);
    ph_fft_real_pass pass = {(int)(r - radices), r->radix,      count, c->rows, row_of,
                             twiddles,           factors.count, stages};
    c->rows += ph_ceil_div(length_after(length, r->radix), 2);
    return pass;
}

const ph_fft_real_plan *ph_fft_plan_real(const ph_fft_planner *planner, int64_t length)
{
    construction c = {planner, ph_roots_create(planner->work, length),
                      PH_NEW_ARRAY(planner->keep, uint32_t, length / 2 + 1), .rows = 2};
    if (length % 2 == 0)
        place_bin(&c, length / 2, 1);
    ph_fft_real_pass passes[PH_FFT_MAX_STAGES];
    size_t count = 0;
    for (int64_t left = length; left > 2; left = length_after(left, passes[count++].radix))
        passes[count] = plan_pass(&c, left);
    const ph_fft_real_pass *kept = ph_region_copy(planner->keep, passes, count * sizeof *passes);
    ph_fft_real_plan plan = {length, c.rows, kept, kept + count - 1, c.places};
    return ph_region_copy(planner->keep, &plan, sizeof plan);
}
