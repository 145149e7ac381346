/* Sessions on the host's own queue and buffers. */
#include <dlfcn.h>

#include "tests/opencl/picker.h"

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

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(buffers_are_bound_with_no_trip_through_the_host),
        cmocka_unit_test(an_output_may_overwrite_an_input),
        cmocka_unit_test(unfit_buffers_and_queues_are_refused),
        cmocka_unit_test(a_shape_must_come_from_the_host),
    };
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return cmocka_run_group_tests(tests, set_up_picker, tear_down_picker);
}
