/* A stream's saved state. Few strings of bytes would pass its checksum, so they are read as edits
 * to a state that was really saved: a byte chooses the stream, one the length of its signal, and
 * each edit is an offset of two bytes, a kind, and a word. */
#include <phasor/builder.h>
#include <phasor/stream.h>
#include <string.h>

#include "tests/fuzz/targets.h"

enum { CAPACITY = 1 << 14, WORD = 8, EDIT_SIZE = 3 + WORD, SIZE_OFFSET = 16, CHECKSUM_SIZE = 4 };
enum { STACKED, JOINED, SPECTRAL, EXACT, KINDS };

typedef struct saved {
    uint8_t bytes[CAPACITY];
    size_t size;
} saved;

/* One state has a fixed shape, and the other grows with every call. */
static phasor_model *make_model(const char *shape)
{
    phasor_builder *b = phasor_builder_create("accumulate", 18);
    phasor_value *x = phasor_add_input(b, "x", PHASOR_FLOAT32, shape);
    phasor_value *sum = PHASOR_NODE(b, "Add", x, phasor_add_input(b, "sum", PHASOR_FLOAT32, shape));
    phasor_value *marks =
        PHASOR_NODE(b, "Concat", phasor_add_input(b, "marks", PHASOR_INT64, "[n]"),
                    phasor_add_ints(b, PHASOR_INTS(1)));
    phasor_add_output(b, "y", PHASOR_FLOAT32, shape, PHASOR_NODE(b, "Neg", sum));
    phasor_add_output(b, "sum_out", PHASOR_FLOAT32, shape, sum);
    phasor_add_output(b, "marks_out", PHASOR_INT64, "[m]", phasor_set_int(marks, "axis", 0));
    phasor_model *model;
    FUZZ_REQUIRE(fuzz_ok(phasor_builder_load(b, NULL, &model)));
    phasor_builder_free(b);
    return model;
}

/* A window, a padded end and a running sum. */
static phasor_model *make_whole_signal_model(void)
{
    phasor_builder *b = phasor_builder_create("envelope", 18);
    phasor_value *peaks =
        PHASOR_NODE(b, "MaxPool", phasor_add_input(b, "x", PHASOR_FLOAT32, "[1,1,T]"));
    phasor_set_ints(peaks, "kernel_shape", PHASOR_INTS(5));
    phasor_set_ints(peaks, "strides", PHASOR_INTS(2));
    phasor_set_ints(peaks, "pads", PHASOR_INTS(2, 2));
    phasor_add_output(b, "y", PHASOR_FLOAT32, "[1,1,U]",
                      PHASOR_NODE(b, "CumSum", peaks, phasor_add_ints(b, PHASOR_INTS(2))));
    phasor_model *model;
    FUZZ_REQUIRE(fuzz_ok(phasor_builder_load(b, NULL, &model)));
    phasor_builder_free(b);
    return model;
}

static phasor_stream *open_stream(int kind, phasor_session **session)
{
    static phasor_model *models[KINDS];
    if (!models[kind])
        models[kind] = kind == EXACT ? make_whole_signal_model()
                                     : make_model(kind == SPECTRAL ? "[1,5,1,2]" : "[1,6]");
    FUZZ_REQUIRE(fuzz_ok(phasor_session_create(models[kind], session)));
    phasor_tensor no_marks = {PHASOR_INT64, 1, (const int64_t[]){0}, NULL};
    FUZZ_REQUIRE(kind == EXACT || fuzz_ok(phasor_session_set_input(*session, "marks", &no_marks)));
    phasor_stream_options options = PHASOR_STREAM_OPTIONS_INIT;
    options.links = (const phasor_stream_link[]){{"sum_out", "sum"}, {"marks_out", "marks"}};
    options.link_count = kind == EXACT ? 0 : 2;
    options.chunk = kind == EXACT ? 3 : 0;
    options.context = kind == STACKED ? 2 : -1;
    options.delay = kind == JOINED ? 7 : -1;
    options.stft_size = kind == SPECTRAL ? 8 : 0;
    options.stft_hop = kind == SPECTRAL ? 3 : 0;
    phasor_stream *stream;
    FUZZ_REQUIRE(fuzz_ok(phasor_stream_create(*session, &options, &stream)));
    return stream;
}

static void push(phasor_stream *stream, size_t count)
{
    static const float frames[64] = {1, 2, 3, 4, 5};
    (void)fuzz_ok(phasor_stream_push(stream, frames, count % 64));
}

static bool save(const phasor_stream *stream, saved *state)
{
    return fuzz_ok(phasor_stream_save(stream, state->bytes, CAPACITY, &state->size));
}

static void store(uint8_t *bytes, uint64_t number, size_t size)
{
    for (size_t i = 0; i < size; i++)
        bytes[i] = (uint8_t)(number >> 8 * i);
}

static void apply_edit(saved *state, const uint8_t *edit)
{
    size_t at = (edit[0] | (size_t)edit[1] << 8) % (state->size - WORD);
    size_t count = WORD * (size_t)(edit[2] / 4 % 8), after = state->size - at;
    uint8_t *place = state->bytes + at;
    if (edit[2] % 4 == 0) {
        memcpy(place, edit + 3, WORD);
    } else if (edit[2] % 4 == 1) {
        *place = edit[3];
    } else if (edit[2] % 4 == 2 && state->size + count <= CAPACITY) {
        memmove(place + count, place, after);
        state->size += count;
    } else if (count < after && state->size > count + SIZE_OFFSET + 2 * (size_t)WORD) {
        memmove(place, place + count, after - count);
        state->size -= count;
    }
}

/* Sets the size and the CRC-32. */
static void seal(saved *state)
{
    store(state->bytes + SIZE_OFFSET, state->size, WORD);
    uint32_t sum = UINT32_MAX;
    for (size_t i = 0; i < state->size - CHECKSUM_SIZE; i++) {
        sum ^= state->bytes[i];
        for (int bit = 0; bit < 8; bit++)
            sum = sum >> 1 ^ (sum & 1) * 0xedb88320;
    }
    store(state->bytes + state->size - CHECKSUM_SIZE, ~sum, CHECKSUM_SIZE);
}

static void go_on(phasor_stream *stream)
{
    float rows[4 * 6];
    push(stream, 9);
    (void)fuzz_ok(phasor_stream_flush(stream));
    for (size_t ready = phasor_stream_ready(stream, 0); ready;) {
        size_t pulled = phasor_stream_pull(stream, 0, rows, 4);
        FUZZ_REQUIRE(pulled > 0 && pulled <= ready);
        ready -= pulled;
    }
}

bool fuzz_state(const uint8_t *bytes, size_t size)
{
    static saved before, edited, after;
    if (size < 2)
        return false;
    phasor_session *session;
    phasor_stream *stream = open_stream(bytes[0] % KINDS, &session);
    push(stream, bytes[1]);
    FUZZ_REQUIRE(save(stream, &before));
    FUZZ_REQUIRE(!fuzz_ok(phasor_stream_restore(stream, bytes, size)));
    edited = before;
    for (size_t at = 2; at + EDIT_SIZE <= size; at += EDIT_SIZE)
        apply_edit(&edited, bytes + at);
    seal(&edited);

    /* What is restored is saved again as it was, and a refusal changes nothing. */
    bool restored = fuzz_ok(phasor_stream_restore(stream, edited.bytes, edited.size));
    const saved *want = restored ? &edited : &before;
    FUZZ_REQUIRE(save(stream, &after));
    FUZZ_REQUIRE(after.size == want->size && memcmp(after.bytes, want->bytes, after.size) == 0);
    go_on(stream);
    phasor_stream_free(stream);
    phasor_session_free(session);
    return restored;
}
