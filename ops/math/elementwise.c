/* Arithmetic, comparisons and logic: operators that are one map instruction, or nearly. */
#include <math.h>

#include "lower/lower.h"

static void unary(ph_lowering *l)
{
    ph_output(l, 0, ph_unary(l, ph_variant(l), ph_input(l, 0)));
}

static const ph_view *combine_inputs(ph_lowering *l, ph_map_op op)
{
    const ph_view *y = ph_input(l, 0);
    for (int i = 1; i < ph_input_count(l); i++)
        y = ph_binary(l, op, y, ph_input_like(l, i, 0));
    return y;
}

static void combine(ph_lowering *l)
{
    ph_output(l, 0, combine_inputs(l, ph_variant(l)));
}

static void swapped(ph_lowering *l)
{
    ph_output(l, 0, ph_binary(l, ph_variant(l), ph_input_like(l, 1, 0), ph_input(l, 0)));
}

static void mean(ph_lowering *l)
{
    const ph_view *sum = combine_inputs(l, PH_MAP_ADD);
    ph_output(l, 0, ph_with_scalar(l, PH_MAP_DIV, sum, ph_input_count(l)));
}

static void mod(ph_lowering *l)
{
    ph_output(l, 0, combine_inputs(l, ph_attr_int(l, "fmod", 0) ? PH_MAP_FMOD : PH_MAP_MOD));
}

static void bit_shift(ph_lowering *l)
{
    ph_required_attr(l, "direction", PH_ATTRIBUTE_STRING);
    bool right = ph_attr_choice(l, "direction", PH_CHOICES("LEFT", "RIGHT"));
    ph_output(l, 0, combine_inputs(l, right ? PH_MAP_SHIFT_RIGHT : PH_MAP_SHIFT_LEFT));
}

static void reciprocal(ph_lowering *l)
{
    const ph_view *x = ph_input(l, 0);
    ph_output(l, 0, ph_binary(l, PH_MAP_DIV, ph_scalar(l, x->type, 1), x));
}

/* Opset 9 allows integers. */
static void error_function(ph_lowering *l)
{
    const ph_view *x = ph_input(l, 0);
    const ph_view *real = ph_type_in(x->type, PH_REALS) ? x : ph_cast(l, x, PHASOR_FLOAT64);
    ph_output(l, 0, ph_cast(l, ph_unary(l, PH_MAP_ERF, real), x->type));
}

static void is_nan(ph_lowering *l)
{
    const ph_view *x = ph_input(l, 0);
    ph_output(l, 0, ph_unary(l, PH_MAP_NOT, ph_binary(l, PH_MAP_EQUAL, x, x)));
}

static void is_inf(ph_lowering *l)
{
    const ph_view *x = ph_input(l, 0);
    bool positive = ph_attr_int(l, "detect_positive", 1);
    bool negative = ph_attr_int(l, "detect_negative", 1);
    if (positive && negative)
        x = ph_unary(l, PH_MAP_ABS, x);
    if (positive || negative)
        ph_output(l, 0, ph_with_scalar(l, PH_MAP_EQUAL, x, positive ? INFINITY : -INFINITY));
    else
        ph_output(l, 0, ph_zeros(l, PHASOR_BOOL, &x->shape));
}

static void where(ph_lowering *l)
{
    const ph_view *a = ph_input(l, 1), *b = ph_input_like(l, 2, 1);
    ph_output(l, 0, ph_select(l, ph_input(l, 0), a, b));
}

#define UNARY(name, since, types, op)                                                              \
    {                                                                                              \
        name, since, 1, 1, 1, types, PH_WIDENS, .lower = unary, .variant = PH_MAP_##op             \
    }
#define BINARY(name, since, types, op)                                                             \
    {                                                                                              \
        name, since, 2, 2, 1, types, PH_WIDENS, .lower = combine, .variant = PH_MAP_##op           \
    }

const ph_operator ph_elementwise_operators[] = {
    UNARY("Abs", 1, PH_NUMBERS, ABS),
    UNARY("Neg", 1, PH_FLOATS | PH_SIGNED, NEG),
    UNARY("Sign", 9, PH_NUMBERS, SIGN),
    UNARY("Floor", 1, PH_FLOATS, FLOOR),
    UNARY("Ceil", 1, PH_FLOATS, CEIL),
    UNARY("Round", 11, PH_FLOATS, ROUND),
    UNARY("Sqrt", 1, PH_FLOATS, SQRT),
    UNARY("Exp", 1, PH_FLOATS, EXP),
    UNARY("Expm1", 29, PH_FLOATS, EXPM1),
    UNARY("Log", 1, PH_FLOATS, LOG),
    UNARY("Log1p", 29, PH_FLOATS, LOG1P),
    UNARY("Sin", 7, PH_FLOATS, SIN),
    UNARY("Cos", 7, PH_FLOATS, COS),
    UNARY("Tan", 7, PH_FLOATS, TAN),
    UNARY("Asin", 7, PH_FLOATS, ASIN),
    UNARY("Acos", 7, PH_FLOATS, ACOS),
    UNARY("Atan", 7, PH_FLOATS, ATAN),
    UNARY("Sinh", 9, PH_FLOATS, SINH),
    UNARY("Cosh", 9, PH_FLOATS, COSH),
    UNARY("Tanh", 1, PH_FLOATS, TANH),
    UNARY("Asinh", 9, PH_FLOATS, ASINH),
    UNARY("Acosh", 9, PH_FLOATS, ACOSH),
    UNARY("Atanh", 9, PH_FLOATS, ATANH),
    UNARY("Sigmoid", 1, PH_FLOATS, SIGMOID),
    UNARY("Softplus", 1, PH_FLOATS, SOFTPLUS),
    UNARY("Not", 1, PH_BOOLS, NOT),
    UNARY("BitwiseNot", 18, PH_INTEGERS, NOT),
    BINARY("Add", 7, PH_NUMBERS, ADD),
    BINARY("Sub", 7, PH_NUMBERS, SUB),
    BINARY("Mul", 7, PH_NUMBERS, MUL),
    BINARY("Div", 7, PH_NUMBERS, DIV),
    BINARY("And", 7, PH_BOOLS, AND),
    BINARY("Or", 7, PH_BOOLS, OR),
    BINARY("Xor", 7, PH_BOOLS, XOR),
    BINARY("BitwiseAnd", 18, PH_INTEGERS, AND),
    BINARY("BitwiseOr", 18, PH_INTEGERS, OR),
    BINARY("BitwiseXor", 18, PH_INTEGERS, XOR),
    BINARY("Equal", 7, PH_ANY_TYPE, EQUAL),
    BINARY("Less", 7, PH_NUMBERS, LESS),
    BINARY("LessOrEqual", 12, PH_NUMBERS, LESS_EQUAL),
    {"Greater", 7, 2, 2, 1, PH_NUMBERS, PH_WIDENS, swapped, .variant = PH_MAP_LESS},
    {"GreaterOrEqual", 12, 2, 2, 1, PH_NUMBERS, PH_WIDENS, swapped, .variant = PH_MAP_LESS_EQUAL},
    {"Min", 1, 1, PH_MANY, 1, PH_NUMBERS, PH_WIDENS, combine, .variant = PH_MAP_MIN},
    {"Max", 1, 1, PH_MANY, 1, PH_NUMBERS, PH_WIDENS, combine, .variant = PH_MAP_MAX},
    {"Sum", 1, 1, PH_MANY, 1, PH_FLOATS, PH_WIDENS, combine, .variant = PH_MAP_ADD},
    {"Mean", 1, 1, PH_MANY, 1, PH_FLOATS, PH_WIDENS, .lower = mean},
    {"Mod", 10, 2, 2, 1, PH_NUMBERS, PH_WIDENS, .lower = mod},
    {"BitShift", 11, 2, 2, 1, PH_INTEGERS, .lower = bit_shift},
    {"Reciprocal", 1, 1, 1, 1, PH_FLOATS, PH_WIDENS, .lower = reciprocal},
    {"Erf", 9, 1, 1, 1, PH_NUMBERS, PH_WIDENS, .lower = error_function},
    {"IsNaN", 9, 1, 1, 1, PH_FLOATS, PH_WIDENS, .lower = is_nan},
    {"IsInf", 10, 1, 1, 1, PH_FLOATS, PH_WIDENS, .lower = is_inf},
    {"Where", 9, 3, 3, 1, PH_BOOLS, .lower = where},
    {0},
};
