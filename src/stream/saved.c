/* Saved state. docs/streams.md defines the format, and every version of it must stay readable. */
#include <inttypes.h>
#include <string.h>

#include "stream/stream.h"

static const char magic[8] = "PHSTREAM";
enum { VERSION = 1, WORD = 8, HEADER_SIZE = 3 * WORD, CHECKSUM_SIZE = 4, LONGEST_QUOTE = 200 };

/* zlib's CRC-32. */
static uint32_t checksum(const uint8_t *bytes, size_t size)
{
    uint32_t table[256], sum = UINT32_MAX;
    for (uint32_t i = 0; i < 256; i++) {
        table[i] = i;
        for (int bit = 0; bit < 8; bit++)
            table[i] = table[i] >> 1 ^ (table[i] & 1 ? 0xedb88320 : 0);
    }
    while (size--)
        sum = sum >> 8 ^ table[(sum ^ *bytes++) & 0xff];
    return ~sum;
}

static uint64_t decode(const uint8_t *bytes, size_t size)
{
    uint64_t number = 0;
    while (size--)
        number = number << 8 | bytes[size];
    return number;
}

static void encode(uint8_t *bytes, size_t size, uint64_t number)
{
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)(number >> 8 * i);
}

/* To or from little-endian elements of `size` bytes. */
static void copy_elements(void *to, const void *from, size_t size, size_t bytes)
{
    if (bytes && __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__)
        memcpy(to, from, bytes);
    for (size_t i = 0; __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__ && i < bytes; i++)
        ((char *)to)[i] = ((const char *)from)[i ^ (size - 1)];
}

typedef struct setting {
    const char *name;
    int64_t value;
} setting;

typedef struct setting_list {
    setting items[6];
} setting_list;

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

typedef struct writer {
    uint8_t *bytes; /* NULL to measure */
    size_t size;
} writer;

static void put_elements(writer *out, const void *data, size_t size, size_t bytes)
{
    if (out->bytes)
        copy_elements(out->bytes + out->size, data, size, bytes);
    out->size += bytes;
}

static void put_word(writer *out, uint64_t word)
{
    put_elements(out, &word, WORD, WORD);
}

static void put_text(writer *out, const char *text)
{
    put_word(out, strlen(text));
    put_elements(out, text, 1, strlen(text));
}

static void put_tensor(writer *out, phasor_type type, ph_shape shape, const void *data)
{
    put_word(out, type);
    put_word(out, (uint64_t)shape.rank);
    put_elements(out, shape.dims, WORD, (size_t)shape.rank * WORD);
    put_elements(out, data, phasor_type_size(type),
                 (size_t)ph_shape_count(&shape) * phasor_type_size(type));
}

static void put_stream(writer *out, const phasor_stream *stream, size_t total)
{
    const phasor_stream_info *info = &stream->info;
    ph_shape transform = PH_SHAPE(info->stft_size);
    put_elements(out, magic, 1, sizeof magic);
    put_word(out, VERSION);
    put_word(out, total);
    put_word(out, stream->session->model->fingerprint);
    setting_list settings = list_settings(info);
    for (size_t i = 0; i < PH_COUNT(settings.items); i++)
        put_word(out, (uint64_t)settings.items[i].value);
    put_text(out, info->stft_window);
    put_word(out, (uint64_t)stream->pushed);
    put_word(out, stream->has_ended);
    put_tensor(out, stream->input_type, stream->layout.shape, stream->window);
    put_tensor(out, PHASOR_FLOAT32, transform, stream->stft.history);
    put_word(out, stream->state_count);
    for (size_t i = 0; i < stream->state_count; i++) {
        const ph_stream_state *state = &stream->states[i];
        put_text(out, info->links[i].input);
        put_text(out, info->links[i].output);
        put_tensor(out, state->initial.type, state->shape, state->memory.data);
    }
    put_word(out, stream->outlet_count);
    for (size_t i = 0; i < stream->outlet_count; i++) {
        const ph_outlet *outlet = &stream->outlets[i];
        put_text(out, outlet->info.name);
        put_text(out, outlet->info.is_joined ? "joined" : "stacked");
        put_tensor(out, outlet->info.type, rows_shape(outlet, (int64_t)outlet->row_count),
                   ph_outlet_row(outlet, 0));
        if (outlet->overlap.sums) {
            put_tensor(out, PHASOR_FLOAT32, transform, outlet->overlap.sums);
            put_tensor(out, PHASOR_FLOAT32, transform, outlet->overlap.weights);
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
    writer out = {0};
    put_stream(&out, stream, 0);
    *size = out.size + CHECKSUM_SIZE;
    if (!buffer)
        return NULL;
    if (capacity < *size)
        return ph_error(PHASOR_INVALID_ARGUMENT,
                        "the state takes %zu bytes, and the buffer has %zu", *size, capacity);
    out = (writer){buffer, 0};
    put_stream(&out, stream, *size);
    encode(out.bytes + out.size, CHECKSUM_SIZE, checksum(out.bytes, out.size));
    return NULL;
}

/* ---- Restoring. A first pass checks and makes room, so that the second cannot fail. ---- */

typedef struct reader {
    phasor_stream *stream;
    const uint8_t *next, *end;
    bool applies;
    ph_trap trap;
} reader;

static _Noreturn void reject_damage(reader *in)
{
    ph_throwf(&in->trap, PHASOR_INVALID_ARGUMENT, "the saved state is damaged");
}

static const uint8_t *take(reader *in, uint64_t size)
{
    if (size > (size_t)(in->end - in->next))
        reject_damage(in);
    in->next += size;
    return in->next - size;
}

static uint64_t get_word(reader *in)
{
    return decode(take(in, WORD), WORD);
}

static void expect_word(reader *in, const char *what, int64_t ours)
{
    int64_t theirs = (int64_t)get_word(in);
    if (theirs != ours)
        ph_throwf(&in->trap, PHASOR_INVALID_ARGUMENT,
                  "the state was saved with %s of %" PRId64 ", and this stream has %" PRId64, what,
                  theirs, ours);
}

static void expect_text(reader *in, const char *what, const char *ours)
{
    uint64_t length = get_word(in);
    const char *theirs = (const char *)take(in, length);
    if (length != strlen(ours) || memcmp(theirs, ours, length) != 0)
        ph_throwf(&in->trap, PHASOR_INVALID_ARGUMENT,
                  "the state was saved with %s '%.*s', and this stream has '%s'", what,
                  (int)ph_min((int64_t)length, LONGEST_QUOTE), theirs, ours);
}

static ph_tensor get_tensor(reader *in, phasor_type type)
{
    uint64_t saved_type = get_word(in), rank = get_word(in);
    if (saved_type != type || rank > PH_MAX_RANK)
        reject_damage(in);
    ph_tensor tensor = {type, {.rank = (int)rank}, NULL};
    for (uint64_t axis = 0; axis < rank; axis++)
        tensor.shape.dims[axis] = (int64_t)get_word(in);
    if (!ph_shape_valid(&tensor.shape))
        reject_damage(in);
    const uint8_t *bytes = tensor.data = take(in, ph_tensor_bytes(&tensor));
    for (size_t i = 0; type == PHASOR_BOOL && i < ph_tensor_bytes(&tensor); i++)
        if (bytes[i] > 1)
            reject_damage(in);
    return tensor;
}

static void apply(const reader *in, const ph_tensor *saved, void *place)
{
    if (in->applies)
        copy_elements(place, saved->data, phasor_type_size(saved->type), ph_tensor_bytes(saved));
}

static void get_fixed(reader *in, phasor_type type, ph_shape shape, void *place)
{
    ph_tensor saved = get_tensor(in, type);
    if (!ph_shape_equal(&saved.shape, &shape))
        ph_throwf(&in->trap, PHASOR_INVALID_ARGUMENT,
                  "the state was saved with a signal of shape %s, and this stream has %s",
                  ph_shape_text(&saved.shape).text, ph_shape_text(&shape).text);
    apply(in, &saved, place);
}

static void get_state(reader *in, ph_stream_state *state, const phasor_stream_link *link)
{
    expect_text(in, "the state input", link->input);
    expect_text(in, "the state output", link->output);
    ph_tensor saved = get_tensor(in, state->initial.type);
    if (!ph_port_takes_shape(state->input, &saved.shape))
        ph_throwf(&in->trap, PHASOR_INVALID_ARGUMENT,
                  "state '%s' was saved with shape %s, and the model takes %s", link->input,
                  ph_shape_text(&saved.shape).text, ph_port_shape_text(state->input).text);
    ph_throw_if(&in->trap, ph_state_reserve(in->stream, state, &saved.shape));
    if (in->applies)
        state->shape = saved.shape;
    apply(in, &saved, state->memory.data);
}

static void get_outlet(reader *in, ph_outlet *outlet, int64_t pushed)
{
    expect_text(in, "the output", outlet->info.name);
    expect_text(in, "that output", outlet->info.is_joined ? "joined" : "stacked");
    ph_tensor saved = get_tensor(in, outlet->info.type);
    int64_t count = saved.shape.dims[0];
    ph_shape expected = rows_shape(outlet, count);
    if (!ph_shape_equal(&saved.shape, &expected) || count / outlet->info.rows_per_call > pushed + 1)
        reject_damage(in);
    size_t bytes = ph_tensor_bytes(&saved), held = outlet->rows.capacity;
    ph_throw_if(&in->trap, ph_block_reserve(&outlet->rows, in->stream->flow.heap, bytes, held));
    if (in->applies) {
        outlet->first_row = 0;
        outlet->row_count = (size_t)count;
    }
    apply(in, &saved, outlet->rows.data);
    if (outlet->overlap.sums) {
        ph_shape transform = PH_SHAPE(in->stream->stft.size);
        get_fixed(in, PHASOR_FLOAT32, transform, outlet->overlap.sums);
        get_fixed(in, PHASOR_FLOAT32, transform, outlet->overlap.weights);
    }
}

static void get_stream(void *argument)
{
    reader *in = argument;
    phasor_stream *stream = in->stream;
    const phasor_stream_info *info = &stream->info;
    if (get_word(in) != stream->session->model->fingerprint)
        ph_throwf(&in->trap, PHASOR_INVALID_ARGUMENT, "the state was saved from another model");
    setting_list settings = list_settings(info);
    for (size_t i = 0; i < PH_COUNT(settings.items); i++)
        expect_word(in, settings.items[i].name, settings.items[i].value);
    expect_text(in, "the window", info->stft_window);
    uint64_t pushed = get_word(in), has_ended = get_word(in);
    if (pushed > (uint64_t)ph_longest_signal(stream) || has_ended > 1)
        reject_damage(in);
    get_fixed(in, stream->input_type, stream->layout.shape, stream->window);
    get_fixed(in, PHASOR_FLOAT32, PH_SHAPE(info->stft_size), stream->stft.history);
    expect_word(in, "a link count", (int64_t)stream->state_count);
    for (size_t i = 0; i < stream->state_count; i++)
        get_state(in, &stream->states[i], &info->links[i]);
    expect_word(in, "an output count", (int64_t)stream->outlet_count);
    for (size_t i = 0; i < stream->outlet_count; i++)
        get_outlet(in, &stream->outlets[i], (int64_t)pushed);
    if (in->next != in->end)
        reject_damage(in);
    if (!in->applies)
        return;
    stream->fed = stream->pushed = (int64_t)pushed;
    if (stream->flow.stft)
        stream->fed = ph_stft_frame_count(&stream->stft, stream->pushed, false);
    stream->has_ended = has_ended;
    stream->has_failed = false;
}

static phasor_status *check_envelope(const uint8_t *bytes, size_t size)
{
    if (size < HEADER_SIZE + CHECKSUM_SIZE || memcmp(bytes, magic, sizeof magic) != 0)
        return ph_error(PHASOR_INVALID_ARGUMENT, "the bytes are not a stream's saved state");
    uint64_t version = decode(bytes + WORD, WORD), total = decode(bytes + 2 * WORD, WORD);
    if (version != VERSION)
        return ph_error(PHASOR_UNSUPPORTED,
                        "the state is saved in format %" PRIu64 ", and Phasor %s reads format %d",
                        version, phasor_version(), VERSION);
    if (total != size)
        return ph_error(PHASOR_INVALID_ARGUMENT, "the saved state has %zu of its %" PRIu64 " bytes",
                        size, total);
    size -= CHECKSUM_SIZE;
    if (decode(bytes + size, CHECKSUM_SIZE) != checksum(bytes, size))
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
        reader in = {stream, start + HEADER_SIZE, start + size - CHECKSUM_SIZE, .applies = pass};
        PH_TRY(ph_catch(&in.trap, get_stream, &in));
    }
    return NULL;
}
