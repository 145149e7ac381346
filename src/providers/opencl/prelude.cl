/* The start of every program. */
#ifdef cl_khr_fp64
#pragma OPENCL EXTENSION cl_khr_fp64 : enable
#endif

/* A parameter that is a place in device memory: a buffer, and an offset in bytes. */
#define BUFFER(name) __global uchar *name##_buffer, ulong name##_offset
/* Declares `name` as a pointer to that place. */
#define OPEN(type, name) __global type *name = (__global type *)(name##_buffer + name##_offset)
