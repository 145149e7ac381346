/* A length that fits a work-group is a frame's, and earns a kernel of its own. A longer one may be
 * the whole signal's, which is new with every input, so it goes to the general kernel. Powers of
 * two are too few to matter. */
#include "providers/opencl/fft/route.h"

#include "fft/lengths.h"

/* Three to an octave, so that many lengths share a kernel. */
static int64_t short_convolution(int64_t least)
{
    int64_t best = INT64_MAX;
    for (int64_t odd = 1; odd <= 5; odd += 2) {
        int64_t length = odd;
        while (length < least)
            length *= 2;
        best = ph_min(best, length);
    }
    return best;
}

/* Gives each prime, from the largest down, to the pass that is shortest so far. */
static bool share_factors(ph_cl_fft_route *route, int longest)
{
    for (int i = 0; i < route->count; i++)
        route->lengths[i] = 1;
    for (int64_t rest = route->total; rest > 1;) {
        int64_t prime = ph_largest_prime_factor(rest);
        int *shortest = route->lengths;
        for (int i = 1; i < route->count; i++)
            shortest = route->lengths[i] < *shortest ? &route->lengths[i] : shortest;
        if (*shortest * prime > longest)
            return false;
        *shortest *= (int)prime;
        rest /= prime;
    }
    return true;
}

ph_cl_fft_route ph_cl_fft_find_route(ph_cl_fft_reach reach, int64_t points)
{
    ph_cl_fft_route route = {.points = points, .total = points, .count = 1};
    if (ph_largest_prime_factor(points) > PH_CL_FFT_MAX_PRIME) {
        route.total = short_convolution(2 * points - 1);
        if (route.total > reach.whole)
            route.total = ph_next_smooth(2 * points - 1);
    }
    if (route.total <= reach.whole) {
        route.lengths[0] = (int)route.total;
        return route;
    }
    route.is_general = ph_cl_fft_is_chirped(&route) || (points & (points - 1)) != 0;
    for (route.count = 2; route.count <= PH_CL_FFT_MAX_PASSES; route.count++)
        if (share_factors(&route, route.is_general ? reach.general : reach.part))
            return route;
    route.count = 0;
    return route;
}
