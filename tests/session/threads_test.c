/* Many threads on one model, the model's own workers, and forked children. */
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>
#ifndef _WIN32
#include <sys/wait.h>
#endif

#include "tests/session/models.h"

/* More lengths than a model keeps plans for, so that some are always made and dropped. */
enum { THREADS = 6, LENGTHS = 40, LONGEST = FRAME + 50 * LENGTHS * HOP };

static float *samples;
static float *alone[LENGTHS]; /* the result at each length, from a model that nothing shares */

static phasor_status *run_length(phasor_session *session, size_t index, phasor_tensor *y)
{
    int64_t frames = (int64_t)(index % 8 ? index : 50 * index);
    phasor_tensor x = {PHASOR_FLOAT32, 3, (int64_t[]){1, FRAME + frames * HOP, 1}, samples};
    PH_TRY(phasor_session_set_input(session, "x", &x));
    PH_TRY(phasor_session_run(session));
    return phasor_session_get_output(session, "y", y);
}

/* CMocka's assertions belong to the main thread, so this only tells. */
static bool gives_its_result(phasor_session *session, size_t index)
{
    phasor_tensor y;
    phasor_status *status = run_length(session, index, &y);
    phasor_status_free(status);
    return !status && memcmp(y.data, alone[index], phasor_tensor_count(&y) * sizeof(float)) == 0;
}

static int compute_alone(void **state)
{
    (void)state;
    samples = noise(LONGEST, 1);
    phasor_model *model = front_end_model(NULL);
    phasor_session *session = open_session(model);
    for (size_t i = 0; i < LENGTHS; i++) {
        phasor_tensor y = {0};
        assert_ok(run_length(session, i, &y));
        size_t count = phasor_tensor_count(&y);
        alone[i] = memcpy(noise(count, 0), y.data, count * sizeof(float));
    }
    phasor_session_free(session);
    phasor_model_free(model);
    return 0;
}

static int free_results(void **state)
{
    (void)state;
    for (size_t i = 0; i < LENGTHS; i++)
        free(alone[i]);
    free(samples);
    return 0;
}

typedef struct client {
    pthread_t thread;
    phasor_model *model;
    uint64_t random;
    int wrong;
} client;

static void *run_random_lengths(void *argument)
{
    client *self = argument;
    for (int round = 0; round < 10; round++) {
        phasor_session *session = NULL;
        phasor_status_free(phasor_session_create(self->model, &session));
        for (int run = 0; run < 20; run++)
            self->wrong += !gives_its_result(session, random_bits(&self->random) % LENGTHS);
        phasor_session_free(session);
    }
    return NULL;
}

/* The first run, which plans, must agree with every later one. */
static void *run_a_stream(void *argument)
{
    client *self = argument;
    phasor_session *session = NULL;
    phasor_status_free(phasor_session_create(self->model, &session));
    phasor_tensor state = {PHASOR_FLOAT32, 3, (int64_t[]){1, 1, HIDDEN}, samples}, y = state;
    phasor_status *status = phasor_session_set_input(session, "state", &state);
    float first[8][HIDDEN];
    for (size_t run = 0; run < 200 && !status; run++) {
        phasor_tensor x = {PHASOR_FLOAT32, 2, (int64_t[]){1, CHUNK}, samples + run % 8 * CHUNK};
        if ((status = phasor_session_set_input(session, "x", &x)) ||
            (status = phasor_session_run(session)) ||
            (status = phasor_session_get_output(session, "y", &y)))
            break;
        if (run < 8)
            memcpy(first[run], y.data, sizeof first[run]);
        for (int i = 0; i < HIDDEN; i++)
            self->wrong += first[run % 8][i] != ((const float *)y.data)[i];
    }
    self->wrong += status != NULL;
    phasor_status_free(status);
    phasor_session_free(session);
    return NULL;
}

static void share(phasor_model *model, void *(*work)(void *))
{
    client clients[THREADS];
    for (size_t i = 0; i < THREADS; i++) {
        clients[i] = (client){.model = model, .random = i};
        assert_int_equal(pthread_create(&clients[i].thread, NULL, work, &clients[i]), 0);
    }
    int wrong = 0;
    for (size_t i = 0; i < THREADS; i++) {
        pthread_join(clients[i].thread, NULL);
        wrong += clients[i].wrong;
    }
    phasor_model_free(model);
    assert_int_equal(wrong, 0);
}

static const phasor_options with_workers = {.size = sizeof(phasor_options), .threads = 3};

static void sessions_on_one_model_agree_with_a_lone_one(void **state)
{
    (void)state;
    share(front_end_model(NULL), run_random_lengths);
}

static void sessions_share_the_models_workers(void **state)
{
    (void)state;
    share(front_end_model(&with_workers), run_random_lengths);
}

static void sessions_plan_branches_and_loops_side_by_side(void **state)
{
    (void)state;
    for (int round = 0; round < 5; round++)
        share(streaming_model(NULL), run_a_stream);
}

static double processor_seconds(void)
{
    struct timespec spent;
    assert_int_equal(clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &spent), 0);
    return (double)spent.tv_sec + 1e-9 * (double)spent.tv_nsec;
}

static void idle_workers_sleep(void **state)
{
    (void)state;
    phasor_model *model = front_end_model(&with_workers);
    phasor_session *session = open_session(model);
    assert_true(gives_its_result(session, 32));
    usleep(20000);
    double before = processor_seconds();
    usleep(200000);
    assert_true(processor_seconds() - before < 0.02);
    phasor_session_free(session);
    phasor_model_free(model);
}

#ifndef _WIN32
/* Old and new sessions, at lengths that need new plans; then it frees what it inherited. */
static bool works_in_a_child(phasor_model *model, phasor_session *inherited)
{
    pid_t child = fork();
    if (child == 0) {
        alarm(120);
        phasor_session *fresh = NULL;
        bool works = !phasor_session_create(model, &fresh);
        for (size_t i = 0; i < LENGTHS; i++)
            works = works && gives_its_result(i % 2 ? fresh : inherited, i);
        phasor_session_free(fresh);
        phasor_session_free(inherited);
        phasor_model_free(model);
        _exit(!works);
    }
    int status;
    return waitpid(child, &status, 0) == child && status == 0;
}

static void a_forked_child_works_without_the_workers(void **state)
{
    (void)state;
    phasor_model *model = front_end_model(&with_workers);
    phasor_session *session = open_session(model);
    assert_true(gives_its_result(session, 32));
    assert_true(works_in_a_child(model, session));
    assert_true(gives_its_result(session, 24));
    phasor_session_free(session);
    phasor_model_free(model);
}

/* An allocator that halts one thread at a chosen allocation, and so wherever the library then is.
 */
typedef struct halt {
    phasor_session *session;
    atomic_int countdown;
    bool finished;
    sem_t halted, resumed;
} halt;

static void halt_until_resumed(halt *at)
{
    sem_post(&at->halted);
    sem_wait(&at->resumed);
}

static void *allocate_or_halt(void *context, size_t size)
{
    halt *at = context;
    if (at->countdown > 0 && --at->countdown == 0)
        halt_until_resumed(at);
    return malloc(size);
}

static void release(void *context, void *memory, size_t size)
{
    (void)context;
    (void)size;
    free(memory);
}

static void *run_until_halted(void *argument)
{
    halt *at = argument;
    bool right = gives_its_result(at->session, 16);
    at->finished = atomic_exchange(&at->countdown, 0) > 0;
    /* It must not end during the fork: a sanitizer then holds locks that the child would need. */
    if (at->finished)
        halt_until_resumed(at);
    return right ? at : NULL;
}

static void a_child_works_wherever_another_thread_was_at_the_fork(void **state)
{
    (void)state;
    halt at = {0};
    phasor_options options = PHASOR_OPTIONS_INIT;
    options.allocator = &(phasor_allocator){allocate_or_halt, release, &at};
    /* Sanitized builds allocate for each small object, so they take larger steps. */
    for (int allocation = 1; !at.finished; allocation += SLOW_BUILD ? 37 : 1) {
        sem_init(&at.halted, 0, 0);
        sem_init(&at.resumed, 0, 0);
        phasor_model *model = front_end_model(&options);
        phasor_session *idle = open_session(model);
        at.session = open_session(model);
        at.countdown = allocation;
        pthread_t thread;
        assert_int_equal(pthread_create(&thread, NULL, run_until_halted, &at), 0);
        sem_wait(&at.halted);
        bool works = works_in_a_child(model, idle);
        sem_post(&at.resumed);
        void *right;
        pthread_join(thread, &right);
        phasor_session_free(at.session);
        phasor_session_free(idle);
        phasor_model_free(model);
        assert_true(works && right);
    }
}
#endif

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(sessions_on_one_model_agree_with_a_lone_one),
        cmocka_unit_test(sessions_share_the_models_workers),
        cmocka_unit_test(sessions_plan_branches_and_loops_side_by_side),
        cmocka_unit_test(idle_workers_sleep),
#ifndef _WIN32
        cmocka_unit_test(a_forked_child_works_without_the_workers),
        cmocka_unit_test(a_child_works_wherever_another_thread_was_at_the_fork),
#endif
    };
    return cmocka_run_group_tests(tests, compute_alone, free_results);
}
