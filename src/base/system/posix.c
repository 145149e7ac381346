/* The machine and its threads. */
#include "base/system.h"

#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

double ph_now(void)
{
    struct timespec now;
    (void)clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

void ph_random_bytes(void *bytes, size_t size)
{
    (void)!getentropy(bytes, size);
}

void *ph_aligned_malloc(size_t alignment, size_t size)
{
    void *memory;
    return posix_memalign(&memory, alignment, size) == 0 ? memory : NULL;
}

void ph_aligned_free(void *memory)
{
    free(memory);
}

void ph_call_once(ph_once *once, void (*function)(void))
{
    pthread_once(once, function);
}

void ph_mutex_init(ph_mutex *mutex)
{
    pthread_mutex_init(mutex, NULL);
}

void ph_mutex_destroy(ph_mutex *mutex)
{
    pthread_mutex_destroy(mutex);
}

void ph_mutex_lock(ph_mutex *mutex)
{
    pthread_mutex_lock(mutex);
}

bool ph_mutex_try(ph_mutex *mutex)
{
    return pthread_mutex_trylock(mutex) == 0;
}

void ph_mutex_unlock(ph_mutex *mutex)
{
    pthread_mutex_unlock(mutex);
}

void ph_condition_init(ph_condition *condition)
{
    pthread_cond_init(condition, NULL);
}

void ph_condition_destroy(ph_condition *condition)
{
    pthread_cond_destroy(condition);
}

void ph_condition_wait(ph_condition *condition, ph_mutex *mutex)
{
    pthread_cond_wait(condition, mutex);
}

void ph_condition_wake_all(ph_condition *condition)
{
    pthread_cond_broadcast(condition);
}

bool ph_thread_start(ph_thread_handle *thread, void *(*function)(void *), void *argument)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    pthread_t detached;
    const bool has_started = !pthread_create(thread ? thread : &detached, NULL, function, argument);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (has_started && !thread)
        pthread_detach(detached);
    return has_started;
}

void ph_thread_join(ph_thread_handle thread)
{
    pthread_join(thread, NULL);
}

void ph_yield(void)
{
    sched_yield();
}

void ph_sleep(double seconds)
{
    const time_t whole = (time_t)seconds;
    const struct timespec span = {.tv_sec = whole,
                                  .tv_nsec = (long)(1e9 * (seconds - (double)whole))};
    (void)nanosleep(&span, NULL);
}

uintptr_t ph_thread_id(void)
{
    return (uintptr_t)pthread_self();
}

int ph_process_id(void)
{
    return getpid();
}
