/* A model of one DFT node, on the benchmark's queue and buffers. */
#include <phasor/builder.h>
#include <phasor/opencl.h>

#include "library.h"

static void require_ok(phasor_status *status)
{
    if (status)
        require_success(phasor_status_code(status), phasor_status_message(status));
}

static void *plan(task *t)
{
    phasor_builder *builder = phasor_builder_create("fft", 17);
    phasor_value *x = phasor_add_input(builder, "x", PHASOR_FLOAT32, "[?,?,?]");
    phasor_value *y = phasor_set_int(PHASOR_NODE(builder, "DFT", x), "onesided", t->is_real);
    phasor_add_output(builder, "y", PHASOR_FLOAT32, "[?,?,2]", y);
    phasor_options options = PHASOR_OPTIONS_INIT;
    options.opencl_queue = t->device->queue;
    phasor_model *model = NULL;
    phasor_session *session = NULL;
    require_ok(phasor_builder_load(builder, &options, &model));
    require_ok(phasor_session_create(model, &session));
    phasor_model_free(model);
    phasor_builder_free(builder);

    const int64_t shape[] = {(int64_t)t->batch, (int64_t)t->length, t->is_real ? 1 : 2};
    const phasor_tensor input = {PHASOR_FLOAT32, 3, shape, NULL};
    require_ok(phasor_opencl_set_input(session, "x", &input, t->in, 0));
    require_ok(phasor_opencl_set_output_buffer(session, "y", t->out, 0, output_bytes(t)));
    return session;
}

static void enqueue(void *session, task *t)
{
    (void)t;
    require_ok(phasor_session_run(session));
}

static void release(void *session)
{
    phasor_session_free(session);
}

const device_library with_phasor = {"Phasor", plan, enqueue, release};
