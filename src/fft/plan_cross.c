/* Plans for the lines whose length the lanes divide. */
#include "fft/planner.h"

static ph_complex scaled(ph_complex value, double scale)
{
    return (ph_complex){value.re * scale, value.im * scale};
}

/* Lane l of row k gets root k l. With a `step`, row k stands for k * step, but at most `last`. */
static const void *plan_lane_twiddles(const ph_fft_planner *planner, const ph_roots *roots,
                                      int sign, int64_t step, int64_t last, double scale)
{
    int64_t count = ph_ceil_div(last, step) + 1;
    void *table = ph_fft_new_pairs(planner, count * planner->kernels->lanes);
    for (int64_t k = 0; k < count; k++)
        for (int lane = 0; lane < planner->kernels->lanes; lane++)
            ph_fft_set_lane(planner, table, k, lane,
                            scaled(ph_root(roots, sign * lane * ph_min(k * step, last)), scale));
    return table;
}

/* For turn_slice(): each half of a group holds another result of the step across the groups. */
static const void *plan_turns(const ph_fft_planner *planner, const ph_roots *roots)
{
    int lanes = planner->kernels->lanes, group = planner->kernels->group_lanes;
    int64_t slices = lanes / group / 2, row = 0;
    void *turns = ph_fft_new_pairs(planner, slices * (group - 1) * lanes);
    for (int64_t slice = 0; slice < slices; slice++)
        for (int j = 1; j < group; j++, row++)
            for (int lane = 0; lane < lanes; lane++) {
                int64_t result = 2 * slice + lane % group / (group / 2);
                ph_fft_set_lane(planner, turns, row, lane,
                                ph_root(roots, j * result * (roots->order / lanes)));
            }
    return turns;
}

void ph_fft_plan_cross(const ph_fft_planner *planner, ph_fft_line_plan *plan, double scale)
{
    bool is_short = ph_fft_suits_short_cross(planner->kernels, plan->length);
    int sign = plan->inverse && !is_short ? -1 : 1;
    int64_t rows = plan->length / planner->kernels->lanes;
    int64_t stretch = plan->is_long ? PH_FFT_STRETCH_ROWS : rows;
    ph_roots roots = ph_roots_create(planner->work, plan->length);
    plan->method = is_short ? PH_METHOD_SHORT_CROSS : PH_METHOD_CROSS;
    plan->is_scaled = true;
    plan->columns = ph_fft_plan_passes(planner, rows, false);
    plan->lane_twiddles = plan_lane_twiddles(planner, &roots, sign, 1, stretch - 1, scale);
    if (plan->is_long)
        plan->factors = plan_lane_twiddles(planner, &roots, sign, stretch, rows - stretch, 1);
    plan->turns = plan_turns(planner, &roots);
    plan->shared_bytes = ph_fft_tile_bytes(planner, rows);
}

/* Two rows for each k: the lane twiddles times (1 - i w^k) / 2, and times (1 + i w^k) / 2. */
static const void *plan_blends(const ph_fft_planner *planner, const ph_roots *roots, int64_t height,
                               double scale)
{
    int lanes = planner->kernels->lanes;
    void *table = ph_fft_new_pairs(planner, 2 * (height + 1) * lanes);
    for (int64_t k = 0; k <= height; k++)
        for (int lane = 0; lane < lanes; lane++) {
            ph_complex a = ph_root(roots, k * lane), b = ph_root(roots, k * (lane + lanes));
            ph_fft_set_lane(planner, table, 2 * k, lane,
                            scaled((ph_complex){a.re + b.im, a.im - b.re}, scale / 2));
            ph_fft_set_lane(planner, table, 2 * k + 1, lane,
                            scaled((ph_complex){a.re - b.im, a.im + b.re}, scale / 2));
        }
    return table;
}

/* (1 + i w^k) / 2 */
static const void *plan_tangles(const ph_fft_planner *planner, const ph_roots *roots,
                                int64_t height)
{
    void *tangles = ph_fft_new_pairs(planner, height / 2 + 1);
    for (int64_t k = 0; 2 * k <= height; k++) {
        ph_complex root = ph_root(roots, k * planner->kernels->lanes);
        ph_fft_set_pair(planner, tangles, k, (ph_complex){(1 - root.im) / 2, root.re / 2});
    }
    return tangles;
}

/* From the lanes of the last row, which are real, to its LANES / 2 bins; or the other way. */
static const void *plan_middle(const ph_fft_planner *planner, const ph_roots *roots, int64_t height,
                               bool inverse, double scale)
{
    int lanes = planner->kernels->lanes;
    void *matrix = ph_fft_new_pairs(planner, lanes * lanes / 2);
    for (int lane = 0; lane < lanes; lane++)
        for (int q = 0; q < lanes / 2; q++) {
            ph_complex root = ph_root(roots, lane * (2 * q + 1) % (2 * lanes) * height);
            if (inverse)
                ph_fft_set_lane(planner, matrix, q, lane, scaled(root, 2 * scale));
            else
                ph_fft_set_pair(planner, matrix, lane * lanes / 2 + q, scaled(root, scale));
        }
    return matrix;
}

const ph_fft_line_plan *ph_fft_plan_real_cross(const ph_fft_planner *planner, int64_t half,
                                               bool inverse, double scale)
{
    const ph_fft_kernels *kernels = planner->kernels;
    int64_t height = half / kernels->lanes, inner_length;
    if (kernels->lanes == 1 || !ph_fft_suits_cross(kernels, half) ||
        ph_fft_is_long(planner, half) ||
        ph_fft_choose_method(planner, half, &inner_length) != PH_METHOD_PASSES)
        return NULL;
    ph_roots roots = ph_roots_create(planner->work, 2 * half);
    scale *= inverse ? 2 : 1; /* tangling halves */
    ph_fft_line_plan *plan = PH_NEW(planner->keep, ph_fft_line_plan);
    *plan = (ph_fft_line_plan){.method = PH_METHOD_REAL_CROSS,
                               .length = half,
                               .inverse = inverse,
                               .is_scaled = true,
                               .shared_bytes = ph_fft_tile_bytes(planner, height + 2)};
    plan->columns = ph_fft_plan_passes(planner, height, false);
    plan->lane_twiddles = inverse ? plan_lane_twiddles(planner, &roots, 1, 1, height, scale)
                                  : plan_blends(planner, &roots, height, scale);
    plan->turns = plan_turns(planner, &roots);
    plan->tangles = inverse ? plan_tangles(planner, &roots, height) : NULL;
    if (height % kernels->block_rows == 0)
        plan->middle = plan_middle(planner, &roots, height, inverse, scale);
    return plan;
}
