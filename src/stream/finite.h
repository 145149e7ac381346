/* Looking for the values that would spoil a stream's state for good. */
#ifndef PH_STREAM_FINITE_H
#define PH_STREAM_FINITE_H

#include "graph/graph.h"

/* The index of the first NaN, or `count`. Only float types have any. */
int64_t ph_find_nan(phasor_type type, const void *data, int64_t count);

/* Refuses a push that holds a NaN or an infinity. */
phasor_status *ph_check_frames(phasor_type type, const void *frames, int64_t count,
                               int64_t channels);

static inline bool ph_holds_nan(phasor_type type, const ph_shape *shape, const void *data)
{
    return ph_find_nan(type, data, ph_shape_count(shape)) < ph_shape_count(shape);
}

#endif
