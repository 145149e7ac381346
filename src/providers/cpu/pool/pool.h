/* PH_POOL's plan. Maps are cut along one axis into strips, and each lane of a vector takes a strip
 * of its own. The window then slides along each axis in turn, whatever its stride or the rows'
 * length. */
#ifndef PH_PROVIDERS_CPU_POOL_POOL_H
#define PH_PROVIDERS_CPU_POOL_POOL_H

#include "kernel/provider.h"
#include "simd/variant.h"

enum { PH_POOL_AXES = PH_MAX_SPATIAL + 1 };

typedef struct ph_pool_axis {
    int64_t inputs, outputs, taps, stride, dilation, pad, end_pad;
} ph_pool_axis;

typedef struct ph_pool_plan {
    ph_pool_op op;
    int rank, cut; /* the axis that is cut */
    ph_pool_axis axes[PH_POOL_AXES];
    int64_t strip_outputs, map_strips, strips;
    int64_t turns, task_turns; /* in turn t, a lane has strip lane * turns + t */
    int64_t room;              /* in vectors, for strips before, between or after their slides */
    uint64_t scratch_bytes;    /* two such rooms, one for padding, and each axis's divisors */
} ph_pool_plan;

typedef struct ph_pool_kernels {
    int lanes;
    ph_kernel_fn *run; /* of a ph_pool_plan */
} ph_pool_kernels;

PH_DECLARE_LAYER_VARIANTS(ph_pool_kernels, ph_pool_variant);

/* The inputs from the first to the last that so many outputs meet. */
static inline int64_t ph_pool_reach(const ph_pool_axis *a, int64_t outputs)
{
    return (outputs - 1) * a->stride + (a->taps - 1) * a->dilation + 1;
}

static inline bool ph_pool_is_idle(const ph_pool_axis *a)
{
    return a->taps == 1 && a->pad == 0 && a->outputs == a->inputs &&
           (a->stride == 1 || a->inputs == 1);
}

/* Whether windows overlap so far that they had better share their work. */
static inline bool ph_pool_shares(const ph_pool_axis *a)
{
    return a->dilation == 1 && a->taps > 10 && a->taps / 4 >= a->stride;
}

#endif
