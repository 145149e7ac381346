/* Storage formats, batches and banks, for both kernels. */
#pragma OPENCL FP_CONTRACT ON
#define INLINE static inline __attribute__((always_inline))

INLINE real load_real(__global const void *from, int at)
{
    return ((__global const real *)from)[at];
}

INLINE void store_real(__global void *to, int at, real value)
{
    ((__global real *)to)[at] = value;
}

#define load_half(from, at) vload_half(0, (__global const half *)(from) + (at))
#define store_half(to, at, value) vstore_half_rte(value, 0, (__global half *)(to) + (at))
#define load_bfloat(from, at) as_float((uint)((__global const ushort *)(from))[at] << 16)

INLINE void store_bfloat(__global void *to, int at, float value)
{
    uint bits = as_uint(value);
    bits = value != value ? bits | 0x400000 : bits + 0x7fff + (bits >> 16 & 1);
    ((__global ushort *)to)[at] = (ushort)(bits >> 16);
}

/* Where a transform of the batch starts in x and in y. */
INLINE int2 starts_of(const arguments *a, int transform)
{
    int x = 0, y = 0;
#pragma unroll
    for (int axis = 0; axis < AXES; axis++) {
        int index = transform;
        transform = 0;
        if (axis + 1 < AXES && index >= a->axes[axis].extent) {
            transform = (uint)index / (uint)a->axes[axis].extent;
            index -= transform * a->axes[axis].extent;
        }
        x += index * a->axes[axis].x_stride;
        y += index * a->axes[axis].y_stride;
    }
    return (int2)(x, y);
}

/* A bank is these, and then their weights. `weights` counts reals from the bank's start. */
typedef struct {
    int first, count, weights, unused;
} band;
