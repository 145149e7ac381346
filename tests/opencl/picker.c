#include "tests/opencl/picker.h"

#include <glob.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "providers/opencl/discovery.h"

static char cache_dir[] = "/tmp/phasor-cache-XXXXXX";
float samples[LENGTH];
int64_t backwards[LENGTH];

phasor_options device_options(void)
{
    phasor_options options = PHASOR_OPTIONS_INIT;
    options.provider = "opencl";
    options.cache_dir = cache_dir;
    return options;
}

phasor_status *load_picker(const phasor_options *options, phasor_model **model)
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

phasor_tensor vector(phasor_type type, const void *data)
{
    static const int64_t shape[] = {LENGTH};
    return (phasor_tensor){type, 1, shape, data};
}

void bind_both(phasor_session *session)
{
    phasor_tensor x = vector(PHASOR_FLOAT32, samples), i = vector(PHASOR_INT64, backwards);
    assert_ok(phasor_session_set_input(session, "x", &x));
    assert_ok(phasor_session_set_input(session, "i", &i));
}

bool is_reversed(const float *y)
{
    for (int i = 0; i < LENGTH; i++)
        if (y[i] != samples[LENGTH - 1 - i])
            return false;
    return true;
}

phasor_session *open_picker(const phasor_options *options)
{
    phasor_model *model;
    assert_ok(load_picker(options, &model));
    phasor_session *session = open_session(model);
    phasor_model_free(model);
    bind_both(session);
    return session;
}

size_t for_each_cached_file(void (*change)(const char *path))
{
    char pattern[64];
    glob_t found;
    (void)snprintf(pattern, sizeof pattern, "%s/opencl/*", cache_dir);
    (void)glob(pattern, 0, NULL, &found);
    size_t count = found.gl_pathc;
    for (size_t i = 0; i < count; i++)
        change(found.gl_pathv[i]);
    globfree(&found);
    return count;
}

void remove_file(const char *path)
{
    assert_int_equal(unlink(path), 0);
}

host open_host(void)
{
    const ph_cl_facts *facts;
    assert_ok(ph_cl_find_device(0, &facts));
    host h = {facts->id, ph_cl.CreateContext(NULL, 1, &facts->id, NULL, NULL, NULL), NULL, NULL};
    h.queue = ph_cl.CreateCommandQueue(h.context, h.device, 0, NULL);
    h.memory = ph_cl.CreateBuffer(h.context, CL_MEM_READ_WRITE, 16 * BYTES, NULL, NULL);
    assert_true(h.queue && h.memory);
    return h;
}

void close_host(host h)
{
    assert_ok(PH_CL(ReleaseMemObject, h.memory));
    assert_ok(PH_CL(ReleaseCommandQueue, h.queue));
    assert_ok(PH_CL(ReleaseContext, h.context));
}

void put(host h, size_t offset, const void *data, size_t bytes)
{
    assert_ok(
        PH_CL(EnqueueWriteBuffer, h.queue, h.memory, CL_FALSE, offset, bytes, data, 0, NULL, NULL));
}

const float *floats_at(host h, size_t offset)
{
    static float found[LENGTH];
    assert_ok(
        PH_CL(EnqueueReadBuffer, h.queue, h.memory, CL_TRUE, offset, BYTES, found, 0, NULL, NULL));
    return found;
}

int set_up_picker(void **state)
{
    (void)state;
    for (int i = 0; i < LENGTH; i++) {
        samples[i] = sinf((float)i);
        backwards[i] = LENGTH - 1 - i;
    }
    return !mkdtemp(cache_dir);
}

int tear_down_picker(void **state)
{
    (void)state;
    char inner[64];
    (void)snprintf(inner, sizeof inner, "%s/opencl", cache_dir);
    for_each_cached_file(remove_file);
    (void)rmdir(inner);
    return rmdir(cache_dir);
}
