/* The OpenCL provider, as a model holds it. */
#ifndef PH_OPENCL_DEVICE_H
#define PH_OPENCL_DEVICE_H

#include "kernel/device.h"
#include "providers/opencl/discovery.h"
#include "providers/opencl/launch.h"

/* Nothing here changes once it is open. */
typedef struct ph_cl_device {
    ph_device base;
    ph_cl_facts facts;
    ph_cl_limits limits;
    cl_context context;
    cl_command_queue host_queue; /* may be NULL */
    const char *build_options;
    const char *cache_dir; /* NULL for none */
} ph_cl_device;

/* On the options' queue if there is one, and else on device `index`. It is closed with the region.
 * `caps` may be NULL; those of its numbers that are not 0 lower the device's limits. */
ph_cl_device *ph_cl_open(ph_region *region, size_t index, const phasor_options *options,
                         const ph_cl_limits *caps);

static inline ph_cl_device *ph_cl_device_of(const ph_planning *planning)
{
    return (ph_cl_device *)planning->device;
}

/* The device and context of a queue that runs its commands in order. */
phasor_status *ph_cl_inspect_queue(cl_command_queue queue, cl_device_id *device,
                                   cl_context *context);

#endif
