/* A convolution as the kernels see it. PH_CONV is one such problem, and PH_CONV_TRANSPOSE is one
 * for each set of its phases that meet the same taps. Steps and offsets count elements. */
#ifndef PH_PROVIDERS_CPU_CONV_PROBLEM_H
#define PH_PROVIDERS_CPU_CONV_PROBLEM_H

#include "kernel/provider.h"

/* The batch is an axis like the others, with one tap. Vectors run along the last. */
enum {
    PH_CONV_AXES = PH_MAX_SPATIAL + 1,
    PH_ROW_AXIS = PH_CONV_AXES - 1,
    PH_DOWN_AXIS = PH_ROW_AXIS - 1
};

/* Output o reads input o * stride + tap * dilation - pad. */
typedef struct ph_conv_axis {
    int64_t inputs, outputs, taps, stride, dilation, pad;
    int64_t x_step, y_step, w_step;
} ph_conv_axis;

/* A filter makes one phase of one output map, from the `channels` inputs of its group. */
typedef struct ph_filters {
    int64_t groups, maps, phases, channels; /* maps and channels count within a group */
    int64_t offset, group_step, map_step, phase_step, channel_step, bias_step;
} ph_filters;

typedef struct ph_conv_problem {
    ph_conv_axis axes[PH_CONV_AXES];
    ph_filters filters;
    int64_t x_offset, x_channel, y_offset, y_channel;
    /* On the row axis, phase j of output o is column first + o * spacing + j, if y has that. */
    int64_t first, spacing, columns;
    ph_activation activation, before;
    bool has_constant_filters;     /* the bias included */
    int64_t near_bytes, far_bytes; /* what we count on keeping in the first cache, and the second */
} ph_conv_problem;

typedef struct ph_conv_problems {
    PH_LIST(ph_conv_problem) list; /* to be run in order */
} ph_conv_problems;

/* Taps that only ever see padding are left out, so a problem may have no channels: it gives the
 * bias. */
ph_conv_problems ph_conv_problems_of(const ph_planning *planning, const ph_bound_step *step);

static inline int64_t ph_filter_count(const ph_conv_problem *p)
{
    return p->filters.maps * p->filters.phases;
}

/* The weights in a filter. */
static inline int64_t ph_filter_depth(const ph_conv_problem *p)
{
    int64_t depth = p->filters.channels;
    for (int a = 0; a < PH_CONV_AXES; a++)
        depth *= p->axes[a].taps;
    return depth;
}

/* Whether a filter's weights are dense, and in the order of its channels and axes. */
static inline bool ph_has_dense_filters(const ph_conv_problem *p)
{
    int64_t size = 1;
    for (int a = PH_ROW_AXIS; a >= 0; size *= p->axes[a--].taps)
        if (p->axes[a].taps > 1 && p->axes[a].w_step != size)
            return false;
    return p->filters.phases == 1 && (p->filters.channels == 1 || p->filters.channel_step == size);
}

#endif
