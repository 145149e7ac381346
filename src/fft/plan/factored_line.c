/* Plans for a line whose length is factored: across the lanes, or as a matrix. */
#include <math.h>

#include "fft/lengths.h"
#include "fft/plan/planner.h"

static double tiles_cost(const ph_fft_planner *planner, int64_t length, int64_t count)
{
    const double transfers = 6;
    return (double)(ph_ceil_div(count, planner->kernels->lanes) * length) *
           (ph_fft_factor(planner, length).cost + transfers + 0.002 * (double)length);
}

static int64_t matrix_height(const ph_fft_planner *planner, int64_t length)
{
    int64_t best = 1;
    double least = INFINITY;
    for (int64_t height = (int64_t)sqrt((double)length), tries = 0; height && tries < 6; height--) {
        if (length % height)
            continue;
        int64_t width = length / height;
        double cost = tiles_cost(planner, height, width) + tiles_cost(planner, width, height);
        if (cost < least) {
            least = cost;
            best = height;
        }
        tries++;
    }
    return best;
}

static void plan_matrix(const ph_fft_planner *planner, ph_fft_line_plan *plan)
{
    int lanes = planner->kernels->lanes, sign = plan->inverse ? -1 : 1;
    int64_t height = matrix_height(planner, plan->length), width = plan->length / height;
    int64_t tiles = ph_ceil_div(width, lanes);
    void *lane_twiddles = ph_fft_new_pairs(planner, height * lanes);
    void *factors = ph_fft_new_pairs(planner, tiles * height);
    ph_roots roots = ph_roots_create(planner->work, plan->length);
    for (int64_t k = 0; k < height; k++)
        for (int lane = 0; lane < lanes; lane++)
            ph_fft_set_lane(planner, lane_twiddles, k, lane,
                            ph_root(&roots, sign * (k * lane % plan->length)));
    for (int64_t tile = 0; tile < tiles; tile++)
        for (int64_t k = 0; k < height; k++)
            ph_fft_set_pair(planner, factors, tile * height + k,
                            ph_root(&roots, sign * k * tile * lanes));
    plan->method = PH_METHOD_MATRIX;
    plan->columns = ph_fft_plan_passes(planner, height, plan->inverse);
    plan->rows = ph_fft_plan_passes(planner, width, plan->inverse);
    plan->lane_twiddles = lane_twiddles;
    plan->factors = factors;
    plan->block_rows = width | 1; /* odd, so that the tiles start in different cache sets */
    plan->shared_bytes = ph_fft_tile_bytes(planner, ph_ceil_div(height, lanes) * plan->block_rows);
    plan->thread_bytes = ph_fft_tile_bytes(planner, ph_round_up(height, lanes));
}

const ph_fft_line_plan *ph_fft_plan_factored_line(const ph_fft_planner *planner, int64_t length,
                                                  bool inverse, double scale)
{
    ph_fft_line_plan *plan = PH_NEW(planner->keep, ph_fft_line_plan);
    *plan = (ph_fft_line_plan){.method = PH_METHOD_PASSES,
                               .length = length,
                               .inverse = inverse,
                               .is_long = ph_fft_is_long(planner, length)};
    if (ph_fft_suits_cross(planner->kernels, length) ||
        ph_fft_suits_short_cross(planner->kernels, length))
        ph_fft_plan_cross(planner, plan, scale);
    else
        plan_matrix(planner, plan);
    return plan;
}
