/* PH_BYTE_PRODUCT, PH_FIT_BYTES and PH_TRANSLATE against their definitions, bit for bit. */
#include <math.h>
#include <string.h>

#include "kernel/quantized.h"
#include "tests/support/views.h"

typedef struct fitting {
    float scale, zero;
} fitting;

static fitting fitting_of(const ph_array *x)
{
    float low = 0, high = 0;
    for (int64_t i = 0; i < ph_array_count(x); i++) {
        const float value = (float)view_get(x, i);
        low = value < low || isnan(value) ? value : low;
        high = value > high || isnan(value) ? value : high;
    }
    const float scale = high == low ? 1 : (high - low) / 255;
    return (fitting){scale, (float)level_of(PHASOR_UINT8, -low, scale, 0)};
}

static void fit(kernel_rig *rig)
{
    static const double specials[] = {0, NAN, -NAN, INFINITY, -INFINITY, 1e-42, 3e38};
    const ph_shape shape = PH_SHAPE(1 + random_below(rig, random_below(rig, 30) ? 300 : 400000));
    const ph_array *x = rig_tensor(rig, PHASOR_FLOAT32, shape);
    const double shift = (double)random_below(rig, 3) - 1,
                 gain = random_below(rig, 8) ? exp2((double)random_below(rig, 160) - 80) : 0;
    for (int64_t i = 0; i < shape.dims[0]; i++)
        view_set(x, i, (view_get(x, i) + shift) * gain);
    if (random_below(rig, 3) == 0)
        view_set(x, random_below(rig, shape.dims[0]),
                 specials[random_below(rig, PH_COUNT(specials))]);
    const ph_array *v[] = {x, rig_tensor(rig, PHASOR_UINT8, shape),
                           rig_tensor(rig, PHASOR_FLOAT32, (ph_shape){0}),
                           rig_tensor(rig, PHASOR_UINT8, (ph_shape){0})};
    assert_ok(rig_run(
        rig, (ph_bound_step){PH_FIT_BYTES, .input_count = 1, .output_count = 3, .operands = v}));
    const fitting want = fitting_of(x);
    assert_true(isnan(want.scale) ? isnan(view_get(v[2], 0)) : view_get(v[2], 0) == want.scale);
    assert_int_equal(view_get(v[3], 0), want.zero);
    for (int64_t i = 0; i < shape.dims[0]; i++)
        assert_int_equal(view_get(v[1], i),
                         level_of(PHASOR_UINT8, (float)view_get(x, i), want.scale, want.zero));
}

static void levels_span_the_range(void **state)
{
    (void)state;
    for_random_cases(150, 2, fit);
}

static void translate(kernel_rig *rig)
{
    const ph_shape shape = random_below(rig, 2) ? random_shape(rig, (int)random_below(rig, 5), 4000)
                                                : PH_SHAPE(3, 1 + random_below(rig, 20000));
    const ph_array *table = rig_tensor(rig, random_type(rig, PH_BYTES), PH_SHAPE(256));
    const ph_array *v[] = {random_input(rig, random_type(rig, PH_BYTES), shape), table,
                           random_output(rig, table->type, shape)};
    const ph_array *want = clone_view(rig, v[2]);
    for (int64_t i = 0; i < ph_array_count(want); i++)
        view_set(want, i, view_get(table, *(const uint8_t *)view_element(v[0], i)));
    assert_ok(rig_run(rig, make_step(PH_TRANSLATE, NULL, 0, v, 3)));
    assert_same_buffers(v[2], want);
}

static void tables_are_looked_up(void **state)
{
    (void)state;
    for_random_cases(100, 2, translate);
}

/* ---- Products, all [N, groups, rows, columns] ---- */

typedef struct problem {
    ph_byte_product_params params;
    const ph_array *v[PH_ROLES];
    fitting fitted;
} problem;

static double value_at(const ph_array *view, const int64_t *position)
{
    return view ? ph_load_double(view->type, element_at(view, position), 0) : 0;
}

static int centred_at(const problem *p, ph_role role, const int64_t *position,
                      const int64_t *zero_position)
{
    const double value = value_at(p->v[role], position);
    if (p->v[role]->type == PHASOR_FLOAT32)
        return level_of(PHASOR_UINT8, (float)value, p->fitted.scale, p->fitted.zero) -
               (int)p->fitted.zero;
    return (int)(value - value_at(p->v[role == PH_A ? PH_A_ZERO : PH_B_ZERO], zero_position));
}

static int b_at(const problem *p, const int64_t *at, int64_t k)
{
    const ph_patches *patches = &p->params.patches;
    int64_t position[PH_MAX_RANK] = {at[0], at[1], k, at[3]}, column = at[3];
    for (int64_t axis = patches->rank - 1; axis >= 0; axis--) {
        const int64_t i = column % patches->positions[axis] * patches->window.strides[axis] +
                          position[2] % patches->taps[axis] * patches->window.dilations[axis] -
                          patches->window.pads[axis];
        if (i < 0 || i >= p->v[PH_B]->shape.dims[3 + axis])
            return 0;
        position[3 + axis] = i;
        position[2] /= patches->taps[axis];
        column /= patches->positions[axis];
    }
    return centred_at(p, PH_B, position, (int64_t[]){at[0], at[1], 0, at[3]});
}

static double result_at(const problem *p, const int64_t *at)
{
    const ph_array *addend = p->v[PH_ADDEND];
    const ph_activation activation = p->params.activation;
    const phasor_type type = p->v[PH_Y]->type;
    int64_t sum = addend && addend->type == PHASOR_INT32 ? (int64_t)value_at(addend, at) : 0;
    for (int64_t k = 0; k < ph_array_dim(p->v[PH_A], -1); k++)
        sum += (int64_t)centred_at(p, PH_A, (int64_t[]){at[0], at[1], at[2], k},
                                   (int64_t[]){at[0], at[1], at[2], 0}) *
               b_at(p, at, k);
    if (type == PHASOR_INT32)
        return (int32_t)sum;
    float y = (float)(int32_t)sum *
              ((p->v[PH_SCALE] ? (float)value_at(p->v[PH_SCALE], at) : 1) * p->fitted.scale);
    if (addend && addend->type == PHASOR_FLOAT32)
        y += (float)value_at(addend, at);
    y += (float)value_at(p->v[PH_RESIDUAL], at);
    if (activation.kind == PH_ACTIVATION_CLAMP)
        y = fminf(fmaxf(y, (float)activation.low), (float)activation.high);
    if (activation.kind == PH_ACTIVATION_LEAKY && y < 0)
        y *= (float)activation.slope;
    return type == PHASOR_FLOAT32
               ? y
               : (float)level_of(type, y, (float)p->params.y_scale, (float)p->params.y_zero);
}

/* Left out, one number, one for each row or column, or anything. */
static const ph_array *side_input(kernel_rig *rig, phasor_type type, ph_shape shape, int64_t kinds)
{
    const int64_t kind = random_below(rig, kinds);
    ph_array *view = (kind == 5 ? random_input : rig_tensor)(rig, type, shape);
    for (int axis = 0; kind < 4 && axis < shape.rank; axis++)
        view->strides[axis] = axis == kind && axis >= 2;
    return kind ? view : NULL;
}

static void add_epilogue(kernel_rig *rig, problem *p, ph_shape shape, bool fits)
{
    static const ph_activation activations[] = {
        {0}, {PH_ACTIVATION_CLAMP, -3, 5000, 0}, {PH_ACTIVATION_LEAKY, 0, 0, 0.1}};
    const phasor_type type =
        random_type(rig, PH_BYTES | PH_TYPE(FLOAT32) | (fits ? 0 : PH_TYPE(INT32)));
    p->v[PH_Y] = (random_below(rig, 3) ? rig_tensor : random_output)(rig, type, shape);
    p->v[PH_ADDEND] = side_input(
        rig, type == PHASOR_INT32 || !random_below(rig, 4) ? PHASOR_INT32 : PHASOR_FLOAT32, shape,
        6);
    if (type == PHASOR_INT32)
        return;
    p->v[PH_SCALE] = side_input(rig, PHASOR_FLOAT32, shape, 6);
    p->v[PH_RESIDUAL] = side_input(rig, PHASOR_FLOAT32, shape, 6);
    p->params.activation = activations[random_below(rig, 3)];
    p->params.y_scale = random_below(rig, 3) ? (float)(fits ? 1.7 : 300.7) : 1;
    p->params.y_zero = (double)random_below(rig, 256) - (type == PHASOR_INT8 ? 128 : 0);
}

static void check_product(kernel_rig *rig, problem p, ph_shape a, ph_shape b, int64_t columns)
{
    const int64_t fitted = random_below(rig, 5);
    const ph_shape y = PH_SHAPE(a.dims[0], a.dims[1], a.dims[2], columns);
    if (random_below(rig, 2))
        rig_use_byte_dots(rig);
    p.fitted.scale = 1;
    for (ph_role role = PH_A; role <= PH_B; role++) {
        ph_shape zeros = y;
        zeros.dims[role == PH_A ? 3 : 2] = 1;
        const phasor_type type = role == fitted ? PHASOR_FLOAT32 : random_type(rig, PH_BYTES);
        p.v[role] = (role == fitted || random_below(rig, 2) ? rig_tensor : random_input)(
            rig, type, role == PH_A ? a : b);
        if (role == fitted)
            p.fitted = fitting_of(p.v[role]);
        else
            p.v[PH_A_ZERO + role] =
                side_input(rig, type, zeros, role == PH_B && p.params.patches.rank ? 2 : 6);
    }
    add_epilogue(rig, &p, y, fitted <= PH_B);
    const ph_array *want = clone_view(rig, p.v[PH_Y]);
    assert_ok(rig_run(rig, make_step(PH_BYTE_PRODUCT, &p.params, sizeof p.params, p.v, PH_ROLES)));
    /* Of a large product, a sample that falls on every row and column. */
    const int64_t step = ph_array_count(want) * a.dims[3] > 100000 ? 37 : 1;
    for (int64_t i = 0, at[PH_MAX_RANK]; i < ph_array_count(want); i++) {
        position_of(&y, i, at);
        if (i % step == 0 && view_get(p.v[PH_Y], i) != result_at(&p, at))
            fail_msg("%s: [%d, %d] is %.9g, not %.9g", rig->kernel_name, (int)at[2], (int)at[3],
                     view_get(p.v[PH_Y], i), result_at(&p, at));
        copy_element(want->type, view_element(want, i), view_element(p.v[PH_Y], i));
    }
    assert_same_buffers(p.v[PH_Y], want);
}

static int64_t side(kernel_rig *rig, int64_t limit)
{
    return 1 + random_below(rig, random_below(rig, 3) ? limit : 5);
}

static void matrices(kernel_rig *rig)
{
    const int64_t n = 1 + random_below(rig, 2), groups = 1 + random_below(rig, 2),
                  depth = side(rig, 140), rows = side(rig, 60);
    const int64_t columns = side(rig, rows <= 4 ? 3000 : 200);
    check_product(rig, (problem){0}, PH_SHAPE(n, groups, rows, depth),
                  PH_SHAPE(n, groups, depth, columns), columns);
}

static void products_round_as_separate_steps_would(void **state)
{
    (void)state;
    for_random_cases(200, 2, matrices);
}

static void convolution(kernel_rig *rig)
{
    problem p = {.params.patches.rank = 1 + random_below(rig, 3)};
    ph_patches *patches = &p.params.patches;
    ph_shape b = PH_SHAPE(1 + random_below(rig, 2), 1 + random_below(rig, 2), side(rig, 9));
    const int64_t long_axis = random_below(rig, patches->rank),
                  longest = random_below(rig, 8) ? 90 : 6000 / patches->rank / patches->rank;
    int64_t depth = b.dims[2], columns = 1;
    for (int axis = 0; axis < patches->rank; axis++) {
        const int64_t extent = b.dims[b.rank++] = side(rig, axis == long_axis ? longest : 7);
        depth *= patches->taps[axis] = 1 + random_below(rig, 6 - patches->rank);
        patches->window.strides[axis] = random_below(rig, 2) ? 1 : 1 + random_below(rig, 5);
        patches->window.dilations[axis] = random_below(rig, 2) ? 1 : side(rig, 1 + extent / 2);
        patches->window.pads[axis] = random_below(rig, 2 * patches->window.dilations[axis] + 2);
        columns *= patches->positions[axis] =
            1 + (extent + random_below(rig, 3)) / patches->window.strides[axis];
    }
    check_product(rig, p, PH_SHAPE(b.dims[0], b.dims[1], side(rig, 14), depth), b, columns);
}

static void convolutions_take_any_window(void **state)
{
    (void)state;
    for_random_cases(200, 2, convolution);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(levels_span_the_range),
        cmocka_unit_test(tables_are_looked_up),
        cmocka_unit_test(products_round_as_separate_steps_would),
        cmocka_unit_test(convolutions_take_any_window),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
