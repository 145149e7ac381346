#include "inputs/arrays.h"

#include <string.h>

#include "formats/frames.h"
#include "inputs/fit.h"
#include "signal/open.h"
#include "signal/resample.h"
#include "signal/samples.h"

enum { NO_AXIS = -1, MOST_CHANNELS = 256, CLEARLY_LONGER = 4 };

static bool fits_beside(const phasor_port *port, const phasor_tensor *tensor, int skipped)
{
    for (int axis = 0; (int)tensor->rank == port->rank && axis < port->rank; axis++)
        if (axis != skipped && port->shape[axis] >= 0 && port->shape[axis] != tensor->shape[axis])
            return false;
    return port->rank < 0 || (int)tensor->rank == port->rank;
}

bool has_shape_of(const phasor_port *port, const phasor_tensor *tensor)
{
    bool wraps_scalar = port->rank == 0 && phasor_tensor_count(tensor) == 1;
    return wraps_scalar || fits_beside(port, tensor, NO_AXIS);
}

/* The axes of a matrix or a vector, with others of 1 left out. `shorter` may be NO_AXIS. */
static bool find_sides(const phasor_tensor *tensor, int *longer, int *shorter)
{
    *longer = *shorter = NO_AXIS;
    for (int axis = 0; axis < (int)tensor->rank; axis++) {
        if (tensor->shape[axis] == 1)
            continue;
        TRY(*shorter == NO_AXIS);
        bool is_longer = *longer == NO_AXIS || tensor->shape[axis] > tensor->shape[*longer];
        *shorter = is_longer ? *longer : axis;
        *longer = is_longer ? axis : *longer;
    }
    return *longer != NO_AXIS && phasor_tensor_count(tensor);
}

static bool ask_for_axis(const phasor_port *port, const phasor_tensor *tensor)
{
    return fail("its shape, %s, does not show which axis is time, and input '%s' is %s; give "
                "--time-axis N, counted from 0",
                shape_text(tensor->rank, tensor->shape).chars, port->name, port_text(port).chars);
}

/* A matrix fits two free axes either way round, and few signals have more channels than samples. */
static bool check_way_round(const input_file *file, const phasor_port *port,
                            const phasor_tensor *tensor, int *axis)
{
    int longer, shorter;
    if (!find_sides(tensor, &longer, &shorter) || port->shape[*axis] >= 0 ||
        port->shape[longer] >= 0 || tensor->shape[longer] <= tensor->shape[*axis] ||
        (shorter != NO_AXIS && shorter != *axis))
        return true;
    bool is_clear = tensor->shape[longer] >= CLEARLY_LONGER * tensor->shape[*axis];
    if (!is_channel_name(port->dim_names[longer]))
        return file->model_rate == 0 || !is_clear || tensor->shape[*axis] > MOST_CHANNELS ||
               ask_for_axis(port, tensor);
    *axis = longer;
    return (is_clear && tensor->shape[longer] > MOST_CHANNELS) || ask_for_axis(port, tensor);
}

/* The longer side is time, unless the input has room for just so many channels. */
static bool find_time_side(const phasor_port *port, const phasor_tensor *tensor, int *axis)
{
    int shorter;
    if (!find_sides(tensor, axis, &shorter)) {
        *axis = NO_AXIS;
        return true;
    }
    for (int i = 0; shorter != NO_AXIS && i < port->rank; i++) {
        if (i != time_axis_of(port) && port->shape[i] == tensor->shape[shorter])
            return true;
        if (i != time_axis_of(port) && port->shape[i] == tensor->shape[*axis]) {
            *axis = shorter;
            return true;
        }
    }
    return shorter == NO_AXIS || tensor->shape[*axis] >= CLEARLY_LONGER * tensor->shape[shorter] ||
           ask_for_axis(port, tensor);
}

/* All axes but that of time stay as they are. */
static bool resample_axis(arena *memory, const input_file *file, int axis, source **signal,
                          phasor_tensor *tensor)
{
    buffer frames = {0};
    TRY(resample(memory, file->label, file->model_rate, signal) &&
        read_whole_signal(memory, *signal, file->type, &frames));
    size_t piece = phasor_type_size(file->type), frame_size = piece * (*signal)->channels;
    size_t length = frames.size / frame_size;
    if (!length)
        return fail("the file holds no samples");
    int64_t shape[MAX_RANK];
    for (int i = 0; i < (int)tensor->rank; i++) {
        shape[i] = i == axis ? (int64_t)length : tensor->shape[i];
        piece *= i > axis ? (size_t)shape[i] : 1;
    }
    char *data = new_tensor(memory, file->type, tensor->rank, shape, tensor);
    TRY(data);
    for (size_t offset = 0; offset < frame_size; offset += piece)
        for (size_t i = 0; i < length; i++, data += piece)
            memcpy(data, frames.data + i * frame_size + offset, piece);
    return true;
}

bool fit_array(arena *memory, const input_file *file, const phasor_port *port,
               phasor_tensor *tensor, int64_t *frames, origin **known)
{
    int wanted = port->rank < 0 ? (int)tensor->rank - 1 : time_axis_of(port), axis = wanted;
    bool changes_length =
        file->is_cut || (file->rate > 0 && file->model_rate > 0 && file->rate != file->model_rate);
    bool is_signal = file->rate > 0 || file->model_rate > 0 || file->columns.count ||
                     file->is_matrix || file->is_cut;
    bool fits = fits_beside(port, tensor, changes_length ? wanted : NO_AXIS);
    *frames = 0;
    *known = NULL;
    if (file->time_axis >= 0)
        axis = file->time_axis < MAX_RANK ? (int)file->time_axis : MAX_RANK;
    else if (fits && port->rank > 0 && wanted != NO_AXIS)
        TRY(check_way_round(file, port, tensor, &axis));
    else if (!fits)
        TRY(!is_signal || find_time_side(port, tensor, &axis));
    bool keeps_axes = fits && axis == wanted && !file->columns.count;
    if (axis == NO_AXIS || !phasor_tensor_count(tensor) ||
        (!is_signal && !fits && file->time_axis < 0))
        return true;
    if (keeps_axes && !changes_length) {
        *frames = file->rate > 0 ? tensor->shape[axis] : 0;
        return true;
    }
    source *signal = NULL;
    short_text shape = shape_text(tensor->rank, tensor->shape);
    bool done =
        open_tensor(memory, tensor, axis, &signal) && prepare_signal(memory, file, NULL, &signal) &&
        (keeps_axes ? resample_axis(memory, file, axis, &signal, tensor)
                    : fit_signal(memory, file->label, port, file->model_rate, &signal, tensor));
    *frames = done ? (int64_t)(phasor_tensor_count(tensor) / signal->channels) : 0;
    *known = done ? signal->origin : NULL;
    close_signal(signal);
    if (done && !keeps_axes)
        note("%s: time is taken to run along axis %d of its shape, %s", file->label, axis,
             shape.chars);
    return done || fail_in("it has shape %s", shape.chars);
}
