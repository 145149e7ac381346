/* What the device's memory allows: copies of a task's input to its output. */
#include "library.h"

static void *plan_nothing(task *t)
{
    return t;
}

static void enqueue_command(void *plan, task *t)
{
    (void)plan;
    CHECK(
        clEnqueueCopyBuffer(t->device->queue, t->in, t->out, 0, 0, input_bytes(t), 0, NULL, NULL));
}

static void release_nothing(void *plan)
{
    (void)plan;
}

static void *plan_kernel(task *t)
{
    const char *source = "__kernel void copy(__global const float4 *x, __global float4 *y)"
                         "{ y[get_global_id(0)] = x[get_global_id(0)]; }";
    cl_int error;
    cl_program program = clCreateProgramWithSource(t->device->context, 1, &source, NULL, &error);
    require_success(error, "clCreateProgramWithSource");
    CHECK(clBuildProgram(program, 1, &t->device->id, "", NULL, NULL));
    cl_kernel kernel = clCreateKernel(program, "copy", &error);
    require_success(error, "clCreateKernel");
    CHECK(clReleaseProgram(program));
    CHECK(clSetKernelArg(kernel, 0, sizeof(cl_mem), &t->in));
    CHECK(clSetKernelArg(kernel, 1, sizeof(cl_mem), &t->out));
    return kernel;
}

/* It leaves out a last part of a work-group, which can only flatter the copy. */
static void enqueue_kernel(void *kernel, task *t)
{
    const size_t group = 128, items = input_bytes(t) / sizeof(cl_float4) / group * group;
    if (items)
        CHECK(clEnqueueNDRangeKernel(t->device->queue, kernel, 1, NULL, &items, &group, 0, NULL,
                                     NULL));
}

static void release_kernel(void *kernel)
{
    CHECK(clReleaseKernel(kernel));
}

const device_library copy_by_driver = {"copy", plan_nothing, enqueue_command, release_nothing};
const device_library copy_by_kernel = {"copy", plan_kernel, enqueue_kernel, release_kernel};
