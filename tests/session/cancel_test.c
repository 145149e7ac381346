/* Runs that would take minutes or for ever are stopped. tools/bench/embedding measures how soon. */
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/time.h>
#include <unistd.h>

#include "tests/session/models.h"

static const float zero = 0;
static int64_t trips;

static int open_endless_loop(void **state)
{
    phasor_model *model = counting_model(NULL);
    *state = open_session(model);
    phasor_model_free(model);
    trips = INT64_MAX;
    bind_floats(*state, "x", &zero, PHASOR_INTS(1));
    bind_int(*state, "trips", &trips);
    return 0;
}

static int close_session(void **state)
{
    phasor_session_free(*state);
    return 0;
}

static void assert_still_counts(phasor_session *session)
{
    trips = 5;
    assert_true(*(const float *)run_for_y(session).data == 5);
}

static void *cancel_soon(void *session)
{
    usleep(5000);
    phasor_session_cancel(session);
    return NULL;
}

static void assert_cancelled_from_a_thread(phasor_session *session)
{
    pthread_t thread;
    assert_int_equal(pthread_create(&thread, NULL, cancel_soon, session), 0);
    phasor_status *status = phasor_session_run(session);
    pthread_join(thread, NULL);
    assert_fails(status, PHASOR_CANCELLED, "was cancelled");
}

static void another_thread_cancels_a_loop(void **state)
{
    assert_cancelled_from_a_thread(*state);
    assert_still_counts(*state);
}

#ifndef _WIN32
static phasor_session *_Atomic interrupted;

static void interrupt(int number)
{
    (void)number;
    phasor_session_cancel(interrupted); /* NOLINT(bugprone-signal-handler,cert-sig30-c): safe */
}

static void a_signal_handler_cancels_a_loop(void **state)
{
    interrupted = *state;
    (void)signal(SIGALRM, interrupt);
    setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, 5000}}, NULL);
    phasor_status *status = phasor_session_run(*state);
    (void)signal(SIGALRM, SIG_IGN);
    assert_fails(status, PHASOR_CANCELLED, "was cancelled");
    assert_still_counts(*state);
}
#endif

static void a_timeout_stops_a_loop(void **state)
{
    phasor_session_set_timeout(*state, 0.01);
    assert_fails(phasor_session_run(*state), PHASOR_CANCELLED, "time limit");
    assert_fails(phasor_session_run(*state), PHASOR_CANCELLED, "time limit");
    phasor_session_set_timeout(*state, 0);
    assert_still_counts(*state);
}

static void a_cancel_before_a_run_stops_that_run_alone(void **state)
{
    for (int is_warm = 0; is_warm < 2; is_warm++) {
        phasor_session_cancel(*state);
        assert_fails(phasor_session_run(*state), PHASOR_CANCELLED, "was cancelled");
        assert_still_counts(*state);
    }
}

static void a_cancel_can_be_withdrawn(void **state)
{
    phasor_session_cancel(*state);
    phasor_session_withdraw_cancel(*state);
    assert_still_counts(*state);
}

static void a_loop_with_no_steps_is_stopped(void **state)
{
    bind_floats(*state, "x", NULL, PHASOR_INTS(0));
    phasor_session_set_timeout(*state, 0.01);
    assert_fails(phasor_session_run(*state), PHASOR_CANCELLED, "time limit");
}

/* One step of some 10^11 operations on little memory. */
static void one_long_step_is_stopped(void **state)
{
    (void)state;
    enum { LENGTH = 1 << 19 };
    float *x = noise(LENGTH, 1);
    for (int threads = 1; threads <= 2; threads++) {
        phasor_builder *b = phasor_builder_create("long", 20);
        phasor_value *row = phasor_add_input(b, "x", PHASOR_FLOAT32, "[n]");
        phasor_value *square =
            PHASOR_NODE(b, "Expand", row, phasor_add_ints(b, PHASOR_INTS(LENGTH, 1)));
        phasor_add_output(b, "y", PHASOR_FLOAT32, NULL, PHASOR_NODE(b, "ReduceSumSquare", square));
        phasor_model *model =
            finish_model(b, &(phasor_options){.size = sizeof(phasor_options), .threads = threads});
        phasor_session *session = open_session(model);
        bind_floats(session, "x", x, PHASOR_INTS(LENGTH));
        assert_cancelled_from_a_thread(session);
        bind_floats(session, "x", (float[]){2}, PHASOR_INTS(1));
        assert_true(*(const float *)run_for_y(session).data == 4 * LENGTH);
        phasor_session_free(session);
        phasor_model_free(model);
    }
    free(x);
}

#define WITH_LOOP(test) cmocka_unit_test_setup_teardown(test, open_endless_loop, close_session)

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_LOOP(another_thread_cancels_a_loop),
#ifndef _WIN32
        WITH_LOOP(a_signal_handler_cancels_a_loop),
#endif
        WITH_LOOP(a_timeout_stops_a_loop),
        WITH_LOOP(a_cancel_before_a_run_stops_that_run_alone),
        WITH_LOOP(a_cancel_can_be_withdrawn),
        WITH_LOOP(a_loop_with_no_steps_is_stopped),
        cmocka_unit_test(one_long_step_is_stopped),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
