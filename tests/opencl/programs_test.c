/* Choosing a device, and compiling and caching its programs. */
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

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

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(providers_are_named_or_refused),
        cmocka_unit_test(the_cache_saves_compilations_and_may_be_damaged),
        cmocka_unit_test(a_failed_build_gives_the_compiler_s_reason),
        cmocka_unit_test(a_new_length_compiles_nothing),
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, set_up_picker, tear_down_picker);
}
