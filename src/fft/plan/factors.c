/* The cost model: which radices, and when a convolution is better. */
#include <math.h>

#include "fft/lengths.h"
#include "fft/plan/planner.h"

/* Cycles for a row in a pass of each radix: the first pass, and a later one with its twiddles. */
static const struct {
    double first, later;
} pass_costs[PH_FFT_MAX_RADIX + 1] = {
    [2] = {2.0, 2.6},  [3] = {2.0, 2.8},  [4] = {2.0, 2.8},  [5] = {2.3, 3.4},  [6] = {2.2, 3.4},
    [7] = {3.3, 4.6},  [8] = {2.3, 3.6},  [9] = {3.1, 4.5},  [10] = {3.0, 4.4}, [11] = {5.2, 6.6},
    [12] = {3.0, 4.5}, [13] = {6.0, 7.6}, [15] = {4.0, 5.6}, [16] = {3.5, 5.1}, [20] = {4.2, 6.0},
};

static double quadratic_cost(int64_t prime)
{
    return 4 + 0.55 * (double)prime;
}

/* Rows that lie a multiple of a page apart compete for one set of the first-level cache. */
static double later_cost(const ph_fft_planner *planner, int radix, int64_t span)
{
    const size_t page = 4096, ways = 8;
    bool crowded = (size_t)radix > ways && (size_t)span * ph_fft_row_bytes(planner) % page == 0;
    return pass_costs[radix].later * (crowded ? 2 : 1);
}

typedef struct search {
    const ph_fft_planner *planner;
    ph_fft_factors trial, best;
} search;

/* Tries every way to go on from the first radix with radices that do not grow. */
static void extend(search *s, int64_t span, int64_t rest, int largest, double cost)
{
    if (cost + (rest > 1 ? log2((double)rest) : 0) >= s->best.cost)
        return;
    if (rest == 1) {
        s->best = s->trial;
        s->best.cost = cost;
        return;
    }
    for (int radix = largest; radix > 1; radix--) {
        if (pass_costs[radix].first == 0 || rest % radix)
            continue;
        bool first = span == 1;
        s->trial.radices[s->trial.count++] = radix;
        extend(s, span * radix, rest / radix, first ? largest : radix,
               cost + (first ? pass_costs[radix].first : later_cost(s->planner, radix, span)));
        s->trial.count--;
    }
}

ph_fft_factors ph_fft_factor(const ph_fft_planner *planner, int64_t length)
{
    int64_t smooth = length;
    for (int64_t prime; (prime = ph_largest_prime_factor(smooth)) > PH_FFT_MAX_FIXED_PRIME;)
        smooth /= prime;
    search s = {.planner = planner, .best.cost = INFINITY};
    extend(&s, 1, smooth, PH_FFT_MAX_RADIX, 0);
    for (int64_t rest = length / smooth; rest > 1;) {
        int64_t prime = ph_largest_prime_factor(rest);
        s.best.radices[s.best.count++] = (int)prime;
        s.best.cost += quadratic_cost(prime);
        rest /= prime;
    }
    return s.best;
}

/* Two transforms, and three passes of products or copies. */
static double convolution_cost(const ph_fft_planner *planner, int64_t inner_length)
{
    return (double)inner_length * (2 * ph_fft_factor(planner, inner_length).cost + 6);
}

/* Lines want the length to be a multiple of the lanes. */
static int64_t bluestein_length(const ph_fft_planner *planner, int64_t length)
{
    const int64_t unit = PH_FFT_MAX_LANES;
    int64_t best = unit * ph_next_smooth(ph_ceil_div(2 * length - 1, unit));
    int64_t other = best;
    for (int tries = 0; tries < 3; tries++) {
        other = unit * ph_next_smooth(other / unit + 1);
        if (convolution_cost(planner, other) < convolution_cost(planner, best))
            best = other;
    }
    return best;
}

ph_fft_method ph_fft_choose_method(const ph_fft_planner *planner, int64_t length,
                                   int64_t *inner_length)
{
    int64_t prime = ph_largest_prime_factor(length);
    if (prime <= PH_FFT_MAX_FIXED_PRIME)
        return PH_METHOD_PASSES;
    ph_fft_method method = PH_METHOD_BLUESTEIN;
    *inner_length = bluestein_length(planner, length);
    double cost = convolution_cost(planner, *inner_length);
    if (prime == length && ph_largest_prime_factor(length - 1) <= PH_FFT_MAX_PRIME / 4 &&
        convolution_cost(planner, length - 1) < cost) {
        method = PH_METHOD_RADER;
        *inner_length = length - 1;
        cost = convolution_cost(planner, length - 1);
    }
    /* Factors round less than a convolution does, so they win when it is close. */
    const double for_accuracy = 1.3;
    if (prime <= PH_FFT_MAX_PRIME &&
        (double)length * ph_fft_factor(planner, length).cost < for_accuracy * cost)
        return PH_METHOD_PASSES;
    return method;
}
