/* Binding inputs, reading outputs, and what each mistake is told. */
#include <stdlib.h>

#include "tests/session/models.h"

static const float three[] = {1, 2, 3};
static const int64_t two = 2;

static int open_counter(void **state)
{
    phasor_model *model = counting_model(NULL);
    *state = open_session(model);
    phasor_model_free(model); /* the session keeps it alive */
    bind_floats(*state, "x", three, PHASOR_INTS(3));
    bind_int(*state, "trips", &two);
    return 0;
}

static int close_counter(void **state)
{
    phasor_session_free(*state);
    return 0;
}

static void assert_floats(phasor_tensor got, const float *want, size_t count)
{
    assert_int_equal(got.type, PHASOR_FLOAT32);
    assert_int_equal(phasor_tensor_count(&got), count);
    assert_memory_equal(got.data, want, count * sizeof *want);
}

static void ports_are_listed_as_declared(void **state)
{
    (void)state;
    phasor_model *model = front_end_model(NULL);
    assert_int_equal(phasor_model_input_count(model), 1);
    assert_int_equal(phasor_model_output_count(model), 1);
    const phasor_port *x = phasor_model_input(model, 0);
    assert_string_equal(x->name, "x");
    assert_int_equal(x->type, PHASOR_FLOAT32);
    assert_int_equal(x->rank, 3);
    assert_memory_equal(x->shape, ((int64_t[]){1, -1, 1}), 3 * sizeof(int64_t));
    assert_string_equal(x->dim_names[0], "");
    assert_string_equal(x->dim_names[1], "n");
    assert_null(phasor_model_input(model, 1));
    assert_null(phasor_model_output(model, 1));
    assert_null(phasor_model_optional_input(model, 0));
    assert_null(phasor_model_metadata(model, "sample_rate"));
    phasor_model_free(model);
}

static void every_run_reads_the_callers_buffer_anew(void **state)
{
    float x[] = {10, 20};
    bind_floats(*state, "x", x, PHASOR_INTS(2));
    assert_floats(run_for_y(*state), PHASOR_LIST(float, 12, 22));
    x[1] = -2;
    assert_floats(run_for_y(*state), PHASOR_LIST(float, 12, 0));
}

static void shapes_may_change_between_runs(void **state)
{
    for (int round = 0; round < 2; round++)
        for (int64_t n = 0; n <= 3; n++) {
            bind_floats(*state, "x", three, &n, 1);
            assert_floats(run_for_y(*state), (float[]){3, 4, 5}, (size_t)n);
        }
}

static void an_output_may_be_fed_back(void **state)
{
    for (int run = 0; run < 3; run++) {
        phasor_tensor y = run_for_y(*state);
        assert_ok(phasor_session_set_input(*state, "x", &y));
    }
    assert_floats(run_for_y(*state), PHASOR_LIST(float, 9, 10, 11));
}

static void an_output_goes_to_the_callers_buffer(void **state)
{
    float *buffer = guarded_alloc(sizeof three);
    assert_ok(phasor_session_set_output_buffer(*state, "y", buffer, sizeof three));
    assert_ptr_equal(run_for_y(*state).data, buffer);
    bind_floats(*state, "x", buffer, PHASOR_INTS(3));
    assert_floats(run_for_y(*state), PHASOR_LIST(float, 5, 6, 7));

    assert_ok(phasor_session_set_output_buffer(*state, "y", buffer + 1, 2 * sizeof(float)));
    assert_fails(phasor_session_run(*state), PHASOR_INVALID_ARGUMENT,
                 "output 'y': float32[3] takes 12 bytes, but its buffer has 8");
    assert_ok(phasor_session_set_output_buffer(*state, "y", NULL, 0));
    assert_floats(run_for_y(*state), PHASOR_LIST(float, 7, 8, 9));
    guarded_free(buffer, sizeof three);
}

static void a_taken_output_is_the_callers_without_a_copy(void **state)
{
    phasor_tensor taken = {0}, again = {0};
    void *memory[2] = {0};
    size_t size = 0;
    const void *made = run_for_y(*state).data;
    const size_t held = phasor_session_memory(*state);
    assert_ok(phasor_session_take_output(*state, "y", &taken, &memory[0], &size));
    assert_ptr_equal(taken.data, made);
    assert_int_equal(phasor_session_memory(*state), held - size);
    assert_ok(phasor_session_take_output(*state, "y", &again, &memory[1], &size));
    assert_ptr_not_equal(again.data, made);

    bind_floats(*state, "x", taken.data, PHASOR_INTS(3));
    assert_floats(run_for_y(*state), PHASOR_LIST(float, 5, 6, 7));
    assert_floats(taken, PHASOR_LIST(float, 3, 4, 5));
    assert_floats(again, PHASOR_LIST(float, 3, 4, 5));
    free(memory[0]);
    free(memory[1]);
}

static void a_refused_input_names_its_fault_and_changes_nothing(void **state)
{
    const struct {
        const char *name;
        phasor_tensor tensor;
        const char *message;
    } faults[] = {
        {"z", {PHASOR_FLOAT32, 1, &two, three}, "no input 'z'; it has: x, trips"},
        {"x", {PHASOR_INT32, 1, &two, three}, "'x' is int32, but the model takes float32"},
        {"x",
         {PHASOR_FLOAT32, 2, (int64_t[]){1, 3}, three},
         "shape [1,3], but the model takes [n]"},
        {"x", {PHASOR_FLOAT32, 1, (int64_t[]){-1}, three}, "impossible shape [-1]"},
        {"x", {PHASOR_FLOAT32, 1, (int64_t[]){INT64_MAX}, three}, "impossible shape"},
        {"x", {PHASOR_FLOAT32, 1, NULL, three}, "the shape of input 'x' is NULL"},
        {"x", {PHASOR_FLOAT32, 1, &two, NULL}, "the data of input 'x' is NULL"},
        {"x", {PHASOR_FLOAT32, 1, &two, (const char *)three + 1}, "not aligned"},
    };
    for (size_t i = 0; i < PH_COUNT(faults); i++)
        assert_fails(phasor_session_set_input(*state, faults[i].name, &faults[i].tensor),
                     PHASOR_INVALID_ARGUMENT, faults[i].message);
    assert_fails(phasor_session_set_input_sequence(*state, "x", NULL, 0), PHASOR_INVALID_ARGUMENT,
                 "a tensor, not a sequence");
    assert_floats(run_for_y(*state), PHASOR_LIST(float, 3, 4, 5));
}

static void a_run_needs_its_inputs_and_an_output_needs_a_run(void **state)
{
    phasor_tensor y;
    assert_fails(phasor_session_get_output(*state, "y", &y), PHASOR_INVALID_ARGUMENT,
                 "no value until a run succeeds");
    assert_ok(phasor_session_set_input(*state, "trips", NULL));
    assert_fails(phasor_session_run(*state), PHASOR_INVALID_ARGUMENT, "input 'trips' is not set");
}

static void a_failed_run_names_the_node_and_leaves_the_session_usable(void **state)
{
    (void)state;
    phasor_model *model = front_end_model(NULL);
    phasor_session *session = open_session(model);
    float *x = noise(FRAME, 1);
    bind_floats(session, "x", x, PHASOR_INTS(1, FRAME - 1, 1));
    assert_fails(phasor_session_run(session), PHASOR_INVALID_ARGUMENT, "STFT");
    bind_floats(session, "x", x, PHASOR_INTS(1, FRAME, 1));
    phasor_tensor y = run_for_y(session);
    assert_int_equal(phasor_tensor_count(&y), BANDS);
    free(x);
    phasor_session_free(session);
    phasor_model_free(model);
}

static phasor_status *load_nothing(const phasor_options *options)
{
    phasor_model *model;
    return phasor_model_load_bytes("", 0, options, &model);
}

static void options_from_a_later_header_pass_while_they_are_zero(void **state)
{
    (void)state;
    struct {
        phasor_options known;
        size_t later;
    } grown = {.known.size = sizeof grown};
    phasor_model_free(counting_model(&grown.known));
    grown.later = 1;
    assert_fails(load_nothing(&grown.known), PHASOR_UNSUPPORTED, "an option is set");
    assert_fails(load_nothing(&(phasor_options){0}), PHASOR_INVALID_ARGUMENT,
                 "PHASOR_OPTIONS_INIT");
    assert_fails(load_nothing(&(phasor_options){.size = sizeof(phasor_options), .isa = "mmx"}),
                 PHASOR_UNSUPPORTED, "'mmx' is not available");
}

static void null_handles_are_refused_or_ignored(void **state)
{
    (void)state;
    phasor_session *session;
    phasor_model *model;
    assert_fails(phasor_model_load(NULL, NULL, &model), PHASOR_INVALID_ARGUMENT, "NULL");
    assert_fails(phasor_session_create(NULL, &session), PHASOR_INVALID_ARGUMENT, "NULL");
    assert_null(session);
    assert_fails(phasor_session_run(NULL), PHASOR_INVALID_ARGUMENT, "NULL");
    assert_int_equal(phasor_status_code(NULL), PHASOR_OK);
    phasor_status_free(NULL);
    phasor_session_free(NULL);
    phasor_model_free(NULL);
}

#define WITH_COUNTER(test) cmocka_unit_test_setup_teardown(test, open_counter, close_counter)

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ports_are_listed_as_declared),
        WITH_COUNTER(every_run_reads_the_callers_buffer_anew),
        WITH_COUNTER(shapes_may_change_between_runs),
        WITH_COUNTER(an_output_may_be_fed_back),
        WITH_COUNTER(an_output_goes_to_the_callers_buffer),
        WITH_COUNTER(a_taken_output_is_the_callers_without_a_copy),
        WITH_COUNTER(a_refused_input_names_its_fault_and_changes_nothing),
        WITH_COUNTER(a_run_needs_its_inputs_and_an_output_needs_a_run),
        cmocka_unit_test(a_failed_run_names_the_node_and_leaves_the_session_usable),
        cmocka_unit_test(options_from_a_later_header_pass_while_they_are_zero),
        cmocka_unit_test(null_handles_are_refused_or_ignored),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
