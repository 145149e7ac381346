/* Pushing frames through the model. */
#include "stream/stream.h"

#include <inttypes.h>
#include <string.h>

#include "stream/exact.h"
#include "stream/finite.h"

static phasor_status *bind(phasor_stream *stream, const phasor_port *port, phasor_type type,
                           const ph_shape *shape, const void *data)
{
    return phasor_session_set_input(stream->session, port->name,
                                    &(phasor_tensor){type, (size_t)shape->rank, shape->dims, data});
}

phasor_status *ph_stream_bind(phasor_stream *stream)
{
    PH_TRY(bind(stream, stream->input, stream->input_type, &stream->layout.shape, stream->window));
    for (size_t i = 0; i < stream->state_count; i++) {
        const ph_stream_state *state = &stream->states[i];
        PH_TRY(ph_error_prefix(
            bind(stream, state->input, state->initial.type, &state->shape, state->memory.data),
            "the state from output '%s'", stream->info.links[i].output));
    }
    stream->is_bound = true;
    return NULL;
}

phasor_status *ph_state_reserve(phasor_stream *stream, ph_stream_state *state,
                                const ph_shape *shape)
{
    stream->is_bound = false;
    return ph_block_reserve(&state->memory, stream->flow.heap, ph_state_bytes(state, shape),
                            state->memory.capacity);
}

static phasor_status *feed_back(phasor_stream *stream, ph_stream_state *state)
{
    const ph_tensor *next = &ph_output_slots(stream->session)[state->output].tensor;
    if (next->type != state->initial.type)
        return ph_error(PHASOR_INVALID_ARGUMENT, "state '%s' is %s, and its output is %s",
                        state->input->name, phasor_type_name(state->initial.type),
                        phasor_type_name(next->type));
    if (state->spare.data && ph_shape_equal(&next->shape, &state->shape)) {
        ph_block written = state->spare;
        ph_output_slots(stream->session)[state->output].lent = state->spare = state->memory;
        ph_input_slots(stream->session)[state->slot].bound = written.data;
        state->memory = written;
        return NULL;
    }
    if (!ph_shape_equal(&next->shape, &state->shape)) {
        PH_TRY(ph_state_reserve(stream, state, &next->shape));
        state->shape = next->shape;
    }
    if (ph_tensor_bytes(next))
        memcpy(state->memory.data, next->data, ph_tensor_bytes(next));
    return NULL;
}

phasor_status *ph_stream_run(phasor_stream *stream)
{
    if (!stream->is_bound)
        PH_TRY(ph_stream_bind(stream));
    PH_TRY(phasor_session_run(stream->session));
    for (size_t i = 0; i < stream->state_count; i++)
        PH_TRY(feed_back(stream, &stream->states[i]));
    return NULL;
}

static uint64_t piece_bytes(const phasor_stream *stream)
{
    return (uint64_t)stream->layout.inner * phasor_type_size(stream->input_type);
}

static void keep_context(phasor_stream *stream)
{
    size_t piece = piece_bytes(stream), context = (size_t)stream->info.context * piece;
    size_t chunk = (size_t)stream->info.chunk * piece;
    char *row = stream->window;
    for (int64_t i = 0; context && i < stream->layout.outer; i++, row += context + chunk)
        memmove(row, row + chunk, context);
}

/* A NaN that is fed back would spoil every later call. */
static phasor_status *check_state(const phasor_stream *stream, int64_t call)
{
    for (size_t i = 0; i < stream->state_count; i++) {
        const ph_stream_state *state = &stream->states[i];
        if (ph_holds_nan(state->initial.type, &state->shape, state->memory.data))
            return ph_error(PHASOR_INVALID_ARGUMENT,
                            "the model put NaN into its state '%s' in call %" PRId64,
                            state->input->name, call + 1);
    }
    return NULL;
}

/* For the chunk that `fed` has just completed. */
static phasor_status *call_model(phasor_stream *stream)
{
    int64_t call = stream->fed / stream->info.chunk - 1;
    int64_t length = stream->has_ended ? stream->pushed : PH_ENDLESS;
    PH_TRY(ph_stream_run(stream));
    const ph_slot *outputs = ph_output_slots(stream->session);
    for (size_t i = 0; i < stream->outlet_count; i++) {
        ph_outlet *outlet = &stream->outlets[i];
        PH_TRY(ph_outlet_take(outlet, &stream->flow, &outputs[outlet->port].tensor, call, length));
    }
    keep_context(stream);
    return stream->has_ended ? NULL : check_state(stream, call);
}

static phasor_status *feed(phasor_stream *stream, const char *frames, int64_t count)
{
    int64_t chunk = stream->info.chunk;
    while (count) {
        int64_t filled = stream->fed % chunk, taken = ph_min(count, chunk - filled);
        ph_scatter_frames(&stream->layout, phasor_type_size(stream->input_type), frames,
                          stream->info.context + filled, taken, stream->window);
        frames += (size_t)(taken * stream->layout.outer) * piece_bytes(stream);
        count -= taken;
        stream->fed += taken;
        if (filled + taken == chunk)
            PH_TRY(call_model(stream));
    }
    return NULL;
}

static phasor_status *feed_zeros(phasor_stream *stream)
{
    int64_t filled = stream->fed % stream->info.chunk, missing = stream->info.chunk - filled;
    size_t piece = piece_bytes(stream);
    char *start = (char *)stream->window + (size_t)(stream->info.context + filled) * piece;
    for (int64_t i = 0; i < stream->layout.outer; i++)
        memset(start + (size_t)(i * stream->layout.length) * piece, 0, (size_t)missing * piece);
    stream->fed += missing;
    return call_model(stream);
}

static phasor_status *feed_spectra(phasor_stream *stream)
{
    while (stream->fed < ph_stft_frame_count(&stream->stft, stream->pushed, stream->has_ended)) {
        ph_stft_analyse(&stream->stft, stream->fed, stream->pushed, stream->input_type,
                        stream->layout.is_split, stream->bins);
        PH_TRY(feed(stream, stream->bins, 1));
    }
    return NULL;
}

static phasor_status *push_samples(phasor_stream *stream, const float *samples, int64_t count)
{
    while (count) {
        int64_t taken =
            ph_min(count, ph_stft_samples_for(&stream->stft, stream->fed) - stream->pushed);
        ph_stft_remember(&stream->stft, samples, stream->pushed, taken);
        samples += taken;
        count -= taken;
        stream->pushed += taken;
        PH_TRY(feed_spectra(stream));
    }
    return NULL;
}

static phasor_status *check_usable(const phasor_stream *stream)
{
    if (!stream)
        return ph_error(PHASOR_INVALID_ARGUMENT, "the stream is NULL");
    if (stream->has_failed)
        return ph_error(PHASOR_INVALID_ARGUMENT, "a run of this stream failed; reset it first");
    return NULL;
}

static phasor_status *reserve_rows(phasor_stream *stream, size_t calls)
{
    for (size_t i = 0; i < stream->outlet_count; i++)
        PH_TRY(ph_outlet_reserve(&stream->outlets[i], &stream->flow, calls));
    return NULL;
}

phasor_status *phasor_stream_push(phasor_stream *stream, const void *frames, size_t count)
{
    return phasor_stream_push_input(stream, 0, frames, count);
}

phasor_status *phasor_stream_push_input(phasor_stream *stream, size_t input, const void *frames,
                                        size_t count)
{
    PH_TRY(check_usable(stream));
    if (!phasor_stream_input(stream, input))
        return ph_error(PHASOR_INVALID_ARGUMENT, "the stream has no input %zu", input);
    if (stream->has_ended)
        return ph_error(PHASOR_INVALID_ARGUMENT, "the stream was flushed; reset it first");
    if (!count)
        return NULL;
    if (!frames)
        return ph_error(PHASOR_INVALID_ARGUMENT, "the frames are NULL");
    if (PH_HAS_PIPELINES && stream->info.is_exact)
        return ph_exact_push(stream, input, frames, count);
    if (count > (uint64_t)(ph_longest_signal(stream) - stream->pushed))
        return ph_error(PHASOR_LIMIT_EXCEEDED, "the signal is too long to count its rows");
    PH_TRY(reserve_rows(stream, (count + 1) / (size_t)stream->info.step + 1));
    if (stream->state_count)
        PH_TRY(ph_check_frames(stream->info.type, frames, (int64_t)count, stream->info.channels));

    phasor_status *status;
    if (stream->flow.stft) {
        status = push_samples(stream, frames, (int64_t)count);
    } else {
        stream->pushed += (int64_t)count;
        status = feed(stream, frames, (int64_t)count);
    }
    stream->has_failed = status != NULL;
    return status;
}

phasor_status *phasor_stream_flush(phasor_stream *stream)
{
    PH_TRY(check_usable(stream));
    if (stream->has_ended)
        return NULL;
    if (PH_HAS_PIPELINES && stream->info.is_exact) {
        phasor_status *status = ph_exact_flush(stream);
        stream->has_failed = status != NULL;
        stream->has_ended = true;
        return status;
    }
    int64_t calls = 0, chunk = stream->info.chunk;
    for (size_t i = 0; i < stream->outlet_count; i++)
        calls =
            ph_max(calls, ph_outlet_calls_for(&stream->outlets[i], &stream->flow, stream->pushed));
    PH_TRY(reserve_rows(stream, (size_t)ph_max(calls - stream->fed / chunk, 0) + 1));
    stream->has_ended = true;
    phasor_status *status = stream->flow.stft ? feed_spectra(stream) : NULL;
    while (!status && stream->fed / chunk < calls)
        status = feed_zeros(stream);
    for (size_t i = 0; !status && i < stream->outlet_count; i++)
        ph_outlet_finish(&stream->outlets[i], &stream->flow, stream->pushed);
    stream->has_failed = status != NULL;
    return status;
}

size_t phasor_stream_ready(const phasor_stream *stream, size_t output)
{
    return output < stream->outlet_count ? stream->outlets[output].row_count : 0;
}

size_t phasor_stream_pull(phasor_stream *stream, size_t output, void *rows, size_t capacity)
{
    size_t ready = phasor_stream_ready(stream, output), count = ready < capacity ? ready : capacity;
    if (!count)
        return 0;
    ph_outlet *outlet = &stream->outlets[output];
    if (rows)
        memcpy(rows, ph_outlet_row(outlet, 0), count * outlet->info.row_size);
    outlet->row_count -= count;
    outlet->first_row = outlet->row_count ? outlet->first_row + count : 0;
    return count;
}

void phasor_stream_reset(phasor_stream *stream)
{
    stream->pushed = stream->fed = 0;
    stream->has_ended = stream->has_failed = stream->is_bound = false;
    memset(stream->window, 0, ph_window_bytes(stream));
    if (stream->flow.stft)
        memset(stream->stft.history, 0, (size_t)stream->stft.size * sizeof(float));
    for (ph_stream_state *state = stream->states; state < stream->states + stream->state_count;
         state++) {
        state->shape = state->initial.shape;
        if (state->initial.data)
            memcpy(state->memory.data, state->initial.data, ph_tensor_bytes(&state->initial));
        else
            memset(state->memory.data, 0, ph_tensor_bytes(&state->initial));
    }
    for (size_t i = 0; i < stream->outlet_count; i++)
        ph_outlet_reset(&stream->outlets[i], &stream->flow);
    if (PH_HAS_PIPELINES && stream->exact && stream->exact->inlets)
        ph_exact_reset(stream);
}
