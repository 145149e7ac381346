/* PH_MAP, but for the approximated functions, which accuracy_test.c has. */
#include <math.h>

#include "tests/support/views.h"

static double real_result(ph_map_op op, double a, double b)
{
    switch (op) {
    case PH_MAP_NEG:
        return -a;
    case PH_MAP_ABS:
        return fabs(a);
    case PH_MAP_SIGN:
        return isnan(a) ? a : (a > 0) - (a < 0);
    case PH_MAP_FLOOR:
        return floor(a);
    case PH_MAP_CEIL:
        return ceil(a);
    case PH_MAP_ROUND:
        return nearbyint(a);
    case PH_MAP_SQRT:
        return sqrt(a);
    case PH_MAP_ADD:
        return a + b;
    case PH_MAP_SUB:
        return a - b;
    case PH_MAP_MUL:
        return a * b;
    case PH_MAP_DIV:
        return a / b;
    case PH_MAP_FMOD:
        return fmod(a, b);
    case PH_MAP_MOD:
        return fmod(a, b) == 0 ? copysign(0, b) : fmod(a, b) + ((a < 0) != (b < 0) ? b : 0);
    case PH_MAP_MIN:
        return isnan(a) || a <= b ? a : b;
    case PH_MAP_MAX:
        return isnan(a) || a >= b ? a : b;
    case PH_MAP_LEAKY:
        return a < 0 ? a * b : a;
    case PH_MAP_EQUAL:
        return a == b;
    case PH_MAP_LESS:
        return a < b;
    default:
        return a <= b;
    }
}

static uint64_t wrapped_power(uint64_t base, uint64_t exponent)
{
    uint64_t result = 1;
    for (int bit = 63; bit >= 0; bit--)
        result *= result * (exponent >> bit & 1 ? base : 1);
    return result;
}

/* Modulo 2^64, by signs and magnitudes, which no operand can overflow. */
static uint64_t integer_result(ph_map_op op, phasor_type type, uint64_t a, uint64_t b)
{
    const bool a_negative = type != PHASOR_UINT64 && a >> 63;
    const bool b_negative = type != PHASOR_UINT64 && b >> 63;
    const uint64_t a_size = a_negative ? -a : a, b_size = b_negative ? -b : b;
    const uint64_t rest = b ? a_size % b_size * (a_negative ? -1 : 1) : 0;
    const bool less = a_negative != b_negative ? a_negative : a < b;
    const bool shifts_out = b >= 8 * phasor_type_size(type);
    switch (op) {
    case PH_MAP_NEG:
        return -a;
    case PH_MAP_ABS:
        return a_size;
    case PH_MAP_SIGN:
        return a_negative ? UINT64_MAX : a != 0;
    case PH_MAP_NOT:
        return type == PHASOR_BOOL ? !a : ~a;
    case PH_MAP_ADD:
        return a + b;
    case PH_MAP_SUB:
        return a - b;
    case PH_MAP_MUL:
        return a * b;
    case PH_MAP_DIV:
        return b ? a_size / b_size * (a_negative != b_negative ? -1 : 1) : 0;
    case PH_MAP_FMOD:
        return rest;
    case PH_MAP_MOD:
        return rest && a_negative != b_negative ? rest + b : rest;
    case PH_MAP_POW:
        return !b_negative ? wrapped_power(a, b) : a_size == 1 ? (b % 2 ? a : 1) : 0;
    case PH_MAP_MIN:
        return less ? a : b;
    case PH_MAP_MAX:
        return less ? b : a;
    case PH_MAP_LEAKY:
        return a_negative ? a * b : a;
    case PH_MAP_AND:
        return a & b;
    case PH_MAP_OR:
        return a | b;
    case PH_MAP_XOR:
        return a ^ b;
    case PH_MAP_SHIFT_LEFT:
        return shifts_out ? 0 : a << b;
    case PH_MAP_SHIFT_RIGHT:
        return a_negative ? ~(shifts_out ? 0 : ~a >> b) : shifts_out ? 0 : a >> b;
    case PH_MAP_EQUAL:
        return a == b;
    case PH_MAP_LESS:
        return less;
    default:
        return less || a == b;
    }
}

typedef struct program {
    int inputs, count;
    const ph_array *operands[PH_MAP_MAX_INPUTS + 1];
    phasor_type types[PH_MAP_MAX_INPUTS + PH_MAP_MAX_INSTRUCTIONS];
    ph_instruction instructions[PH_MAP_MAX_INSTRUCTIONS];
} program;

static void evaluate(const program *p, const ph_instruction *in, const int64_t *registers, void *y)
{
    phasor_type from = p->types[in->operands[0]], to = in->type;
    const void *a = &registers[in->operands[0]], *b = &registers[in->operands[1]];
    if (in->op == PH_MAP_SELECT)
        copy_element(to, y, ph_load_int(from, a, 0) ? b : &registers[in->operands[2]]);
    else if (in->op == PH_MAP_QUANTIZE)
        ph_store_int(to, y, 0,
                     level_of(to, (float)ph_load_double(from, a, 0),
                              (float)ph_load_double(from, b, 0),
                              (float)ph_load_double(from, &registers[in->operands[2]], 0)));
    else if (in->op == PH_MAP_CAST &&
             (ph_type_in(from, PH_FLOATS) || (from == PHASOR_UINT64 && ph_type_in(to, PH_FLOATS))))
        ph_store_double(to, y, 0, ph_load_double(from, a, 0));
    else if (in->op == PH_MAP_CAST)
        ph_store_int(to, y, 0, ph_load_int(from, a, 0));
    else if (ph_type_in(from, PH_FLOATS))
        ph_store_double(
            to, y, 0, real_result(in->op, ph_load_double(from, a, 0), ph_load_double(from, b, 0)));
    else
        ph_store_int(to, y, 0,
                     (int64_t)integer_result(in->op, from, ph_load_int(from, a, 0),
                                             ph_load_int(from, b, 0)));
}

static phasor_status *run(kernel_rig *rig, program *p, const ph_array *y)
{
    p->operands[p->inputs] = y;
    return rig_run(rig,
                   make_step(PH_MAP, p->instructions, (size_t)p->count * sizeof(ph_instruction),
                             p->operands, p->inputs + 1));
}

static void check(kernel_rig *rig, program *p, const ph_array *y)
{
    const ph_array *expected = clone_view(rig, y);
    for (int64_t i = 0; i < ph_array_count(y); i++) {
        int64_t registers[PH_COUNT(p->types)] = {0};
        for (int k = 0; k < p->inputs; k++)
            copy_element(p->types[k], &registers[k], view_element(p->operands[k], i));
        for (int k = 0; k < p->count; k++)
            evaluate(p, &p->instructions[k], registers, &registers[p->inputs + k]);
        copy_element(y->type, view_element(expected, i), &registers[p->inputs + p->count - 1]);
    }
    assert_ok(run(rig, p, y));
    /* One NaN is as good as another. */
    for (int64_t i = 0; i < ph_array_count(y); i++)
        if (isnan(view_get(expected, i)) && isnan(view_get(y, i)))
            copy_element(y->type, view_element(expected, i), view_element(y, i));
    assert_same_buffers(y, expected);
}

static void add_input(program *p, const ph_array *x)
{
    p->types[p->inputs] = x->type;
    p->operands[p->inputs++] = x;
}

static phasor_type add_instruction(program *p, ph_map_op op, phasor_type type, int a, int b, int c)
{
    type = op >= PH_MAP_EQUAL && op <= PH_MAP_LESS_EQUAL ? PHASOR_BOOL : type;
    p->types[p->inputs + p->count] = type;
    p->instructions[p->count++] = (ph_instruction){op, type, {(uint8_t)a, (uint8_t)b, (uint8_t)c}};
    return type;
}

static ph_types exact_types(ph_map_op op)
{
    if (op == PH_MAP_CAST || op == PH_MAP_SELECT)
        return PH_ANY_TYPE;
    if (op == PH_MAP_QUANTIZE) /* which needs a level, and has a test of its own */
        return 0;
    if (op == PH_MAP_NOT || (op >= PH_MAP_AND && op <= PH_MAP_XOR))
        return PH_INTEGERS | PH_BOOLS;
    if (op == PH_MAP_POW || op == PH_MAP_SHIFT_LEFT || op == PH_MAP_SHIFT_RIGHT)
        return PH_INTEGERS;
    if (op >= PH_MAP_FLOOR && op < PH_MAP_ADD)
        return op <= PH_MAP_SQRT ? PH_REALS : 0;
    return PH_INTEGERS | PH_REALS | (op >= PH_MAP_EQUAL ? PH_BOOLS : 0);
}

static bool divides_integers(ph_map_op op, phasor_type type)
{
    return op >= PH_MAP_DIV && op <= PH_MAP_FMOD && ph_type_in(type, PH_INTEGERS);
}

static const ph_array *awkward_values(kernel_rig *rig, phasor_type type, int64_t n, bool nonzero)
{
    static const double values[] = {
        0,         -0.0,    1,      -1,           2,         -3,     7,
        8,         31,      32,     63,           64,        0.5,    -0.5,
        1.5,       2.5,     -128,   255.9,        -32768,    65504,  65520,
        8388607.5, -0x1p31, 0x1p31, 0x1p52 - 0.5, -0x1p63,   0x1p63, 1e30,
        6e-8,      1e-40,   1e-310, INFINITY,     -INFINITY, NAN};
    const ph_array *x = rig_tensor(rig, type, PH_SHAPE(n));
    for (int64_t i = 0; i < n; i++) {
        if (random_below(rig, 3) > 0 && i >= 32)
            view_set(x, i, values[random_below(rig, PH_COUNT(values))]);
        if (always_flushes(rig->planning.processor.isa) && is_tiny(view_get(x, i)))
            view_set(x, i, 0);
        if (nonzero && view_get(x, i) == 0)
            view_set(x, i, 1);
    }
    return x;
}

static void check_operation(kernel_rig *rig, ph_map_op op, phasor_type from, phasor_type to)
{
    enum { LENGTH = 1501 };
    program p = {0};
    for (int k = 0; k < ph_map_arity(op); k++)
        add_input(&p, awkward_values(rig, op == PH_MAP_SELECT && k == 0 ? PHASOR_BOOL : from,
                                     LENGTH, k == 1 && divides_integers(op, from)));
    to = add_instruction(&p, op, to, 0, 1, 2);
    check(rig, &p, rig_tensor(rig, to, PH_SHAPE(LENGTH)));
}

static void every_operation(kernel_rig *rig)
{
    for (int i = 0; i < TYPE_COUNT; i++) {
        for (int k = 0; k < TYPE_COUNT; k++)
            check_operation(rig, PH_MAP_CAST, all_types[i], all_types[k]);
        for (ph_map_op op = PH_MAP_NEG; op < PH_MAP_OP_COUNT; op++)
            if (ph_type_in(all_types[i], exact_types(op)))
                check_operation(rig, op, all_types[i], all_types[i]);
    }
}

static void computes_every_operation_on_every_type(void **state)
{
    (void)state;
    for_random_cases(1, 1, every_operation);
}

/* Often the newest register of the type, so that chains form; -1 if there is none. */
static int random_register(kernel_rig *rig, const program *p, phasor_type type)
{
    int count = p->inputs + p->count;
    int start = random_below(rig, 2) ? count - 1 : (int)random_below(rig, count);
    for (int i = 0; i < count; i++)
        if (p->types[(start + count - i) % count] == type)
            return (start + count - i) % count;
    return -1;
}

static void add_random_instruction(kernel_rig *rig, program *p, phasor_type usual)
{
    static const ph_map_op common[] = {PH_MAP_MUL, PH_MAP_MUL, PH_MAP_ADD,   PH_MAP_SUB,
                                       PH_MAP_MAX, PH_MAP_MIN, PH_MAP_SELECT};
    ph_map_op op = random_below(rig, 3) ? common[random_below(rig, PH_COUNT(common))]
                                        : (ph_map_op)random_below(rig, PH_MAP_OP_COUNT);
    phasor_type type = random_below(rig, 2) ? usual : p->types[p->inputs + p->count - 1];
    int a = random_register(rig, p, op == PH_MAP_SELECT ? PHASOR_BOOL : type);
    int b = random_register(rig, p, type), c = random_register(rig, p, type);
    if (a >= 0 && op != PH_MAP_CAST && ph_type_in(type, exact_types(op)) &&
        !divides_integers(op, type))
        add_instruction(p, op, type, a, b, c);
    else if (op == PH_MAP_CAST || random_below(rig, 8) == 0)
        add_instruction(p, PH_MAP_CAST, random_type(rig, PH_ANY_TYPE), b, 0, 0);
}

static void program_on(kernel_rig *rig, ph_shape shape, bool longest)
{
    program p = {0};
    phasor_type usual = random_type(rig, PH_ANY_TYPE);
    const int64_t inputs = longest ? PH_MAP_MAX_INPUTS : 1 + random_below(rig, 4);
    const ph_array *first = random_input(rig, usual, shape);
    add_input(&p, first);
    while (p.inputs < inputs)
        add_input(&p, random_input(rig, random_below(rig, 6) ? usual : PHASOR_BOOL, shape));
    for (int64_t n = longest ? PH_MAP_MAX_INSTRUCTIONS : 1 + random_below(rig, 5); p.count < n;)
        add_random_instruction(rig, &p, usual);
    phasor_type type = p.types[p.inputs + p.count - 1];
    bool in_place = type == usual && ph_array_is_dense(first) && random_below(rig, 2);
    check(rig, &p, in_place ? first : random_output(rig, type, shape));
}

static void small_program(kernel_rig *rig)
{
    bool longest = random_below(rig, 20) == 0;
    program_on(rig, random_shape(rig, (int)random_below(rig, 5), longest ? 600 : 4000), longest);
}

static void large_program(kernel_rig *rig)
{
    int64_t rows = 1 + random_below(rig, 400);
    program_on(rig, PH_SHAPE(rows, 140000 / rows), false);
}

static void runs_programs_on_any_strides(void **state)
{
    (void)state;
    for_random_cases(1000, 1, small_program);
    for_random_cases(3, 3, large_program);
}

/* (x0 inner x1) outer x2, its mirror image, and (x0 inner x1) outer (x2 inner x3). */
static void joinable_program(kernel_rig *rig)
{
    static const ph_map_op ops[] = {PH_MAP_MUL, PH_MAP_ADD, PH_MAP_SUB, PH_MAP_MAX, PH_MAP_MIN};
    phasor_type type = random_type(rig, PH_REALS);
    const ph_shape shape = PH_SHAPE(3, 37);
    for (size_t i = 0; i < 3 * PH_COUNT(ops) * PH_COUNT(ops); i++) {
        program p = {0};
        for (int k = 0; k < 4; k++) {
            ph_array *x = rig_tensor(rig, type, shape);
            x->strides[1] = random_below(rig, 3) > 0;
            add_input(&p, x);
        }
        ph_map_op inner = ops[i / 3 % PH_COUNT(ops)], outer = ops[i / 3 / PH_COUNT(ops)];
        add_instruction(&p, inner, type, 0, 1, 0);
        if (i % 3 == 2)
            add_instruction(&p, inner, type, 2, 3, 0);
        add_instruction(&p, outer, type, i % 3 == 0 ? 2 : 4,
                        i % 3 == 0   ? 4
                        : i % 3 == 1 ? 2
                                     : 5,
                        0);
        check(rig, &p, rig_tensor(rig, type, shape));
    }
}

static void joined_instructions_round_as_separate_ones(void **state)
{
    (void)state;
    for_random_cases(20, 1, joinable_program);
}

/* (cast(x0) - x1) * x2 + x3 or a part of it, and then perhaps a quantisation. */
static void quantizing_program(kernel_rig *rig)
{
    static const phasor_type sources[] = {PHASOR_INT32, PHASOR_UINT8, PHASOR_INT8};
    const phasor_type type = random_below(rig, 8) ? PHASOR_FLOAT32 : PHASOR_FLOAT64;
    const int64_t n = 1 + random_below(rig, 200);
    const bool has_scalars = random_below(rig, 2);
    program p = {0};
    add_input(&p, awkward_values(rig, sources[random_below(rig, 3)], n, false));
    for (int k = 1; k <= 6; k++) {
        ph_array *x = (ph_array *)awkward_values(rig, type, n, false);
        x->strides[0] = !has_scalars && random_below(rig, 2);
        if (k >= 5 && has_scalars)
            view_set(x, 0, k == 5 ? -128 : 255);
        add_input(&p, x);
    }
    static const ph_map_op chain[] = {PH_MAP_CAST, PH_MAP_SUB, PH_MAP_MUL, PH_MAP_ADD, PH_MAP_ROUND,
                                      PH_MAP_ADD,  PH_MAP_MAX, PH_MAP_MIN, PH_MAP_CAST};
    static const int others[] = {0, 1, 2, 3, 0, 4, 5, 6, 0};
    for (int i = 0, length = random_below(rig, 3) ? 9 : 4; i < length; i++)
        if ((i != 1 && i != 3) || random_below(rig, 2))
            add_instruction(&p, chain[i], i == 8 ? sources[1 + random_below(rig, 2)] : type,
                            i ? p.inputs + p.count - 1 : 0, others[i], 0);
    check(rig, &p, rig_tensor(rig, p.types[p.inputs + p.count - 1], PH_SHAPE(n)));
}

static void quantizes_as_separate_instructions_would(void **state)
{
    (void)state;
    for_random_cases(300, 1, quantizing_program);
}

/* quantize(x0, x1, x2), and perhaps (cast(that) - x2) * x1. Many values lie at a tie, or next to
 * one. */
static void rounding_program(kernel_rig *rig)
{
    const phasor_type type = random_type(rig, PH_BYTES);
    const int64_t n = 1 + random_below(rig, 400);
    const ph_array *x = awkward_values(rig, PHASOR_FLOAT32, n, false);
    ph_array *scales = (ph_array *)awkward_values(rig, PHASOR_FLOAT32, n, false);
    ph_array *zeros = rig_tensor(rig, PHASOR_FLOAT32, PH_SHAPE(n));
    for (int64_t i = 0; i < n; i++) {
        view_set(zeros, i, (double)random_below(rig, 256) - (type == PHASOR_INT8 ? 128 : 0));
        if (random_below(rig, 4))
            view_set(scales, i, exp2(80 * random_signed(&rig->random)));
    }
    scales->strides[0] = zeros->strides[0] = random_below(rig, 4) == 0;
    for (int64_t i = 0; i < n; i += 1 + random_below(rig, 2)) {
        const float tie = (float)(((double)random_below(rig, 600) - 299.5) * view_get(scales, i));
        view_set(x, i,
                 random_below(rig, 2) ? tie : nextafterf(tie, random_below(rig, 2) ? 0 : 2 * tie));
    }
    program p = {0};
    add_input(&p, x);
    add_input(&p, scales);
    add_input(&p, zeros);
    add_instruction(&p, PH_MAP_QUANTIZE, type, 0, 1, 2);
    if (random_below(rig, 2)) {
        add_instruction(&p, PH_MAP_CAST, PHASOR_FLOAT32, 3, 0, 0);
        add_instruction(&p, PH_MAP_SUB, PHASOR_FLOAT32, 4, 2, 0);
        add_instruction(&p, PH_MAP_MUL, PHASOR_FLOAT32, 5, 1, 0);
    }
    check(rig, &p, rig_tensor(rig, p.types[p.inputs + p.count - 1], PH_SHAPE(n)));
}

static void finds_the_level_that_a_division_would(void **state)
{
    (void)state;
    for_random_cases(1000, 1, rounding_program);
}

static void division_by_zero(kernel_rig *rig)
{
    phasor_type type = random_type(rig, PH_INTEGERS);
    int64_t n = random_below(rig, 2) ? 5 : 300000;
    const ph_array *x = awkward_values(rig, type, n, true);
    view_set(x, random_below(rig, n), 0);
    program p = {0};
    add_input(&p, x);
    add_instruction(&p, (ph_map_op)(PH_MAP_DIV + random_below(rig, 3)), type, 0, 0, 0);
    assert_fails(run(rig, &p, x), PHASOR_INVALID_ARGUMENT, "division by zero");
}

static void refuses_integer_division_by_zero(void **state)
{
    (void)state;
    for_random_cases(6, 2, division_by_zero);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(computes_every_operation_on_every_type),
        cmocka_unit_test(runs_programs_on_any_strides),
        cmocka_unit_test(joined_instructions_round_as_separate_ones),
        cmocka_unit_test(quantizes_as_separate_instructions_would),
        cmocka_unit_test(finds_the_level_that_a_division_would),
        cmocka_unit_test(refuses_integer_division_by_zero),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
