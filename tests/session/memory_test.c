/* The allocator hooks, the cap, and what sessions hold over a long life. */
#include <stdlib.h>

#include "tests/session/models.h"

typedef struct ledger {
    size_t bytes, peak;
    phasor_allocator allocator;
    phasor_options options;
} ledger;

static void *allocate(void *context, size_t size)
{
    ledger *book = context;
    book->bytes += size;
    book->peak = book->bytes > book->peak ? book->bytes : book->peak;
    return malloc(size);
}

static void release(void *context, void *memory, size_t size)
{
    ((ledger *)context)->bytes -= size;
    free(memory);
}

static void open_ledger(ledger *book)
{
    *book = (ledger){.allocator = {allocate, release, book}, .options = PHASOR_OPTIONS_INIT};
    book->options.allocator = &book->allocator;
}

static void a_session_reports_its_memory_and_gives_it_back(void **state)
{
    (void)state;
    enum { LENGTH = 160000 };
    ledger book;
    open_ledger(&book);
    float *x = noise(LENGTH, 1);
    phasor_model *model = front_end_model(&book.options);
    phasor_session *session = open_session(model);
    bind_floats(session, "x", x, PHASOR_INTS(1, LENGTH, 1));
    size_t fresh = phasor_session_memory(session);
    float last = *(const float *)run_for_y(session).data;

    size_t held = phasor_session_memory(session), total = book.bytes;
    assert_true(held > fresh + LENGTH / HOP * sizeof(float[BANDS]) / 2);
    phasor_session_trim(session);
    assert_int_equal(total - book.bytes, held - phasor_session_memory(session));
    assert_in_range(phasor_session_memory(session), 1, 2 * fresh);
    assert_true(*(const float *)run_for_y(session).data == last);

    phasor_model_free(model);
    phasor_session_free(session);
    assert_int_equal(book.bytes, 0);
    free(x);
}

static void the_cap_refuses_a_run_and_not_the_next(void **state)
{
    (void)state;
    enum { CAP = 1 << 20, LENGTH = CAP };
    ledger book;
    open_ledger(&book);
    book.options.max_memory = CAP;
    float *x = noise(LENGTH, 1);
    phasor_model *model = counting_model(&book.options);
    phasor_session *session = open_session(model);
    bind_int(session, "trips", &(int64_t){1});
    bind_floats(session, "x", x, PHASOR_INTS(LENGTH));
    assert_fails(phasor_session_run(session), PHASOR_LIMIT_EXCEEDED,
                 "the memory limit of 1048576 bytes");
    bind_floats(session, "x", x, PHASOR_INTS(1000));
    assert_true(*(const float *)run_for_y(session).data == x[0] + 1);
    assert_in_range(book.peak, 1, CAP);
    phasor_session_free(session);
    phasor_model_free(model);
    free(x);
}

static phasor_model *cache_model(const phasor_options *options)
{
    phasor_builder *builder = phasor_builder_create("cache", 20);
    phasor_value *past = phasor_add_input(builder, "past", PHASOR_FLOAT32, "[n,4]");
    phasor_value *x = phasor_add_input(builder, "x", PHASOR_FLOAT32, "[1,4]");
    phasor_value *cache = PHASOR_NODE(builder, "Concat", past, x);
    phasor_set_int(cache, "axis", 0);
    phasor_add_output(builder, "y", PHASOR_FLOAT32, "[m,4]", cache);
    phasor_add_output(builder, "total", PHASOR_FLOAT32, "[1,1]",
                      PHASOR_NODE(builder, "ReduceSum", past));
    return finish_model(builder, options);
}

static void a_cache_that_is_fed_back_grows_where_it_lies(void **state)
{
    (void)state;
    enum { ROWS = 1000 };
    phasor_model *model = cache_model(NULL);
    phasor_session *session = open_session(model);
    phasor_tensor cache = {PHASOR_FLOAT32, 2, (int64_t[]){0, 4}, NULL}, total;
    int moves = 0;
    for (int row = 0; row < ROWS; row++) {
        const void *before = cache.data;
        assert_ok(phasor_session_set_input(session, "past", &cache));
        const float x[] = {(float)row, 0, 0, 1};
        bind_floats(session, "x", x, PHASOR_INTS(1, 4));
        cache = run_for_y(session);
        moves += cache.data != before;
        assert_ok(phasor_session_get_output(session, "total", &total));
        assert_true(*(const float *)total.data == (float)(row * (row + 1)) / 2);
    }
    for (ptrdiff_t row = 0; row < ROWS; row++)
        assert_memory_equal((const float *)cache.data + 4 * row, ((float[]){(float)row, 0, 0, 1}),
                            4 * sizeof(float));
    assert_in_range(moves, 1, 16);
    phasor_session_free(session);
    phasor_model_free(model);
}

static void memory_is_flat_over_many_lengths(void **state)
{
    (void)state;
    enum { LONGEST = 1200, SETTLED = 2000, RUNS = 100000 };
    ledger book;
    open_ledger(&book);
    float *x = noise(LONGEST, 1);
    phasor_model *model = front_end_model(&book.options);
    phasor_session *session = open_session(model);
    size_t settled_peak = 0;
    uint64_t random = 1;
    for (int run = 0; run < (SLOW_BUILD ? 3 * SETTLED : RUNS); run++) {
        int64_t length = FRAME + (int64_t)(random_bits(&random) % (LONGEST - FRAME + 1));
        bind_floats(session, "x", x, PHASOR_INTS(1, length, 1));
        assert_int_equal(run_for_y(session).shape[1], 1 + (length - FRAME) / HOP);
        if (run == SETTLED)
            settled_peak = book.peak;
    }
    /* The plans at hand differ from moment to moment; a byte a run would be twice this. */
    assert_in_range(book.peak, settled_peak, settled_peak + RUNS / 2);
    phasor_session_free(session);
    phasor_model_free(model);
    assert_int_equal(book.bytes, 0);
    free(x);
}

static void ten_thousand_voice_detectors_take_under_64_kb_each(void **state)
{
    (void)state;
    enum { SESSIONS = 10000 };
    ledger book;
    open_ledger(&book);
    phasor_model *model = published_model("silero-vad", &book.options);
    static phasor_session *sessions[SESSIONS];
    size_t count = SLOW_BUILD ? SESSIONS / 100 : SESSIONS, with_one = 0;
    for (size_t i = 0; i < count; i++) {
        sessions[i] = open_session(model);
        bind_silence(sessions[i], model);
        assert_ok(phasor_session_run(sessions[i]));
        with_one = i == 0 ? book.bytes : with_one;
    }
    assert_in_range((book.bytes - with_one) / (count - 1), 1, 64000);
    phasor_model_free(model);
    for (size_t i = 0; i < count; i++)
        phasor_session_free(sessions[i]);
    assert_int_equal(book.bytes, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_session_reports_its_memory_and_gives_it_back),
        cmocka_unit_test(the_cap_refuses_a_run_and_not_the_next),
        cmocka_unit_test(a_cache_that_is_fed_back_grows_where_it_lies),
        cmocka_unit_test(memory_is_flat_over_many_lengths),
        cmocka_unit_test(ten_thousand_voice_detectors_take_under_64_kb_each),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
