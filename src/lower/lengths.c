/* Arithmetic on shapes. A small tensor whose elements depend on lengths keeps them as extents, and
 * a step on it is worked out on those. What is not understood here is computed when a plan is
 * bound, and pins its lengths only if some operator has to look at it. */
#include <math.h>
#include <string.h>

#include "lower/context.h"

static const ph_types traced_types = PH_REALS | PH_INDICES | PH_BOOLS;

static double real_of(int64_t bits)
{
    double real;
    memcpy(&real, &bits, sizeof real);
    return real;
}

static int64_t bits_of(double real)
{
    int64_t bits;
    memcpy(&bits, &real, sizeof bits);
    return bits;
}

static void store(phasor_type type, void *to, int64_t index, int64_t value)
{
    if (ph_type_in(type, PH_REALS))
        ph_store_double(type, to, index, real_of(value));
    else
        ph_store_int(type, to, index, value);
}

static phasor_status *store_lengths(const ph_host_call *call)
{
    const ph_tensor *y = call->output_shapes;
    for (int64_t i = 0; i < ph_shape_count(&y->shape); i++)
        store(y->type, call->outputs[0], i, ((const int64_t *)call->arguments)[i]);
    return NULL;
}

const ph_view *ph_traced_literal(ph_lowering *l, phasor_type type, const ph_shape *shape,
                                 const ph_extent *elements)
{
    const size_t count = (size_t)ph_shape_count(shape);
    size_t numbers = 0;
    while (numbers < count && ph_is_number(elements[numbers]))
        numbers++;
    if (numbers == count) {
        void *data = ph_region_alloc(ph_work(l), count * phasor_type_size(type));
        for (size_t i = 0; i < count; i++)
            store(type, data, (int64_t)i, ph_pin(elements[i]));
        return ph_literal(l, type, shape, data);
    }
    const ph_view *y = ph_host(l, (ph_host_params){.name = "lengths", .function = store_lengths},
                               &(ph_emission){PH_OUTPUT(type, ph_extents_of(shape)),
                                              .extents = elements, .extent_count = count})[0];
    y->buffer->elements = y->buffer->producer->extents;
    return y;
}

const ph_view *ph_extent_literal(ph_lowering *l, const ph_shape *shape, const ph_extent *elements)
{
    return ph_traced_literal(l, PHASOR_INT64, shape, elements);
}

static bool is_traced(const ph_view *x)
{
    return x->buffer->elements && ph_step_output(x->buffer->producer, 0)->type == x->type;
}

static bool is_known_and_small(const ph_view *x)
{
    return (is_traced(x) || x->buffer->constant) && ph_type_in(x->type, traced_types) &&
           !ph_has_formulas(x) && ph_count(x) <= PH_MOST_TRACED_ELEMENTS;
}

const ph_extent *ph_traced_elements(ph_lowering *l, const ph_view *x)
{
    if (!is_known_and_small(x))
        return NULL;
    const ph_array array = ph_pinned_array(x);
    const void *data = is_traced(x) ? NULL : ph_constant_data(l->planning, &array);
    const int64_t count = ph_array_count(&array);
    ph_extent *elements = PH_NEW_ARRAY(ph_work(l), ph_extent, count);
    for (int64_t i = 0; i < count; i++) {
        int64_t at = ph_offset_of(&array, array.shape.rank, i);
        elements[i] = !data ? x->buffer->elements[array.offset + at]
                            : ph_number(ph_type_in(x->type, PH_REALS)
                                            ? bits_of(ph_load_double(x->type, data, at))
                                            : ph_load_int(x->type, data, at));
    }
    return elements;
}

/* ---- Real numbers, as the bits of doubles. Rounding such a result to float is exact float
 * arithmetic. ---- */

#define REAL_FUNCTION(function, text, arity, result)                                               \
    static int64_t compute_##function(int64_t first, int64_t second)                               \
    {                                                                                              \
        const double a = real_of(first), b = real_of(second);                                      \
        (void)a;                                                                                   \
        (void)b;                                                                                   \
        return result;                                                                             \
    }                                                                                              \
    static const ph_formula_function function = {text, arity, compute_##function}

REAL_FUNCTION(to_double, "double", 1, bits_of((double)first));
REAL_FUNCTION(to_float, "float", 1, bits_of((float)a));
REAL_FUNCTION(to_integer, "int", 1, ph_saturate_int(a));
REAL_FUNCTION(real_floor, "floor", 1, bits_of(floor(a)));
REAL_FUNCTION(real_ceil, "ceil", 1, bits_of(ceil(a)));
REAL_FUNCTION(real_add, "add", 2, bits_of(a + b));
REAL_FUNCTION(real_sub, "sub", 2, bits_of(a - b));
REAL_FUNCTION(real_mul, "mul", 2, bits_of(a *b));
REAL_FUNCTION(real_div, "div", 2, bits_of(a / b));
REAL_FUNCTION(real_less, "less", 2, a < b);

static ph_extent rounded(phasor_type type, ph_extent real)
{
    return type == PHASOR_FLOAT32 ? ph_apply(&to_float, real, ph_number(0)) : real;
}

/* The integer that a real stands for exactly, if it is just that. */
static bool find_integer(ph_extent real, ph_extent *integer)
{
    const ph_formula *f = real.formula;
    if (f && f->function == &to_float)
        f = f->terms[0].of.formula;
    if (!f || f->function != &to_double)
        return false;
    *integer = f->terms[0].of;
    return ph_is_modest(*integer, 1 << 24);
}

static bool map_reals(ph_map_op op, phasor_type type, const ph_extent *x, ph_extent *y)
{
    static const ph_formula_function *const functions[PH_MAP_OP_COUNT] = {
        [PH_MAP_FLOOR] = &real_floor, [PH_MAP_CEIL] = &real_ceil, [PH_MAP_ADD] = &real_add,
        [PH_MAP_SUB] = &real_sub,     [PH_MAP_MUL] = &real_mul,   [PH_MAP_DIV] = &real_div};
    if (op == PH_MAP_LESS)
        *y = ph_number(x[0].formula && x[0].formula == x[1].formula
                           ? 0
                           : ph_pin(ph_apply(&real_less, x[0], x[1])));
    else if (functions[op])
        *y = rounded(type,
                     ph_apply(functions[op], x[0], ph_map_arity(op) > 1 ? x[1] : ph_number(0)));
    return op == PH_MAP_LESS || functions[op];
}

/* ---- Integers ---- */

static bool divide(ph_map_op op, ph_extent a, ph_extent b, ph_extent *y)
{
    if (!ph_less(0, b) || !ph_less(INT64_MIN, a))
        return false;
    const int sign = op != PH_MAP_MOD && ph_less(a, 0) ? -1 : 1;
    a = ph_mul(a, sign);
    *y = ph_mul(op == PH_MAP_DIV ? ph_div(a, b) : ph_mod(a, b), sign);
    return true;
}

static bool compare(ph_map_op op, ph_extent a, ph_extent b)
{
    if (a.example < b.example)
        ph_rely_on_order(ph_add(a, op != PH_MAP_LESS_EQUAL), b);
    else if (a.example > b.example)
        ph_rely_on_order(ph_add(b, op != PH_MAP_LESS), a);
    return op == PH_MAP_EQUAL ? ph_equal(a, b) : op == PH_MAP_LESS ? ph_less(a, b) : !ph_less(b, a);
}

static bool map_integers(ph_map_op op, const ph_extent *x, ph_extent *y)
{
    switch (op) {
    case PH_MAP_NEG:
        *y = ph_mul(x[0], -1);
        return true;
    case PH_MAP_ABS:
        *y = ph_abs(x[0]);
        return true;
    case PH_MAP_ADD:
    case PH_MAP_SUB:
        *y = op == PH_MAP_ADD ? ph_add(x[0], x[1]) : ph_sub(x[0], x[1]);
        return true;
    case PH_MAP_MUL:
        *y = ph_mul(x[0], x[1]);
        return true;
    case PH_MAP_DIV:
    case PH_MAP_MOD:
    case PH_MAP_FMOD:
        return divide(op, x[0], x[1], y);
    case PH_MAP_MIN:
    case PH_MAP_MAX:
        *y = op == PH_MAP_MIN ? ph_smaller(x[0], x[1]) : ph_larger(x[0], x[1]);
        return true;
    case PH_MAP_EQUAL:
    case PH_MAP_LESS:
    case PH_MAP_LESS_EQUAL:
        *y = ph_number(compare(op, x[0], x[1]));
        return true;
    default:
        return false;
    }
}

static bool cast(phasor_type from, phasor_type to, ph_extent x, ph_extent *y)
{
    const bool is_real = ph_type_in(from, PH_REALS);
    if (ph_type_in(to, PH_REALS))
        *y = rounded(to, is_real ? x : ph_apply(&to_double, x, ph_number(0)));
    else if (!is_real)
        *y = to == PHASOR_BOOL ? ph_number(!ph_equal(x, 0)) : x;
    else if (!find_integer(x, y))
        *y = ph_apply(&to_integer, x, ph_number(0));
    return !is_real || to != PHASOR_BOOL;
}

static bool map_one(const ph_emission *e, const ph_extent *x, ph_extent *y)
{
    const ph_map_op op = ((const ph_instruction *)e->params)->op;
    const phasor_type from = e->inputs[0]->type;
    if (op == PH_MAP_SELECT) {
        *y = x[ph_pin(x[0]) ? 1 : 2];
        return true;
    }
    return op == PH_MAP_CAST            ? cast(from, e->outputs->type, x[0], y)
           : ph_type_in(from, PH_REALS) ? map_reals(op, from, x, y)
                                        : map_integers(op, x, y);
}

/* ---- Steps ---- */

static bool map(ph_lowering *l, const ph_emission *e, int64_t count, ph_extent *y)
{
    const ph_instruction *only = e->params;
    if (e->params_size != sizeof *only)
        return false;
    const ph_extent *operands[3];
    for (int k = 0; k < ph_map_arity(only->op); k++) {
        if (only->operands[k] != k)
            return false;
        operands[k] = ph_traced_elements(l, e->inputs[k]);
    }
    for (int64_t i = 0; i < count; i++) {
        ph_extent x[3] = {0};
        for (int k = 0; k < ph_map_arity(only->op); k++)
            x[k] = operands[k][i];
        if (!map_one(e, x, &y[i]))
            return false;
    }
    return true;
}

static void assemble(ph_lowering *l, const ph_emission *e, ph_extent *y)
{
    for (int piece = 0; piece < e->input_count; piece++) {
        const ph_place *place = (const ph_place *)e->extents + piece;
        const ph_extent *x = ph_traced_elements(l, e->inputs[piece]);
        ph_view target = {.shape = e->inputs[piece]->shape, .offset = place->offset};
        memcpy(target.strides, place->strides, sizeof target.strides);
        const ph_array to = ph_pinned_array(&target);
        for (int64_t i = 0; i < ph_array_count(&to); i++)
            y[to.offset + ph_offset_of(&to, to.shape.rank, i)] = x[i];
    }
}

static bool reduce_all(ph_lowering *l, const ph_emission *e, ph_extent *y)
{
    static const ph_map_op ops[] = {[PH_REDUCE_SUM] = PH_MAP_ADD,
                                    [PH_REDUCE_PRODUCT] = PH_MAP_MUL,
                                    [PH_REDUCE_MIN] = PH_MAP_MIN,
                                    [PH_REDUCE_MAX] = PH_MAP_MAX};
    const ph_reduce_op op = ((const ph_reduce_params *)e->params)->op;
    if (op > PH_REDUCE_MAX || !ops[op] || !ph_type_in(e->inputs[0]->type, PH_INDICES))
        return false;
    const ph_extent *x = ph_traced_elements(l, e->inputs[0]);
    *y = x[0];
    for (int64_t i = 1; i < ph_count(e->inputs[0]); i++)
        (void)map_integers(ops[op], (ph_extent[]){*y, x[i]}, y);
    return true;
}

static bool gather_list(ph_lowering *l, const ph_emission *e, int64_t count, ph_extent *y)
{
    const ph_view *list = e->inputs[0];
    if (e->input_count != 2 || ph_count(list) != ph_dim(list, 0))
        return false;
    const ph_extent *x = ph_traced_elements(l, list),
                    *indices = ph_traced_elements(l, e->inputs[1]);
    for (int64_t i = 0, length = ph_count(list); i < count; i++) {
        const int64_t index = ph_pin(indices[i]);
        if (index < -length || index >= length)
            return false;
        y[i] = x[index < 0 ? index + length : index];
    }
    return true;
}

static bool compute(ph_lowering *l, const ph_emission *e, int64_t count, ph_extent *y)
{
    switch (e->primitive) {
    case PH_COPY:
        memcpy(y, ph_traced_elements(l, e->inputs[0]), (size_t)count * sizeof *y);
        return true;
    case PH_ASSEMBLE:
        assemble(l, e, y);
        return true;
    case PH_MAP:
        return map(l, e, count, y);
    case PH_REDUCE:
        return count == 1 && reduce_all(l, e, y);
    default:
        return e->primitive == PH_GATHER && gather_list(l, e, count, y);
    }
}

const ph_view *ph_trace_step(ph_lowering *l, const ph_emission *e)
{
    bool has_extents = false;
    for (int i = 0; i < e->input_count; i++)
        has_extents |= e->inputs[i] && e->inputs[i]->buffer->elements;
    /* A rewrite counts on getting the step that it asks for. */
    if (!has_extents || l->rewrites || e->output_count != 1 ||
        !ph_type_in(e->outputs->type, traced_types))
        return NULL;
    for (int i = 0; i < e->input_count; i++)
        if (!e->inputs[i] || !is_known_and_small(e->inputs[i]))
            return NULL;
    ph_check_shape(l, &e->outputs->shape);
    const ph_extent size = ph_volume(&e->outputs->shape);
    ph_extent y[PH_MOST_TRACED_ELEMENTS] = {0};
    if (!ph_is_number(size) || ph_less(PH_MOST_TRACED_ELEMENTS, size) ||
        !compute(l, e, ph_pin(size), y))
        return NULL;
    for (int64_t i = 0; e->outputs->type == PHASOR_INT32 && i < ph_pin(size); i++)
        if (!ph_is_modest(y[i], INT32_MAX))
            return NULL;
    const ph_shape shape = ph_shape_at(&e->outputs->shape, NULL);
    return ph_traced_literal(l, e->outputs->type, &shape, y);
}
