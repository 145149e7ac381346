/* Runs one step on the first OpenCL device. Each tensor has a buffer of its exact size there, so a
 * checker such as Oclgrind sees any stray access. */
#ifndef TESTS_OPENCL_RIG_H
#define TESTS_OPENCL_RIG_H

#include "providers/opencl/queue.h"
#include "tests/support/views.h"

/* Those of a modest GPU. */
extern const ph_cl_limits gpu_limits;

/* Skips the test if there is none. */
void require_device(void);

/* As rig_open, but rig_run goes to the device. Without one the test is skipped. `caps` is as in
 * ph_cl_open. A rig keeps its programs, so one rig for many cases is much faster. */
void rig_open_opencl(kernel_rig *rig, const ph_cl_limits *caps);
/* The same for an open rig, on a device that outlives it. */
void rig_use_device(kernel_rig *rig, ph_cl_device *device);

/* The parts of rig_run, for benchmarks. The step must have only views that the device takes. It
 * lasts until the rig is closed. */
typedef struct device_step {
    ph_kernel kernel;
    ph_cl_queue *queue; /* with `commands`, and through ph_cl_queue_device the context */
    int input_count, count;
    const ph_array **views;
    cl_mem *buffers;
    void **addresses;
} device_step;

phasor_status *device_step_prepare(kernel_rig *rig, const ph_bound_step *step,
                                   device_step **prepared);
/* These two copy the whole buffers of operands from `first` up to `end`. */
phasor_status *device_step_upload(const device_step *step, int first, int end);
phasor_status *device_step_download(const device_step *step, int first, int end);
/* Enqueues it `times` times, and waits. */
phasor_status *device_step_run(const device_step *step, int times);

#endif
