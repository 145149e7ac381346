/* PH_GATHER and PH_SCATTER. */
#include <math.h>

#include "tests/support/views.h"

enum { MOST_INDICES = 2 };

static ph_array *random_indices(kernel_rig *rig, ph_shape shape, int64_t extent)
{
    ph_array *indices = random_input(rig, random_type(rig, PH_INDICES), shape);
    if (shape.rank > 0 && random_below(rig, 2))
        indices->strides[shape.rank - 1] = 0;
    for (int64_t i = 0; i < ph_array_count(indices); i++)
        view_set(indices, i, (double)(random_below(rig, 2 * extent) - extent));
    return indices;
}

static int64_t index_at(const ph_array *indices, int64_t i, int64_t extent)
{
    return ((int64_t)view_get(indices, i) + extent) % extent;
}

static void gather_shape(kernel_rig *rig, ph_shape shape)
{
    int count = 1 + (int)random_below(rig, MOST_INDICES);
    const ph_array *operands[MOST_INDICES + 2];
    ph_shape source = {.rank = count + shape.rank};
    for (int k = 0; k < count; k++) {
        source.dims[k] = 1 + random_below(rig, 3);
        operands[k + 1] = random_indices(rig, shape, source.dims[k]);
    }
    for (int axis = 0; axis < shape.rank; axis++)
        source.dims[count + axis] = random_below(rig, 3) ? shape.dims[axis] : 1;
    const ph_array *data = operands[0] = random_input(rig, random_type(rig, PH_ANY_TYPE), source);
    const ph_array *y = operands[count + 1] = random_output(rig, data->type, shape);
    const ph_array *expected = clone_view(rig, y);
    for (int64_t i = 0, position[PH_MAX_RANK]; i < ph_array_count(y); i++) {
        position_of(&shape, i, position + count);
        for (int axis = 0; axis < source.rank; axis++)
            position[axis] = axis < count ? index_at(operands[axis + 1], i, source.dims[axis])
                                          : position[axis] % source.dims[axis];
        copy_element(y->type, view_element(expected, i), element_at(data, position));
    }
    assert_ok(rig_run(rig, make_step(PH_GATHER, NULL, 0, operands, count + 2)));
    assert_same_buffers(y, expected);
}

static void small_gather(kernel_rig *rig)
{
    gather_shape(rig, random_shape(rig, (int)random_below(rig, 5), 1500));
}

static void large_gather(kernel_rig *rig)
{
    gather_shape(rig, random_below(rig, 2) ? PH_SHAPE(3, 30000) : PH_SHAPE(3000, 30));
}

static void gathers(void **state)
{
    (void)state;
    for_random_cases(500, 1, small_gather);
    for_random_cases(2, 3, large_gather);
}

static void update(ph_scatter_op op, phasor_type type, void *y, const void *x)
{
    double a = ph_load_double(type, y, 0), b = ph_load_double(type, x, 0);
    uint64_t i = (uint64_t)ph_load_int(type, y, 0), j = (uint64_t)ph_load_int(type, x, 0);
    bool arithmetic = op == PH_SCATTER_ADD || op == PH_SCATTER_MUL;
    if (arithmetic && ph_type_in(type, PH_REALS))
        ph_store_double(type, y, 0, op == PH_SCATTER_ADD ? a + b : a * b);
    else if (arithmetic)
        ph_store_int(type, y, 0, (int64_t)(op == PH_SCATTER_ADD ? i + j : i * j));
    else if (op == PH_SCATTER_REPLACE || isnan(b) || (op == PH_SCATTER_MIN ? b < a : b > a))
        copy_element(type, y, x);
}

/* Axis 0 of y is indexed, and each other axis follows the updates or stays put. */
static void scatter_shape(kernel_rig *rig, ph_shape shape)
{
    ph_scatter_params params = {.op = random_below(rig, 5),
                                .index_extents = {1 + random_below(rig, 9)}};
    phasor_type type = random_type(rig, params.op ? PH_ANY_TYPE & ~PH_HALVES : PH_ANY_TYPE);
    ph_shape whole = {shape.rank + 1, {params.index_extents[0]}};
    for (int axis = 0; axis < shape.rank; axis++)
        whole.dims[axis + 1] = random_below(rig, 3) ? ph_max(shape.dims[axis], 1) : 1;
    const ph_array *y = rig_tensor(rig, type, whole);
    const ph_array *data = random_below(rig, 3) ? random_input(rig, type, whole) : y;
    const ph_array *updates = random_input(rig, type, shape), *expected = clone_view(rig, y);
    const ph_array *indices = random_indices(rig, shape, whole.dims[0]);
    if (ph_array_count(updates) > 0 && params.op >= PH_SCATTER_MIN)
        view_set(updates, random_below(rig, ph_array_count(updates)), NAN);
    params.index_strides[0] = y->strides[0];
    for (int axis = 0; axis < shape.rank; axis++)
        params.walk[axis] = whole.dims[axis + 1] > 1 ? y->strides[axis + 1] : 0;

    for (int64_t i = 0; i < ph_array_count(y); i++)
        copy_element(type, view_element(expected, i), view_element(data, i));
    for (int64_t i = 0, position[PH_MAX_RANK]; i < ph_array_count(updates); i++) {
        position[0] = index_at(indices, i, whole.dims[0]);
        position_of(&shape, i, position + 1);
        for (int axis = 1; axis < whole.rank; axis++)
            position[axis] %= whole.dims[axis];
        update((ph_scatter_op)params.op, type, element_at(expected, position),
               view_element(updates, i));
    }
    assert_ok(rig_run(rig, make_step(PH_SCATTER, &params, sizeof params,
                                     (const ph_array *[]){data, updates, indices, y}, 4)));
    assert_same_buffers(y, expected);
}

static void small_scatter(kernel_rig *rig)
{
    ph_shape shape = random_shape(rig, (int)random_below(rig, 5), 1500);
    if (random_below(rig, 20) == 0)
        shape.dims[0] = 0;
    scatter_shape(rig, shape);
}

static void large_scatter(kernel_rig *rig)
{
    scatter_shape(rig, random_below(rig, 2) ? PH_SHAPE(3, 30000) : PH_SHAPE(3000, 30));
}

static void scatters_in_order(void **state)
{
    (void)state;
    for_random_cases(500, 1, small_scatter);
    for_random_cases(2, 3, large_scatter);
}

static void refuses_indices_out_of_range(void **state)
{
    static const struct {
        double index;
        const char *message;
    } cases[] = {{5, "index 5 is out of range for an axis of length 5"},
                 {-6, "index -6 is"},
                 {0x1p63, "index 9223372036854775807 is"},
                 {-0x1p63, "index -9223372036854775808 is"}};
    (void)state;
    kernel_rig rig;
    rig_open(&rig, plainest_isa(), 3);
    const ph_array *table = rig_tensor(&rig, PHASOR_FLOAT32, PH_SHAPE(5, 1));
    const ph_array *values = rig_tensor(&rig, PHASOR_FLOAT32, PH_SHAPE(100000));
    const ph_array *indices = rig_tensor(&rig, PHASOR_INT64, values->shape);
    const ph_scatter_params params = {.index_extents = {5}, .index_strides = {1}};
    for (size_t c = 0; c < PH_COUNT(cases); c++) {
        for (int64_t i = 0; i < ph_array_count(indices); i++)
            view_set(indices, i, i % 30000 == 29999 ? cases[c].index : 0);
        assert_fails(rig_run(&rig, make_step(PH_GATHER, NULL, 0,
                                             (const ph_array *[]){table, indices, values}, 3)),
                     PHASOR_INVALID_ARGUMENT, cases[c].message);
        assert_fails(
            rig_run(&rig, make_step(PH_SCATTER, &params, sizeof params,
                                    (const ph_array *[]){table, values, indices, table}, 4)),
            PHASOR_INVALID_ARGUMENT, cases[c].message);
    }
    rig_close(&rig);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(gathers),
        cmocka_unit_test(scatters_in_order),
        cmocka_unit_test(refuses_indices_out_of_range),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
