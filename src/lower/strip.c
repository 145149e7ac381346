#include "lower/context.h"

int64_t ph_strip_length(ph_lowering *l, int64_t count, double bytes_each)
{
    /* Planning pays for every strip, so a very long signal gets longer ones. */
    enum { BYTES_PER_THREAD = 256 << 10, MOST_STRIPS = 64, TILE = 16 };
    /* A device would rather have a few large steps. */
    if (l->planning->device || bytes_each == 0)
        return count;
    int64_t each_thread = (int64_t)(BYTES_PER_THREAD / bytes_each) + 1;
    int64_t length = ph_max(each_thread * l->planning->threads, ph_ceil_div(count, MOST_STRIPS));
    /* Small transforms are fastest a whole tile at a time. */
    return each_thread > TILE / 2 ? ph_round_up(length, TILE) : length;
}
