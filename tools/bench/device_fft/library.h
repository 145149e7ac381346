/* The FFT libraries that time-opencl-fft compares, behind one interface. */
#ifndef BENCH_DEVICE_FFT_LIBRARY_H
#define BENCH_DEVICE_FFT_LIBRARY_H

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <stdbool.h>

typedef struct device {
    cl_platform_id platform;
    cl_device_id id;
    cl_context context;
    cl_command_queue queue;
} device;

/* Forward, in float, dense and out of place. */
typedef struct task {
    device *device;
    bool is_real;
    size_t length, batch;
    cl_mem in, out;
} task;

static inline size_t bins_of(const task *t)
{
    return t->is_real ? t->length / 2 + 1 : t->length;
}

static inline size_t input_bytes(const task *t)
{
    return t->batch * t->length * (t->is_real ? 1 : 2) * sizeof(float);
}

static inline size_t output_bytes(const task *t)
{
    return t->batch * bins_of(t) * 2 * sizeof(float);
}

typedef struct device_library {
    const char *name;
    /* NULL if the library has no such transform. */
    void *(*plan)(task *t);
    /* May return before the device is done. */
    void (*enqueue)(void *plan, task *t);
    void (*release)(void *plan);
} device_library;

extern const device_library with_phasor, with_vkfft, with_vkfft_tables, with_clfft;
/* No transforms, but as many bytes read and written. */
extern const device_library copy_by_driver, copy_by_kernel;

/* Ends the program unless `code` is 0. */
void require_success(int code, const char *call);
#define CHECK(call) require_success(call, #call)

#endif
