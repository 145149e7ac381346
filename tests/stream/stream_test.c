/* A stream's use of memory. The Python tests beside this check what it computes. */
#include <phasor/builder.h>
#include <phasor/stream.h>
#include <stdlib.h>

#include "base/status.h"
#include "tests/support/support.h"

typedef struct ledger {
    size_t calls, failing_call, held;
} ledger;

static void *allocate(void *context, size_t size)
{
    ledger *book = context;
    if (++book->calls == book->failing_call)
        return NULL;
    book->held += size;
    return malloc(size);
}

static void release(void *context, void *memory, size_t size)
{
    ((ledger *)context)->held -= size;
    free(memory);
}

static phasor_model *loaded(phasor_builder *b, ledger *book)
{
    phasor_options options = PHASOR_OPTIONS_INIT;
    options.allocator = &(phasor_allocator){allocate, release, book};
    phasor_model *model;
    assert_ok(phasor_builder_load(b, &options, &model));
    phasor_builder_free(b);
    return model;
}

/* Gives the input of the call before. */
static phasor_model *lagging_model(const char *shape, ledger *book)
{
    phasor_builder *b = phasor_builder_create("lag", 20);
    phasor_value *x = phasor_add_input(b, "x", PHASOR_FLOAT32, shape);
    phasor_value *held = phasor_add_input(b, "held", PHASOR_FLOAT32, shape);
    phasor_add_output(b, "y", PHASOR_FLOAT32, shape, PHASOR_NODE(b, "Neg", held));
    phasor_add_output(b, "held_out", PHASOR_FLOAT32, shape, PHASOR_NODE(b, "Neg", x));
    return loaded(b, book);
}

/* Gives its input, which it has looked past and shifted. */
static phasor_model *whole_signal_model(ledger *book)
{
    static const float taps[] = {0, 1, 0, 0};
    phasor_builder *b = phasor_builder_create("look-ahead", 20);
    phasor_value *x = phasor_add_input(b, "x", PHASOR_FLOAT32, "[1,1,T]");
    phasor_value *filter = phasor_add_constant(
        b, &(phasor_tensor){PHASOR_FLOAT32, 3, (const int64_t[]){1, 1, 4}, taps});
    phasor_value *y = phasor_set_ints(PHASOR_NODE(b, "Conv", x, filter), "pads", PHASOR_INTS(1, 2));
    phasor_add_output(b, "y", PHASOR_FLOAT32, "[1,1,T]", y);
    return loaded(b, book);
}

typedef enum stream_kind { SAMPLES, SPECTRAL, EXACT, KINDS } stream_kind;

static phasor_model *model_for(stream_kind kind, ledger *book)
{
    return kind == EXACT ? whole_signal_model(book)
                         : lagging_model(kind == SPECTRAL ? "[1,129,1,2]" : "[1,64]", book);
}

static phasor_stream_options options_for(stream_kind kind)
{
    phasor_stream_options options = PHASOR_STREAM_OPTIONS_INIT;
    options.chunk = kind == EXACT ? 64 : 0;
    options.delay = kind == EXACT ? -1 : 64;
    options.stft_size = kind == SPECTRAL ? 256 : 0;
    options.stft_hop = kind == SPECTRAL ? 64 : 0;
    return options;
}

static float sample_at(int64_t index)
{
    return index < 0 ? 0 : (float)(index * 37 % 101) / 101;
}

/* As a sound card's callback does: a block in, and a block out that starts with `latency` zeros. */
static void play_blocks(phasor_stream *stream, int64_t block, const ledger *book)
{
    enum { LONGEST_BLOCK = 1000, LENGTH = 20000 };
    float in[LONGEST_BLOCK], out[LONGEST_BLOCK];
    int64_t latency = phasor_stream_inspect(stream)->latency;
    size_t warm_calls = 0;
    for (int64_t first = 0; first < LENGTH; first += block) {
        for (int64_t i = 0; i < block; i++)
            in[i] = sample_at(first + i);
        assert_ok(phasor_stream_push(stream, in, (size_t)block));
        int64_t silent = ph_clamp(latency - first, 0, block);
        assert_int_equal(phasor_stream_pull(stream, 0, out + silent, (size_t)(block - silent)),
                         block - silent);
        for (int64_t i = silent; i < block; i++)
            assert_float_equal(out[i], sample_at(first + i - latency), 1e-5);
        warm_calls = first ? warm_calls : book->calls;
    }
    assert_ok(phasor_stream_flush(stream));
    phasor_stream_reset(stream);
    assert_int_equal(book->calls, warm_calls);
}

static void only_the_first_block_of_a_callback_allocates(void **unused)
{
    (void)unused;
    static const int64_t blocks[] = {1, 48, 63, 64, 65, 127, 441, 1000};
    for (size_t i = 0; i < KINDS * PH_COUNT(blocks); i++) {
        ledger book = {0};
        phasor_model *model = model_for(i % KINDS, &book);
        phasor_stream_options options = options_for(i % KINDS);
        phasor_session *session;
        phasor_stream *stream;
        assert_ok(phasor_session_create(model, &session));
        assert_ok(phasor_stream_create(session, &options, &stream));
        play_blocks(stream, blocks[i / KINDS], &book);
        phasor_stream_free(stream);
        phasor_session_free(session);
        phasor_model_free(model);
        assert_int_equal(book.held, 0);
    }
}

static phasor_status *use_stream(stream_kind kind, phasor_session *session, phasor_stream **stream)
{
    static const float silence[5000];
    static char saved[1 << 16];
    phasor_stream_options options = options_for(kind);
    size_t size;
    PH_TRY(phasor_stream_create(session, &options, stream));
    PH_TRY(phasor_stream_push(*stream, silence, PH_COUNT(silence)));
    PH_TRY(phasor_stream_save(*stream, saved, sizeof saved, &size));
    phasor_stream_free(*stream);
    PH_TRY(phasor_stream_create(session, &options, stream));
    PH_TRY(phasor_stream_restore(*stream, saved, size));
    PH_TRY(phasor_stream_flush(*stream));
    assert_int_equal(phasor_stream_pull(*stream, 0, NULL, SIZE_MAX), PH_COUNT(silence));
    return NULL;
}

static phasor_status *run_in_pieces(phasor_session *session)
{
    enum { LENGTH = 300000 };
    static const float silence[LENGTH];
    PH_TRY(phasor_session_set_input(
        session, "x",
        &(phasor_tensor){PHASOR_FLOAT32, 3, (const int64_t[]){1, 1, LENGTH}, silence}));
    int64_t given = 0, length = 0;
    for (bool is_last = false; !is_last;) {
        phasor_tensor piece;
        PH_TRY(phasor_session_run_piece(session, &is_last));
        PH_TRY(phasor_session_get_output(session, "y", &piece));
        assert_int_equal(phasor_session_piece_axis(session, "y", &length), 2);
        assert_true(piece.shape[2] < LENGTH);
        given += piece.shape[2];
    }
    assert_int_equal(given, LENGTH);
    assert_int_equal(length, LENGTH);
    return NULL;
}

static void fail_each_allocation(stream_kind kind, bool in_pieces)
{
    size_t failures = 0;
    for (bool was_reached = true; was_reached; failures++) {
        ledger book = {0};
        phasor_model *model = model_for(kind, &book);
        phasor_session *session;
        phasor_stream *stream = NULL;
        assert_ok(phasor_session_create(model, &session));
        book.failing_call = book.calls + failures + 1;
        phasor_status *status =
            in_pieces ? run_in_pieces(session) : use_stream(kind, session, &stream);
        was_reached = book.calls >= book.failing_call;
        if (status)
            assert_fails(status, PHASOR_OUT_OF_MEMORY, "memory");
        phasor_stream_free(stream);
        phasor_session_free(session);
        phasor_model_free(model);
        assert_int_equal(book.held, 0);
    }
    assert_true(failures > 10);
}

static void every_failed_allocation_is_a_status_and_leaks_nothing(void **unused)
{
    (void)unused;
    fail_each_allocation(SPECTRAL, false);
    fail_each_allocation(EXACT, false);
    fail_each_allocation(EXACT, true);
}

static void a_short_buffer_is_refused_with_the_size_that_is_needed(void **unused)
{
    (void)unused;
    ledger book = {0};
    phasor_model *model = lagging_model("[1,64]", &book);
    phasor_session *session;
    phasor_stream *stream;
    assert_ok(phasor_session_create(model, &session));
    assert_fails(phasor_stream_create(session, &(phasor_stream_options){0}, &stream),
                 PHASOR_INVALID_ARGUMENT, "PHASOR_STREAM_OPTIONS_INIT");
    assert_ok(phasor_stream_create(session, NULL, &stream));
    size_t size, again;
    assert_ok(phasor_stream_save(stream, NULL, 0, &size));
    char *saved = guarded_alloc(size);
    assert_fails(phasor_stream_save(stream, saved + 1, size - 1, &again), PHASOR_INVALID_ARGUMENT,
                 "the buffer has");
    assert_int_equal(again, size);
    assert_ok(phasor_stream_save(stream, saved, size, &again));
    assert_ok(phasor_stream_restore(stream, saved, size));
    guarded_free(saved, size);
    phasor_stream_free(stream);
    assert_fails(phasor_session_run(session), PHASOR_INVALID_ARGUMENT, "is not set");
    phasor_session_free(session);
    phasor_model_free(model);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_first_block_of_a_callback_allocates),
        cmocka_unit_test(every_failed_allocation_is_a_status_and_leaks_nothing),
        cmocka_unit_test(a_short_buffer_is_refused_with_the_size_that_is_needed),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
