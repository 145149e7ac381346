/* Plans for tiles. */
#include "fft/planner.h"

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

static uint32_t *new_slots(const ph_fft_planner *planner, int64_t length, int64_t spare)
{
    uint32_t *slots = PH_NEW_ARRAY(planner->keep, uint32_t, length + 1);
    slots[length] = (uint32_t)spare;
    return slots;
}

void ph_fft_reverse_digits(const ph_fft_stage *stages, int count, uint32_t *slots)
{
    for (int64_t s = count - 1, known = 1; s >= 0; known *= stages[s--].radix)
        for (int64_t j = known; j < known * stages[s].radix; j++)
            slots[j] = slots[j - known] + (uint32_t)stages[s].span;
}

static const uint32_t *plan_slots(const ph_fft_planner *planner, const ph_fft_tile_plan *plan,
                                  bool inverse)
{
    uint32_t *slots = new_slots(planner, plan->length, plan->length);
    ph_fft_reverse_digits(plan->stages, plan->stage_count, slots);
    for (int64_t low = 1, high = plan->length - 1; inverse && low < high; low++, high--) {
        uint32_t slot = slots[low];
        slots[low] = slots[high];
        slots[high] = slot;
    }
    return slots;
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
    plan->slots = plan_slots(planner, plan, inverse);
    return plan;
}

/* A convolution's tile is the inner one, two more rows, and a second inner one. */
const ph_fft_tile_plan *ph_fft_plan_tile(const ph_fft_planner *planner, int64_t length,
                                         bool inverse)
{
    int64_t inner_length;
    ph_fft_method method = ph_fft_choose_method(planner, length, &inner_length);
    if (method == PH_METHOD_PASSES)
        return ph_fft_plan_passes(planner, length, inverse);

    uint32_t *slots = new_slots(planner, length, inner_length + 1);
    ph_fft_tile_plan *plan = PH_NEW(planner->keep, ph_fft_tile_plan);
    *plan = (ph_fft_tile_plan){
        .method = method, .length = length, .rows = 2 * inner_length + 2, .slots = slots};
    plan->inner = ph_fft_plan_passes(planner, inner_length, false);
    ph_fft_convolution convolution =
        ph_fft_plan_convolution(planner, method, length, inner_length, inverse);
    plan->convolution = convolution;
    if (method == PH_METHOD_RADER) {
        slots[0] = (uint32_t)inner_length;
        for (int64_t j = 0; j < inner_length; j++)
            slots[convolution.order[j]] = plan->inner->slots[j];
    } else {
        for (int64_t j = 0; j < length; j++)
            slots[j] = plan->inner->slots[j];
    }
    return plan;
}
