/* Operators that keep the shape, and change the type or nothing. */
#include "lower/packed.h"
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

/* ONNX leaves a float that 4 bits cannot hold undefined, but its own cases expect 0. */
static const ph_view *within_nibble(ph_lowering *l, const ph_view *x, phasor_type type)
{
    const int lowest = ph_lowest_nibble(type);
    const ph_view *fits =
        ph_binary(l, PH_MAP_AND, ph_binary(l, PH_MAP_LESS, ph_scalar(l, x->type, lowest - 1), x),
                  ph_with_scalar(l, PH_MAP_LESS, x, lowest + 16));
    return ph_select(l, fits, x, ph_scalar(l, x->type, 0));
}

/* This is where a value is rounded to a half, for between other nodes a half stays float. */
static void cast_to(ph_lowering *l, phasor_type type)
{
    const ph_view *x = ph_input(l, 0);
    if (ph_type_in(type, PH_NIBBLES) && ph_type_in(x->type, PH_FLOATS))
        x = within_nibble(l, x, type);
    ph_output_as(l, 0, type == ph_input_type(l, 0) ? x : ph_cast(l, x, ph_element_type(type)),
                 type);
}

static void cast(ph_lowering *l)
{
    cast_to(l, target_type(l));
}

static void cast_like(ph_lowering *l)
{
    cast_to(l, ph_input_type(l, 1));
}

static void bit_cast(ph_lowering *l)
{
    phasor_type type = target_type(l), from = ph_input_type(l, 0);
    PH_REQUIRE(l, ph_type_in(type, PH_NIBBLES) == ph_type_in(from, PH_NIBBLES),
               "%s and %s differ in width", phasor_type_name(from), phasor_type_name(type));
    const ph_view *x = ph_cast(l, ph_input(l, 0), ph_element_type(from));
    const ph_view *y = ph_reinterpret(l, x, ph_element_type(type));
    /* Kernels rely on a bool being 0 or 1. */
    ph_output_as(l, 0, type == PHASOR_BOOL ? x : y, type);
}

const ph_operator ph_cast_operators[] = {
    {"Identity", 1, 1, 1, 1, PH_STORED_TYPES, PH_PASSES_ON, .lower = identity},
    {"Cast", 6, 1, 1, 1, PH_STORED_TYPES, .lower = cast},
    {"CastLike", 15, 2, 2, 1, PH_STORED_TYPES, .lower = cast_like},
    {"BitCast", 26, 1, 1, 1, PH_STORED_TYPES, .lower = bit_cast},
    {0},
};
