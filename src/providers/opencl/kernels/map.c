/* PH_MAP: a kernel for each list of instructions, with one work-item for each element. */
#include "providers/opencl/kernels/nest.h"

static const char map_source[] =
#include "src/providers/opencl/kernels/map.inc"
    ;

/* In these formulas A, B and C are the operands, T is their type, and U an unsigned type that is at
 * least as wide, in which integers wrap. */
static const char *const for_reals[PH_MAP_OP_COUNT] = {
    [PH_MAP_NEG] = "-A",
    [PH_MAP_ABS] = "fabs(A)",
    [PH_MAP_SIGN] = "A > 0 ? 1 : A < 0 ? -1 : fabs(A)",
    [PH_MAP_FLOOR] = "floor(A)",
    [PH_MAP_CEIL] = "ceil(A)",
    [PH_MAP_ROUND] = "rint(A)",
    [PH_MAP_SQRT] = "sqrt(A)",
    [PH_MAP_EXP] = "exp(A)",
    [PH_MAP_EXPM1] = "expm1(A)",
    [PH_MAP_LOG] = "log(A)",
    [PH_MAP_LOG1P] = "log1p(A)",
    [PH_MAP_SIN] = "sin(A)",
    [PH_MAP_COS] = "cos(A)",
    [PH_MAP_TAN] = "tan(A)",
    [PH_MAP_ASIN] = "asin(A)",
    [PH_MAP_ACOS] = "acos(A)",
    [PH_MAP_ATAN] = "atan(A)",
    [PH_MAP_SINH] = "sinh(A)",
    [PH_MAP_COSH] = "cosh(A)",
    [PH_MAP_TANH] = "tanh(A)",
    [PH_MAP_ASINH] = "asinh(A)",
    [PH_MAP_ACOSH] = "acosh(A)",
    [PH_MAP_ATANH] = "atanh(A)",
    [PH_MAP_ERF] = "erf(A)",
    [PH_MAP_SIGMOID] = "1 / (1 + exp(-A))",
    [PH_MAP_SOFTPLUS] = "(A > 0 ? A : 0) + log1p(exp(-fabs(A)))",
    [PH_MAP_ADD] = "A + B",
    [PH_MAP_SUB] = "A - B",
    [PH_MAP_MUL] = "A * B",
    [PH_MAP_DIV] = "A / B",
    [PH_MAP_MOD] = "fmod(A, B) == 0 ? copysign((T)0, B) : LIKE_DIVISOR(fmod(A, B), B)",
    [PH_MAP_FMOD] = "fmod(A, B)",
    [PH_MAP_POW] = "pow(A, B)",
    [PH_MAP_LEAKY] = "A < 0 ? A * B : A",
};

/* The least integer over -1 would trap on some devices, as would a divisor of 0. */
static const char *const for_signed[PH_MAP_OP_COUNT] = {
    [PH_MAP_ABS] = "abs(A)",
    [PH_MAP_SIGN] = "A < 0 ? -1 : A != 0",
    [PH_MAP_DIV] = "B == -1 ? (T)-(U)A : A / (B == 0 || B == -1 ? 1 : B)",
    [PH_MAP_MOD] = "LIKE_DIVISOR(A % (B == 0 || B == -1 ? 1 : B), B)",
    [PH_MAP_FMOD] = "A % (B == 0 || B == -1 ? 1 : B)",
    [PH_MAP_POW] = "B < 0 && abs(A) != 1 ? 0 : power(A, B)",
    [PH_MAP_LEAKY] = "A < 0 ? (T)((U)A * (U)B) : A",
    [PH_MAP_SHIFT_RIGHT] = "A >> min((ulong)B, (ulong)(8 * sizeof(T) - 1))",
};

static const char *const for_the_rest[PH_MAP_OP_COUNT] = {
    [PH_MAP_NEG] = "-(U)A",
    [PH_MAP_ABS] = "A",
    [PH_MAP_SIGN] = "A != 0",
    [PH_MAP_NOT] = "~A",
    [PH_MAP_ADD] = "(U)A + (U)B",
    [PH_MAP_SUB] = "(U)A - (U)B",
    [PH_MAP_MUL] = "(U)A * (U)B",
    [PH_MAP_DIV] = "A / (B ? B : 1)",
    [PH_MAP_MOD] = "A % (B ? B : 1)",
    [PH_MAP_FMOD] = "A % (B ? B : 1)",
    [PH_MAP_POW] = "power(A, B)",
    [PH_MAP_MIN] = "LEAST(A, B)",
    [PH_MAP_MAX] = "GREATEST(A, B)",
    [PH_MAP_LEAKY] = "A",
    [PH_MAP_AND] = "A & B",
    [PH_MAP_OR] = "A | B",
    [PH_MAP_XOR] = "A ^ B",
    [PH_MAP_SHIFT_LEFT] = "(ulong)B < 8 * sizeof(T) ? (U)A << B : 0",
    [PH_MAP_SHIFT_RIGHT] = "(ulong)B < 8 * sizeof(T) ? A >> B : 0",
    [PH_MAP_EQUAL] = "A == B",
    [PH_MAP_LESS] = "A < B",
    [PH_MAP_LESS_EQUAL] = "A <= B",
    [PH_MAP_SELECT] = "A ? B : C",
};

static const char *formula_of(ph_map_op op, phasor_type type, phasor_type result)
{
    if (op == PH_MAP_QUANTIZE)
        return result == PHASOR_INT8 ? "fmin(fmax(rint(A / B) + C, -128.0f), 127.0f)"
                                     : "fmin(fmax(rint(A / B) + C, 0.0f), 255.0f)";
    if (op == PH_MAP_NOT && type == PHASOR_BOOL)
        return "!A";
    const char *special = ph_type_in(type, PH_REALS)    ? for_reals[op]
                          : ph_type_in(type, PH_SIGNED) ? for_signed[op]
                                                        : NULL;
    return special ? special : for_the_rest[op];
}

static const char *cast_formula(ph_region *work, phasor_type from, phasor_type to)
{
    if (from == to)
        return "A";
    const char *value = from == PHASOR_FLOAT16    ? "from_float16(A)"
                        : from == PHASOR_BFLOAT16 ? "from_bfloat16(A)"
                                                  : "A";
    if (to == PHASOR_BOOL)
        return ph_region_format(work, "%s != 0", value);
    if (ph_type_in(to, PH_HALVES))
        return ph_region_format(
            work, "to_%s(%s)", phasor_type_name(to),
            phasor_type_size(from) >= 4 && from != PHASOR_FLOAT32 ? "STICKY(T, A)" : value);
    if (ph_type_in(to, PH_REALS) || !ph_type_in(from, PH_FLOATS))
        return value;
    return ph_region_format(work, "%s(%s)", to == PHASOR_UINT64 ? "TO_ULONG" : "TO_LONG", value);
}

static bool divides_integers(const ph_instruction *instruction)
{
    return instruction->op >= PH_MAP_DIV && instruction->op <= PH_MAP_FMOD &&
           !ph_type_in(instruction->type, PH_REALS);
}

/* A block in which the formula's letters have their meaning. */
static void write_instruction(ph_cl_source *source, const ph_instruction *instruction, int result,
                              const phasor_type *types)
{
    phasor_type type = types[instruction->operands[0]];
    ph_cl_print(source, "    %s r%d;\n    {\n        typedef %s T;\n        typedef %s U;\n",
                ph_cl_type_name(instruction->type), result, ph_cl_type_name(type),
                phasor_type_size(type) == 8 ? "ulong" : "uint");
    for (int k = 0; k < ph_map_arity(instruction->op); k++)
        ph_cl_print(source, "        const %s %c = r%d;\n",
                    ph_cl_type_name(types[instruction->operands[k]]), 'A' + k,
                    instruction->operands[k]);
    if (divides_integers(instruction))
        ph_cl_append(source, "        if (B == 0) REPORT(0, 0);\n");
    ph_cl_print(source, "        r%d = %s;\n    }\n", result,
                instruction->op == PH_MAP_CAST
                    ? cast_formula(source->region, type, instruction->type)
                    : formula_of(instruction->op, type, instruction->type));
}

static void write_map(ph_cl_source *source, const ph_bound_step *step, bool may_fail)
{
    const ph_instruction *instructions = step->params;
    int inputs = step->input_count, count = (int)(step->params_size / sizeof *instructions);
    phasor_type types[PH_MAP_MAX_INPUTS + PH_MAP_MAX_INSTRUCTIONS] = {0};
    ph_cl_append(source, map_source);
    ph_cl_print(source, "typedef NEST_OF(%d) nest;\nKERNEL map(BUFFER(y), ", 1 + inputs);
    for (int i = 0; i < inputs; i++)
        ph_cl_print(source, "BUFFER(x%d), ", i);
    ph_cl_print(source,
                "nest loops%s)\n{\n"
                "    if (get_global_id(0) >= loops.count) return;\n"
                "    WALK(at, loops, %d, get_global_id(0))\n",
                may_fail ? ", FAULT" : "", 1 + inputs);
    for (int i = 0; i < inputs; i++) {
        types[i] = step->operands[i]->type;
        const char *name = ph_cl_type_name(types[i]);
        ph_cl_print(source, "    OPEN(const %s, x%d);\n    %s r%d = x%d[at[%d]];\n", name, i, name,
                    i, i, 1 + i);
    }
    for (int i = 0; i < count; i++) {
        types[inputs + i] = instructions[i].type;
        write_instruction(source, &instructions[i], inputs + i, types);
    }
    ph_cl_print(source, "    OPEN(%s, y);\n    y[at[0]] = r%d;\n}\n",
                ph_cl_type_name(ph_bound_output(step, 0)->type), inputs + count - 1);
}

static phasor_status *explain_division(int64_t first, int64_t second)
{
    (void)first;
    (void)second;
    return ph_error(PHASOR_INVALID_ARGUMENT, "integer division by zero");
}

static ph_kernel prepare_map(ph_planning *planning, const ph_bound_step *step)
{
    enum { OPERATIONS_PER_INSTRUCTION = 10 };
    const ph_instruction *instructions = step->params;
    const ph_array *y = ph_bound_output(step, 0);
    size_t count = step->params_size / sizeof *instructions;
    bool may_fail = false;
    for (size_t i = 0; i < count; i++)
        may_fail |= divides_integers(&instructions[i]);
    ph_array views[1 + PH_MAP_MAX_INPUTS] = {*y};
    for (int i = 0; i < step->input_count; i++)
        views[1 + i] = *step->operands[i];
    ph_cl_arrange(views, 1 + step->input_count);

    ph_cl_draft draft = ph_cl_draft_of(planning, step, y->shape.rank, PH_CL_USUAL_GROUP);
    write_map(&draft.source, step, may_fail);
    ph_cl_launch_items(&draft, "map", ph_array_count(y),
                       (double)count * OPERATIONS_PER_INSTRUCTION);
    ph_cl_pass_operand(draft.job, step->input_count);
    for (int i = 0; i < step->input_count; i++)
        ph_cl_pass_input(draft.job, i);
    ph_cl_pass_nest(&draft, views, 1 + step->input_count);
    if (may_fail)
        ph_cl_pass_fault(draft.job, explain_division);
    ph_kernel kernel = ph_cl_end(draft.job, "map");
    for (int i = 0; i < step->input_count; i++)
        if (phasor_type_size(step->operands[i]->type) == phasor_type_size(y->type))
            kernel.in_place_inputs |= 1U << i;
    return kernel;
}

static bool runs_map(const ph_planning *planning, const ph_bound_step *step)
{
    /* With more, a nest of the full rank would not fit in a kernel's arguments. */
    enum { MOST_INPUTS_AT_FULL_RANK = 10 };
    const ph_instruction *instructions = step->params;
    for (size_t i = 0; i < step->params_size / sizeof *instructions; i++)
        if (instructions[i].type == PHASOR_FLOAT64 && !ph_cl_limits_of(planning)->has_double)
            return false;
    return ph_bound_output(step, 0)->shape.rank <= PH_CL_USUAL_RANK ||
           step->input_count <= MOST_INPUTS_AT_FULL_RANK;
}

const ph_cl_family ph_cl_map = {PH_MAP, runs_map, NULL, prepare_map};
