/* Saved state. docs/reference/saved-state.md defines the format, and every version of it must stay
 * readable. */
#include <inttypes.h>
#include <string.h>

#include "stream/exact.h"
#include "stream/record.h"

static const char magic[] = {'P', 'H', 'S', 'T', 'R', 'E', 'A', 'M'};
enum { BY_CHUNKS = 1, EXACT }; /* the formats */
enum { HEADER_SIZE = 3 * PH_WORD, CHECKSUM_SIZE = 4 };

typedef struct setting {
    const char *name;
    int64_t value;
} setting;

typedef struct setting_list {
    setting items[6];
} setting_list;

/* The format has its own spelling of one name. */
static const char *saved_window(const phasor_stream_info *info)
{
    const char *name = info->stft_window;
    return !strcmp(name, "boxcar") ? "rect" : !strcmp(name, "sqrt-boxcar") ? "sqrt-rect" : name;
}

static setting_list list_settings(const phasor_stream_info *info)
{
    return (setting_list){{{"a channel count", info->channels},
                           {"a chunk", info->chunk},
                           {"a context", info->context},
                           {"a delay", info->delay},
                           {"an STFT size", info->stft_size},
                           {"an STFT hop", info->stft_hop}}};
}

static ph_shape rows_shape(const ph_outlet *outlet, int64_t count)
{
    return PH_SHAPE(count, (int64_t)(outlet->info.row_size / phasor_type_size(outlet->info.type)));
}

/* ---- Saving ---- */

static void put_calls(ph_writer *out, const phasor_stream *stream)
{
    const phasor_stream_info *info = &stream->info;
    ph_shape transform = PH_SHAPE(info->stft_size);
    ph_put_word(out, (uint64_t)stream->pushed);
    ph_put_word(out, stream->has_ended);
    ph_put_tensor(out, stream->input_type, stream->layout.shape, stream->window);
    ph_put_tensor(out, PHASOR_FLOAT32, transform, stream->stft.history);
    ph_put_word(out, stream->state_count);
    for (size_t i = 0; i < stream->state_count; i++) {
        const ph_stream_state *state = &stream->states[i];
        ph_put_text(out, info->links[i].input);
        ph_put_text(out, info->links[i].output);
        ph_put_tensor(out, state->initial.type, state->shape, state->memory.data);
    }
}

static void put_stream(ph_writer *out, const phasor_stream *stream, size_t total)
{
    const phasor_stream_info *info = &stream->info;
    ph_shape transform = PH_SHAPE(info->stft_size);
    ph_put_elements(out, magic, 1, sizeof magic);
    ph_put_word(out, info->is_exact ? EXACT : BY_CHUNKS);
    ph_put_word(out, total);
    ph_put_word(out, stream->session->model->fingerprint);
    setting_list settings = list_settings(info);
    for (size_t i = 0; i < PH_COUNT(settings.items); i++)
        ph_put_word(out, (uint64_t)settings.items[i].value);
    ph_put_text(out, saved_window(info));
    (info->is_exact ? ph_put_exact : put_calls)(out, stream);
    ph_put_word(out, stream->outlet_count);
    for (size_t i = 0; i < stream->outlet_count; i++) {
        const ph_outlet *outlet = &stream->outlets[i];
        ph_put_text(out, outlet->info.name);
        ph_put_text(out, outlet->info.is_joined ? "joined" : "stacked");
        ph_put_tensor(out, outlet->info.type, rows_shape(outlet, (int64_t)outlet->row_count),
                      ph_outlet_row(outlet, 0));
        if (outlet->overlap.sums) {
            ph_put_tensor(out, PHASOR_FLOAT32, transform, outlet->overlap.sums);
            ph_put_tensor(out, PHASOR_FLOAT32, transform, outlet->overlap.weights);
        }
    }
}

phasor_status *phasor_stream_save(const phasor_stream *stream, void *buffer, size_t capacity,
                                  size_t *size)
{
    if (!stream || !size)
        return ph_error(PHASOR_INVALID_ARGUMENT, "the stream or the place for the size is NULL");
    *size = 0;
    if (stream->has_failed)
        return ph_error(PHASOR_INVALID_ARGUMENT, "a run of this stream failed, so it has no state");
    ph_writer out = {0};
    put_stream(&out, stream, 0);
    *size = out.size + CHECKSUM_SIZE;
    if (!buffer)
        return NULL;
    if (capacity < *size)
        return ph_error(PHASOR_INVALID_ARGUMENT,
                        "the state takes %zu bytes, and the buffer has %zu", *size, capacity);
    out = (ph_writer){buffer, 0};
    put_stream(&out, stream, *size);
    ph_encode(out.bytes + out.size, CHECKSUM_SIZE, ph_checksum(out.bytes, out.size));
    return NULL;
}

/* ---- Restoring ---- */

static void get_state(ph_unpacker *in, ph_stream_state *state, const phasor_stream_link *link)
{
    ph_expect_text(in, "the state input", link->input);
    ph_expect_text(in, "the state output", link->output);
    ph_tensor saved = ph_get_tensor(in, state->initial.type);
    if (!ph_port_takes_shape(state->input, &saved.shape))
        ph_throwf(&in->trap, PHASOR_INVALID_ARGUMENT,
                  "state '%s' was saved with shape %s, and the model takes %s", link->input,
                  ph_shape_text(&saved.shape).text, ph_port_shape_text(state->input).text);
    ph_throw_if(&in->trap, ph_state_reserve(in->stream, state, &saved.shape));
    if (in->applies)
        state->shape = saved.shape;
    ph_take_over(in, &saved, state->memory.data);
}

/* Of a stream that would be exact, but goes on chunk by chunk: the calls' tensors, as frames. */
static void get_stacked_as_joined(ph_unpacker *in, ph_outlet *outlet)
{
    const ph_tensor saved = ph_get_tensor(in, outlet->info.type);
    const int64_t calls = saved.shape.dims[0];
    if (!ph_shape_equal(&saved.shape, &PH_SHAPE(calls, ph_shape_count(&outlet->layout.shape))))
        ph_reject_damage(in);
    const size_t size = phasor_type_size(saved.type), each = (size_t)saved.shape.dims[1] * size;
    ph_throw_if(&in->trap, ph_block_reserve(&outlet->rows, in->stream->flow.heap,
                                            ph_tensor_bytes(&saved) + each, outlet->rows.capacity));
    if (!in->applies)
        return;
    char *rows = outlet->rows.data, *tensor = rows + ph_tensor_bytes(&saved);
    for (size_t call = 0; call < (size_t)calls; call++) {
        ph_copy_elements(tensor, (const char *)saved.data + call * each, size, each);
        ph_gather_frames(&outlet->layout, size, tensor, 0, outlet->fresh, rows + call * each);
    }
    outlet->first_row = 0;
    outlet->row_count = (size_t)(calls * outlet->fresh);
}

static bool skip_text(ph_unpacker *in, const char *text)
{
    const size_t length = strlen(text);
    const bool is_next = (size_t)(in->end - in->next) >= PH_WORD + length &&
                         ph_decode(in->next, PH_WORD) == length &&
                         !memcmp(in->next + PH_WORD, text, length);
    in->next += is_next ? PH_WORD + length : 0;
    return is_next;
}

static void get_outlet(ph_unpacker *in, ph_outlet *outlet, int64_t most_calls)
{
    ph_expect_text(in, "the output", outlet->info.name);
    if (most_calls < INT64_MAX && in->stream->exact && skip_text(in, "stacked")) {
        get_stacked_as_joined(in, outlet);
        return;
    }
    ph_expect_text(in, "that output", outlet->info.is_joined ? "joined" : "stacked");
    ph_tensor saved = ph_get_tensor(in, outlet->info.type);
    int64_t count = saved.shape.dims[0];
    ph_shape expected = rows_shape(outlet, count);
    if (!ph_shape_equal(&saved.shape, &expected) ||
        count / ph_max(outlet->fresh, outlet->info.rows_per_call) > most_calls)
        ph_reject_damage(in);
    uint64_t bytes = ph_tensor_bytes(&saved), held = outlet->rows.capacity;
    ph_throw_if(&in->trap, ph_block_reserve(&outlet->rows, in->stream->flow.heap, bytes, held));
    if (in->applies) {
        outlet->first_row = 0;
        outlet->row_count = (size_t)count;
        outlet->end = INT64_MAX;
    }
    ph_take_over(in, &saved, outlet->rows.data);
    if (outlet->overlap.sums) {
        ph_shape transform = PH_SHAPE(in->stream->stft.size);
        ph_get_fixed(in, PHASOR_FLOAT32, transform, outlet->overlap.sums);
        ph_get_fixed(in, PHASOR_FLOAT32, transform, outlet->overlap.weights);
    }
}

/* A stream that was saved chunk by chunk goes on so until it is reset, even if it could be exact.
 */
static void prepare_for_calls(ph_unpacker *in)
{
    phasor_stream *stream = in->stream;
    const ph_pipeline *p = stream->exact->pipeline;
    stream->is_bound = false;
    ph_throw_if(&in->trap, ph_stream_run(stream));
    for (size_t i = 0; i < stream->outlet_count; i++) {
        ph_outlet *outlet = &stream->outlets[i];
        const ph_shape *shape = &ph_output_slots(stream->session)[outlet->port].tensor.shape;
        const ph_terminal *output = &p->outputs.items[i];
        const ph_frame_layout layout = ph_layout_along(shape, output->time_axis);
        if (shape->rank != output->shape.rank || !layout.length ||
            layout.outer != output->line->rows || layout.inner != output->line->frame)
            ph_throwf(&in->trap, PHASOR_INVALID_ARGUMENT,
                      "the state was saved chunk by chunk, so this stream needs `separate`");
        outlet->layout = layout;
        outlet->fresh = layout.length;
    }
}

/* Gives the frames that were pushed. */
static int64_t get_calls(ph_unpacker *in)
{
    phasor_stream *stream = in->stream;
    const phasor_stream_info *info = &stream->info;
    const uint64_t pushed = ph_get_word(in), has_ended = ph_get_word(in);
    if (pushed > (uint64_t)ph_longest_signal(stream) || has_ended > 1)
        ph_reject_damage(in);
    if (PH_HAS_PIPELINES && stream->exact && !in->applies)
        prepare_for_calls(in);
    ph_get_fixed(in, stream->input_type, stream->layout.shape, stream->window);
    ph_get_fixed(in, PHASOR_FLOAT32, PH_SHAPE(info->stft_size), stream->stft.history);
    ph_expect_word(in, "a link count", (int64_t)stream->state_count);
    for (size_t i = 0; i < stream->state_count; i++)
        get_state(in, &stream->states[i], &info->links[i]);
    if (in->applies) {
        stream->fed = stream->pushed = (int64_t)pushed;
        if (stream->flow.stft)
            stream->fed = ph_stft_frame_count(&stream->stft, stream->pushed, false);
        stream->has_ended = has_ended;
    }
    return (int64_t)pushed;
}

static void get_stream(void *argument)
{
    ph_unpacker *in = argument;
    phasor_stream *stream = in->stream;
    const bool is_exact = ph_decode(in->next - HEADER_SIZE + PH_WORD, PH_WORD) == EXACT;
    if (ph_get_word(in) != stream->session->model->fingerprint)
        ph_throwf(&in->trap, PHASOR_INVALID_ARGUMENT, "the state was saved from another model");
    setting_list settings = list_settings(&stream->info);
    for (size_t i = 0; i < PH_COUNT(settings.items); i++)
        ph_expect_word(in, settings.items[i].name, settings.items[i].value);
    ph_expect_text(in, "the window", saved_window(&stream->info));
    if (is_exact && !stream->exact)
        ph_throwf(
            &in->trap, PHASOR_INVALID_ARGUMENT,
            "the state was saved from an exact stream, and this one calls the model on each chunk");
    if (PH_HAS_PIPELINES && is_exact)
        ph_get_exact(in);
    const int64_t most_calls = is_exact ? INT64_MAX : get_calls(in) + 1;
    ph_expect_word(in, "an output count", (int64_t)stream->outlet_count);
    for (size_t i = 0; i < stream->outlet_count; i++)
        get_outlet(in, &stream->outlets[i], most_calls);
    if (in->next != in->end)
        ph_reject_damage(in);
    if (!in->applies)
        return;
    stream->info.is_exact = is_exact;
    stream->has_failed = false;
}

static phasor_status *check_envelope(const uint8_t *bytes, size_t size)
{
    if (size < HEADER_SIZE + CHECKSUM_SIZE || memcmp(bytes, magic, sizeof magic) != 0)
        return ph_error(PHASOR_INVALID_ARGUMENT, "the bytes are not a stream's saved state");
    uint64_t version = ph_decode(bytes + PH_WORD, PH_WORD),
             total = ph_decode(bytes + 2 * PH_WORD, PH_WORD);
    if (version != BY_CHUNKS && version != EXACT)
        return ph_error(PHASOR_UNSUPPORTED,
                        "the state is saved in format %" PRIu64
                        ", and Phasor %s reads formats up to %d",
                        version, phasor_version(), EXACT);
    if (total != size)
        return ph_error(PHASOR_INVALID_ARGUMENT, "the saved state has %zu of its %" PRIu64 " bytes",
                        size, total);
    size -= CHECKSUM_SIZE;
    if (ph_decode(bytes + size, CHECKSUM_SIZE) != ph_checksum(bytes, size))
        return ph_error(PHASOR_INVALID_ARGUMENT,
                        "the saved state is damaged: its checksum is wrong");
    return NULL;
}

phasor_status *phasor_stream_restore(phasor_stream *stream, const void *bytes, size_t size)
{
    if (!stream || !bytes)
        return ph_error(PHASOR_INVALID_ARGUMENT, "the stream or the saved state is NULL");
    const uint8_t *start = bytes;
    PH_TRY(check_envelope(start, size));
    for (int pass = 0; pass < 2; pass++) {
        ph_unpacker in = {stream, start + HEADER_SIZE, start + size - CHECKSUM_SIZE,
                          .applies = pass};
        phasor_status *status = ph_catch(&in.trap, get_stream, &in);
        if (status && stream->info.is_exact)
            ph_put_counters_back(stream);
        PH_TRY(status);
    }
    return NULL;
}
