/* Choosing a device, and compiling and caching its programs. */
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "providers/opencl/cache.h"
#include "tests/opencl/picker.h"

static void pick_once(const phasor_options *options)
{
    spy.compilations = spy.binaries = 0;
    phasor_session *session = open_picker(options);
    assert_true(is_reversed(run_for_y(session).data));
    phasor_session_free(session);
    assert_int_equal(spy.objects, 0);
}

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
        assert_int_equal(for_each_cached_file(damages[i]), PROGRAMS);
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

/* A file that takes no room on the disk, last used `age` seconds ago. */
static void plant(char path[PATH_MAX], const char *name, off_t bytes, time_t age)
{
    (void)snprintf(path, PATH_MAX, "%s/opencl/%s", device_options().cache_dir, name);
    int file = open(path, O_WRONLY | O_CREAT, 0644);
    const struct timespec then = {.tv_sec = time(NULL) - age};
    assert_int_equal(ftruncate(file, bytes), 0);
    assert_int_equal(futimens(file, (struct timespec[]){then, then}), 0);
    assert_int_equal(close(file), 0);
}

static void make_ancient(const char *path)
{
    assert_int_equal(utimensat(AT_FDCWD, path, (struct timespec[]){{1, 0}, {1, 0}}, 0), 0);
}

static void the_cache_drops_what_was_used_longest_ago(void **state)
{
    (void)state;
    start_spying();
    phasor_options options = device_options();
    pick_once(&options);
    for_each_cached_file(make_ancient);
    char old[PATH_MAX], recent[PATH_MAX], foreign[PATH_MAX];
    plant(old, "0123456789abcdef0123456789abcdef.bin", PH_CL_CACHE_BYTES / 2, 2000);
    plant(recent, "fedcba9876543210fedcba9876543210.bin", PH_CL_CACHE_BYTES / 2, 1000);
    plant(foreign, "notes.bin", PH_CL_CACHE_BYTES, 3000);
    pick_once(&options);

    unsigned char record[PH_CL_CACHE_HEADER + 1] = {0};
    ph_heap heap;
    ph_heap_init(&heap, NULL, 0);
    ph_cl_cache_write(options.cache_dir, (ph_hash){0}, &heap, record, 1);
    assert_int_equal(access(old, F_OK), -1);
    assert_int_equal(access(recent, F_OK) | access(foreign, F_OK), 0);
    pick_once(&options);
    assert_int_equal(spy.compilations, 0);
    for_each_cached_file(remove_file);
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

static void assert_same_y(phasor_session *cpu, phasor_session *device)
{
    phasor_tensor want = run_for_y(cpu), got = run_for_y(device);
    for (size_t i = 0; i < phasor_tensor_count(&want); i++)
        assert_float_equal(((const float *)got.data)[i], ((const float *)want.data)[i], 1e-4);
}

static void kernels_keep_to_their_own_work_group_limits(void **state)
{
    (void)state;
    start_spying();
    phasor_options options = device_options();
    options.cache_dir = "";
    assert_int_equal(setenv("PHASOR_OPENCL_LIMITS", "local=32768,group=256", 1), 0);
    float *audio = noise(16000, 1);
    for (int streams = 0; streams < 2; streams++) {
        spy.kernel_group_limit = streams ? 3 : 24;
        phasor_session *sessions[2];
        for (int i = 0; i < 2; i++) {
            phasor_model *model =
                (streams ? streaming_model : front_end_model)(i ? &options : NULL);
            sessions[i] = open_session(model);
            phasor_model_free(model);
            if (streams) {
                bind_floats(sessions[i], "x", audio, PHASOR_INTS(1, CHUNK));
                bind_floats(sessions[i], "state", audio, PHASOR_INTS(1, 1, HIDDEN));
            } else {
                bind_floats(sessions[i], "x", audio, PHASOR_INTS(1, 16000, 1));
            }
        }
        assert_same_y(sessions[0], sessions[1]);
        phasor_session_free(sessions[0]);
        phasor_session_free(sessions[1]);
    }
    free(audio);
    assert_int_equal(unsetenv("PHASOR_OPENCL_LIMITS"), 0);
    assert_true(spy.work_items > 0);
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
        assert_same_y(cpu, device);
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

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(providers_are_named_or_refused),
        cmocka_unit_test(the_cache_saves_compilations_and_may_be_damaged),
        cmocka_unit_test(the_cache_drops_what_was_used_longest_ago),
        cmocka_unit_test(a_failed_build_gives_the_compiler_s_reason),
        cmocka_unit_test(kernels_keep_to_their_own_work_group_limits),
        cmocka_unit_test(a_new_length_compiles_nothing),
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, set_up_picker, tear_down_picker);
}
