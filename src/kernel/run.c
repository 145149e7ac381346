#include "kernel/run.h"

#include "base/system.h"

static bool is_cancelled(const ph_stop *stop)
{
    return atomic_load_explicit(&stop->cancelled, memory_order_relaxed);
}

static bool has_to_stop(const ph_stop *stop)
{
    return stop && (is_cancelled(stop) || (stop->deadline > 0 && ph_now() > stop->deadline));
}

phasor_status *ph_check_stop(const ph_stop *stop)
{
    if (!has_to_stop(stop))
        return NULL;
    return ph_error(PHASOR_CANCELLED, "the run %s",
                    is_cancelled(stop) ? "was cancelled" : "passed its time limit");
}

typedef struct stoppable {
    const ph_stop *stop;
    ph_task_fn *task;
    void *context;
} stoppable;

static void run_unless_stopped(void *context, size_t task, int thread)
{
    const stoppable *work = context;
    if (!has_to_stop(work->stop))
        work->task(work->context, task, thread);
}

phasor_status *ph_run_tasks(const ph_run *run, size_t count, ph_task_fn *task, void *context)
{
    if (count == 1) {
        task(context, 0, 0);
        return NULL;
    }
    ph_pool_run(run->pool, count, run_unless_stopped, &(stoppable){run->stop, task, context});
    return ph_check_stop(run->stop);
}
