/* Worker threads for large pieces of work. They start when first needed, and sleep when idle. */
#ifndef PH_BASE_POOL_H
#define PH_BASE_POOL_H

#include "base/heap.h"

enum { PH_MAX_THREADS = 256 };

/* NULL is a pool of one thread, the caller's. */
typedef struct ph_pool ph_pool;

/* `threads` counts the caller; 0 and 1 give NULL. */
phasor_status *ph_pool_create(ph_heap *heap, int threads, ph_pool **pool);
void ph_pool_free(ph_pool *pool);
int ph_pool_threads(const ph_pool *pool);

/* `thread` is below ph_pool_threads, and picks a share of scratch memory. */
typedef void ph_task_fn(void *context, size_t task, int thread);

/* Runs tasks 0 to count - 1 in the caller's floating-point mode, and returns when all are done. If
 * another caller has the workers, or after a fork, the caller runs them all as thread 0. */
void ph_pool_run(ph_pool *pool, size_t count, ph_task_fn *task, void *context);
/* The same for a few long tasks. If the workers cannot be had, it runs none, and says so. */
bool ph_pool_run_at_once(ph_pool *pool, size_t count, ph_task_fn *task, void *context);
/* Says that a run is over, so that the workers stop looking out for its next step. */
void ph_pool_rest(ph_pool *pool);

#endif
