/* A lock that its holder may take again, and that a forked child finds free.
 *
 * The child inherits whatever the holder was doing at that instant. So each change under the lock
 * must be complete before ph_publish and the one store that makes it reachable. */
#ifndef PH_BASE_LOCK_H
#define PH_BASE_LOCK_H

#include <stdatomic.h>

#include "base/system.h"

/* Zero is a free lock, and it needs no release. */
typedef struct ph_lock {
    atomic_int process; /* that made the mutex; negated while it does */
    ph_mutex mutex;
    atomic_uintptr_t holder;
    int depth;
} ph_lock;

void ph_lock_take(ph_lock *lock);
/* Gives up after a few milliseconds. */
bool ph_lock_try(ph_lock *lock);
void ph_lock_give(ph_lock *lock);

static inline void ph_publish(void)
{
    atomic_signal_fence(memory_order_seq_cst);
}

#endif
