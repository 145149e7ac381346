/* Plans for a tile whose length is factored. */
#include "fft/plan/planner.h"

static ph_fft_stage plan_stage(const ph_fft_planner *planner, const ph_roots *roots, int radix,
                               int64_t span)
{
    void *twiddles = ph_fft_new_pairs(planner, span * (radix - 1));
    int64_t step = roots->order / (span * radix), at = 0;
    for (int64_t j = 0; j < span; j++)
        for (int i = 1; i < radix; i++)
            ph_fft_set_pair(planner, twiddles, at++, ph_root(roots, i * j * step));
    void *own_roots = NULL;
    if (radix > PH_FFT_MAX_FIXED_PRIME && radix % 2 && radix % 3) {
        own_roots = ph_fft_new_pairs(planner, radix);
        for (int i = 0; i < radix; i++)
            ph_fft_set_pair(planner, own_roots, i, ph_root(roots, i * (roots->order / radix)));
    }
    return (ph_fft_stage){radix, span, span, twiddles, own_roots};
}

void ph_fft_reverse_digits(const ph_fft_stage *stages, int count, uint32_t *row_of)
{
    for (int64_t s = count - 1, known = 1; s >= 0; known *= stages[s--].radix)
        for (int64_t j = known; j < known * stages[s].radix; j++)
            row_of[j] = row_of[j - known] + (uint32_t)stages[s].span;
}

static const uint32_t *plan_row_map(const ph_fft_planner *planner, const ph_fft_tile_plan *plan,
                                    bool inverse)
{
    uint32_t *row_of = ph_fft_new_row_map(planner, plan->length, plan->length);
    ph_fft_reverse_digits(plan->stages, plan->stage_count, row_of);
    for (int64_t low = 1, high = plan->length - 1; inverse && low < high; low++, high--) {
        uint32_t slot = row_of[low];
        row_of[low] = row_of[high];
        row_of[high] = slot;
    }
    return row_of;
}

const ph_fft_tile_plan *ph_fft_plan_passes(const ph_fft_planner *planner, int64_t length,
                                           bool inverse)
{
    ph_fft_factors factors = ph_fft_factor(planner, length);
    ph_roots roots = ph_roots_create(planner->work, length);
    ph_fft_stage *stages = PH_NEW_ARRAY(planner->keep, ph_fft_stage, factors.count);
    int64_t span = 1;
    for (int s = 0; s < factors.count; s++) {
        stages[s] = plan_stage(planner, &roots, factors.radices[s], span);
        span *= factors.radices[s];
    }
    ph_fft_tile_plan *plan = PH_NEW(planner->keep, ph_fft_tile_plan);
    *plan = (ph_fft_tile_plan){.method = PH_METHOD_PASSES,
                               .length = length,
                               .rows = length + 1,
                               .first_butterflies = factors.count ? length / factors.radices[0] : 0,
                               .stage_count = factors.count,
                               .stages = stages};
    plan->row_of = plan_row_map(planner, plan, inverse);
    return plan;
}
