#include "inputs/fit.h"

#include <inttypes.h>
#include <string.h>

#include "signal/channels.h"
#include "signal/resample.h"
#include "signal/samples.h"

enum { NO_AXIS = -1 };

typedef struct axes {
    int rank, time, channel;
    int64_t shape[MAX_RANK];
} axes;

/* The last free axis but a batch, else the longest fixed one, else the batch. */
static int find_time_axis(const axes *found, const phasor_port *port)
{
    int longest = NO_AXIS;
    if (port->rank == 2 && port->shape[0] < 0 && port->shape[1] < 0 &&
        is_channel_name(port->dim_names[1]))
        return 0;
    for (int axis = found->rank - 1; axis >= 0; axis--) {
        int64_t extent = found->shape[axis];
        if (axis == found->channel)
            continue;
        if (extent < 0 && axis > 0 && (port->rank < 0 || !is_channel_name(port->dim_names[axis])))
            return axis;
        if (longest == NO_AXIS || extent > found->shape[longest] ||
            (extent < 0 && found->shape[longest] == 1))
            longest = axis;
    }
    return longest;
}

/* An axis of that extent, else a free one. Audio is mixed down rather than made a batch. */
static int find_channel_axis(const axes *found, const phasor_port *port, const source *signal)
{
    for (int axis = found->rank - 1; axis >= 0; axis--)
        if (found->shape[axis] == (int64_t)signal->channels)
            return axis;
    int time = find_time_axis(found, port);
    for (int axis = found->rank - 1; axis >= 0; axis--)
        if (found->shape[axis] < 0 && axis != time &&
            (axis > 0 || !signal->is_audio ||
             (port->rank > 0 && is_channel_name(*port->dim_names))))
            return axis;
    return NO_AXIS;
}

static axes find_axes(const phasor_port *port, const source *signal)
{
    axes found = {.rank = 2, .channel = NO_AXIS, .shape = {-1, -1}};
    if (port->rank >= 0) {
        found.rank = port->rank;
        for (int axis = 0; axis < port->rank; axis++)
            found.shape[axis] = port->shape[axis];
    }
    if (signal->channels > 1)
        found.channel = find_channel_axis(&found, port, signal);
    found.time = find_time_axis(&found, port);
    return found;
}

/* The product of the fixed extents of the other axes. */
static int64_t remaining_extent(const axes *found)
{
    int64_t product = 1;
    for (int axis = 0; axis < found->rank; axis++)
        if (axis != found->time && axis != found->channel && found->shape[axis] > 0 &&
            __builtin_mul_overflow(product, found->shape[axis], &product))
            return INT64_MAX;
    return product;
}

int time_axis_of(const phasor_port *port)
{
    return port->rank < 0 ? NO_AXIS : find_axes(port, &(source){.channels = 1}).time;
}

bool needs_mixing(const phasor_port *port, const source *signal)
{
    axes found = find_axes(port, signal);
    return signal->is_audio && signal->channels > 1 && found.channel == NO_AXIS &&
           remaining_extent(&found) == 1;
}

bool has_channels_first(const phasor_port *port, const source *array)
{
    axes found = find_axes(port, &(source){.channels = (size_t)array->length});
    if (array->length < 2 || found.channel == NO_AXIS)
        return false;
    int64_t rest = remaining_extent(&found), columns = (int64_t)array->channels;
    bool names_columns = rest > 1 || (found.time != NO_AXIS && found.shape[found.time] == columns);
    return columns > array->length && (found.shape[found.channel] > 0 ? rest == 1 : !names_columns);
}

bool check_sample_type(const source *signal, const phasor_port *port)
{
    if (signal->is_audio && port->type && !is_sample_type(port->type))
        return fail("input '%s' is %s, and audio needs a float type or int16", port->name,
                    phasor_type_name(port->type));
    const int time = time_axis_of(port);
    bool has_pairs = port->rank < 0;
    for (int axis = 0; axis < port->rank; axis++)
        has_pairs |= axis != time && (port->shape[axis] > 1 || (port->shape[axis] < 0 && axis > 0));
    return has_pairs || !signal->origin || !signal->origin->is_complex ||
           fail("its samples are complex, and input '%s', %s, has no axis for I and Q; --column "
                "picks one",
                port->name, port_text(port).chars);
}

static bool settle_shape(axes *found, const phasor_port *port, const source *signal, int64_t frames)
{
    int64_t length = found->time == NO_AXIS ? 1 : found->shape[found->time];
    int64_t rest = remaining_extent(found);
    /* A long signal may fill several axes, as in [channels, epochs, samples]. */
    bool is_folded =
        found->channel == 0 && length > 0 && frames % length == 0 && frames / length == rest;
    if (length >= 0 && length != frames && !is_folded)
        return fail("it has %" PRId64 " %s, and input '%s', %s, takes %" PRId64, frames,
                    signal->is_audio ? "samples" : "rows", port->name, port_text(port).chars,
                    length);
    if (!is_folded && (rest > 1 || (signal->channels > 1 && found->channel == NO_AXIS)))
        return fail("it has %zu %s%s, and input '%s', %s, takes %" PRId64 "%s", signal->channels,
                    signal->is_audio ? "channel" : "column", signal->channels == 1 ? "" : "s",
                    port->name, port_text(port).chars, rest,
                    (int64_t)signal->channels > rest ? "; choose with --column" : "");
    for (int axis = 0; axis < found->rank; axis++) {
        if (axis == found->channel)
            found->shape[axis] = (int64_t)signal->channels;
        else if (found->shape[axis] < 0)
            found->shape[axis] = axis == found->time ? frames : 1;
    }
    return true;
}

bool fit_signal(arena *memory, const char *label, const phasor_port *port, double rate,
                source **signal, phasor_tensor *tensor)
{
    if (needs_mixing(port, *signal))
        mix_down(memory, label, signal);
    TRY(resample(memory, label, rate, signal) && check_sample_type(*signal, port));
    axes found = find_axes(port, *signal);

    phasor_type type = port->type ? port->type : PHASOR_FLOAT32;
    size_t channels = (*signal)->channels;
    buffer bytes = {0};
    TRY(read_whole_signal(memory, *signal, type, &bytes));
    size_t frames = bytes.size / phasor_type_size(type) / channels;
    if (!frames)
        return fail("the file holds no samples");
    bool is_batch = found.channel == 0 && found.shape[0] < 0 &&
                    (port->rank < 1 || !is_channel_name(*port->dim_names));
    TRY(settle_shape(&found, port, *signal, (int64_t)frames));
    if (is_batch)
        note("%s: its %zu columns are a batch (--column picks one)", label, channels);

    int64_t *shape = ARENA_NEW(memory, int64_t, MAX_RANK);
    memcpy(shape, found.shape, sizeof found.shape);
    *tensor = (phasor_tensor){type, (size_t)found.rank, shape, bytes.data};
    return found.channel == NO_AXIS || found.channel > found.time ||
           transpose(memory, phasor_type_size(type), frames, channels, &tensor->data);
}
