/* The promises of <phasor/fft.h> other than its values: errors, memory and threads. */
#include "tests/support/support.h"

#include <math.h>
#include <phasor/fft.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#define SPEC(...)                                                                                  \
    ((phasor_fft_spec){.size = sizeof(phasor_fft_spec), .input_type = PHASOR_FLOAT32, __VA_ARGS__})
#define INTS(...) ((const int64_t[]){__VA_ARGS__})
#define MATRIX .rank = 2, .input_shape = INTS(4, 6)
#define ROWS MATRIX, .axis_count = 1

static phasor_status *try_plan(phasor_fft_spec spec)
{
    phasor_fft_plan *plan;
    phasor_status *status = phasor_fft_plan_create(&spec, &plan);
    assert_true(!status != !plan);
    phasor_fft_plan_free(plan);
    return status;
}

#define assert_refused(call, fragment) assert_fails(call, PHASOR_INVALID_ARGUMENT, fragment)

static void bad_specs_are_named(void **state)
{
    (void)state;
    assert_refused(try_plan((phasor_fft_spec){ROWS}), "PHASOR_FFT_SPEC_INIT");
    assert_refused(try_plan(SPEC(ROWS, .kind = 9)), "9 is not a kind");
    assert_refused(try_plan(SPEC(ROWS, .scaling = 6)), "6 is not a scaling");
    assert_refused(try_plan(SPEC(ROWS, .output_type = PHASOR_FLOAT64)), "type is float64");
    assert_refused(try_plan(SPEC(ROWS, .kind = PHASOR_RFFT, .output_shape = INTS(4, 6))),
                   "has 6 on axis 1, but the transform gives 4");
    assert_refused(try_plan(SPEC(ROWS, .output_layout = PHASOR_FFT_REAL)), "must be complex");
    assert_refused(try_plan(SPEC(ROWS, .kind = PHASOR_RFFT, .input_layout = PHASOR_FFT_SPLIT)),
                   "must be real");
    assert_refused(try_plan(SPEC(ROWS, .axes = (int[]){-3})), "axis -3 is out of range");
    assert_refused(try_plan(SPEC(MATRIX, .axis_count = 3)), "axis_count is 3");
    assert_refused(try_plan(SPEC(MATRIX, .kind = PHASOR_IRFFT)), "at least one axis");
    assert_refused(try_plan(SPEC(ROWS, .lengths = INTS(0))), "is 0, but must be at least 1");
    assert_refused(try_plan(SPEC(ROWS, .output_strides = INTS(5, 1))), "make elements overlap");
    assert_refused(try_plan(SPEC(ROWS, .threads = -1)), "threads is -1");
    assert_refused(try_plan(SPEC(.rank = 33)), "rank is 33");
    assert_refused(try_plan(SPEC(.rank = 1)), "shape of the input is NULL");
    assert_refused(try_plan(SPEC(.rank = 1, .input_shape = INTS(-2))), "extent -2");
    assert_fails(try_plan(SPEC(ROWS, .lengths = INTS(INT64_MAX))), PHASOR_LIMIT_EXCEEDED, "large");
    assert_fails(try_plan(SPEC(ROWS, .lengths = INTS(1LL << 40))), PHASOR_LIMIT_EXCEEDED,
                 sizeof(size_t) > 4 ? "length" : "large");
    assert_fails(try_plan(SPEC(ROWS, .input_strides = INTS(INT64_MIN, 1))), PHASOR_LIMIT_EXCEEDED,
                 "input is too large");
    phasor_fft_spec integers = SPEC(ROWS);
    integers.input_type = PHASOR_INT32;
    assert_refused(try_plan(integers), "type is int32");
}

static void bad_calls_are_named(void **state)
{
    (void)state;
    phasor_fft_plan *plan;
    assert_ok(phasor_fft_plan_create(&SPEC(ROWS), &plan));
    float x[100] = {0}, y[48], work[2048];
    size_t size = phasor_fft_workspace_size(plan);
    assert_true(size <= sizeof work);
    assert_refused(phasor_fft_execute(NULL, x, y, work, size), "plan is NULL");
    assert_refused(phasor_fft_execute(plan, NULL, y, work, size), "input is NULL");
    assert_refused(phasor_fft_execute(plan, x, y, work, size - 1), "the plan needs");
    assert_refused(phasor_fft_execute(plan, x, work, work, size), "overlaps the workspace");
    assert_refused(phasor_fft_execute(plan, (char *)x + 1, y, work, size), "not aligned");
    assert_refused(phasor_fft_execute(plan, x, x + 47, work, size), "overlap");
    assert_refused(phasor_fft_execute_split(plan, x, x, y, NULL, work, size), "not split");
    assert_ok(phasor_fft_execute(plan, x, x + 48, work, size));
    phasor_fft_plan_free(plan);

    assert_ok(phasor_fft_plan_create(
        &SPEC(ROWS, .kind = PHASOR_RFFT, .output_layout = PHASOR_FFT_SPLIT), &plan));
    size = sizeof work;
    assert_refused(phasor_fft_execute(plan, x, y, work, size), "no imaginary plane");
    assert_refused(phasor_fft_execute_split(plan, x, NULL, y, y + 3, work, size), "two planes");
    assert_refused(phasor_fft_execute_split(plan, x, NULL, x, y, work, size), "overlap");
    phasor_fft_plan_free(plan);

    assert_refused(phasor_fftshift(x, x + 1, 4, 1, INTS(8), 1, NULL), "overlap");
    assert_refused(phasor_fftshift(x, y, 4, 1, INTS(8), 1, (int[]){1}), "axis 1 is out of range");
    assert_refused(phasor_fftfreq(0, 1, (double[1]){0}), "n is 0");
}

static void plan_describes_itself(void **state)
{
    (void)state;
    phasor_fft_plan *plan;
    assert_ok(phasor_fft_plan_create(&SPEC(.kind = PHASOR_IRFFT, .rank = 2, .axis_count = 2,
                                           .input_shape = INTS(257, 5), .isa = "scalar"),
                                     &plan));
    assert_memory_equal(phasor_fft_output_shape(plan), INTS(257, 8), 2 * sizeof(int64_t));
    assert_non_null(strstr(phasor_fft_describe(plan), "float32, scalar; axis 0, length 257"));
    assert_non_null(strstr(phasor_fft_describe(plan), "Rader"));
    phasor_fft_plan_free(plan);
}

typedef struct ledger {
    int allowed, held;
} ledger;

static void *allocate(void *context, size_t size)
{
    ledger *counts = context;
    if (counts->allowed-- <= 0)
        return NULL;
    counts->held++;
    return malloc(size);
}

static void release(void *context, void *memory, size_t size)
{
    (void)size;
    ((ledger *)context)->held--;
    free(memory);
}

static float *noise(size_t count)
{
    float *values = malloc(count * sizeof *values);
    assert_non_null(values);
    uint64_t random = 1;
    for (size_t i = 0; i < count; i++)
        values[i] = (float)random_signed(&random);
    return values;
}

typedef struct execution {
    const phasor_fft_plan *plan;
    const float *in;
    float *out;
} execution;

static void *execute(void *argument)
{
    const execution *e = argument;
    size_t size = phasor_fft_workspace_size(e->plan);
    void *workspace = malloc(size);
    phasor_status *status = phasor_fft_execute(e->plan, e->in, e->out, workspace, size);
    free(workspace);
    return status;
}

static void every_allocation_may_fail_and_executing_needs_none(void **state)
{
    (void)state;
    ledger counts;
    phasor_fft_spec spec =
        SPEC(.rank = 2, .axis_count = 2, .input_shape = INTS(257, 334), .threads = 2,
             .allocator = &(phasor_allocator){allocate, release, &counts});
    phasor_fft_plan *plan = NULL;
    for (int allowed = 0; !plan; allowed++) {
        counts = (ledger){allowed, 0};
        phasor_status *status = phasor_fft_plan_create(&spec, &plan);
        if (status) {
            assert_fails(status, PHASOR_OUT_OF_MEMORY, "out of memory");
            assert_int_equal(counts.held, 0);
        }
    }
    float *x = noise((size_t)2 * 257 * 334);
    counts.allowed = 0;
    assert_ok(execute(&(execution){plan, x, x}));
    assert_int_equal(counts.allowed, 0);
    phasor_fft_plan_free(plan);
    assert_int_equal(counts.held, 0);
    free(x);
}

/* Several callers share a plan that has workers of its own. */
static void check_threads(phasor_fft_spec spec)
{
    enum { CALLERS = 3 };
    size_t count = (size_t)(2 * spec.input_shape[0] * spec.input_shape[1]);
    float *x = noise(count), *alone = noise(count);
    phasor_fft_plan *plan;
    assert_ok(phasor_fft_plan_create(&spec, &plan));
    assert_ok(execute(&(execution){plan, x, alone}));
    phasor_fft_plan_free(plan);

    spec.threads = 3;
    assert_ok(phasor_fft_plan_create(&spec, &plan));
    pthread_t callers[CALLERS];
    execution executions[CALLERS];
    for (int i = 0; i < CALLERS; i++) {
        executions[i] = (execution){plan, x, noise(count)};
        assert_int_equal(pthread_create(&callers[i], NULL, execute, &executions[i]), 0);
    }
    for (int i = 0; i < CALLERS; i++) {
        void *status;
        assert_int_equal(pthread_join(callers[i], &status), 0);
        assert_ok(status);
        assert_int_equal(memcmp((char *)executions[i].out, (char *)alone, count * sizeof *x), 0);
        free(executions[i].out);
    }
    phasor_fft_plan_free(plan);
    free(x);
    free(alone);
}

static void bits_do_not_depend_on_threads(void **state)
{
    (void)state;
    static const int64_t shapes[][2] = {{1001, 400}, {70, 4096},  {1, 1 << 19}, {2, 65536},
                                        {1, 65537},  {1, 295245}, {1, 131071}};
    for (size_t i = 0; i < PH_COUNT(shapes); i++) {
        check_threads(SPEC(.rank = 2, .axis_count = 2, .input_shape = shapes[i]));
        check_threads(
            SPEC(.rank = 2, .axis_count = 1, .input_shape = shapes[i], .kind = PHASOR_RFFT));
    }
}

static void nan_stays_in_its_own_transform(void **state)
{
    (void)state;
    enum { BATCH = 21, SPOILED = 5 };
    for (int64_t n = 63; n <= 67; n++) {
        float *x = noise((size_t)(BATCH * n)), *y = noise((size_t)(BATCH * (n + 2)));
        int64_t reals = 2 * (n / 2 + 1);
        x[SPOILED * n + 2] = NAN;
        phasor_fft_plan *plan;
        assert_ok(phasor_fft_plan_create(
            &SPEC(.rank = 2, .axis_count = 1, .input_shape = INTS(BATCH, n), .kind = PHASOR_RFFT),
            &plan));
        assert_ok(execute(&(execution){plan, x, y}));
        for (int64_t i = 0; i < BATCH * reals; i += 2)
            assert_int_equal(isnan(y[i]) || isnan(y[i + 1]), i / reals == SPOILED);
        phasor_fft_plan_free(plan);
        free(x);
        free(y);
    }
}

static void denormals_are_kept(void **state)
{
    (void)state;
    float x[16] = {0x1p-140F}, y[16];
    phasor_fft_plan *plan;
    FOR_EACH_ISA (isa) {
        assert_ok(phasor_fft_plan_create(
            &SPEC(.rank = 1, .axis_count = 1, .input_shape = INTS(8), .isa = ph_isa_name(isa)),
            &plan));
        assert_ok(execute(&(execution){plan, x, y}));
        assert_true(y[6] == (always_flushes(isa) ? 0 : x[0]) && x[0] > 0);
        phasor_fft_plan_free(plan);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bad_specs_are_named),
        cmocka_unit_test(bad_calls_are_named),
        cmocka_unit_test(plan_describes_itself),
        cmocka_unit_test(every_allocation_may_fail_and_executing_needs_none),
        cmocka_unit_test(bits_do_not_depend_on_threads),
        cmocka_unit_test(nan_stays_in_its_own_transform),
        cmocka_unit_test(denormals_are_kept),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
