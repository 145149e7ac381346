#include "base/lock.h"

#include <sched.h>
#include <time.h>
#include <unistd.h>

enum { PATIENCE_NANOSECONDS = 2000000, SECOND = 1000000000 };

/* Makes the mutex anew on its first use in each process. Fork handlers would be global state. */
static void adopt(ph_lock *lock)
{
    int self = getpid();
    for (int seen; (seen = atomic_load(&lock->process)) != self;) {
        if (seen == -self) {
            sched_yield();
        } else if (atomic_compare_exchange_strong(&lock->process, &seen, -self)) {
            pthread_mutex_init(&lock->mutex, NULL);
            atomic_store(&lock->holder, 0);
            lock->depth = 0;
            atomic_store(&lock->process, self);
        }
    }
}

static bool wait_briefly(pthread_mutex_t *mutex)
{
    if (pthread_mutex_trylock(mutex) == 0)
        return true;
    struct timespec until;
    (void)clock_gettime(CLOCK_REALTIME, &until);
    until.tv_nsec += PATIENCE_NANOSECONDS;
    until.tv_sec += until.tv_nsec / SECOND;
    until.tv_nsec %= SECOND;
    return pthread_mutex_timedlock(mutex, &until) == 0;
}

bool ph_lock_try(ph_lock *lock)
{
    uintptr_t self = (uintptr_t)pthread_self();
    adopt(lock);
    if (atomic_load(&lock->holder) != self && !wait_briefly(&lock->mutex))
        return false;
    atomic_store(&lock->holder, self);
    lock->depth++;
    return true;
}

void ph_lock_take(ph_lock *lock)
{
    while (!ph_lock_try(lock))
        continue;
}

void ph_lock_give(ph_lock *lock)
{
    if (--lock->depth > 0)
        return;
    atomic_store(&lock->holder, 0);
    pthread_mutex_unlock(&lock->mutex);
}
