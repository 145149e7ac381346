/* The rules of ownership and threads in ONNX Runtime's interface, where the sanitizers see them. */
#include <pthread.h>
#include <semaphore.h>
#include <time.h>

#include "onnxruntime/layer.h"
#include "tests/session/models.h"

#define assert_done(call) assert_code(call, ORT_OK, "")

enum { SHORT = 5, LONG = 5000, THREADS = 4, ROUNDS = 50 };

static const char *const input_names[] = {"x", "trips"}, *const output_names[] = {"y", "y"};

static void assert_code(OrtStatus *status, OrtErrorCode code, const char *fragment)
{
    if (ort_GetErrorCode(status) != code || !strstr(ort_GetErrorMessage(status), fragment))
        fail_msg("code %d: %s", ort_GetErrorCode(status), ort_GetErrorMessage(status));
    ort_ReleaseStatus(status);
}

/* Frees the builder. The session outlives its environment. */
static OrtSession *session_of(phasor_builder *builder)
{
    const void *bytes = NULL;
    size_t size = 0;
    OrtEnv *env = NULL;
    OrtSession *session = NULL;
    assert_ok(phasor_builder_bytes(builder, &bytes, &size));
    assert_done(ort_CreateEnv(ORT_LOGGING_LEVEL_WARNING, "test", &env));
    assert_done(ort_CreateSessionFromArray(env, bytes, size, NULL, &session));
    ort_ReleaseEnv(env);
    phasor_builder_free(builder);
    return session;
}

/* y is x + trips, by a loop; `items` is a sequence of y and x. */
static OrtSession *counter(void)
{
    phasor_builder *b = phasor_builder_create("counter", 20), *body = phasor_add_subgraph(b);
    phasor_builder_metadata(b, "rate", "8000");
    phasor_value *x = phasor_add_input(b, "x", PHASOR_FLOAT32, "[n]"),
                 *trips = phasor_add_input(b, "trips", PHASOR_INT64, "[]");
    phasor_add_input(body, "turn", PHASOR_INT64, "[]");
    phasor_value *go = phasor_add_input(body, "go", PHASOR_BOOL, "[]"),
                 *sum = phasor_add_input(body, "sum", PHASOR_FLOAT32, "[n]");
    phasor_add_output(body, "on", PHASOR_BOOL, "[]", PHASOR_NODE(body, "Identity", go));
    phasor_add_output(body, "next", PHASOR_FLOAT32, "[n]",
                      PHASOR_NODE(body, "Add", sum, phasor_add_scalar(body, PHASOR_FLOAT32, 1)));
    phasor_value *y = phasor_set_graph(PHASOR_NODE(b, "Loop", trips, NULL, x), "body", body);
    phasor_add_output(b, "y", PHASOR_FLOAT32, "[n]", y);
    phasor_add_output(b, "items", PHASOR_FLOAT32, "[n]", PHASOR_NODE(b, "SequenceConstruct", y, x));
    return session_of(b);
}

static float *floats_of(const OrtValue *value)
{
    return (float *)value->tensor.data;
}

typedef struct feeds {
    const OrtValue *values[2];
} feeds;

/* x counts from 0. */
static feeds feeds_of(int64_t length, int64_t trips)
{
    OrtValue *x = NULL, *count = NULL;
    assert_done(ort_CreateTensorAsOrtValue(&ort_default_allocator, &length, 1, PHASOR_FLOAT32, &x));
    assert_done(ort_CreateTensorAsOrtValue(&ort_default_allocator, NULL, 0, PHASOR_INT64, &count));
    for (int64_t i = 0; x && i < length; i++)
        floats_of(x)[i] = (float)i;
    if (count)
        *(int64_t *)count->memory = trips;
    return (feeds){{x, count}};
}

static void release_feeds(feeds f)
{
    ort_ReleaseValue((OrtValue *)f.values[0]);
    ort_ReleaseValue((OrtValue *)f.values[1]);
}

/* Releases it. */
static bool counts_from(OrtValue *y, int64_t first, int64_t length)
{
    bool counts = y && y->tensor.rank == 1 && y->tensor.shape[0] == length &&
                  (uintptr_t)y->tensor.data % ORT_ALIGNMENT == 0;
    for (int64_t i = 0; counts && i < length; i++)
        counts = floats_of(y)[i] == (float)(first + i);
    ort_ReleaseValue(y);
    return counts;
}

static OrtStatus *run(OrtSession *session, const OrtRunOptions *options, feeds f, OrtValue **y)
{
    return ort_Run(session, options, input_names, f.values, 2, output_names, 1, y);
}

static void outputs_outlive_later_runs_and_the_session(void **state)
{
    (void)state;
    const int64_t lengths[] = {LONG, SHORT, LONG, 0, 2 * LONG};
    OrtValue *outputs[5][2] = {0};
    OrtSession *session = counter();
    for (int i = 0; i < 5; i++) {
        const feeds f = feeds_of(lengths[i], i);
        assert_done(ort_Run(session, NULL, input_names, f.values, 2, output_names, 2, outputs[i]));
        release_feeds(f);
    }
    ort_ReleaseSession(session);
    for (int i = 0; i < 5; i++)
        assert_true(counts_from(outputs[i][0], i, lengths[i]) &&
                    counts_from(outputs[i][1], i, lengths[i]));
}

static void a_supplied_output_is_written_and_then_forgotten(void **state)
{
    (void)state;
    OrtSession *session = counter();
    const feeds f = feeds_of(LONG, 3), shorter = feeds_of(SHORT, 3);
    OrtValue *in_place = (OrtValue *)f.values[0], *y = in_place, *fresh = NULL;
    assert_done(run(session, NULL, f, &y));
    assert_ptr_equal(y, in_place);
    assert_done(run(session, NULL, f, &fresh));
    assert_true(counts_from(fresh, 6, LONG) && counts_from(ort_hold(in_place), 3, LONG));
    assert_code(run(session, NULL, shorter, &y), ORT_INVALID_ARGUMENT, "type or shape");
    y = (OrtValue *)shorter.values[0];
    assert_code(run(session, NULL, f, &y), ORT_INVALID_ARGUMENT, "its buffer has 20");
    release_feeds(f);
    release_feeds(shorter);
    ort_ReleaseSession(session);
}

static void a_failed_run_leaves_no_outputs_and_no_inputs(void **state)
{
    (void)state;
    OrtSession *session = counter();
    const feeds f = feeds_of(LONG, 1);
    OrtValue *outputs[2] = {0};
    assert_code(ort_Run(session, NULL, input_names, f.values, 2, (const char *const[]){"y", "why"},
                        2, outputs),
                ORT_INVALID_ARGUMENT, "no output 'why'");
    assert_null(outputs[0]);
    assert_code(ort_Run(session, NULL, input_names, f.values, 1, output_names, 1, outputs),
                ORT_INVALID_ARGUMENT, "'trips' is not set");
    release_feeds(f);
    ort_ReleaseSession(session);
}

static void a_binding_keeps_its_values_and_session(void **state)
{
    (void)state;
    OrtSession *session = counter();
    OrtIoBinding *binding = NULL;
    OrtValue **outputs = NULL, *item = NULL;
    size_t count = 0;
    assert_done(ort_CreateIoBinding(session, &binding));
    assert_done(ort_BindOutputToDevice(binding, "items", &ort_cpu_memory));
    for (int64_t length = SHORT; length <= LONG; length *= 10) {
        const feeds f = feeds_of(length, 2);
        assert_done(ort_BindInput(binding, "x", f.values[0]));
        assert_done(ort_BindInput(binding, "trips", f.values[1]));
        release_feeds(f);
        assert_done(ort_RunWithBinding(session, NULL, binding));
    }
    ort_ReleaseSession(session);
    assert_done(ort_GetBoundOutputValues(binding, &ort_default_allocator, &outputs, &count));
    ort_ReleaseIoBinding(binding);
    for (size_t i = 0; i < count; i++) {
        assert_done(ort_GetValue(outputs[i], 0, &ort_default_allocator, &item));
        ort_ReleaseValue(outputs[i]);
    }
    free(outputs);
    assert_true(count == 1 && counts_from(item, 2, LONG));
}

static void descriptions_outlive_the_session(void **state)
{
    (void)state;
    OrtSession *session = counter();
    OrtTypeInfo *info = NULL;
    OrtModelMetadata *about = NULL;
    assert_done(ort_SessionGetInputTypeInfo(session, 0, &info));
    assert_code(ort_SessionGetInputTypeInfo(session, 2, &info), ORT_INVALID_ARGUMENT, "index");
    assert_done(ort_SessionGetModelMetadata(session, &about));
    ort_ReleaseSession(session);
    const char *name = NULL;
    char *rate = NULL;
    assert_done(ort_GetSymbolicDimensions(info, &name, 1));
    assert_done(
        ort_ModelMetadataLookupCustomMetadataMap(about, &ort_default_allocator, "rate", &rate));
    ort_ReleaseModelMetadata(about);
    assert_string_equal(name, "n");
    assert_string_equal(rate, "8000");
    free(rate);
    ort_ReleaseTypeInfo(info);
}

static void impossible_tensors_are_refused(void **state)
{
    (void)state;
    OrtAllocator *allocator = &ort_default_allocator;
    OrtValue *value = NULL;
    assert_code(
        ort_CreateTensorAsOrtValue(allocator, PHASOR_INTS(INT64_MAX / 2, 4), PHASOR_INT32, &value),
        ORT_INVALID_ARGUMENT, "too many");
    assert_code(ort_CreateTensorAsOrtValue(allocator, PHASOR_INTS(4), PHASOR_INT4, &value),
                ORT_NOT_IMPLEMENTED, "type 22");
    assert_null(value);
}

typedef struct caller {
    OrtSession *session;
    OrtRunOptions *options;
    feeds feeds;
    int64_t length, trips;
    OrtValue *y;
    OrtStatus *status;
    bool is_wrong;
    sem_t *finished;
} caller;

static void *run_many_times(void *argument)
{
    caller *c = argument;
    for (int round = 0; round < ROUNDS && !c->status; round++) {
        OrtValue *y = NULL;
        c->status = run(c->session, c->options, c->feeds, &y);
        c->is_wrong |= !c->status && !counts_from(y, c->trips, c->length);
    }
    return NULL;
}

/* With 2^62 trips, nothing but terminating ends them. */
static void run_on_threads(OrtSession *session, OrtRunOptions *options, bool is_endless)
{
    pthread_t threads[THREADS];
    caller callers[THREADS];
    for (int i = 0; i < THREADS; i++) {
        const int64_t length = SHORT + i * LONG, trips = is_endless ? INT64_MAX / 2 : i;
        callers[i] = (caller){session, options, feeds_of(length, trips), length, .trips = trips};
        assert_int_equal(pthread_create(&threads[i], NULL, run_many_times, &callers[i]), 0);
    }
    if (is_endless) {
        nanosleep(&(struct timespec){.tv_nsec = 20000000}, NULL);
        assert_done(ort_RunOptionsSetTerminate(options));
    }
    for (int i = 0; i < THREADS; i++) {
        pthread_join(threads[i], NULL);
        assert_code(callers[i].status, is_endless ? ORT_FAIL : ORT_OK, is_endless ? "cancel" : "");
        assert_false(callers[i].is_wrong);
        release_feeds(callers[i].feeds);
    }
}

static void threads_share_a_session_and_are_terminated_together(void **state)
{
    (void)state;
    OrtSession *session = counter();
    OrtRunOptions *options = NULL;
    assert_done(ort_CreateRunOptions(&options));
    run_on_threads(session, options, true);
    run_on_threads(session, NULL, false);
    assert_done(ort_RunOptionsUnsetTerminate(options));
    run_on_threads(session, options, false);
    ort_ReleaseRunOptions(options);
    ort_ReleaseSession(session);
}

static void note_result(void *context, OrtValue **outputs, size_t count, OrtStatus *status)
{
    caller *c = context;
    c->status = status;
    c->is_wrong = status ? count != 0 : !counts_from(outputs[0], c->trips, c->length);
    sem_post(c->finished);
}

static void asynchronous_runs_call_back_once_each(void **state)
{
    (void)state;
    OrtSession *session = counter();
    caller callers[ROUNDS];
    sem_t finished;
    sem_init(&finished, 0, 0);
    for (int i = 0; i < ROUNDS; i++) {
        caller *c = &callers[i];
        *c = (caller){.feeds = feeds_of(LONG, i), LONG, i, .finished = &finished};
        assert_done(ort_RunAsync(session, NULL, input_names, c->feeds.values, i % 7 ? 2 : 1,
                                 output_names, 1, &c->y, note_result, c));
    }
    for (int i = 0; i < ROUNDS; i++)
        sem_wait(&finished);
    for (int i = 0; i < ROUNDS; i++) {
        assert_code(callers[i].status, i % 7 ? ORT_OK : ORT_INVALID_ARGUMENT, "");
        assert_false(callers[i].is_wrong);
        release_feeds(callers[i].feeds);
    }
    ort_ReleaseSession(session);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(asynchronous_runs_call_back_once_each),
        cmocka_unit_test(outputs_outlive_later_runs_and_the_session),
        cmocka_unit_test(a_supplied_output_is_written_and_then_forgotten),
        cmocka_unit_test(a_failed_run_leaves_no_outputs_and_no_inputs),
        cmocka_unit_test(a_binding_keeps_its_values_and_session),
        cmocka_unit_test(descriptions_outlive_the_session),
        cmocka_unit_test(impossible_tensors_are_refused),
        cmocka_unit_test(threads_share_a_session_and_are_terminated_together),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
