/* A long step gives up when told to, even if it is one line that no tasks can share. Its inputs
 * repeat a few elements, so running to the end would take hours: these tests hang if one does. */
#include "tests/support/views.h"

#include "kernel/recurrent.h"

static const int64_t ENDLESS = (int64_t)1 << 44, LONG = 1 << 19;

static const ph_array *repeated(kernel_rig *rig, phasor_type type, ph_shape shape)
{
    ph_array *view = rig_tensor(rig, type, PH_SHAPE(1));
    *view = (ph_array){view->buffer, type, shape, 0, {0}};
    return view;
}

static void assert_stops(kernel_rig *rig, ph_bound_step step)
{
    static const ph_stop stop = {.cancelled = true};
    rig->planning.stop = &stop;
    assert_fails(rig_run(rig, step), PHASOR_CANCELLED, "cancelled");
}

static void deep_products(kernel_rig *rig)
{
    static const phasor_type types[] = {PHASOR_FLOAT32, PHASOR_FLOAT64, PHASOR_INT64};
    for (size_t i = 0; i < PH_COUNT(types); i++) {
        const ph_array *views[] = {repeated(rig, types[i], PH_SHAPE(1, ENDLESS)),
                                   repeated(rig, types[i], PH_SHAPE(ENDLESS, 1)),
                                   rig_tensor(rig, types[i], PH_SHAPE(1, 1))};
        assert_stops(rig, make_step(PH_GEMM, NULL, 0, views, 3));
    }
}

static void searches(kernel_rig *rig)
{
    const ph_reduce_params params = {PH_REDUCE_ARG_FIRST_MAX};
    const ph_array *inputs[] = {repeated(rig, PHASOR_INT32, PH_SHAPE(ENDLESS)),
                                repeated(rig, PHASOR_FLOAT32, PH_SHAPE(ENDLESS)),
                                repeated(rig, PHASOR_FLOAT32, PH_SHAPE(LONG)),
                                rig_tensor(rig, PHASOR_FLOAT32, PH_SHAPE(LONG))};
    for (size_t i = 0; i < PH_COUNT(inputs); i++) {
        const ph_array *views[] = {inputs[i], rig_tensor(rig, PHASOR_INT64, PH_SHAPE(1))};
        assert_stops(rig, make_step(PH_REDUCE, &params, sizeof params, views, 2));
    }
}

/* These write as much as they read, so they show it by leaving the end of y alone. */
static void assert_leaves_the_end(kernel_rig *rig, ph_primitive primitive, const void *params,
                                  size_t size, int64_t lines)
{
    const ph_shape shape = PH_SHAPE(1, LONG / lines, lines);
    const ph_array *x = rig_tensor(rig, PHASOR_FLOAT32, shape), *y = clone_view(rig, x);
    assert_stops(rig, make_step(primitive, params, size, (const ph_array *[]){x, y}, 2));
    assert_true(view_get(y, LONG - 1) == view_get(x, LONG - 1));
}

static void long_lines(kernel_rig *rig)
{
    const ph_scan_params sum = {PH_REDUCE_SUM, 1, 0}, product = {PH_REDUCE_PRODUCT, 1, 0};
    const ph_normalize_params softmax = {.op = PH_SOFTMAX};
    for (int64_t lines = 1; lines <= 16; lines *= 16) {
        assert_leaves_the_end(rig, PH_SCAN, &sum, sizeof sum, lines);
        assert_leaves_the_end(rig, PH_SCAN, &product, sizeof product, lines);
        assert_leaves_the_end(rig, PH_NORMALIZE, &softmax, sizeof softmax, lines);
    }
}

static void long_sequence(kernel_rig *rig)
{
    const ph_recurrent_params params = {.cell = PH_CELL_RNN, .clip = 1};
    const ph_array *views[PH_RECURRENT_INPUTS + 1] = {
        repeated(rig, PHASOR_FLOAT32, PH_SHAPE(ENDLESS, 1, 1, 1)),
        rig_tensor(rig, PHASOR_FLOAT32, PH_SHAPE(1, 1, 1)),
        [PH_RECURRENT_INPUTS] = rig_tensor(rig, PHASOR_FLOAT32, PH_SHAPE(1, 1, 1))};
    assert_stops(rig, make_step(PH_RECURRENT, &params, sizeof params, views, PH_COUNT(views)));
}

static void long_steps_stop(void **state)
{
    (void)state;
    for_random_cases(1, 1, deep_products);
    for_random_cases(1, 1, searches);
    for_random_cases(1, 1, long_lines);
    for_random_cases(1, 1, long_sequence);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(long_steps_stop)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
