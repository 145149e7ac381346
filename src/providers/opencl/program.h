/* Compiled programs, which the model's store keeps. */
#ifndef PH_OPENCL_PROGRAM_H
#define PH_OPENCL_PROGRAM_H

#include "providers/opencl/device.h"

struct ph_cl_function {
    ph_hash key; /* of the source and the name */
    cl_program program;
    const char *name;
    int64_t group_size, local_bytes;
};

#endif
