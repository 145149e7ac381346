/* The machine's OpenCL devices, and what each can do. */
#ifndef PH_OPENCL_DISCOVERY_H
#define PH_OPENCL_DISCOVERY_H

#include <phasor/opencl.h>

#include "providers/opencl/driver.h"

enum { PH_CL_NAME_SIZE = 256 };

typedef struct ph_cl_facts {
    phasor_opencl_device listed; /* its names point into this struct */
    cl_device_id id;
    cl_platform_id platform;
    bool is_usable;      /* available, little-endian, with a compiler and the full profile */
    bool rounds_exactly; /* it can, in float division and square roots */
    char name[PH_CL_NAME_SIZE], version[PH_CL_NAME_SIZE], driver_version[PH_CL_NAME_SIZE];
    char platform_name[PH_CL_NAME_SIZE], platform_version[PH_CL_NAME_SIZE];
} ph_cl_facts;

phasor_status *ph_cl_describe(cl_device_id device, ph_cl_facts *facts);

/* The usable devices, GPUs first. They are counted once in a process. */
phasor_status *ph_cl_find_device(size_t index, const ph_cl_facts **facts);

#endif
