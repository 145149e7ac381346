#include "base/lock.h"

/* Makes the mutex anew on its first use in each process. Fork handlers would be global state. */
static void adopt(ph_lock *lock)
{
    int self = ph_process_id();
    for (int seen; (seen = atomic_load(&lock->process)) != self;) {
        if (seen == -self) {
            ph_yield();
        } else if (atomic_compare_exchange_strong(&lock->process, &seen, -self)) {
            ph_mutex_init(&lock->mutex);
            atomic_store(&lock->holder, 0);
            lock->depth = 0;
            atomic_store(&lock->process, self);
        }
    }
}

/* By turns, since not every system has a mutex with a time limit. */
static bool wait_briefly(ph_mutex *mutex)
{
    const double patience = 2e-3, turn = 50e-6;
    if (ph_mutex_try(mutex))
        return true;
    for (const double end = ph_now() + patience; ph_now() < end;) {
        ph_sleep(turn);
        if (ph_mutex_try(mutex))
            return true;
    }
    return false;
}

static bool take(ph_lock *lock, bool is_patient)
{
    const uintptr_t self = ph_thread_id();
    adopt(lock);
    if (atomic_load(&lock->holder) != self) {
        if (is_patient)
            ph_mutex_lock(&lock->mutex);
        else if (!wait_briefly(&lock->mutex))
            return false;
        atomic_store(&lock->holder, self);
    }
    lock->depth++;
    return true;
}

bool ph_lock_try(ph_lock *lock)
{
    return take(lock, false);
}

void ph_lock_take(ph_lock *lock)
{
    (void)take(lock, true);
}

void ph_lock_give(ph_lock *lock)
{
    if (--lock->depth > 0)
        return;
    atomic_store(&lock->holder, 0);
    ph_mutex_unlock(&lock->mutex);
}
