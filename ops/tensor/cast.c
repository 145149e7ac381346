/* Operators that keep the shape, and change the type or nothing. */
#include "ops/tensor/operands.h"

static void identity(ph_lowering *l)
{
    if (ph_input_is_sequence(l, 0))
        ph_output_sequence(l, 0, ph_input_sequence(l, 0));
    else
        ph_output(l, 0, ph_input(l, 0));
}

static phasor_type target_type(ph_lowering *l)
{
    ph_required_attr(l, "to", PH_ATTRIBUTE_INT);
    return ph_attr_type(l, "to", PHASOR_UNDEFINED);
}

static void cast(ph_lowering *l)
{
    ph_output(l, 0, ph_cast(l, ph_input(l, 0), target_type(l)));
}

static void cast_like(ph_lowering *l)
{
    ph_output(l, 0, ph_cast(l, ph_input(l, 0), ph_input_type(l, 1)));
}

static void bit_cast(ph_lowering *l)
{
    phasor_type type = target_type(l);
    const ph_view *y = ph_reinterpret(l, ph_input(l, 0), type);
    /* Kernels rely on a bool being 0 or 1. */
    ph_output(l, 0, type == PHASOR_BOOL ? ph_cast(l, ph_input(l, 0), type) : y);
}

const ph_operator ph_cast_operators[] = {
    {"Identity", 1, 1, 1, 1, PH_ANY_TYPE, .lower = identity},
    {"Cast", 6, 1, 1, 1, PH_ANY_TYPE, .lower = cast, .refusal = ph_refuse_result_type},
    {"CastLike", 15, 2, 2, 1, PH_ANY_TYPE, .lower = cast_like},
    {"BitCast", 26, 1, 1, 1, PH_ANY_TYPE, .lower = bit_cast, .refusal = ph_refuse_result_type},
    {0},
};
