/* Every operation and cast of PH_MAP on the device, against the CPU's kernels, which have their own
 * references. A compilation takes long, so one program holds many operations, and flags among its
 * inputs choose one for each element. */
#include <float.h>
#include <math.h>

#include "providers/cpu/cpu.h"
#include "tests/opencl/rig.h"

static const double specials[] = {0,
                                  -0.0,
                                  1,
                                  -1,
                                  2,
                                  -2,
                                  0.5,
                                  -0.5,
                                  2.5,
                                  3,
                                  7,
                                  8,
                                  -7,
                                  31,
                                  32,
                                  64,
                                  127,
                                  -128,
                                  255,
                                  65504,
                                  65520,
                                  1e-6,
                                  90,
                                  -90,
                                  0x1p31,
                                  -0x1p31,
                                  0x1p63,
                                  -0x1p63,
                                  0x1p64,
                                  1e30,
                                  16842753,
                                  1 + 0x1p-11 + 0x1p-40,
                                  1 + 0x1p-8 + 0x1p-40,
                                  INFINITY,
                                  -INFINITY,
                                  NAN};
enum { SPECIALS = PH_COUNT(specials), PAIRS = SPECIALS * SPECIALS + 300 };

typedef struct program {
    const ph_array *operands[PH_MAP_MAX_INPUTS + 1];
    ph_instruction code[PH_MAP_MAX_INSTRUCTIONS];
    int input_count, length;
} program;

/* Each row has every pair of the specials, and then random elements. */
static const ph_array *operand(kernel_rig *rig, phasor_type type, int rows, int period,
                               bool divides)
{
    ph_array *x = rig_tensor(rig, type, PH_SHAPE(1, PAIRS));
    for (int i = 0; i < PAIRS; i++) {
        if (i < SPECIALS * SPECIALS)
            view_set(x, i, specials[i / period % SPECIALS]);
        if (divides && ph_type_in(type, PH_INTEGERS) && view_get(x, i) == 0)
            view_set(x, i, 5);
    }
    x->shape.dims[0] = rows;
    x->strides[0] = 0;
    return x;
}

static const ph_array *flag_for(kernel_rig *rig, int rows, int row)
{
    ph_array *flag = rig_tensor(rig, PHASOR_BOOL, PH_SHAPE(rows, 1));
    for (int i = 0; i < rows; i++)
        view_set(flag, i, i == row);
    flag->shape.dims[1] = PAIRS;
    flag->strides[1] = 0;
    return flag;
}

static uint8_t add(program *p, ph_map_op op, phasor_type type, int a, int b, int c)
{
    p->code[p->length] = (ph_instruction){op, type, {(uint8_t)a, (uint8_t)b, (uint8_t)c}};
    return (uint8_t)(p->input_count + p->length++);
}

/* OpenCL allows its functions up to 16 units in the last place. */
static bool agree(const ph_array *got, const ph_array *want, int64_t i, bool is_approximated)
{
    if (!ph_type_in(got->type, PH_FLOATS))
        return ph_load_int(got->type, got->buffer->data, i) ==
               ph_load_int(got->type, want->buffer->data, i);
    double a = view_get(got, i), b = view_get(want, i);
    bool is_float = got->type == PHASOR_FLOAT32;
    return a == b || (isnan(a) && isnan(b)) || fabs(a - b) < (is_float ? FLT_MIN : DBL_MIN) ||
           (is_approximated &&
            fabs(a - b) <= 20 * (is_float ? FLT_EPSILON : DBL_EPSILON) * fabs(b));
}

static void compare(kernel_rig *rig, program *p, phasor_type type, int rows, const ph_map_op *ops)
{
    const ph_provider *providers[] = {rig->planning.provider, ph_cpu_provider()};
    const ph_array *results[2];
    for (int i = 1; i >= 0; i--) {
        rig->planning.provider = providers[i];
        p->operands[p->input_count] = results[i] = rig_tensor(rig, type, PH_SHAPE(rows, PAIRS));
        assert_ok(rig_run(rig, make_step(PH_MAP, p->code, (size_t)p->length * sizeof *p->code,
                                         p->operands, p->input_count + 1)));
    }
    for (int64_t i = 0; i < ph_array_count(results[0]); i++) {
        ph_map_op op = ops[i / PAIRS];
        const ph_array *a = p->operands[op == PH_MAP_CAST ? i / PAIRS : 0];
        if (!agree(results[0], results[1], i,
                   (op >= PH_MAP_EXP && op <= PH_MAP_SOFTPLUS) || op == PH_MAP_POW))
            fail_msg("operation %d on %s %.17g and %.17g gives %s %.17g, not %.17g", op,
                     phasor_type_name(a->type), view_get(a, i), view_get(p->operands[1], i),
                     phasor_type_name(type), view_get(results[0], i), view_get(results[1], i));
    }
}

static void check_operations(kernel_rig *rig, phasor_type type, const ph_map_op *ops, int rows)
{
    program p = {{operand(rig, type, rows, SPECIALS, false), operand(rig, type, rows, 1, true)},
                 .input_count = 2 + rows};
    for (int row = 0, result = 0; row < rows; row++) {
        bool compares = ops[row] >= PH_MAP_EQUAL;
        p.operands[2 + row] = flag_for(rig, rows, row);
        int value = add(&p, ops[row], compares ? PHASOR_BOOL : type, 0, 1, 0);
        value = compares ? add(&p, PH_MAP_CAST, type, value, 0, 0) : value;
        result = add(&p, PH_MAP_SELECT, type, 2 + row, value, result);
    }
    compare(rig, &p, type, rows, ops);
}

static bool applies(ph_map_op op, phasor_type type)
{
    bool is_logical = op == PH_MAP_NOT || (op >= PH_MAP_AND && op <= PH_MAP_XOR);
    if (type == PHASOR_BOOL)
        return is_logical || op >= PH_MAP_EQUAL;
    if (ph_type_in(type, PH_REALS))
        return !is_logical && op != PH_MAP_SHIFT_LEFT && op != PH_MAP_SHIFT_RIGHT;
    return op < PH_MAP_FLOOR || op > PH_MAP_SOFTPLUS;
}

static void every_operation(void **state)
{
    (void)state;
    kernel_rig rig;
    rig_open_opencl(&rig, &gpu_limits);
    for (int t = 0; t < TYPE_COUNT; t++) {
        ph_map_op ops[PH_MAP_MAX_INPUTS - 2];
        int count = 0;
        for (ph_map_op op = PH_MAP_NEG; op < PH_MAP_SELECT && !ph_type_in(all_types[t], PH_HALVES);
             op++) {
            if (applies(op, all_types[t]))
                ops[count++] = op;
            if (count == PH_COUNT(ops) || op + 1 == PH_MAP_SELECT) {
                check_operations(&rig, all_types[t], ops, count);
                count = 0;
            }
        }
    }
    rig_close(&rig);
}

static void check_casts(kernel_rig *rig, const phasor_type *from, int rows, phasor_type to)
{
    static const ph_map_op casts[PH_MAP_MAX_INPUTS] = {PH_MAP_CAST};
    program p = {.input_count = 2 * rows};
    for (int row = 0, result = 0; row < rows; row++) {
        p.operands[row] = operand(rig, from[row], rows, 1, false);
        p.operands[rows + row] = flag_for(rig, rows, row);
        int value = add(&p, PH_MAP_CAST, to, row, 0, 0);
        result = add(&p, PH_MAP_SELECT, to, rows + row, value, row ? result : value);
    }
    compare(rig, &p, to, rows, casts);
}

static void every_kind_of_cast(void **state)
{
    (void)state;
    static const phasor_type from[] = {PHASOR_FLOAT32,  PHASOR_FLOAT64, PHASOR_FLOAT16,
                                       PHASOR_BFLOAT16, PHASOR_INT8,    PHASOR_INT32,
                                       PHASOR_INT64,    PHASOR_UINT64};
    kernel_rig rig;
    rig_open_opencl(&rig, &gpu_limits);
    for (int t = 0; t < TYPE_COUNT; t++)
        check_casts(&rig, from, PH_COUNT(from), all_types[t]);
    rig_close(&rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_operation),
        cmocka_unit_test(every_kind_of_cast),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
