/* Pow. Exporters write squares and roots with it, so those get cheaper forms. */
#include <math.h>

#include "lower/lower.h"

enum { SEARCH_DEPTH = 4 };

/* Whether x plainly has no element with a minus sign, as a sum of squares. */
static bool is_unsigned(ph_lowering *l, const ph_view *x, int depth)
{
    double value;
    if (ph_known_scalar(l, x, &value))
        return !signbit(value);
    const ph_step *step = x->buffer->producer;
    if (!step || depth == 0 || ph_step_output(step, 0)->type != x->type)
        return false;
    const ph_view *a = ph_step_input(step, 0);
    if (step->primitive == PH_REDUCE) {
        ph_reduce_op op = ((const ph_reduce_params *)step->params)->op;
        return op == PH_REDUCE_SUM_SQUARE ||
               ((op == PH_REDUCE_SUM || op == PH_REDUCE_MEAN) && is_unsigned(l, a, depth - 1));
    }
    if (step->primitive != PH_MAP || step->params_size != sizeof(ph_instruction))
        return false;
    const ph_instruction *instruction = step->params;
    a = ph_step_input(step, instruction->operands[0]);
    const ph_view *b = ph_step_input(step, instruction->operands[1]);
    if (instruction->op == PH_MAP_ADD)
        return is_unsigned(l, a, depth - 1) && is_unsigned(l, b, depth - 1);
    return instruction->op == PH_MAP_ABS || (instruction->op == PH_MAP_MUL && a == b);
}

/* pow and sqrt differ at minus infinity and minus zero. */
static const ph_view *half_power(ph_lowering *l, const ph_view *x)
{
    if (!is_unsigned(l, x, SEARCH_DEPTH)) {
        const ph_view *is_lowest = ph_with_scalar(l, PH_MAP_EQUAL, x, -INFINITY);
        const ph_view *root = ph_unary(l, PH_MAP_ABS, ph_unary(l, PH_MAP_SQRT, x));
        return ph_select(l, is_lowest, ph_scalar(l, x->type, INFINITY), root);
    }
    return ph_unary(l, PH_MAP_SQRT, x);
}

/* NULL if there is no shortcut. */
static const ph_view *known_power(ph_lowering *l, const ph_view *x, double exponent)
{
    if (exponent == 2)
        return ph_binary(l, PH_MAP_MUL, x, x);
    if (exponent == 3)
        return ph_binary(l, PH_MAP_MUL, ph_binary(l, PH_MAP_MUL, x, x), x);
    if (!ph_type_in(x->type, PH_REALS))
        return NULL;
    if (exponent == -1)
        return ph_binary(l, PH_MAP_DIV, ph_scalar(l, x->type, 1), x);
    if (exponent == 0.5)
        return half_power(l, x);
    bool fits = fabs(exponent) <= 0x1p24 && (float)exponent == exponent;
    return fits ? ph_with_scalar(l, PH_MAP_POW, x, exponent) : NULL;
}

static const ph_view *any_power(ph_lowering *l, const ph_view *x, const ph_view *exponent)
{
    phasor_type common = x->type;
    if (exponent->type != x->type) {
        bool whole = ph_type_in(x->type, PH_INTEGERS) && ph_type_in(exponent->type, PH_INTEGERS);
        common = whole ? PHASOR_INT64 : PHASOR_FLOAT64;
    }
    const ph_view *y =
        ph_binary(l, PH_MAP_POW, ph_cast(l, x, common), ph_cast(l, exponent, common));
    return ph_cast(l, y, x->type);
}

static void power(ph_lowering *l)
{
    const ph_view *x = ph_input(l, 0), *exponent = ph_input_of(l, 1, PH_NUMBERS);
    ph_extents shape = ph_broadcast_shapes(l, &x->shape, &exponent->shape);
    double value;
    const ph_view *y = NULL;
    if (ph_known_scalar(l, exponent, &value))
        y = value == 1 ? ph_input(l, 0) : known_power(l, x, value);
    ph_output(l, 0, y ? ph_broadcast(l, y, shape) : any_power(l, x, exponent));
}

const ph_operator ph_pow_operators[] = {
    {"Pow", 7, 2, 2, 1, PH_FLOATS | PH_INDICES, PH_WIDENS, .lower = power},
    {0},
};
