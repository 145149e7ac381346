#include "tests/opencl/spy.h"

#include "tests/opencl/rig.h"

spy_counts spy;
static ph_cl_driver real;

static bool fails(void)
{
    return ++spy.calls == spy.failing_call;
}

/* NOLINTBEGIN(bugprone-macro-parentheses) */
#define LIST(...) __VA_ARGS__

/* `effect` follows a success. */
#define CALL(name, parameters, arguments, effect)                                                  \
    static cl_int spied_##name parameters                                                          \
    {                                                                                              \
        cl_int result = fails() ? CL_OUT_OF_RESOURCES : real.name arguments;                       \
        if (result == CL_SUCCESS)                                                                  \
            (void)(effect);                                                                        \
        return result;                                                                             \
    }

#define CREATE(type, name, parameters, arguments, effect)                                          \
    static type spied_##name(LIST parameters, cl_int *error)                                       \
    {                                                                                              \
        cl_int result = CL_MEM_OBJECT_ALLOCATION_FAILURE;                                          \
        type made = fails() || !(effect) ? NULL : real.name(LIST arguments, &result);              \
        spy.objects += made != NULL;                                                               \
        if (error)                                                                                 \
            *error = result;                                                                       \
        return made;                                                                               \
    }

#define RELEASE(type, name)                                                                        \
    static cl_int spied_##name(type object)                                                        \
    {                                                                                              \
        spy.objects--;                                                                             \
        return real.name(object);                                                                  \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

#define EVENTS cl_uint waits, const cl_event *list, cl_event *event
#define ANSWER size_t size, void *value, size_t *length
typedef void context_callback(const char *, const void *, size_t, void *);
typedef void program_callback(cl_program, void *);

static const char **source_to_use(const char **texts)
{
    static const char *broken[] = {"", "kernel void f() { an_unknown_name; }"};
    return spy.breaks_source ? broken : texts;
}

static void count_launch(size_t items, size_t group_size)
{
    assert_true(!spy.kernel_group_limit || group_size <= spy.kernel_group_limit);
    spy.work_items += (long)items;
}

static void limit_group(cl_uint what, size_t *size)
{
    if (what == CL_KERNEL_WORK_GROUP_SIZE && spy.kernel_group_limit)
        *size = spy.kernel_group_limit;
}

CREATE(cl_context, CreateContext,
       (const cl_context_properties *p, cl_uint n, const cl_device_id *d, context_callback *f,
        void *u),
       (p, n, d, f, u), true)
CREATE(cl_command_queue, CreateCommandQueue, (cl_context c, cl_device_id d, cl_bitfield p),
       (c, d, p), true)
CREATE(cl_mem, CreateBuffer, (cl_context c, cl_mem_flags f, size_t n, void *p), (c, f, n, p), true)
CREATE(cl_kernel, CreateKernel, (cl_program p, const char *name), (p, name), true)
CREATE(cl_program, CreateProgramWithSource,
       (cl_context c, cl_uint n, const char **t, const size_t *l), (c, n, source_to_use(t), l),
       ++spy.compilations)
CREATE(cl_program, CreateProgramWithBinary,
       (cl_context c, cl_uint n, const cl_device_id *d, const size_t *l, const unsigned char **b,
        cl_int *s),
       (c, n, d, l, b, s), ++spy.binaries && !spy.refuses_binaries)

CALL(RetainContext, (cl_context c), (c), spy.objects++)
CALL(RetainCommandQueue, (cl_command_queue q), (q), spy.objects++)
CALL(BuildProgram,
     (cl_program p, cl_uint n, const cl_device_id *d, const char *o, program_callback *f, void *u),
     (p, n, d, o, f, u), 0)
CALL(SetKernelArg, (cl_kernel k, cl_uint i, size_t n, const void *v), (k, i, n, v), 0)
CALL(EnqueueNDRangeKernel,
     (cl_command_queue q, cl_kernel k, cl_uint n, const size_t *o, const size_t *g, const size_t *l,
      EVENTS),
     (q, k, n, o, g, l, waits, list, event), count_launch(*g, *l))
CALL(EnqueueReadBuffer,
     (cl_command_queue q, cl_mem m, cl_bool b, size_t o, size_t n, void *p, EVENTS),
     (q, m, b, o, n, p, waits, list, event), 0)
CALL(EnqueueWriteBuffer,
     (cl_command_queue q, cl_mem m, cl_bool b, size_t o, size_t n, const void *p, EVENTS),
     (q, m, b, o, n, p, waits, list, event), 0)
CALL(EnqueueCopyBuffer,
     (cl_command_queue q, cl_mem a, cl_mem b, size_t i, size_t j, size_t n, EVENTS),
     (q, a, b, i, j, n, waits, list, event), 0)
CALL(GetCommandQueueInfo, (cl_command_queue q, cl_uint what, ANSWER),
     (q, what, size, value, length), 0)
CALL(GetDeviceInfo, (cl_device_id d, cl_uint what, ANSWER), (d, what, size, value, length), 0)
CALL(GetMemObjectInfo, (cl_mem m, cl_uint what, ANSWER), (m, what, size, value, length), 0)
CALL(GetProgramInfo, (cl_program p, cl_uint what, ANSWER), (p, what, size, value, length), 0)
CALL(GetKernelWorkGroupInfo, (cl_kernel k, cl_device_id d, cl_uint what, ANSWER),
     (k, d, what, size, value, length), limit_group(what, value))

RELEASE(cl_context, ReleaseContext)
RELEASE(cl_command_queue, ReleaseCommandQueue)
RELEASE(cl_mem, ReleaseMemObject)
RELEASE(cl_kernel, ReleaseKernel)
RELEASE(cl_program, ReleaseProgram)

/* A driver whose wait fails has stopped working too. */
static cl_int spied_Finish(cl_command_queue queue)
{
    cl_int result = real.Finish(queue);
    return fails() ? CL_OUT_OF_RESOURCES : result;
}

void start_spying(void)
{
    require_device();
    spy = (spy_counts){0};
    if (real.Finish)
        return;
    real = ph_cl;
#define spied_GetDeviceIDs real.GetDeviceIDs
#define spied_GetPlatformIDs real.GetPlatformIDs
#define spied_GetPlatformInfo real.GetPlatformInfo
#define spied_GetProgramBuildInfo real.GetProgramBuildInfo
#define REPLACE(name) ph_cl.name = spied_##name;
    PH_CL_FUNCTIONS(REPLACE)
}
