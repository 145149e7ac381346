#include "ops/tensor/ranking.h"

enum { FEW = 40, DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS };

static void insert_each(ph_ranked *items, int64_t count)
{
    for (int64_t i = 1; i < count; i++) {
        const ph_ranked item = items[i];
        int64_t place = i;
        for (; place > 0 && items[place - 1].key > item.key; place--)
            items[place] = items[place - 1];
        items[place] = item;
    }
}

static phasor_status *deal_by_digit(const ph_ranked *from, ph_ranked *to, int64_t count,
                                    uint64_t least, int shift, const ph_stop *stop)
{
    int64_t places[DIGITS] = {0};
    for (int64_t i = 0; i < count; i++) {
        PH_TRY(ph_pace(stop, i));
        places[((from[i].key - least) >> shift) % DIGITS]++;
    }
    for (int64_t digit = 0, before = 0; digit < DIGITS; digit++) {
        before += places[digit];
        places[digit] = before - places[digit];
    }
    for (int64_t i = 0; i < count; i++) {
        PH_TRY(ph_pace(stop, i));
        to[places[((from[i].key - least) >> shift) % DIGITS]++] = from[i];
    }
    return NULL;
}

phasor_status *ph_sort_ranked(ph_ranked **items, ph_ranked **spare, int64_t count,
                              const ph_stop *stop)
{
    ph_ranked *from = *items;
    if (count <= FEW) {
        insert_each(from, count);
        return NULL;
    }
    uint64_t least = UINT64_MAX, most = 0, varying = 0;
    for (int64_t i = 0; i < count; i++) {
        PH_TRY(ph_pace(stop, i));
        least = from[i].key < least ? from[i].key : least;
        most = from[i].key > most ? from[i].key : most;
        varying |= from[i].key ^ from[0].key;
    }
    /* Only the bits in which keys differ take a pass, so labels need one or two. */
    for (int shift = varying ? __builtin_ctzll(varying) : 0; shift < 64 && (most - least) >> shift;
         shift += DIGIT_BITS) {
        PH_TRY(deal_by_digit(from, *spare, count, least, shift, stop));
        *items = *spare;
        *spare = from;
        from = *items;
    }
    return NULL;
}
