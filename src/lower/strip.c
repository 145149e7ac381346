#include "lower/context.h"

/* Planning pays for every strip, so a very long signal gets longer ones. */
enum { MOST_STRIPS = 64, TILE = 16 };

static int64_t items_in_cache(int64_t bytes_each, const void *processor)
{
    return ((const ph_processor *)processor)->second_cache / 2 / bytes_each + 1;
}

ph_extent ph_strip_length(ph_lowering *l, ph_extent count, ph_extent bytes_each)
{
    /* A device would rather have a few large steps. */
    if (l->planning->device || ph_is_streamed(l) || ph_equal(bytes_each, 0))
        return count;
    /* The same for any number of threads, since strips decide the order of sums. */
    int64_t cached = ph_choose(bytes_each, items_in_cache, &l->planning->processor);
    ph_extent length = ph_larger(cached, ph_div_up(count, MOST_STRIPS));
    /* Small transforms are fastest a whole tile at a time. */
    return cached > TILE / 2 ? ph_mul(ph_div_up(length, TILE), TILE) : length;
}
