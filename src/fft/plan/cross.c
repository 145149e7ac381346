/* Plans for the lines whose length the lanes divide. */
#include "fft/plan/planner.h"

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

/* The lane twiddles, which also make up for rows that hold a mirror image. In an inverse, a row
 * that is not real stands for its mirror image too. */
static const void *plan_real_twiddles(const ph_fft_planner *planner, const ph_roots *roots,
                                      const ph_fft_real_plan *reals, bool inverse, double scale)
{
    int lanes = planner->kernels->lanes;
    void *table = ph_fft_new_pairs(planner, (reals->length / 2 + 1) * lanes);
    for (int64_t k = 0; 2 * k <= reals->length; k++) {
        bool is_mirror = reals->places[k] % ph_fft_row_bytes(planner) != 0;
        double weight = inverse && 2 * k % reals->length ? 2 * scale : scale;
        for (int lane = 0; lane < lanes; lane++) {
            ph_complex root = scaled(ph_root(roots, k * lane), weight);
            if (is_mirror)
                root = scaled((ph_complex){root.im, -root.re}, inverse ? -1 : 1);
            ph_fft_set_lane(planner, table, k, lane, root);
        }
    }
    return table;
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
    if (!ph_fft_suits_real_cross(kernels, 2 * half) || ph_fft_is_long(planner, half))
        return NULL;
    int64_t height = 2 * half / kernels->lanes;
    ph_roots roots = ph_roots_create(planner->work, 2 * half);
    const ph_fft_real_plan *reals = ph_fft_plan_real(planner, height);
    ph_fft_line_plan *plan = PH_NEW(planner->keep, ph_fft_line_plan);
    *plan = (ph_fft_line_plan){.method = PH_METHOD_REAL_CROSS,
                               .length = half,
                               .inverse = inverse,
                               .is_scaled = true,
                               .reals = reals,
                               .shared_bytes = ph_fft_tile_bytes(planner, reals->rows)};
    plan->lane_twiddles = plan_real_twiddles(planner, &roots, reals, inverse, scale);
    plan->turns = plan_turns(planner, &roots);
    if (height % (2 * (int64_t)kernels->block_rows) == 0)
        plan->middle = plan_middle(planner, &roots, height / 2, inverse, scale);
    return plan;
}
