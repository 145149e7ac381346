/* Plans for tiles and lines of any length: factored, or as a convolution of a length that is. */
#include "fft/plan/planner.h"

/* A convolution's tile is the inner one, two more rows, and a second inner one. */
const ph_fft_tile_plan *ph_fft_plan_tile(const ph_fft_planner *planner, int64_t length,
                                         bool inverse)
{
    int64_t inner_length;
    ph_fft_method method = ph_fft_choose_method(planner, length, &inner_length);
    if (method == PH_METHOD_PASSES)
        return ph_fft_plan_passes(planner, length, inverse);

    uint32_t *row_of = ph_fft_new_row_map(planner, length, inner_length + 1);
    ph_fft_tile_plan *plan = PH_NEW(planner->keep, ph_fft_tile_plan);
    *plan = (ph_fft_tile_plan){
        .method = method, .length = length, .rows = 2 * inner_length + 2, .row_of = row_of};
    plan->inner = ph_fft_plan_passes(planner, inner_length, false);
    ph_fft_convolution convolution =
        ph_fft_plan_convolution(planner, method, length, inner_length, inverse);
    plan->convolution = convolution;
    if (method == PH_METHOD_RADER) {
        row_of[0] = (uint32_t)inner_length;
        for (int64_t j = 0; j < inner_length; j++)
            row_of[convolution.order[j]] = plan->inner->row_of[j];
    } else {
        for (int64_t j = 0; j < length; j++)
            row_of[j] = plan->inner->row_of[j];
    }
    return plan;
}

const ph_fft_line_plan *ph_fft_plan_line(const ph_fft_planner *planner, int64_t length,
                                         bool inverse, double scale)
{
    int64_t inner_length;
    ph_fft_method method = ph_fft_choose_method(planner, length, &inner_length);
    if (method == PH_METHOD_PASSES)
        return ph_fft_plan_factored_line(planner, length, inverse, scale);

    const ph_fft_line_plan *inner = ph_fft_plan_factored_line(planner, inner_length, false, 1);
    ph_fft_line_plan *plan = PH_NEW(planner->keep, ph_fft_line_plan);
    *plan = (ph_fft_line_plan){
        .method = method,
        .length = length,
        .inverse = inverse,
        .is_long = inner->is_long,
        .inner = inner,
        .convolution = ph_fft_plan_convolution(planner, method, length, inner_length, inverse),
        .shared_bytes = ph_align(inner_length * ph_fft_pair_bytes(planner)) + inner->shared_bytes,
        .thread_bytes = inner->thread_bytes,
    };
    return plan;
}
