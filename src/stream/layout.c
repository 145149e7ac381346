#include "stream/layout.h"

#include <inttypes.h>
#include <string.h>

#include "session/model.h"
#include "stream/settings.h"

enum { NO_AXIS = -1, FREE = -1 };

ph_frame_layout ph_layout_along(const ph_shape *shape, int axis)
{
    return (ph_frame_layout){*shape, axis, .outer = ph_shape_product(shape, 0, axis),
                             .length = axis == NO_AXIS ? 1 : shape->dims[axis],
                             .inner = ph_shape_product(shape, axis + 1, shape->rank)};
}

ph_frame_layout ph_single_frame(const ph_shape *shape)
{
    return ph_layout_along(shape, NO_AXIS);
}

/* The product of the fixed extents but one. */
static int64_t fixed_beside(const ph_shape *shape, int skipped)
{
    int64_t product = 1;
    for (int axis = 0; axis < shape->rank; axis++)
        if (axis != skipped && shape->dims[axis] != FREE &&
            __builtin_mul_overflow(product, shape->dims[axis], &product))
            return INT64_MAX;
    return product;
}

/* ---- Samples and features ---- */

static bool is_named(const phasor_port *port, int axis, const char *const *words)
{
    for (; port->rank > 0 && *words; words++)
        if (strstr(port->dim_names[axis], *words))
            return true;
    return false;
}

enum { LIKELY_TIME = 3, NAMED_AS_TIME };

/* Higher for a likelier axis of time. The first axis is most often a batch. */
static int time_merit(const phasor_port *port, const ph_shape *shape, int axis)
{
    static const char *const times[] = {"time", "Time", "frame", "seq", "sample", "len", NULL};
    static const char *const others[] = {"batch", "Batch", "chan", "Chan", "lead", "feat", NULL};
    if (shape->dims[axis] != FREE)
        return shape->dims[axis] > 1 ? 2 : 0;
    if (is_named(port, axis, others))
        return 1;
    if (is_named(port, axis, times) || (port->rank > 0 && !strcmp(port->dim_names[axis], "T")))
        return NAMED_AS_TIME;
    return axis > 0 || shape->rank == 1 ? LIKELY_TIME : 1;
}

static int last_free_beside(const ph_shape *shape, int skipped)
{
    int axis = shape->rank - 1;
    while (axis >= 0 && (axis == skipped || shape->dims[axis] != FREE))
        axis--;
    return axis;
}

/* Fixed axes that hold the channels exactly beat a free one that could. */
static int find_time_axis(const phasor_port *port, const ph_shape *shape, int64_t channels,
                          int64_t length)
{
    int best = NO_AXIS;
    int64_t best_score = -1;
    bool is_time_named = false;
    for (int axis = 0; axis < shape->rank; axis++)
        is_time_named |= time_merit(port, shape, axis) == NAMED_AS_TIME;
    for (int axis = 0; axis < shape->rank; axis++) {
        int64_t extent = shape->dims[axis], width = fixed_beside(shape, axis);
        bool is_exact = !channels || width == channels;
        if (!is_exact && (width != 1 || last_free_beside(shape, axis) == NO_AXIS))
            continue;
        int merit = time_merit(port, shape, axis);
        /* Samples are not to pass for the features of [1,time,80]. */
        if (is_time_named && merit != NAMED_AS_TIME && extent != length)
            continue;
        merit += extent == length && extent > 1;
        int64_t score = (int64_t)(8 * is_exact + merit) << 32 | ph_clamp(extent, 0, INT32_MAX);
        if (score >= best_score) {
            best = axis;
            best_score = score;
        }
    }
    return best;
}

/* ---- Spectra ---- */

typedef struct spectrum_axes {
    int parts, bins, time;
} spectrum_axes;

static int first_of(const ph_shape *shape, int64_t extent, int from, int skipped)
{
    for (int axis = from; axis < shape->rank; axis++)
        if (axis != skipped && shape->dims[axis] == extent)
            return axis;
    return NO_AXIS;
}

/* Free axes are filled in torch.stft's order: batch, bins, time, parts. */
static bool find_spectrum_axes(ph_shape *shape, int64_t bins, spectrum_axes *axes)
{
    int last = shape->rank - 1;
    for (axes->parts = last; axes->parts >= 0 && shape->dims[axes->parts] != 2;)
        axes->parts--;
    if (axes->parts == NO_AXIS && last > 0 && shape->dims[last] == FREE)
        axes->parts = last;
    axes->bins = first_of(shape, bins, 0, axes->parts);
    if (axes->bins == NO_AXIS)
        axes->bins = first_of(shape, FREE, shape->rank > 3, axes->parts);
    if (axes->parts == NO_AXIS || axes->bins == NO_AXIS)
        return false;
    shape->dims[axes->parts] = 2;
    shape->dims[axes->bins] = bins;
    axes->time = NO_AXIS;
    for (int axis = 0; axis <= last; axis++) {
        bool is_batch = axis == 0 && shape->rank > 3 && shape->dims[0] == FREE;
        if (axis == axes->parts || axis == axes->bins || shape->dims[axis] == 1 || is_batch)
            continue;
        if (axes->time == NO_AXIS || shape->dims[axes->time] == FREE)
            axes->time = axis;
    }
    return fixed_beside(shape, axes->time) == 2 * bins;
}

bool ph_spectrum_layout(const ph_shape *shape, const ph_frame_layout *input, int64_t chunk,
                        ph_frame_layout *layout)
{
    ph_shape settled = *shape;
    spectrum_axes axes;
    if (ph_shape_equal(shape, &input->shape)) {
        *layout = *input;
        return true;
    }
    if (!find_spectrum_axes(&settled, input->outer * input->inner / 2, &axes))
        return false;
    *layout = ph_layout_along(shape, axes.time);
    layout->is_split = axes.parts < axes.bins;
    return layout->length == chunk || layout->length == input->length;
}

/* ---- The input ---- */

static void settle_chunk(ph_trap *trap, const phasor_port *port, int64_t extent, bool is_framewise,
                         phasor_stream_options *settings)
{
    if (extent == FREE && !settings->chunk && !is_framewise)
        ph_throwf(trap, PHASOR_INVALID_ARGUMENT,
                  "input '%s', %s, takes any length, so the stream needs a chunk size", port->name,
                  ph_port_shape_text(port).text);
    if (!settings->chunk)
        settings->chunk = extent == FREE ? 1 : ph_max(extent - settings->context, 1);
    if (extent != FREE && extent != settings->chunk + settings->context)
        ph_throwf(trap, PHASOR_INVALID_ARGUMENT,
                  "input '%s', %s, takes %" PRId64 " frames, not a chunk of %" PRId64
                  " after a context of %" PRId64,
                  port->name, ph_port_shape_text(port).text, extent, settings->chunk,
                  settings->context);
}

static ph_shape shape_of(const phasor_port *port)
{
    ph_shape shape = {.rank = port->rank > PH_MAX_RANK ? 0 : (int)ph_max(port->rank, 0)};
    for (int axis = 0; axis < shape.rank; axis++)
        shape.dims[axis] = port->shape[axis] < 0 ? FREE : port->shape[axis];
    return shape;
}

static ph_shape declared_shape(ph_trap *trap, const phasor_port *port,
                               const phasor_stream_options *settings)
{
    if (port->is_sequence || port->rank > PH_MAX_RANK)
        ph_throwf(trap, PHASOR_UNSUPPORTED, "input '%s' cannot take a signal", port->name);
    if (port->rank < 0 && settings->stft_size)
        return PH_SHAPE(1, FREE, FREE, 2);
    if (port->rank < 0)
        return settings->channels > 1 ? PH_SHAPE(1, FREE, FREE) : PH_SHAPE(1, FREE);
    return shape_of(port);
}

static int place_channels(ph_trap *trap, const phasor_port *port, ph_shape *shape,
                          const phasor_stream_options *settings)
{
    int64_t channels = settings->channels;
    int time = find_time_axis(port, shape, channels,
                              settings->chunk ? settings->chunk + settings->context : 0);
    if (time == NO_AXIS && channels &&
        (last_free_beside(shape, NO_AXIS) != NO_AXIS || fixed_beside(shape, NO_AXIS) != channels))
        ph_throwf(trap, PHASOR_INVALID_ARGUMENT,
                  "input '%s', %s, does not take frames of %" PRId64 " value%s", port->name,
                  ph_port_shape_text(port).text, channels, channels == 1 ? "" : "s");
    if (channels && fixed_beside(shape, time) != channels)
        shape->dims[last_free_beside(shape, time)] = channels;
    return time;
}

ph_frame_layout ph_input_layout(ph_trap *trap, const phasor_port *port,
                                phasor_stream_options *settings)
{
    ph_shape shape = declared_shape(trap, port, settings);
    spectrum_axes axes = {0};
    int64_t bins = settings->stft_size / 2 + 1;
    if (!settings->stft_size)
        axes.time = place_channels(trap, port, &shape, settings);
    else if (!find_spectrum_axes(&shape, bins, &axes))
        ph_throwf(trap, PHASOR_INVALID_ARGUMENT,
                  "an STFT of %" PRId64 " gives %" PRId64 " bins by 2 parts, real and imaginary, "
                  "and input '%s' is %s",
                  settings->stft_size, bins, port->name, ph_port_shape_text(port).text);
    bool is_framewise = settings->stft_size || (axes.time == 0 && fixed_beside(&shape, 0) > 1);
    settle_chunk(trap, port, axes.time == NO_AXIS ? 1 : shape.dims[axes.time], is_framewise,
                 settings);
    for (int axis = 0; axis < shape.rank; axis++)
        if (shape.dims[axis] == FREE)
            shape.dims[axis] = axis == axes.time ? settings->chunk + settings->context : 1;
    if (!ph_shape_valid(&shape) || !ph_shape_count(&shape) ||
        ph_shape_count(&shape) > 4 * (int64_t)PH_MAX_STREAM_EXTENT)
        ph_throwf(trap, PHASOR_INVALID_ARGUMENT, "input '%s' cannot take a chunk of shape %s",
                  port->name, ph_shape_text(&shape).text);
    ph_frame_layout layout = ph_layout_along(&shape, axes.time);
    layout.is_split = axes.parts < axes.bins;
    settings->channels = settings->stft_size ? 1 : layout.outer * layout.inner;
    return layout;
}

static int axis_named(const phasor_port *port, const char *name)
{
    for (int axis = 0; *name && axis < ph_min(port->rank, PH_MAX_RANK); axis++)
        if (port->shape[axis] < 0 && !strcmp(port->dim_names[axis], name))
            return axis;
    return NO_AXIS;
}

bool ph_shares_time(const phasor_port *port, const phasor_port *first)
{
    const ph_shape shape = shape_of(first);
    const int time = find_time_axis(first, &shape, 0, 0);
    return time != NO_AXIS && time_merit(first, &shape, time) >= LIKELY_TIME &&
           axis_named(port, first->dim_names[time]) != NO_AXIS;
}

bool ph_has_own_time(const phasor_port *port, const phasor_port *first)
{
    const ph_shape shape = shape_of(first);
    int unmatched = 0;
    for (int axis = 0; axis < shape.rank; axis++)
        unmatched +=
            shape.dims[axis] == FREE && axis_named(port, first->dim_names[axis]) == NO_AXIS;
    return unmatched == 1 && ph_shares_time(port, port) && !ph_shares_time(first, port) &&
           time_merit(first, &shape, find_time_axis(first, &shape, 0, 0)) >= LIKELY_TIME;
}

bool ph_layout_beside(const phasor_port *port, const phasor_port *first,
                      const ph_frame_layout *first_layout, ph_frame_layout *layout)
{
    ph_shape shape = shape_of(port);
    int time =
        first->rank > 0 ? axis_named(port, first->dim_names[first_layout->time_axis]) : NO_AXIS;
    time = time == NO_AXIS ? find_time_axis(port, &shape, 0, 0) : time;
    if (port->is_sequence || time == NO_AXIS || shape.dims[time] != FREE)
        return false;
    for (int axis = 0; axis < shape.rank; axis++) {
        const int twin = axis_named(first, port->dim_names[axis]);
        if (axis == time && twin != NO_AXIS && twin != first_layout->time_axis)
            return false;
        if (shape.dims[axis] == FREE)
            shape.dims[axis] = twin == NO_AXIS ? 1 : first_layout->shape.dims[twin];
    }
    *layout = ph_layout_along(&shape, time);
    return ph_shape_valid(&shape) && ph_shape_count(&shape);
}

/* A batch aside. */
static int only_free_axis(const phasor_port *port, const ph_shape *shape)
{
    int found = NO_AXIS, count = 0;
    for (int axis = 1; port->rank == shape->rank && axis < port->rank; axis++)
        if (port->shape[axis] < 0)
            found = count++ ? NO_AXIS : axis;
    return found;
}

/* The input's axis, a free one, one as long as the chunk or the whole input, else the longest. A
 * chunk of one frame says nothing, so there only an output of as many channels is one frame. */
ph_frame_layout ph_signal_layout(const phasor_port *port, const ph_shape *shape,
                                 const ph_frame_layout *input, int64_t chunk)
{
    int axis = input->time_axis;
    if (ph_shape_equal(shape, &input->shape) ||
        (chunk > 1 && axis >= 0 && axis < shape->rank && shape->dims[axis] == chunk))
        return ph_layout_along(shape, axis);
    if (chunk == 1 && ph_shape_count(shape) == input->outer * input->inner)
        return ph_single_frame(shape);
    axis = only_free_axis(port, shape);
    if (axis == NO_AXIS && chunk > 1)
        axis = first_of(shape, chunk, 0, NO_AXIS);
    if (axis == NO_AXIS && input->length > 1)
        axis = first_of(shape, input->length, 0, NO_AXIS);
    if (axis != NO_AXIS)
        return ph_layout_along(shape, axis);
    for (int other = 0; other < shape->rank; other++)
        axis = axis == NO_AXIS || shape->dims[other] >= shape->dims[axis] ? other : axis;
    return ph_layout_along(shape, axis);
}

/* ---- Copying ---- */

static void copy_strided(char *to, size_t to_step, const char *from, size_t from_step, size_t size,
                         int64_t count)
{
    if (to_step == size && from_step == size)
        memcpy(to, from, size * (size_t)count);
    else if (size == sizeof(float))
        for (; count--; to += to_step, from += from_step)
            memcpy(to, from, sizeof(float));
    else
        for (; count--; to += to_step, from += from_step)
            memcpy(to, from, size);
}

/* The inner loop runs over frames, or over the parts of a single one. */
void ph_scatter_frames(const ph_frame_layout *layout, size_t size, const void *frames,
                       int64_t first, int64_t count, void *tensor)
{
    size_t piece = size * (size_t)layout->inner, row = piece * (size_t)layout->length;
    size_t outer = (size_t)layout->outer;
    char *start = (char *)tensor + (size_t)first * piece;
    if (count == 1)
        copy_strided(start, row, frames, piece, piece, layout->outer);
    for (size_t i = 0; count > 1 && i < outer; i++)
        copy_strided(start + i * row, piece, (const char *)frames + i * piece, outer * piece, piece,
                     count);
}

void ph_gather_frames(const ph_frame_layout *layout, size_t size, const void *tensor, int64_t first,
                      int64_t count, void *frames)
{
    size_t piece = size * (size_t)layout->inner, row = piece * (size_t)layout->length;
    size_t outer = (size_t)layout->outer;
    const char *start = (const char *)tensor + (size_t)first * piece;
    if (count == 1)
        copy_strided(frames, piece, start, row, piece, layout->outer);
    for (size_t i = 0; count > 1 && i < outer; i++)
        copy_strided((char *)frames + i * piece, outer * piece, start + i * row, piece, piece,
                     count);
}
