/* Element-wise primitives and reductions. */
#include "lower/context.h"

static ph_types operand_types(ph_map_op op)
{
    switch (op) {
    case PH_MAP_NOT:
    case PH_MAP_AND:
    case PH_MAP_OR:
    case PH_MAP_XOR:
        return PH_INTEGERS | PH_BOOLS;
    case PH_MAP_SHIFT_LEFT:
    case PH_MAP_SHIFT_RIGHT:
        return PH_INTEGERS;
    case PH_MAP_EQUAL:
    case PH_MAP_LESS:
    case PH_MAP_LESS_EQUAL:
        return PH_ANY_TYPE;
    default:
        return op >= PH_MAP_FLOOR && op < PH_MAP_ADD ? PH_FLOATS : PH_NUMBERS;
    }
}

/* Along an axis where no operand moves, the result is computed once and broadcast. */
static const ph_view *emit_map(ph_lowering *l, ph_map_op op, phasor_type type,
                               const ph_view **inputs, int count)
{
    ph_extents shape = inputs[0]->shape;
    for (int i = 1; i < count; i++)
        shape = ph_broadcast_shapes(l, &shape, &inputs[i]->shape);
    for (int i = 0; i < count; i++)
        inputs[i] = ph_broadcast(l, inputs[i], shape);
    for (int axis = 0; axis < shape.rank; axis++) {
        bool repeats = ph_less(1, shape.dims[axis]);
        for (int i = 0; i < count; i++)
            repeats = repeats && !ph_moves_along(inputs[i], axis);
        for (int i = 0; repeats && i < count; i++)
            inputs[i] = ph_slice(l, inputs[i], axis, 0, 1, 1);
    }
    ph_instruction only = {(uint8_t)op, (uint8_t)type, {0, count > 1 ? 1 : 0, count > 2 ? 2 : 0}};
    ph_emission map = {PH_MAP, PH_PARAMS(only), inputs, count, PH_OUTPUT(type, inputs[0]->shape)};
    return ph_broadcast(l, ph_emit(l, &map)[0], shape);
}

const ph_view *ph_cast(ph_lowering *l, const ph_view *x, phasor_type type)
{
    return x->type == type ? x : emit_map(l, PH_MAP_CAST, type, &x, 1);
}

const ph_view *ph_widen(ph_lowering *l, const ph_view *x)
{
    return x && ph_type_in(x->type, PH_HALVES) ? ph_cast(l, x, PHASOR_FLOAT32) : x;
}

const ph_view *ph_unary(ph_lowering *l, ph_map_op op, const ph_view *x)
{
    ph_require_type(l, x, operand_types(op));
    const ph_view *wide = ph_widen(l, x);
    return ph_cast(l, emit_map(l, op, wide->type, &wide, 1), x->type);
}

const ph_view *ph_binary(ph_lowering *l, ph_map_op op, const ph_view *a, const ph_view *b)
{
    ph_require_same_type(l, a, b);
    ph_require_type(l, a, operand_types(op));
    const ph_view *wide[] = {ph_widen(l, a), ph_widen(l, b)};
    if (op >= PH_MAP_EQUAL)
        return emit_map(l, op, PHASOR_BOOL, wide, 2);
    return ph_cast(l, emit_map(l, op, wide[0]->type, wide, 2), a->type);
}

const ph_view *ph_with_scalar(ph_lowering *l, ph_map_op op, const ph_view *a, double b)
{
    return ph_binary(l, op, a, ph_scalar(l, a->type, b));
}

const ph_view *ph_select(ph_lowering *l, const ph_view *condition, const ph_view *a,
                         const ph_view *b)
{
    ph_require_type(l, condition, PH_BOOLS);
    ph_require_same_type(l, a, b);
    return emit_map(l, PH_MAP_SELECT, a->type, (const ph_view *[]){condition, a, b}, 3);
}

const ph_view *ph_to_levels(ph_lowering *l, const ph_view *x, const ph_view *scale,
                            const ph_view *zero, phasor_type type)
{
    return emit_map(l, PH_MAP_QUANTIZE, type, (const ph_view *[]){x, scale, zero}, 3);
}

const ph_view *ph_reduce(ph_lowering *l, ph_reduce_op op, const ph_view *x, uint32_t axes)
{
    bool finds_index = op >= PH_REDUCE_ARG_FIRST_MIN;
    ph_require_type(l, x, op == PH_REDUCE_MIN || op == PH_REDUCE_MAX ? PH_ANY_TYPE : PH_NUMBERS);
    ph_extents shape = x->shape;
    for (int axis = 0; axis < shape.rank; axis++)
        if (axes >> axis & 1)
            shape.dims[axis] = ph_number(1);
    if (ph_extents_equal(&shape, &x->shape)) {
        if (finds_index)
            return ph_zeros(l, PHASOR_INT64, &shape);
        return op == PH_REDUCE_SUM_SQUARE ? ph_binary(l, PH_MAP_MUL, x, x) : x;
    }
    PH_REQUIRE(l, !finds_index || !ph_is_empty(x) || ph_has_no_elements(&shape),
               "an empty axis of shape %s has no extreme element", PH_SHAPE_OF(x));
    const ph_view *wide = ph_widen(l, x);
    ph_reduce_params params = {op};
    const ph_view *y =
        ph_emit(l, &(ph_emission){PH_REDUCE, PH_PARAMS(params), PH_INPUTS(wide),
                                  PH_OUTPUT(finds_index ? PHASOR_INT64 : wide->type, shape)})[0];
    return finds_index ? y : ph_cast(l, y, x->type);
}
