/* The operations of PH_MAP that have no vector loop, on runs widened to int64 or double. */
#include "providers/cpu/map/loop.h"
#include "providers/cpu/tile/wide.h"

static int64_t negated(int64_t a)
{
    return ph_wrapping_mul(a, -1);
}

static int64_t power(int64_t base, int64_t exponent, bool is_signed)
{
    if (is_signed && exponent < 0 && base != 1 && base != -1)
        return 0;
    int64_t result = 1;
    for (uint64_t left = (uint64_t)exponent; left; left >>= 1) {
        if (left & 1)
            result = ph_wrapping_mul(result, base);
        base = ph_wrapping_mul(base, base);
    }
    return result;
}

static int64_t divided(ph_map_op op, int64_t a, int64_t b, bool is_signed)
{
    if (!is_signed)
        return (int64_t)(op == PH_MAP_DIV ? (uint64_t)a / (uint64_t)b : (uint64_t)a % (uint64_t)b);
    if (b == -1) /* which would trap on the least integer */
        return op == PH_MAP_DIV ? negated(a) : 0;
    if (op == PH_MAP_DIV)
        return a / b;
    int64_t left = a % b;
    return op == PH_MAP_MOD && left != 0 && (left < 0) != (b < 0) ? left + b : left;
}

static int64_t shifted_right(int64_t a, uint64_t count, bool is_signed)
{
    uint64_t fill = is_signed && a < 0 ? UINT64_MAX : 0;
    return (int64_t)(count < 64 ? (((uint64_t)a ^ fill) >> count) ^ fill : fill);
}

#define EACH(expression)                                                                           \
    for (int64_t i = 0; i < n; i++)                                                                \
        a[i] = (expression);                                                                       \
    return

static void compute_unary(ph_map_op op, phasor_type type, int64_t n, int64_t *a)
{
    bool is_signed = ph_type_in(type, PH_SIGNED);
    switch (op) {
    case PH_MAP_NEG:
        EACH(negated(a[i]));
    case PH_MAP_ABS:
        EACH(is_signed && a[i] < 0 ? negated(a[i]) : a[i]);
    case PH_MAP_SIGN:
        EACH(is_signed && a[i] < 0 ? -1 : a[i] != 0);
    case PH_MAP_NOT:
        EACH(type == PHASOR_BOOL ? !a[i] : ~a[i]);
    default:
        return;
    }
}

static void compute_binary(ph_map_op op, phasor_type type, int64_t n, int64_t *a, const int64_t *b)
{
    bool is_signed = ph_type_in(type, PH_SIGNED);
    int64_t bias = ph_order_bias(type);
    switch (op) {
    case PH_MAP_ADD:
        EACH(ph_wrapping_add(a[i], b[i]));
    case PH_MAP_SUB:
        EACH(ph_wrapping_add(a[i], negated(b[i])));
    case PH_MAP_MUL:
        EACH(ph_wrapping_mul(a[i], b[i]));
    case PH_MAP_POW:
        EACH(power(a[i], b[i], is_signed));
    case PH_MAP_MIN:
        EACH(ph_min(a[i] ^ bias, b[i] ^ bias) ^ bias);
    case PH_MAP_MAX:
        EACH(ph_max(a[i] ^ bias, b[i] ^ bias) ^ bias);
    case PH_MAP_LEAKY:
        EACH(is_signed && a[i] < 0 ? ph_wrapping_mul(a[i], b[i]) : a[i]);
    case PH_MAP_AND:
        EACH(a[i] & b[i]);
    case PH_MAP_OR:
        EACH(a[i] | b[i]);
    case PH_MAP_XOR:
        EACH(a[i] ^ b[i]);
    case PH_MAP_SHIFT_LEFT:
        EACH((uint64_t)b[i] < 64 ? (int64_t)((uint64_t)a[i] << b[i]) : 0);
    case PH_MAP_SHIFT_RIGHT:
        EACH(shifted_right(a[i], (uint64_t)b[i], is_signed));
    case PH_MAP_EQUAL:
        EACH(a[i] == b[i]);
    case PH_MAP_LESS:
        EACH((a[i] ^ bias) < (b[i] ^ bias));
    case PH_MAP_LESS_EQUAL:
        EACH((a[i] ^ bias) <= (b[i] ^ bias));
    default:
        EACH(divided(op, a[i], b[i], is_signed));
    }
}

/* A run of each operand, and of the result. */
typedef struct span {
    char *first;
    int64_t stride;
    phasor_type type;
} span;

static phasor_status *compute(ph_map_op op, const span *operands, span result, int64_t n)
{
    phasor_type type = operands[0].type;
    if (op == PH_MAP_CAST && (ph_type_in(type, PH_FLOATS) ||
                              (type == PHASOR_UINT64 && ph_type_in(result.type, PH_FLOATS)))) {
        double values[PH_WIDE_RUN];
        ph_load_doubles(type, operands[0].first, operands[0].stride, n, values);
        ph_store_doubles(result.type, result.first, result.stride, n, values);
        return NULL;
    }
    int64_t values[3][PH_WIDE_RUN];
    int arity = ph_map_arity(op);
    for (int k = 0; k < arity; k++)
        ph_load_ints(operands[k].type, operands[k].first, operands[k].stride, n, values[k]);
    for (int64_t i = 0; i < n && op >= PH_MAP_DIV && op <= PH_MAP_FMOD; i++)
        if (values[1][i] == 0)
            return ph_error(PHASOR_INVALID_ARGUMENT, "integer division by zero");
    if (arity == 1)
        compute_unary(op, type, n, values[0]);
    else if (arity == 2)
        compute_binary(op, type, n, values[0], values[1]);
    else
        for (int64_t i = 0; i < n; i++)
            values[0][i] = values[0][i] ? values[1][i] : values[2][i];
    ph_store_ints(result.type, result.first, result.stride, n, values[0]);
    return NULL;
}

/* Halves that are only passed on keep their bits. */
static phasor_type carrier(const ph_loop *loop, phasor_type type)
{
    bool passes = loop->operand_type == loop->result_type && ph_type_in(type, PH_HALVES);
    return passes ? PHASOR_UINT16 : type;
}

static span span_at(void *tile, int64_t row_offset, phasor_type type, bool scalar, int64_t i)
{
    int64_t stride = scalar ? 0 : (int64_t)phasor_type_size(type);
    return (span){(char *)tile + row_offset + i * stride, stride, type};
}

phasor_status *ph_widened_loop(const void *state, void *const *at, const int64_t *extents,
                               const ph_run *run)
{
    const ph_loop *loop = state;
    int64_t n = ph_loop_length(loop, extents);
    (void)run;
    for (int64_t row = 0; row < ph_loop_rows(loop, extents); row++)
        for (int64_t i = 0; i < n; i += PH_WIDE_RUN) {
            span operands[3];
            for (int k = 0; k < ph_map_arity(loop->op); k++) {
                bool condition = loop->op == PH_MAP_SELECT && k == 0;
                operands[k] = span_at(at[loop->operands[k]], row * loop->operand_rows[k],
                                      condition ? PHASOR_BOOL : carrier(loop, loop->operand_type),
                                      loop->scalars >> k & 1, i);
            }
            span result = span_at(at[loop->result], row * loop->result_row,
                                  carrier(loop, loop->result_type), false, i);
            PH_TRY(compute(loop->op, operands, result, ph_min(PH_WIDE_RUN, n - i)));
        }
    return NULL;
}
