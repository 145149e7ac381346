/* Puts the elements of any type in order, by integer keys. */
#ifndef PH_OPS_TENSOR_RANKING_H
#define PH_OPS_TENSOR_RANKING_H

#include "kernel/primitive.h"
#include "kernel/run.h"

typedef struct ph_ranked {
    uint64_t key;
    int64_t index;
} ph_ranked;

/* From a sign and a magnitude to a count from `middle`, the sign's bit. */
static inline uint64_t ph_float_key(uint64_t bits, uint64_t middle, uint64_t infinity)
{
    const uint64_t size = bits & (middle - 1), sign = 0 - (uint64_t)(bits >= middle);
    return middle + (size > infinity ? infinity + 1 : (size ^ sign) - sign);
}

/* Orders as the element does, with NaN last and the two zeros equal. It goes by bits, so that
 * denormal numbers differ whether or not a run flushes them. */
static inline uint64_t ph_sort_key(const ph_tensor *x, int64_t index)
{
    const uint64_t top = (uint64_t)1 << 63;
    if (x->type == PHASOR_FLOAT32)
        return ph_float_key(((const uint32_t *)x->data)[index], 1U << 31, 0x7f800000);
    if (x->type == PHASOR_INT64)
        return ((const uint64_t *)x->data)[index] ^ top;
    if (x->type == PHASOR_FLOAT64)
        return ph_float_key(((const uint64_t *)x->data)[index], top, 0x7ff0000000000000);
    if (ph_type_in(x->type, PH_HALVES))
        return ph_float_key(((const uint16_t *)x->data)[index], 1U << 15,
                            x->type == PHASOR_FLOAT16 ? 0x7c00 : 0x7f80);
    return (uint64_t)ph_load_int(x->type, x->data, index) ^ (x->type == PHASOR_UINT64 ? 0 : top);
}

/* By rising keys, in linear time. Equal ones keep their order. `spare` has room for as many, and
 * the two may change places. */
phasor_status *ph_sort_ranked(ph_ranked **items, ph_ranked **spare, int64_t count,
                              const ph_stop *stop);

#endif
