#include "stream/finite.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "base/status.h"

#include "base/half.h"

typedef float quad __attribute__((vector_size(16)));

static quad load(const float *values)
{
    quad loaded;
    memcpy(&loaded, values, sizeof loaded);
    return loaded;
}

/* The leading values that are surely finite: a NaN or an infinity survives any sum. This reads all
 * of the state at every call, so it takes one addition for four values. */
static int64_t finite_prefix(const float *values, int64_t count)
{
    enum { RUN = 32, BLOCK = 8 * RUN };
    int64_t done = 0;
    while (done + RUN <= count) {
        quad sum = {0};
        int64_t i = done, end = ph_min(done + BLOCK, count);
        for (const float *v = values + i; i + RUN <= end; i += RUN, v += RUN)
            sum += ((load(v) + load(v + 4)) + (load(v + 8) + load(v + 12))) +
                   ((load(v + 16) + load(v + 20)) + (load(v + 24) + load(v + 28)));
        if (!isfinite(sum[0] + sum[1] + sum[2] + sum[3]))
            break;
        done = i;
    }
    return done;
}

static double value_at(phasor_type type, const void *data, int64_t index)
{
    if (type == PHASOR_FLOAT32)
        return ((const float *)data)[index];
    if (type == PHASOR_FLOAT64)
        return ((const double *)data)[index];
    uint16_t bits = ((const uint16_t *)data)[index];
    return type == PHASOR_FLOAT16 ? ph_float16_to_float(bits) : ph_bfloat16_to_float(bits);
}

static int64_t find_nan_or_infinity(phasor_type type, const void *data, int64_t count)
{
    if (!ph_type_in(type, PH_FLOATS))
        return count;
    int64_t index = type == PHASOR_FLOAT32 ? finite_prefix(data, count) : 0;
    while (index < count && isfinite(value_at(type, data, index)))
        index++;
    return index;
}

int64_t ph_find_nan(phasor_type type, const void *data, int64_t count)
{
    int64_t index = find_nan_or_infinity(type, data, count);
    while (index < count && !isnan(value_at(type, data, index)))
        index++;
    return index;
}

phasor_status *ph_check_frames(phasor_type type, const void *frames, int64_t count,
                               int64_t channels)
{
    const int64_t values = count * channels, bad = find_nan_or_infinity(type, frames, values);
    if (bad == values)
        return NULL;
    return ph_error(PHASOR_INVALID_ARGUMENT,
                    "frame %" PRId64 " of this push is NaN or infinite, which would spoil the "
                    "model's state, so none of the push was taken",
                    bad / channels);
}
