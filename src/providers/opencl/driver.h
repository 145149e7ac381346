/* The OpenCL library, loaded on first use: who runs on the CPU needs none, and pays for none. */
#ifndef PH_OPENCL_DRIVER_H
#define PH_OPENCL_DRIVER_H

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>

#include "base/status.h"

#define PH_CL_FUNCTIONS(X)                                                                         \
    X(BuildProgram)                                                                                \
    X(CreateBuffer)                                                                                \
    X(CreateCommandQueue)                                                                          \
    X(CreateContext)                                                                               \
    X(CreateKernel)                                                                                \
    X(CreateProgramWithBinary)                                                                     \
    X(CreateProgramWithSource)                                                                     \
    X(EnqueueCopyBuffer)                                                                           \
    X(EnqueueNDRangeKernel)                                                                        \
    X(EnqueueReadBuffer)                                                                           \
    X(EnqueueWriteBuffer)                                                                          \
    X(Finish)                                                                                      \
    X(GetCommandQueueInfo)                                                                         \
    X(GetDeviceIDs)                                                                                \
    X(GetDeviceInfo)                                                                               \
    X(GetKernelWorkGroupInfo)                                                                      \
    X(GetMemObjectInfo)                                                                            \
    X(GetPlatformIDs)                                                                              \
    X(GetPlatformInfo)                                                                             \
    X(GetProgramBuildInfo)                                                                         \
    X(GetProgramInfo)                                                                              \
    X(ReleaseCommandQueue)                                                                         \
    X(ReleaseContext)                                                                              \
    X(ReleaseKernel)                                                                               \
    X(ReleaseMemObject)                                                                            \
    X(ReleaseProgram)                                                                              \
    X(RetainCommandQueue)                                                                          \
    X(RetainContext)                                                                               \
    X(SetKernelArg)

typedef struct ph_cl_driver {
#define PH_CL_FIELD(name) __typeof__(cl##name) *name; /* NOLINT(bugprone-macro-parentheses) */
    PH_CL_FUNCTIONS(PH_CL_FIELD)
#undef PH_CL_FIELD
} ph_cl_driver;

/* Filled once ph_cl_load_driver has succeeded. Only tests change it after that. */
extern ph_cl_driver ph_cl;

phasor_status *ph_cl_load_driver(void);

/* NULL for CL_SUCCESS, and otherwise a status with the function's name and the driver's reason. */
phasor_status *ph_cl_status(const char *function, cl_int error);
#define PH_CL(name, ...) ph_cl_status("cl" #name, ph_cl.name(__VA_ARGS__))

#endif
