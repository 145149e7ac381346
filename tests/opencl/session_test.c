/* Sessions on a device under faults, limits and threads. */
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "tests/opencl/picker.h"

/* ---- Faults ---- */

static void a_bad_index_fails_one_run(void **state)
{
    (void)state;
    start_spying();
    phasor_options options = device_options();
    phasor_session *session = open_picker(&options);
    backwards[5] += LENGTH;
    phasor_status *status = phasor_session_run(session);
    backwards[5] -= LENGTH;
    assert_non_null(strstr(phasor_status_message(status), "Gather"));
    assert_fails(status, PHASOR_INVALID_ARGUMENT,
                 "index 594 is out of range for an axis of length 300");
    assert_true(is_reversed(run_for_y(session).data));
    phasor_session_free(session);
}

/* With `h`, x and y share a buffer. A run that fails is tried again, and must then succeed. */
static phasor_status *whole_life(const phasor_options *options, const host *h)
{
    phasor_model *model = NULL;
    phasor_session *session = NULL;
    phasor_tensor x = vector(PHASOR_FLOAT32, NULL);
    phasor_status *status = load_picker(options, &model);
    status = status ? status : phasor_session_create(model, &session);
    if (!status)
        bind_both(session);
    if (!status && h)
        status = phasor_opencl_set_input(session, "x", &x, h->memory, 0);
    if (!status && h)
        status = phasor_opencl_set_output_buffer(session, "y", h->memory, 0, BYTES);
    if (!status && (status = phasor_session_run(session))) {
        phasor_tensor y = run_for_y(session);
        assert_true(h || is_reversed(y.data));
    }
    phasor_session_free(session);
    phasor_model_free(model);
    return status;
}

static void each_driver_call_may_fail_and_nothing_leaks(void **state)
{
    (void)state;
    start_spying();
    host h = open_host();
    put(h, 0, samples, BYTES);
    for (int joins = 0; joins < 2; joins++) {
        phasor_options options = device_options();
        options.opencl_queue = joins ? h.queue : NULL;
        long held = spy.objects, failures = 0;
        for (spy.failing_call = 1, spy.calls = 1; spy.calls >= spy.failing_call;) {
            spy.calls = 0;
            spy.failing_call += failures > 0;
            phasor_status *status = whole_life(&options, joins ? &h : NULL);
            if (status)
                assert_non_null(strstr(phasor_status_message(status), " failed with CL_"));
            failures += status != NULL;
            phasor_status_free(status);
            assert_int_equal(spy.objects, held);
        }
        assert_in_range(failures, 30, 300);
    }
    spy.failing_call = 0;
    close_host(h);
}

typedef struct allocations {
    long made, failing, live;
} allocations;

static void *allocate(void *context, size_t size)
{
    allocations *count = context;
    if (++count->made == count->failing)
        return NULL;
    count->live++;
    return malloc(size);
}

static void release(void *context, void *memory, size_t size)
{
    (void)size;
    ((allocations *)context)->live--;
    free(memory);
}

static void each_allocation_may_fail_and_nothing_leaks(void **state)
{
    (void)state;
    start_spying();
    allocations count = {.made = 1};
    phasor_options options = device_options();
    options.allocator = &(phasor_allocator){allocate, release, &count};
    while (count.made >= count.failing) {
        count = (allocations){.failing = count.failing + 1};
        phasor_status *status = whole_life(&options, NULL);
        if (status)
            assert_fails(status, PHASOR_OUT_OF_MEMORY, "out of memory");
        assert_int_equal(count.live, 0);
        assert_int_equal(spy.objects, 0);
    }
    assert_true(count.failing > 10);
}

/* ---- Limits ---- */

/* x [n, 1] and its transpose make a square, whose sum is y: much memory and work, on the device. */
static phasor_model *square_model(const phasor_options *options, const char *op)
{
    phasor_builder *b = phasor_builder_create("square", 20);
    phasor_value *x = phasor_add_input(b, "x", PHASOR_FLOAT32, "[n,?]");
    phasor_value *square = PHASOR_NODE(b, op, x, PHASOR_NODE(b, "Transpose", x));
    phasor_add_output(b, "y", PHASOR_FLOAT32, "[1,1]", PHASOR_NODE(b, "ReduceSum", square));
    return finish_model(b, options);
}

static void device_memory_counts_against_the_limit(void **state)
{
    (void)state;
    start_spying();
    phasor_options options = device_options();
    options.max_memory = 8 << 20;
    options.cache_dir = "";
    phasor_model *model = square_model(&options, "Mul");
    phasor_session *session = open_session(model);
    float *x = noise(2000, 1);
    bind_floats(session, "x", x, PHASOR_INTS(2000, 1));
    assert_fails(phasor_session_run(session), PHASOR_LIMIT_EXCEEDED, "memory limit of 8388608");
    bind_floats(session, "x", x, PHASOR_INTS(1000, 1));
    assert_ok(phasor_session_run(session));
    assert_in_range(phasor_session_memory(session), 4000000, 4200000);
    phasor_session_trim(session);
    assert_in_range(phasor_session_memory(session), 0, 10000);
    free(x);
    phasor_session_free(session);
    phasor_model_free(model);
}

static void a_time_limit_stops_a_long_step(void **state)
{
    (void)state;
    enum { SIDE = 4096, DEPTH = 1 << 13, SUMS_PER_ITEM = 32 };
    start_spying();
    phasor_options options = device_options();
    options.cache_dir = "";
    phasor_model *model = square_model(&options, "MatMul");
    phasor_session *session = open_session(model);
    float *x = calloc((size_t)SIDE * DEPTH, sizeof *x);
    bind_floats(session, "x", x, PHASOR_INTS(64, 64));
    assert_ok(phasor_session_run(session));
    bind_floats(session, "x", x, PHASOR_INTS(SIDE, DEPTH));
    phasor_session_set_timeout(session, 0.02);
    for (int round = 0; round < 2; round++) { /* the first may stop while it plans */
        spy.work_items = 0;
        assert_fails(phasor_session_run(session), PHASOR_CANCELLED, "time limit");
        assert_true(spy.work_items < SIDE * SIDE / SUMS_PER_ITEM);
    }
    phasor_session_set_timeout(session, 0);
    bind_floats(session, "x", x, PHASOR_INTS(64, 64));
    assert_ok(phasor_session_run(session));
    free(x);
    phasor_session_free(session);
    phasor_model_free(model);
}

/* ---- Threads ---- */

/* Gives the number of wrong results. Each length is a new plan. */
static void *pick_often(void *model)
{
    phasor_session *session = NULL;
    phasor_status_free(phasor_session_create(model, &session));
    float x[LENGTH];
    uintptr_t wrong = 0;
    for (int64_t n = LENGTH; n > LENGTH - 100; n--) {
        for (int i = 0; i < LENGTH; i++)
            x[i] = samples[i] + (float)((uintptr_t)session % 1000);
        phasor_tensor xs = vector(PHASOR_FLOAT32, x), is = {PHASOR_INT64, 1, &n, backwards},
                      y = {0};
        phasor_status_free(phasor_session_set_input(session, "x", &xs));
        phasor_status_free(phasor_session_set_input(session, "i", &is));
        phasor_status_free(phasor_session_run(session));
        phasor_status_free(phasor_session_get_output(session, "y", &y));
        for (int i = 0; i < n; i++)
            wrong += !y.data || ((const float *)y.data)[i] != x[LENGTH - 1 - i];
    }
    phasor_session_free(session);
    return (void *)wrong; /* NOLINT(performance-no-int-to-ptr) */
}

static void sessions_run_from_several_threads(void **state)
{
    (void)state;
    start_spying();
    host h = open_host();
    for (int shares_queue = 0; shares_queue < 2; shares_queue++) {
        phasor_options options = device_options();
        options.opencl_queue = shares_queue ? h.queue : NULL;
        phasor_model *model;
        assert_ok(load_picker(&options, &model));
        pthread_t threads[4];
        for (size_t i = 0; i < PH_COUNT(threads); i++)
            assert_int_equal(pthread_create(&threads[i], NULL, pick_often, model), 0);
        for (size_t i = 0; i < PH_COUNT(threads); i++) {
            void *wrong;
            assert_int_equal(pthread_join(threads[i], &wrong), 0);
            assert_null(wrong);
        }
        phasor_model_free(model);
    }
    close_host(h);
    assert_int_equal(spy.objects, 0);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bad_index_fails_one_run),
        cmocka_unit_test(each_driver_call_may_fail_and_nothing_leaks),
        cmocka_unit_test(each_allocation_may_fail_and_nothing_leaks),
        cmocka_unit_test(device_memory_counts_against_the_limit),
        cmocka_unit_test(a_time_limit_stops_a_long_step),
        cmocka_unit_test(sessions_run_from_several_threads),
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, set_up_picker, tear_down_picker);
}
