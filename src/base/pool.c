#include "base/pool.h"

#include <stdalign.h>

#include "base/cpu.h"
#include "base/system.h"

/* Waking a thread costs about as much as the first. So it looks out that long before it sleeps, or
 * as long as the second while a run goes on; and it is not woken for less work than the third. */
static const double PATIENCE_SECONDS = 50e-6, VIGIL_SECONDS = 1e-3, WORTHY_SECONDS = 400e-6;
enum { WORTHY_TASKS = 24 };

typedef struct job {
    ph_task_fn *task;
    void *context;
    ph_float_mode mode;
} job;

/* The first is the caller, and has no thread of ours. */
typedef struct worker {
    alignas(PH_ALIGNMENT) atomic_size_t next_task;
    size_t end_task;
    ph_pool *pool;
    ph_thread_handle thread;
    int index;
} worker;

struct ph_pool {
    ph_heap *heap;
    int process;
    atomic_flag taken;
    int threads, started; /* both count the caller */
    double unshared;      /* the seconds of this run that workers could have helped with */
    ph_mutex mutex;
    ph_condition job_posted, job_left;
    alignas(PH_ALIGNMENT) _Atomic(job *) job; /* NULL once no further worker may join */
    atomic_uint postings;                     /* changes with every job, and to stop */
    atomic_uint helping, awake;               /* workers inside the job, and not asleep */
    atomic_bool is_running, caller_sleeps, stopping;
    worker workers[];
};

/* Each thread starts on a run of neighbouring tasks. So it reads memory in order, and from step to
 * step meets the part that is in its own cache. */
static void deal_tasks(ph_pool *pool, size_t first, size_t count)
{
    size_t threads = (size_t)pool->threads, end = first;
    for (size_t i = 0; i < threads; i++) {
        atomic_store_explicit(&pool->workers[i].next_task, end, memory_order_relaxed);
        end += count / threads + (i < count % threads);
        pool->workers[i].end_task = end;
    }
}

/* Its own, and then what the others have left. */
static void take_tasks(ph_pool *pool, const job *work, int thread)
{
    for (int i = 0; i < pool->threads; i++) {
        worker *owner = &pool->workers[(thread + i) % pool->threads];
        for (size_t task; atomic_load(&owner->next_task) < owner->end_task &&
                          (task = atomic_fetch_add(&owner->next_task, 1)) < owner->end_task;)
            work->task(work->context, task, thread);
    }
}

/* False if it is time to sleep instead. */
static bool look_out(const ph_pool *pool, const atomic_uint *word, unsigned value, bool until_equal)
{
    for (const double start = ph_now(); (atomic_load(word) == value) != until_equal;) {
        const double waited = ph_now() - start;
        if (waited < PATIENCE_SECONDS)
            continue;
        if (waited > VIGIL_SECONDS || !atomic_load(&pool->is_running))
            return false;
        ph_yield();
    }
    return true;
}

/* Taking the mutex first keeps this from falling between a sleeper's test and its sleep. */
static void wake(ph_pool *pool, ph_condition *sleepers)
{
    ph_mutex_lock(&pool->mutex);
    ph_mutex_unlock(&pool->mutex);
    ph_condition_wake_all(sleepers);
}

static void await_posting(ph_pool *pool, unsigned seen)
{
    if (look_out(pool, &pool->postings, seen, false))
        return;
    ph_mutex_lock(&pool->mutex);
    atomic_fetch_sub(&pool->awake, 1);
    while (atomic_load(&pool->postings) == seen)
        ph_condition_wait(&pool->job_posted, &pool->mutex);
    atomic_fetch_add(&pool->awake, 1);
    ph_mutex_unlock(&pool->mutex);
}

static void *serve(void *argument)
{
    const worker *self = argument;
    ph_pool *pool = self->pool;
    atomic_fetch_add(&pool->awake, 1);
    for (;;) {
        const unsigned seen = atomic_load(&pool->postings);
        if (atomic_load(&pool->stopping))
            return NULL;
        atomic_fetch_add(&pool->helping, 1);
        const job *work = atomic_load(&pool->job);
        if (work) {
            ph_float_mode_set(work->mode);
            take_tasks(pool, work, self->index);
        }
        if (atomic_fetch_sub(&pool->helping, 1) == 1 && atomic_load(&pool->caller_sleeps))
            wake(pool, &pool->job_left);
        await_posting(pool, seen);
    }
}

/* If the system refuses one, the others take its tasks. */
static void start_workers(ph_pool *pool)
{
    for (; pool->started < pool->threads; pool->started++) {
        worker *added = &pool->workers[pool->started];
        added->pool = pool;
        added->index = pool->started;
        if (!ph_thread_start(&added->thread, serve, added))
            break;
    }
}

static void post(ph_pool *pool, job *work)
{
    atomic_store(&pool->job, work);
    atomic_fetch_add(&pool->postings, 1);
    if (atomic_load(&pool->awake) + 1 < (unsigned)pool->started)
        wake(pool, &pool->job_posted);
}

static void withdraw(ph_pool *pool)
{
    atomic_store(&pool->job, NULL);
    if (look_out(pool, &pool->helping, 0, true))
        return;
    ph_mutex_lock(&pool->mutex);
    atomic_store(&pool->caller_sleeps, true);
    while (atomic_load(&pool->helping))
        ph_condition_wait(&pool->job_left, &pool->mutex);
    atomic_store(&pool->caller_sleeps, false);
    ph_mutex_unlock(&pool->mutex);
}

/* Times the first task, to see whether the others are worth waking a thread for. */
static bool is_worth_waking(ph_pool *pool, const job *work, size_t count)
{
    const double start = ph_now();
    work->task(work->context, 0, 0);
    pool->unshared += (ph_now() - start) * (double)(count - 1);
    return pool->unshared > WORTHY_SECONDS;
}

static bool take_pool(ph_pool *pool)
{
    if (!pool || pool->process != ph_process_id() || atomic_flag_test_and_set(&pool->taken))
        return false;
    if (!atomic_exchange(&pool->is_running, true))
        pool->unshared = 0;
    return true;
}

static void share(ph_pool *pool, job *work, size_t first, size_t end)
{
    work->mode = ph_float_mode_get();
    deal_tasks(pool, first, end - first);
    post(pool, work);
    if (pool->started == 1)
        start_workers(pool);
    take_tasks(pool, work, 0);
    withdraw(pool);
}

void ph_pool_run(ph_pool *pool, size_t count, ph_task_fn *task, void *context)
{
    size_t first = 0;
    if (count > 1 && take_pool(pool)) {
        job work = {.task = task, .context = context};
        first = count < WORTHY_TASKS && !atomic_load(&pool->awake);
        if (!first || is_worth_waking(pool, &work, count)) {
            share(pool, &work, first, count);
            first = count;
        }
        atomic_flag_clear(&pool->taken);
    }
    for (size_t i = first; i < count; i++)
        task(context, i, 0);
}

bool ph_pool_run_at_once(ph_pool *pool, size_t count, ph_task_fn *task, void *context)
{
    if (!take_pool(pool))
        return false;
    share(pool, &(job){.task = task, .context = context}, 0, count);
    atomic_flag_clear(&pool->taken);
    return true;
}

void ph_pool_rest(ph_pool *pool)
{
    if (pool && atomic_load(&pool->is_running))
        atomic_store(&pool->is_running, false);
}

phasor_status *ph_pool_create(ph_heap *heap, int threads, ph_pool **pool)
{
    *pool = NULL;
    if (threads < 0 || threads > PH_MAX_THREADS)
        return ph_error(PHASOR_INVALID_ARGUMENT, "threads is %d, but must be from 1 to %d", threads,
                        PH_MAX_THREADS);
    if (threads <= 1)
        return NULL;
    size_t size = sizeof(ph_pool) + (size_t)threads * sizeof(worker);
    ph_pool *made = ph_alloc_zeroed(heap, size);
    if (!made)
        return ph_out_of_memory(heap, size);
    made->heap = heap;
    made->process = ph_process_id();
    made->threads = threads;
    made->started = 1;
    atomic_flag_clear(&made->taken);
    ph_mutex_init(&made->mutex);
    ph_condition_init(&made->job_posted);
    ph_condition_init(&made->job_left);
    *pool = made;
    return NULL;
}

void ph_pool_free(ph_pool *pool)
{
    if (!pool)
        return;
    /* A forked child has no workers to stop, and its copy of the mutex may be held. */
    if (pool->process == ph_process_id()) {
        atomic_store(&pool->stopping, true);
        post(pool, NULL);
        for (int i = 1; i < pool->started; i++)
            ph_thread_join(pool->workers[i].thread);
        ph_condition_destroy(&pool->job_left);
        ph_condition_destroy(&pool->job_posted);
        ph_mutex_destroy(&pool->mutex);
    }
    ph_free(pool->heap, pool);
}

int ph_pool_threads(const ph_pool *pool)
{
    return pool ? pool->threads : 1;
}
