/* A warm run allocates nothing, takes no lock and makes no system call. The linker routes the
 * library's calls through the counters here, and the kernel traps each system call. */
#include <dirent.h>
#include <fenv.h>
#include <float.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/session/models.h"

typedef struct counts {
    volatile int allocations, locks, system_calls, failures;
} counts;

static counts *counted; /* shared with the parent, and NULL there */

#define COUNT(field) (void)(counted && ++counted->field)

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
void *__real_malloc(size_t size);
void __real_free(void *memory);
int __real_pthread_mutex_lock(pthread_mutex_t *mutex);
int __real_pthread_mutex_trylock(pthread_mutex_t *mutex);

void *__wrap_malloc(size_t size)
{
    COUNT(allocations);
    return __real_malloc(size);
}

void __wrap_free(void *memory)
{
    COUNT(allocations);
    __real_free(memory);
}

int __wrap_pthread_mutex_lock(pthread_mutex_t *mutex)
{
    COUNT(locks);
    return __real_pthread_mutex_lock(mutex);
}

int __wrap_pthread_mutex_trylock(pthread_mutex_t *mutex)
{
    COUNT(locks);
    return __real_pthread_mutex_trylock(mutex);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static void count_system_call(int number)
{
    (void)number;
    COUNT(system_calls);
}

/* For the rest of the process's life. Sanitizers make calls of their own, and emulators refuse. */
static bool trap_system_calls(void)
{
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_rt_sigreturn, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    return !SLOW_BUILD && signal(SIGSYS, count_system_call) != SIG_ERR &&
           prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER,
                 &(struct sock_fprog){PH_COUNT(rules), rules}) == 0;
}

typedef phasor_status *work_fn(phasor_session *session);

/* In a child process, since the trap cannot be undone. */
static counts count_calls_of(work_fn *work, phasor_session *session)
{
    counts *shared =
        mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    assert_true(shared != MAP_FAILED);
    pid_t child = fork();
    if (child == 0) {
        if (!trap_system_calls())
            shared->system_calls = -1;
        counted = shared;
        for (int run = 0; run < 5; run++)
            shared->failures += work(session) != NULL;
        syscall(SYS_exit_group, 0);
    }
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    assert_int_equal(status, 0);
    counts result = *shared;
    munmap(shared, sizeof *shared);
    return result;
}

static void assert_real_time(work_fn *work, phasor_session *session)
{
    counts seen = count_calls_of(work, session);
    assert_int_equal(seen.failures, 0);
    assert_int_equal(seen.allocations, 0);
    assert_int_equal(seen.locks, 0);
    assert_true(seen.system_calls <= 0);
    phasor_session_free(session);
}

static void assert_real_time_once_warm(work_fn *work, phasor_session *session)
{
    for (int run = 0; run < 3; run++)
        assert_ok(work(session));
    assert_real_time(work, session);
}

/* Takes each branch in turn, and feeds the state back. */
static phasor_status *stream_two_chunks(phasor_session *session)
{
    static float chunk[CHUNK] = {1};
    phasor_tensor x = {PHASOR_FLOAT32, 2, (int64_t[]){1, CHUNK}, chunk}, y;
    for (int call = 0; call < 2; call++) {
        chunk[0] = -chunk[0];
        PH_TRY(phasor_session_set_input(session, "x", &x));
        PH_TRY(phasor_session_run(session));
        PH_TRY(phasor_session_get_output(session, "y", &y));
        PH_TRY(phasor_session_set_input(session, "state", &y));
    }
    return NULL;
}

static phasor_session *open_stream(void)
{
    static const float zeros[HIDDEN];
    phasor_model *model = streaming_model(NULL);
    phasor_session *session = open_session(model);
    phasor_model_free(model);
    bind_floats(session, "state", zeros, PHASOR_INTS(1, 1, HIDDEN));
    return session;
}

static void the_counters_see_a_cold_run(void **state)
{
    (void)state;
    phasor_session *session = open_stream();
    counts seen = count_calls_of(stream_two_chunks, session);
    assert_int_not_equal(seen.allocations, 0);
    assert_int_not_equal(seen.locks, 0);
    assert_int_not_equal(seen.system_calls, 0);
    phasor_session_free(session);
}

static void a_stream_with_control_flow_is_real_time(void **state)
{
    (void)state;
    assert_real_time_once_warm(stream_two_chunks, open_stream());
}

enum { LONGEST = 48000 };

static phasor_status *run_at(phasor_session *session, const phasor_port *port, int64_t length)
{
    static const float silence[LONGEST];
    const int64_t shape[] = {1, length, 1};
    PH_TRY(phasor_session_set_input(
        session, port->name, &(phasor_tensor){PHASOR_FLOAT32, (size_t)port->rank, shape, silence}));
    return phasor_session_run(session);
}

static const phasor_port *timed_port;

static phasor_status *run_at_shorter_lengths(phasor_session *session)
{
    static uint64_t random = 1;
    for (int run = 0; run < 10; run++)
        PH_TRY(run_at(session, timed_port,
                      LONGEST - (int64_t)(random_bits(&random) % (2 * LONGEST / 3))));
    return NULL;
}

static void assert_shorter_lengths_are_real_time(phasor_model *model)
{
    phasor_session *session = open_session(model);
    timed_port = phasor_model_input(model, 0);
    assert_ok(run_at(session, timed_port, LONGEST));
    assert_real_time(run_at_shorter_lengths, session);
    phasor_model_free(model);
}

static void after_one_run_any_shorter_length_is_real_time(void **state)
{
    (void)state;
    assert_shorter_lengths_are_real_time(front_end_model(NULL));
}

static void so_it_is_in_published_networks(void **state)
{
    (void)state;
    assert_shorter_lengths_are_real_time(published_model("swift-f0", NULL));
}

static int thread_count(void)
{
    DIR *tasks = opendir("/proc/self/task");
    assert_non_null(tasks);
    int count = 0;
    for (const struct dirent *task; (task = readdir(tasks));)
        count += task->d_name[0] != '.';
    closedir(tasks);
    return count;
}

static void published_streaming_models_are_real_time_and_start_no_thread(void **state)
{
    (void)state;
    const char *names[] = {"silero-vad", "fastenhancer-t", "gtcrn",
                           "ulunas",     "dtln-1",         "firered-vad-stream"};
    int threads = thread_count();
    for (size_t i = 0; i < PH_COUNT(names); i++) {
        phasor_model *model = published_model(names[i], NULL);
        phasor_session *session = open_session(model);
        bind_silence(session, model);
        assert_real_time_once_warm(phasor_session_run, session);
        assert_int_equal(thread_count(), threads);
        phasor_model_free(model);
    }
}

static float sum_in_a_model(float a, float b, unsigned flags)
{
    phasor_builder *builder = phasor_builder_create("sum", 20);
    phasor_value *x = phasor_add_input(builder, "x", PHASOR_FLOAT32, "[]");
    phasor_add_output(
        builder, "y", PHASOR_FLOAT32, "[]",
        PHASOR_NODE(builder, "Add", x, phasor_add_input(builder, "b", PHASOR_FLOAT32, "[]")));
    phasor_model *model =
        finish_model(builder, &(phasor_options){.size = sizeof(phasor_options), .flags = flags});
    phasor_session *session = open_session(model);
    bind_floats(session, "x", &a, NULL, 0);
    bind_floats(session, "b", &b, NULL, 0);
    float sum = *(const float *)run_for_y(session).data;
    phasor_session_free(session);
    phasor_model_free(model);
    return sum;
}

static void the_floating_point_mode_is_ours_during_a_run_and_the_callers_after(void **state)
{
    (void)state;
    fesetround(FE_UPWARD);
    float nearest = sum_in_a_model(1, FLT_EPSILON / 4, 0);
    int rounding = fegetround();
    fesetround(FE_TONEAREST);
    assert_true(nearest == 1);
    assert_int_equal(rounding, FE_UPWARD);

    volatile float tiny = FLT_TRUE_MIN;
    assert_true(sum_in_a_model(tiny, tiny, 0) == 0);
    assert_true(tiny + tiny > 0);
    assert_true(sum_in_a_model(tiny, tiny, PHASOR_KEEP_DENORMALS) == 2 * tiny);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_counters_see_a_cold_run),
        cmocka_unit_test(a_stream_with_control_flow_is_real_time),
        cmocka_unit_test(after_one_run_any_shorter_length_is_real_time),
        cmocka_unit_test(so_it_is_in_published_networks),
        cmocka_unit_test(published_streaming_models_are_real_time_and_start_no_thread),
        cmocka_unit_test(the_floating_point_mode_is_ours_during_a_run_and_the_callers_after),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
