/* What a kernel gets while it runs. It allocates nothing and takes no lock. */
#ifndef PH_KERNEL_RUN_H
#define PH_KERNEL_RUN_H

#include "base/pool.h"

/* Why a run may have to stop early. */
typedef struct ph_stop {
    atomic_bool cancelled;
    double deadline; /* on ph_now's clock; 0 for none */
} ph_stop;

typedef struct ph_run {
    void *scratch; /* aligned to PH_ALIGNMENT, with whatever an earlier step left in it */
    ph_pool *pool;
    const ph_stop *stop; /* may be NULL */
    uint64_t seed, *draws;
    struct ph_queue *queue; /* the session's side of the device, if there is one */
} ph_run;

/* PHASOR_CANCELLED if the run has to stop, else NULL. */
phasor_status *ph_check_stop(const ph_stop *stop);

/* The same for a loop of short turns, of which only one in many looks. */
static inline phasor_status *ph_pace(const ph_stop *stop, int64_t turn)
{
    enum { TURNS = 1 << 12 };
    return turn % TURNS == TURNS - 1 ? ph_check_stop(stop) : NULL;
}

/* Runs the tasks on the model's threads, and gives up between two of them if the run has to stop.
 * So cut large work into tasks of 20 microseconds to a millisecond, the same for any number of
 * threads, and leave small work whole: a single task is a plain call. */
phasor_status *ph_run_tasks(const ph_run *run, size_t count, ph_task_fn *task, void *context);

/* A thread's share of scratch, given the two sizes that the kernel asked for. */
static inline void *ph_thread_scratch(const ph_run *run, uint64_t scratch_bytes,
                                      uint64_t thread_scratch_bytes, int thread)
{
    return (char *)run->scratch + ph_align(scratch_bytes) +
           (uint64_t)thread * ph_align(thread_scratch_bytes);
}

#endif
