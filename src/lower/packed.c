#include "lower/packed.h"

typedef struct unpacking {
    int64_t bits, is_signed;
} unpacking;

static phasor_status *unpack(const ph_host_call *call)
{
    const unpacking *how = call->arguments;
    const unsigned bits = (unsigned)how->bits, mask = (1U << bits) - 1;
    const unsigned sign = how->is_signed ? 1U << (bits - 1) : 0;
    const uint8_t *bytes = call->inputs[0].data;
    uint8_t *out = call->outputs[0];
    for (int64_t i = 0, count = ph_shape_count(&call->inputs[0].shape); i < count; i++) {
        PH_TRY(ph_pace(call->stop, i));
        for (unsigned shift = 0; shift < 8; shift += bits)
            *out++ = (uint8_t)(((bytes[i] >> shift & mask) ^ sign) - sign);
    }
    return NULL;
}

const ph_view *ph_unpack_bits(ph_lowering *l, const ph_view *bytes, int bits, bool is_signed)
{
    const phasor_type type = is_signed ? PHASOR_INT8 : PHASOR_UINT8;
    if (bits == 8)
        return ph_reinterpret(l, bytes, type);
    ph_extents shape = bytes->shape;
    const int last = ph_axis(l, -1, shape.rank);
    shape.dims[last] = ph_mul(shape.dims[last], 8 / bits);
    const unpacking how = {bits, is_signed};
    return ph_host(
        l, (ph_host_params){"unpack-bits", unpack, .separable_axes = (size_t)last},
        &(ph_emission){PH_PARAMS(how), PH_INPUTS(ph_dense(l, bytes)), PH_OUTPUT(type, shape)})[0];
}

bool ph_packed_bits_behind(const ph_step *step, ph_packed_bits *found)
{
    const ph_host_params *host = step && step->primitive == PH_HOST ? step->params : NULL;
    if (!host || host->function != unpack)
        return false;
    const unpacking *how = (const unpacking *)(host + 1);
    *found = (ph_packed_bits){step->operands[0], (int)how->bits, how->is_signed};
    return true;
}

const ph_view *ph_cast_to_nibbles(ph_lowering *l, const ph_view *x, phasor_type type)
{
    enum { MASK = 15, SIGN = 8 };
    x = ph_with_scalar(l, PH_MAP_AND, ph_cast(l, x, ph_element_type(type)), MASK);
    if (type == PHASOR_UINT4)
        return x;
    return ph_with_scalar(l, PH_MAP_SUB, ph_with_scalar(l, PH_MAP_XOR, x, SIGN), SIGN);
}
