/* The start of every program. */
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

/* A parameter that is a place in device memory: a buffer, and an offset in bytes. */
#define BUFFER(name) __global uchar *name##_buffer, ulong name##_offset
/* Declares `name` as a pointer to that place. */
#define OPEN(type, name) __global type *name = (__global type *)(name##_buffer + name##_offset)

/* As get_group_id(0), and right even in a launch that was split. */
#define GROUP_ID ((int)(get_global_offset(0) / get_local_size(0) + get_group_id(0)))

/* A parameter through which a kernel reports bad input. The first report stands. */
#define FAULT __global long *fault, ulong reporter
#define REPORT(first, second)                                                                      \
    do {                                                                                           \
        if (atomic_cmpxchg((volatile __global int *)fault, 0, (int)reporter) == 0) {               \
            fault[1] = (first);                                                                    \
            fault[2] = (second);                                                                   \
        }                                                                                          \
    } while (0)
