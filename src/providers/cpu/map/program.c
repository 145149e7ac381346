#include "providers/cpu/map/program.h"

#include <string.h>

/* The operation behind one of `outer`'s operands, if it is `op` and serves nothing else. */
static ph_operation *sole(ph_program *program, const ph_operation *outer, int operand, int op)
{
    ph_operation *inner = &program->operations[outer->operands[operand]];
    return inner->arity > 0 && inner->op == op && inner->uses == 1 ? inner : NULL;
}

static void join_products(ph_operation *outer, ph_operation *left, ph_operation *right)
{
    *outer = (ph_operation){
        outer->op == PH_MAP_ADD ? PH_PRODUCT_SUM : PH_PRODUCT_DIFFERENCE,
        outer->type,
        4,
        outer->uses,
        {left->operands[0], left->operands[1], right->operands[0], right->operands[1]}};
    left->arity = right->arity = 0;
}

static void join(ph_program *program, ph_operation *outer)
{
    static const struct {
        uint8_t outer, operand, inner, joined;
    } pairs[] = {
        {PH_MAP_ADD, 0, PH_MAP_MUL, PH_MUL_ADD}, {PH_MAP_ADD, 1, PH_MAP_MUL, PH_MUL_ADD},
        {PH_MAP_SUB, 0, PH_MAP_MUL, PH_MUL_SUB}, {PH_MAP_SUB, 1, PH_MAP_MUL, PH_MUL_SUB_FROM},
        {PH_MAP_MUL, 0, PH_MAP_ADD, PH_ADD_MUL}, {PH_MAP_MUL, 1, PH_MAP_ADD, PH_ADD_MUL},
        {PH_MAP_MUL, 0, PH_MAP_SUB, PH_SUB_MUL}, {PH_MAP_MUL, 1, PH_MAP_SUB, PH_SUB_MUL},
        {PH_MAP_MIN, 0, PH_MAP_MAX, PH_MAX_MIN},
    };
    ph_operation *left = sole(program, outer, 0, PH_MAP_MUL);
    ph_operation *right = sole(program, outer, 1, PH_MAP_MUL);
    if (left && right && (outer->op == PH_MAP_ADD || outer->op == PH_MAP_SUB)) {
        join_products(outer, left, right);
        return;
    }
    for (size_t i = 0; i < PH_COUNT(pairs); i++) {
        ph_operation *inner = pairs[i].outer == outer->op
                                  ? sole(program, outer, pairs[i].operand, pairs[i].inner)
                                  : NULL;
        if (inner) {
            uint8_t other = outer->operands[1 - pairs[i].operand];
            *outer = (ph_operation){pairs[i].joined,
                                    outer->type,
                                    3,
                                    outer->uses,
                                    {inner->operands[0], inner->operands[1], other}};
            inner->arity = 0;
            return;
        }
    }
}

/* Has an operation on floats convert its first operand itself. */
static void join_cast(ph_program *program, ph_operation *outer)
{
    static const struct {
        uint8_t outer, from, joined;
    } forms[] = {{PH_MAP_MUL, PHASOR_INT32, PH_INT32_MUL},
                 {PH_MUL_ADD, PHASOR_INT32, PH_INT32_MUL_ADD},
                 {PH_SUB_MUL, PHASOR_UINT8, PH_UINT8_SUB_MUL},
                 {PH_SUB_MUL, PHASOR_INT8, PH_INT8_SUB_MUL}};
    ph_operation *cast = sole(program, outer, 0, PH_MAP_CAST);
    for (size_t i = 0; cast && i < PH_COUNT(forms); i++) {
        if (forms[i].outer != outer->op ||
            forms[i].from != program->operations[cast->operands[0]].type)
            continue;
        outer->op = forms[i].joined;
        outer->operands[0] = cast->operands[0];
        cast->arity = 0;
        return;
    }
}

/* Levels that are only dequantised again need never be bytes. */
static void join_round_trip(ph_program *program, ph_operation *outer)
{
    const bool is_signed = outer->op == PH_INT8_SUB_MUL;
    ph_operation *inner =
        sole(program, outer, 0, is_signed ? PH_QUANTIZE_TO_INT8 : PH_MAP_QUANTIZE);
    if ((!is_signed && outer->op != PH_UINT8_SUB_MUL) || !inner ||
        inner->operands[1] != outer->operands[2] || inner->operands[2] != outer->operands[1])
        return;
    outer->op = is_signed ? PH_THROUGH_INT8 : PH_THROUGH_UINT8;
    memcpy(outer->operands, inner->operands, sizeof outer->operands);
    inner->arity = 0;
    for (int k = 1; k <= 2; k++)
        program->operations[outer->operands[k]].uses--;
}

void ph_read_program(ph_program *program, const ph_bound_step *step, uint32_t scalars)
{
    const ph_instruction *instructions = step->params;
    int inputs = step->input_count;
    program->count = inputs + (int)(step->params_size / sizeof *instructions);
    for (int i = 0; i < inputs; i++)
        program->operations[i] = (ph_operation){.type = (uint8_t)step->operands[i]->type};
    for (int i = inputs; i < program->count; i++) {
        const ph_instruction *given = &instructions[i - inputs];
        ph_operation *operation = &program->operations[i];
        *operation =
            (ph_operation){given->op, given->type, (uint8_t)ph_map_arity(given->op), 0, {0}};
        if (given->op == PH_MAP_QUANTIZE && given->type == PHASOR_INT8)
            operation->op = PH_QUANTIZE_TO_INT8;
        bool swaps = ph_map_commutes(given->op) && (uint64_t)scalars >> given->operands[0] & 1;
        for (int k = 0; k < operation->arity; k++) {
            operation->operands[k] = given->operands[swaps ? 1 - k : k];
            program->operations[operation->operands[k]].uses++;
        }
    }
    for (int i = inputs + 1; i < program->count; i++)
        if (program->operations[i].arity == 2 && ph_type_in(program->operations[i].type, PH_REALS))
            join(program, &program->operations[i]);
    for (int i = inputs + 1; i < program->count; i++) {
        ph_operation *operation = &program->operations[i];
        if (operation->arity > 1 && operation->type == PHASOR_FLOAT32) {
            join_cast(program, operation);
            join_round_trip(program, operation);
        }
    }
}
