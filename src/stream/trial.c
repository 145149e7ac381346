#include "stream/trial.h"

#include <math.h>

#include "stream/finite.h"

/* False if the model does not take these shapes. Other failures are thrown. */
static bool attempt(phasor_stream *stream)
{
    phasor_stream_reset(stream);
    phasor_status *status = ph_stream_run(stream);
    phasor_code code = phasor_status_code(status);
    if (code != PHASOR_INVALID_ARGUMENT && code != PHASOR_INVALID_MODEL)
        ph_throw_if(stream->region.trap, status);
    phasor_status_free(status);
    return code == PHASOR_OK;
}

static void run_first_call(phasor_stream *stream)
{
    phasor_stream_reset(stream);
    ph_throw_if(stream->region.trap, ph_stream_run(stream));
}

static bool gave_nan(const phasor_stream *stream)
{
    const ph_slot *slots = ph_output_slots(stream->session);
    for (size_t i = 0; i < stream->session->model->own_output_count; i++) {
        const ph_tensor *tensor = &slots[i].tensor;
        if (!slots[i].is_sequence && ph_holds_nan(tensor->type, &tensor->shape, tensor->data))
            return true;
    }
    return false;
}

/* Free axes that were taken as 1, and came back longer. Returns whether there are any. */
static bool empty_grown_axes(ph_stream_state *state)
{
    ph_shape *first = &state->initial.shape;
    bool has_grown = false;
    if (state->initial.data || !ph_shape_count(first) || first->rank != state->shape.rank)
        return false;
    for (int axis = 0; axis < first->rank; axis++) {
        if (state->input->shape[axis] < 0 && first->dims[axis] == 1 &&
            state->shape.dims[axis] > 1) {
            first->dims[axis] = 0;
            has_grown = true;
        }
    }
    return has_grown;
}

void ph_try_first_call(phasor_stream *stream)
{
    run_first_call(stream);
    ph_shape *with_one_row = PH_NEW_ARRAY(&stream->region, ph_shape, stream->state_count);
    bool grows = false;
    for (size_t i = 0; i < stream->state_count; i++) {
        with_one_row[i] = stream->states[i].initial.shape;
        grows |= empty_grown_axes(&stream->states[i]);
    }
    if (!grows)
        return;
    bool had_nan = gave_nan(stream);
    if (attempt(stream) && (had_nan || !gave_nan(stream)))
        return;
    /* This model reads its state before it adds to it. */
    for (size_t i = 0; i < stream->state_count; i++)
        stream->states[i].initial.shape = with_one_row[i];
    run_first_call(stream);
}

/* The output's frames for a chunk with no context, or -1 if the model does not take that. */
static int64_t frames_without_context(phasor_stream *stream, size_t output, int time_axis)
{
    int64_t *length = &stream->layout.shape.dims[stream->layout.time_axis];
    const ph_shape *shape = &ph_output_slots(stream->session)[output].tensor.shape;
    *length = stream->info.chunk;
    int64_t frames = attempt(stream) && time_axis < shape->rank ? shape->dims[time_axis] : -1;
    *length = stream->layout.length;
    run_first_call(stream);
    return frames;
}

static bool is_whole_ratio(int64_t a, int64_t b)
{
    return a % b == 0 || b % a == 0;
}

int64_t ph_fresh_frames(phasor_stream *stream, size_t output, const ph_frame_layout *layout)
{
    int64_t chunk = stream->info.chunk, taken = stream->layout.length, given = layout->length;
    int64_t scaled;
    if (given == taken)
        return chunk;
    if (!stream->info.context || given == chunk || given < 2 ||
        __builtin_mul_overflow(given, chunk, &scaled) || scaled % taken)
        return given;
    /* The model changes the rate, and may or may not have dropped the context itself. */
    int64_t share = scaled / taken;
    const phasor_port *port = stream->input;
    if (port->rank >= 0 && port->shape[stream->layout.time_axis] >= 0)
        return is_whole_ratio(given, taken) && !is_whole_ratio(given, chunk) ? share : given;
    return frames_without_context(stream, output, layout->time_axis) == share ? share : given;
}

/* The values in the stream's outputs after a run on so many frames of noise, or -1. */
static int64_t values_for(phasor_stream *stream, int64_t frames)
{
    phasor_session *session = stream->session;
    ph_shape shape = stream->layout.shape;
    shape.dims[stream->layout.time_axis] = frames;
    const int64_t count = ph_shape_count(&shape);
    void *noise = ph_alloc_zeroed(stream->flow.heap,
                                  ph_size_mul(count, phasor_type_size(stream->input_type)));
    for (int64_t i = 0; noise && i < count; i++)
        ph_store_double(stream->input_type, noise, i, sin((double)i * (double)i) / 2);
    phasor_status *status = phasor_session_set_input(
        session, stream->input->name,
        &(phasor_tensor){stream->input_type, (size_t)shape.rank, shape.dims, noise});
    status = status ? status : phasor_session_run(session);
    int64_t values = status ? -1 : 0;
    for (size_t i = 0; !status && i < stream->outlet_count; i++) {
        const ph_slot *slot = &ph_output_slots(session)[stream->outlets[i].port];
        values += slot->is_sequence ? 0 : ph_shape_count(&slot->tensor.shape);
    }
    phasor_status_free(status);
    phasor_status_free(phasor_session_set_input(session, stream->input->name, NULL));
    ph_free(stream->flow.heap, noise);
    return values;
}

bool ph_lacks_time(phasor_stream *stream)
{
    enum { SAMPLES = 1 << 17, FRAMES = 1 << 9 };
    bool is_fixed = true;
    for (size_t i = 0; i < stream->outlet_count; i++) {
        const phasor_port *port =
            &ph_session_graph(stream->session)->outputs.items[stream->outlets[i].port].declared;
        if (ph_shares_time(port, stream->input))
            return false;
        is_fixed &= port->rank >= 0;
        for (int axis = 0; axis < port->rank; axis++)
            is_fixed &= port->shape[axis] >= 0;
    }
    const int64_t chunk = stream->info.chunk, first = is_fixed ? 0 : values_for(stream, chunk);
    const int64_t longest = ph_max(ph_max(SAMPLES / stream->info.channels, FRAMES), 2 * chunk);
    int64_t values = first;
    for (int64_t frames = 2 * chunk; !is_fixed && frames <= longest; frames *= 4) {
        const int64_t next = values_for(stream, frames);
        if (next >= 0 && values >= 0 && next != values)
            return false;
        values = next < 0 ? values : next;
    }
    return true;
}
