/* What the tests of sessions on a device share: a small model, a private cache, and a host that
 * uses OpenCL itself. */
#ifndef TESTS_OPENCL_PICKER_H
#define TESTS_OPENCL_PICKER_H

#include <phasor/inspect.h>
#include <phasor/opencl.h>

#include "tests/opencl/spy.h"
#include "tests/session/models.h"

enum { LENGTH = 300, BYTES = LENGTH * sizeof(float), PROGRAMS = 2 };

extern float samples[LENGTH];
extern int64_t backwards[LENGTH];

/* For a group of tests. They fill the arrays, and make and remove the cache. */
int set_up_picker(void **state);
int tear_down_picker(void **state);

phasor_options device_options(void);
/* Returns their number. */
size_t for_each_cached_file(void (*change)(const char *path));
void remove_file(const char *path);

/* y = x[i] and twice = 2 x: two programs, a table, and a step that can fail. */
phasor_status *load_picker(const phasor_options *options, phasor_model **model);
phasor_tensor vector(phasor_type type, const void *data);
/* Binds x to `samples` and i to `backwards`. */
void bind_both(phasor_session *session);
phasor_session *open_picker(const phasor_options *options);
bool is_reversed(const float *y);

typedef struct host {
    cl_device_id device;
    cl_context context;
    cl_command_queue queue;
    cl_mem memory;
} host;

host open_host(void);
void close_host(host h);
/* It does not wait: a run must come after what is in its queue. */
void put(host h, size_t offset, const void *data, size_t bytes);
const float *floats_at(host h, size_t offset);

#endif
