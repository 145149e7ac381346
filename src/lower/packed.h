/* Integers of fewer than 8 bits, which weights keep several to a byte. */
#ifndef PH_LOWER_PACKED_H
#define PH_LOWER_PACKED_H

#include "lower/lower.h"

/* uint8 [..., n] to uint8 or int8 [..., n * 8 / bits], from each byte's low bits up. `bits` is 1,
 * 2 or 4, which takes one PH_HOST step; or 8, which takes none. */
const ph_view *ph_unpack_bits(ph_lowering *l, const ph_view *bytes, int bits, bool is_signed);

/* Element i of the step's dense output starts at bit i * bits of `bytes`, which are dense too. */
typedef struct ph_packed_bits {
    const ph_view *bytes;
    int bits;
    bool is_signed;
} ph_packed_bits;

/* Whether a step, which may be NULL, is such an unpacking. */
bool ph_packed_bits_behind(const ph_step *step, ph_packed_bits *found);

static inline int ph_lowest_nibble(phasor_type type)
{
    return type == PHASOR_INT4 ? -8 : 0;
}

/* Any numbers as the bytes that stand for int4 or uint4. They wrap. */
const ph_view *ph_cast_to_nibbles(ph_lowering *l, const ph_view *x, phasor_type type);

#endif
