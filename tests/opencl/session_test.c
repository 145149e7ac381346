/* Sessions on a device, through the public API, with a spy on the driver. */
#include <dlfcn.h>
#include <glob.h>
#include <math.h>
#include <phasor/inspect.h>
#include <phasor/opencl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "providers/opencl/census.h"
#include "tests/opencl/spy.h"
#include "tests/session/models.h"

enum { LENGTH = 300, BYTES = LENGTH * sizeof(float), PROGRAMS = 2 };

static char cache_dir[] = "/tmp/phasor-cache-XXXXXX";
static float samples[LENGTH];
static int64_t backwards[LENGTH];

static phasor_options device_options(void)
{
    phasor_options options = PHASOR_OPTIONS_INIT;
    options.provider = "opencl";
    options.cache_dir = cache_dir;
    return options;
}

/* y = x[i] and twice = 2 x: two programs, a table, and a step that can fail. */
static phasor_status *load_picker(const phasor_options *options, phasor_model **model)
{
    phasor_builder *b = phasor_builder_create("picker", 20);
    phasor_value *x = phasor_add_input(b, "x", PHASOR_FLOAT32, "[n]");
    phasor_value *twice = PHASOR_NODE(b, "Mul", x, phasor_add_scalar(b, PHASOR_FLOAT32, 2));
    phasor_value *indices = phasor_add_input(b, "i", PHASOR_INT64, "[m]");
    phasor_add_output(b, "y", PHASOR_FLOAT32, "[m]", PHASOR_NODE(b, "Gather", x, indices));
    phasor_add_output(b, "twice", PHASOR_FLOAT32, "[n]", twice);
    phasor_status *status = phasor_builder_load(b, options, model);
    phasor_builder_free(b);
    return status;
}

static phasor_tensor vector(phasor_type type, const void *data)
{
    static const int64_t shape[] = {LENGTH};
    return (phasor_tensor){type, 1, shape, data};
}

static void bind_both(phasor_session *session)
{
    phasor_tensor x = vector(PHASOR_FLOAT32, samples), i = vector(PHASOR_INT64, backwards);
    assert_ok(phasor_session_set_input(session, "x", &x));
    assert_ok(phasor_session_set_input(session, "i", &i));
}

static bool is_reversed(const float *y)
{
    for (int i = 0; i < LENGTH; i++)
        if (y[i] != samples[LENGTH - 1 - i])
            return false;
    return true;
}

static phasor_session *open_picker(const phasor_options *options)
{
    phasor_model *model;
    assert_ok(load_picker(options, &model));
    phasor_session *session = open_session(model);
    phasor_model_free(model);
    bind_both(session);
    return session;
}

static void pick_once(const phasor_options *options)
{
    spy.compilations = spy.binaries = 0;
    phasor_session *session = open_picker(options);
    assert_true(is_reversed(run_for_y(session).data));
    phasor_session_free(session);
    assert_int_equal(spy.objects, 0);
}

/* ---- Options ---- */

static void providers_are_named_or_refused(void **state)
{
    (void)state;
    start_spying();
    const phasor_opencl_device *device;
    assert_ok(phasor_opencl_get_device(0, &device));
    assert_true(*device->name && device->compute_units && device->max_group_size);
    assert_fails(phasor_opencl_get_device(99, &device), PHASOR_DEVICE_ERROR, "no device opencl:99");

    phasor_options options = device_options();
    phasor_model *model;
    const char *const wrong[] = {"", "cuda", "opencl:", "opencl:-1", "opencl:0x", "opencl0"};
    for (size_t i = 0; i < PH_COUNT(wrong); i++) {
        options.provider = wrong[i];
        assert_fails(load_picker(&options, &model), PHASOR_INVALID_ARGUMENT,
                     "there is no provider");
    }
    options.provider = "opencl:99";
    assert_fails(load_picker(&options, &model), PHASOR_DEVICE_ERROR, "the last is opencl:");
    options.provider = "cpu";
    pick_once(&options);
    assert_int_equal(spy.calls, 0);
}

/* ---- Programs ---- */

static void for_each_cached_file(void (*change)(const char *path), size_t expected)
{
    char pattern[64];
    glob_t found;
    (void)snprintf(pattern, sizeof pattern, "%s/opencl/*", cache_dir);
    (void)glob(pattern, 0, NULL, &found);
    if (expected)
        assert_int_equal(found.gl_pathc, expected);
    for (size_t i = 0; i < found.gl_pathc; i++)
        change(found.gl_pathv[i]);
    globfree(&found);
}

static void remove_file(const char *path)
{
    assert_int_equal(unlink(path), 0);
}

static void cut_short(const char *path)
{
    assert_int_equal(truncate(path, 100), 0);
}

static void flip_a_bit(const char *path)
{
    FILE *file = fopen(path, "r+b");
    assert_non_null(file);
    assert_int_equal(fseek(file, 200, SEEK_SET), 0);
    int byte = fgetc(file);
    assert_int_equal(fseek(file, 200, SEEK_SET), 0);
    assert_int_equal(fputc(byte ^ 1, file), byte ^ 1);
    assert_int_equal(fclose(file), 0);
}

static void open_to_all(const char *path)
{
    assert_int_equal(chmod(path, 0666), 0);
}

static void the_cache_saves_compilations_and_may_be_damaged(void **state)
{
    (void)state;
    start_spying();
    phasor_options options = device_options();
    pick_once(&options);
    void (*const damages[])(const char *) = {remove_file, cut_short, flip_a_bit, open_to_all};
    for (size_t i = 0; i < PH_COUNT(damages); i++) {
        for_each_cached_file(damages[i], PROGRAMS);
        pick_once(&options);
        assert_int_equal(spy.compilations, PROGRAMS);
        assert_int_equal(spy.binaries, 0);
        pick_once(&options);
        assert_int_equal(spy.compilations, 0);
    }
    spy.refuses_binaries = true;
    pick_once(&options);
    assert_int_equal(spy.compilations, PROGRAMS);
    options.cache_dir = "/dev/null/unwritable";
    pick_once(&options);
}

static void a_failed_build_gives_the_compiler_s_reason(void **state)
{
    (void)state;
    start_spying();
    phasor_options options = device_options();
    options.cache_dir = "";
    phasor_session *session = open_picker(&options);
    spy.breaks_source = true;
    assert_fails(phasor_session_run(session), PHASOR_DEVICE_ERROR, "an_unknown_name");
    spy.breaks_source = false;
    assert_true(is_reversed(run_for_y(session).data));
    phasor_session_free(session);
    assert_int_equal(spy.objects, 0);
}

static void a_new_length_compiles_nothing(void **state)
{
    (void)state;
    start_spying();
    phasor_options options = device_options();
    options.cache_dir = "";
    phasor_model *models[] = {front_end_model(NULL), front_end_model(&options)};
    phasor_session *cpu = open_session(models[0]), *device = open_session(models[1]);
    float *audio = noise(50000, 1);
    /* More lengths than the model keeps plans for. */
    for (int64_t n = 16000, round = 0; round < 20; round++, n = FRAME + n * 7 % 49000) {
        bind_floats(cpu, "x", audio, PHASOR_INTS(1, n, 1));
        bind_floats(device, "x", audio, PHASOR_INTS(1, n, 1));
        phasor_tensor want = run_for_y(cpu), got = run_for_y(device);
        for (size_t i = 0; i < phasor_tensor_count(&want); i++)
            assert_float_equal(((const float *)got.data)[i], ((const float *)want.data)[i], 1e-4);
        assert_int_equal(spy.compilations > 0, round == 0);
        spy.compilations = 0;
    }
    free(audio);
    phasor_session_free(cpu);
    phasor_session_free(device);
    phasor_model_free(models[0]);
    phasor_model_free(models[1]);
    assert_int_equal(spy.objects, 0);
}

/* ---- The host's queue and buffers ---- */

typedef struct host {
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
    cl_mem memory;
} host;

static host open_host(void)
{
    const ph_cl_facts *facts;
    assert_ok(ph_cl_find_device(0, &facts));
    host h = {facts->id, ph_cl.CreateContext(NULL, 1, &facts->id, NULL, NULL, NULL), NULL, NULL};
    h.queue = ph_cl.CreateCommandQueue(h.context, h.device, 0, NULL);
    h.memory = ph_cl.CreateBuffer(h.context, CL_MEM_READ_WRITE, 16 * BYTES, NULL, NULL);
    assert_true(h.queue && h.memory);
    return h;
}

static void close_host(host h)
{
    assert_ok(PH_CL(ReleaseMemObject, h.memory));
    assert_ok(PH_CL(ReleaseCommandQueue, h.queue));
    assert_ok(PH_CL(ReleaseContext, h.context));
}

/* It does not wait: a run must come after what is in its queue. */
static void put(host h, size_t offset, const void *data, size_t bytes)
{
    assert_ok(
        PH_CL(EnqueueWriteBuffer, h.queue, h.memory, CL_FALSE, offset, bytes, data, 0, NULL, NULL));
}

static const float *floats_at(host h, size_t offset)
{
    static float found[LENGTH];
    assert_ok(
        PH_CL(EnqueueReadBuffer, h.queue, h.memory, CL_TRUE, offset, BYTES, found, 0, NULL, NULL));
    return found;
}

static void buffers_are_bound_with_no_trip_through_the_host(void **state)
{
    (void)state;
    start_spying();
    host h = open_host();
    phasor_options options = device_options();
    options.opencl_queue = h.queue;
    phasor_session *session = open_picker(&options);
    phasor_tensor x = vector(PHASOR_FLOAT32, NULL), i = vector(PHASOR_INT64, NULL), y;
    assert_ok(phasor_opencl_set_input(session, "x", &x, h.memory, 4));
    assert_ok(phasor_opencl_set_input(session, "i", &i, h.memory, 2 * BYTES));
    assert_ok(phasor_opencl_set_output_buffer(session, "y", h.memory, 4 * BYTES, BYTES));
    assert_ok(phasor_opencl_set_output_buffer(session, "twice", h.memory, 5 * BYTES, BYTES));
    put(h, 4, samples, BYTES);
    put(h, 2 * BYTES, backwards, sizeof backwards);
    phasor_session_profile(session, true);
    y = run_for_y(session);
    assert_true(y.data == NULL && y.rank == 1 && y.shape[0] == LENGTH);
    assert_true(is_reversed(floats_at(h, 4 * BYTES)));
    assert_true(floats_at(h, 5 * BYTES)[7] == 2 * samples[7]);
    assert_string_equal(phasor_session_step(session, 0)->kernel, "map");
    assert_string_equal(phasor_session_step(session, 1)->kernel, "gather");
    assert_null(phasor_session_step(session, 2));

    /* Each port can go back to the host by itself. */
    assert_ok(phasor_session_set_output_buffer(session, "y", NULL, 0));
    assert_true(is_reversed(run_for_y(session).data));
    put(h, 4, backwards, BYTES);
    bind_both(session);
    assert_true(is_reversed(run_for_y(session).data));
    assert_true(floats_at(h, 5 * BYTES)[9] == 2 * samples[9]);
    close_host(h);
    phasor_session_free(session);
    assert_int_equal(spy.objects, 0);
}

static void an_output_may_overwrite_an_input(void **state)
{
    (void)state;
    enum { ORIGIN = 4096 };
    start_spying();
    host h = open_host();
    __typeof__(clCreateSubBuffer) *create_part =
        (__typeof__(create_part))dlsym(dlopen("libOpenCL.so.1", RTLD_NOW), "clCreateSubBuffer");
    cl_mem part = create_part(h.memory, 0, CL_BUFFER_CREATE_TYPE_REGION,
                              &(cl_buffer_region){ORIGIN, BYTES}, NULL);
    phasor_options options = device_options();
    options.opencl_queue = h.queue;
    phasor_session *session = open_picker(&options);
    phasor_tensor x = vector(PHASOR_FLOAT32, NULL);
    assert_ok(phasor_opencl_set_output_buffer(session, "y", h.memory, ORIGIN, BYTES));
    for (int through_part = 0; through_part < 2; through_part++) {
        put(h, ORIGIN, samples, BYTES);
        assert_ok(through_part ? phasor_opencl_set_input(session, "x", &x, part, 0)
                               : phasor_opencl_set_input(session, "x", &x, h.memory, ORIGIN));
        for (int run = 0; run < 3; run++) {
            assert_ok(phasor_session_run(session));
            phasor_session_trim(session);
        }
        assert_true(is_reversed(floats_at(h, ORIGIN)));
    }
    phasor_session_free(session);
    assert_ok(PH_CL(ReleaseMemObject, part));
    close_host(h);
}

static void unfit_buffers_and_queues_are_refused(void **state)
{
    (void)state;
    start_spying();
    host h = open_host(), other = open_host();
    phasor_options options = device_options();
    options.opencl_queue = h.queue;
    phasor_session *session = open_picker(&options), *cpu = open_picker(NULL);
    phasor_tensor x = vector(PHASOR_FLOAT32, NULL);
    cl_mem fixed = ph_cl.CreateBuffer(h.context, CL_MEM_READ_ONLY, BYTES, NULL, NULL);
    const phasor_code bad = PHASOR_INVALID_ARGUMENT;
    assert_fails(phasor_opencl_set_input(cpu, "x", &x, h.memory, 0), bad, "not loaded for OpenCL");
    assert_fails(phasor_opencl_set_input(session, "x", &x, NULL, 0), bad, "NULL");
    assert_fails(phasor_opencl_set_input(session, "z", &x, h.memory, 0), bad, "no input 'z'");
    assert_fails(phasor_opencl_set_input(session, "i", &x, h.memory, 0), bad, "takes int64");
    assert_fails(phasor_opencl_set_input(session, "x", &x, h.memory, 2), bad, "not aligned");
    assert_fails(phasor_opencl_set_input(session, "x", &x, fixed, 4), bad, "do not fit");
    assert_fails(phasor_opencl_set_input(session, "x", &x, fixed, SIZE_MAX - 3), bad, "do not fit");
    assert_fails(phasor_opencl_set_input(session, "x", &x, other.memory, 0), bad, "context");
    assert_fails(phasor_opencl_set_output_buffer(session, "y", fixed, 0, BYTES), bad, "READ_ONLY");
    assert_fails(phasor_opencl_set_queue(session, other.queue), bad, "another device or context");
    assert_true(is_reversed(run_for_y(session).data));
    assert_ok(phasor_opencl_set_output_buffer(session, "y", h.memory, 0, BYTES - 1));
    assert_fails(phasor_session_run(session), bad, "its buffer has 1199");

    cl_command_queue second = ph_cl.CreateCommandQueue(h.context, h.device, 0, NULL);
    assert_ok(phasor_opencl_set_queue(session, second));
    assert_ok(PH_CL(ReleaseCommandQueue, second));
    assert_ok(phasor_opencl_set_output_buffer(session, "y", h.memory, 0, BYTES));
    assert_ok(phasor_session_run(session));
    assert_true(is_reversed(floats_at(h, 0)));
    phasor_session_free(session);
    phasor_session_free(cpu);
    assert_ok(PH_CL(ReleaseMemObject, fixed));
    close_host(other);
    close_host(h);
    assert_int_equal(spy.objects, 0);
}

static void a_shape_must_come_from_the_host(void **state)
{
    (void)state;
    start_spying();
    host h = open_host();
    phasor_options options = device_options();
    options.opencl_queue = h.queue;
    phasor_builder *b = phasor_builder_create("zeros", 20);
    phasor_value *shape = phasor_add_input(b, "shape", PHASOR_INT64, "[1]");
    phasor_add_output(b, "y", PHASOR_FLOAT32, "[n]", PHASOR_NODE(b, "ConstantOfShape", shape));
    phasor_model *model = finish_model(b, &options);
    phasor_session *session = open_session(model);
    phasor_tensor tensor = {PHASOR_INT64, 1, (int64_t[]){1}, backwards};
    assert_ok(phasor_session_set_input(session, "shape", &tensor));
    assert_int_equal(run_for_y(session).shape[0], LENGTH - 1);
    assert_ok(phasor_opencl_set_input(session, "shape", &tensor, h.memory, 0));
    assert_fails(phasor_session_run(session), PHASOR_INVALID_ARGUMENT, "'shape' decides a shape");
    phasor_session_free(session);
    phasor_model_free(model);
    close_host(h);
}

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

static int set_up(void **state)
{
    (void)state;
    for (int i = 0; i < LENGTH; i++) {
        samples[i] = sinf((float)i);
        backwards[i] = LENGTH - 1 - i;
    }
    return !mkdtemp(cache_dir);
}

static int tear_down(void **state)
{
    (void)state;
    char inner[64];
    (void)snprintf(inner, sizeof inner, "%s/opencl", cache_dir);
    for_each_cached_file(remove_file, 0);
    (void)rmdir(inner);
    return rmdir(cache_dir);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(providers_are_named_or_refused),
        cmocka_unit_test(the_cache_saves_compilations_and_may_be_damaged),
        cmocka_unit_test(a_failed_build_gives_the_compiler_s_reason),
        cmocka_unit_test(a_new_length_compiles_nothing),
        cmocka_unit_test(buffers_are_bound_with_no_trip_through_the_host),
        cmocka_unit_test(an_output_may_overwrite_an_input),
        cmocka_unit_test(unfit_buffers_and_queues_are_refused),
        cmocka_unit_test(a_shape_must_come_from_the_host),
        cmocka_unit_test(a_bad_index_fails_one_run),
        cmocka_unit_test(each_driver_call_may_fail_and_nothing_leaks),
        cmocka_unit_test(each_allocation_may_fail_and_nothing_leaks),
        cmocka_unit_test(device_memory_counts_against_the_limit),
        cmocka_unit_test(a_time_limit_stops_a_long_step),
        cmocka_unit_test(sessions_run_from_several_threads),
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
