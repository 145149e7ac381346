#include "providers/opencl/driver.h"

#include <stdio.h>

#include "base/system.h"

ph_cl_driver ph_cl;

static char load_failure[256];

static void load(void)
{
#ifdef __APPLE__
    const char *file = "/System/Library/Frameworks/OpenCL.framework/OpenCL";
#else
    const char *file = "libOpenCL.so.1";
#endif
    /* A host's queue belongs to the library that the host has linked or preloaded, if any. */
    void *library = ph_library_open(NULL);
    if (!library || !ph_library_symbol(library, "clGetPlatformIDs"))
        library = ph_library_open(file);
    bool is_whole = library;
#define FIND(name)                                                                                 \
    is_whole =                                                                                     \
        is_whole && (ph_cl.name = (__typeof__(ph_cl.name))ph_library_symbol(library, "cl" #name));
    PH_CL_FUNCTIONS(FIND)
#undef FIND
    if (!is_whole)
        (void)snprintf(load_failure, sizeof load_failure, "%s", ph_library_failure());
}

phasor_status *ph_cl_load_driver(void)
{
    static ph_once once = PH_ONCE_INIT;
    ph_call_once(&once, load);
    return *load_failure
               ? ph_error(PHASOR_DEVICE_ERROR, "OpenCL is not installed: %s", load_failure)
               : NULL;
}

static const char *error_name(cl_int error)
{
#define NAMED(code)                                                                                \
    case code:                                                                                     \
        return #code
    switch (error) {
        NAMED(CL_DEVICE_NOT_FOUND);
        NAMED(CL_DEVICE_NOT_AVAILABLE);
        NAMED(CL_COMPILER_NOT_AVAILABLE);
        NAMED(CL_MEM_OBJECT_ALLOCATION_FAILURE);
        NAMED(CL_OUT_OF_RESOURCES);
        NAMED(CL_OUT_OF_HOST_MEMORY);
        NAMED(CL_MEM_COPY_OVERLAP);
        NAMED(CL_BUILD_PROGRAM_FAILURE);
        NAMED(CL_MISALIGNED_SUB_BUFFER_OFFSET);
        NAMED(CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
        NAMED(CL_INVALID_VALUE);
        NAMED(CL_INVALID_PLATFORM);
        NAMED(CL_INVALID_DEVICE);
        NAMED(CL_INVALID_CONTEXT);
        NAMED(CL_INVALID_COMMAND_QUEUE);
        NAMED(CL_INVALID_MEM_OBJECT);
        NAMED(CL_INVALID_BINARY);
        NAMED(CL_INVALID_BUILD_OPTIONS);
        NAMED(CL_INVALID_PROGRAM);
        NAMED(CL_INVALID_PROGRAM_EXECUTABLE);
        NAMED(CL_INVALID_KERNEL_NAME);
        NAMED(CL_INVALID_KERNEL);
        NAMED(CL_INVALID_ARG_INDEX);
        NAMED(CL_INVALID_ARG_VALUE);
        NAMED(CL_INVALID_ARG_SIZE);
        NAMED(CL_INVALID_KERNEL_ARGS);
        NAMED(CL_INVALID_WORK_GROUP_SIZE);
        NAMED(CL_INVALID_WORK_ITEM_SIZE);
        NAMED(CL_INVALID_GLOBAL_OFFSET);
        NAMED(CL_INVALID_OPERATION);
        NAMED(CL_INVALID_BUFFER_SIZE);
        NAMED(CL_INVALID_GLOBAL_WORK_SIZE);
    default:
        return "an error";
    }
#undef NAMED
}

phasor_status *ph_cl_status(const char *function, cl_int error)
{
    if (error == CL_SUCCESS)
        return NULL;
    bool lacks_memory = error == CL_MEM_OBJECT_ALLOCATION_FAILURE || error == CL_OUT_OF_HOST_MEMORY;
    return ph_error(lacks_memory ? PHASOR_OUT_OF_MEMORY : PHASOR_DEVICE_ERROR,
                    "%s failed with %s (%d)", function, error_name(error), error);
}
