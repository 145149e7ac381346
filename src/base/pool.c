#include "base/pool.h"

#include <pthread.h>
#include <signal.h>
#include <stdalign.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/cpu.h"

/* Waking a thread costs about this much, so a thread looks out for that long before it sleeps. */
static const double PATIENCE_SECONDS = 50e-6;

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
    pthread_t thread;
    int index;
} worker;

struct ph_pool {
    ph_heap *heap;
    pid_t process;
    atomic_flag taken;
    pthread_mutex_t mutex;
    pthread_cond_t job_posted, job_left;
    job *job;             /* NULL once no further worker may join */
    atomic_uint postings; /* changes with every job, and to stop */
    atomic_uint helping;  /* workers inside the job */
    bool stopping;
    int worker_count;
    worker workers[];
};

/* Each thread starts on a run of neighbouring tasks. So it reads memory in order, and from step to
 * step meets the part that is in its own cache. */
static void deal_tasks(ph_pool *pool, size_t count)
{
    size_t threads = (size_t)pool->worker_count, end = 0;
    for (size_t i = 0; i < threads; i++) {
        atomic_store_explicit(&pool->workers[i].next_task, end, memory_order_relaxed);
        end += count / threads + (i < count % threads);
        pool->workers[i].end_task = end;
    }
}

/* Its own, and then what the others have left. */
static void take_tasks(ph_pool *pool, const job *work, int thread)
{
    for (int i = 0; i < pool->worker_count; i++) {
        worker *owner = &pool->workers[(thread + i) % pool->worker_count];
        for (size_t task; (task = atomic_fetch_add(&owner->next_task, 1)) < owner->end_task;)
            work->task(work->context, task, thread);
    }
}

static void wait_briefly(const atomic_uint *word, unsigned value, bool until_equal)
{
    double deadline = ph_now() + PATIENCE_SECONDS;
    while ((atomic_load(word) == value) != until_equal && ph_now() < deadline)
        continue;
}

static void *serve(void *argument)
{
    const worker *self = argument;
    ph_pool *pool = self->pool;
    for (unsigned seen = 0;;) {
        wait_briefly(&pool->postings, seen, false);
        pthread_mutex_lock(&pool->mutex);
        while (atomic_load(&pool->postings) == seen)
            pthread_cond_wait(&pool->job_posted, &pool->mutex);
        seen = atomic_load(&pool->postings);
        job *work = pool->job;
        bool stopping = pool->stopping;
        if (work)
            atomic_fetch_add(&pool->helping, 1);
        pthread_mutex_unlock(&pool->mutex);
        if (stopping)
            return NULL;
        if (!work)
            continue;

        ph_float_mode_set(work->mode);
        take_tasks(pool, work, self->index);
        pthread_mutex_lock(&pool->mutex);
        if (atomic_fetch_sub(&pool->helping, 1) == 1)
            pthread_cond_signal(&pool->job_left);
        pthread_mutex_unlock(&pool->mutex);
    }
}

static void post(ph_pool *pool, job *work)
{
    pthread_mutex_lock(&pool->mutex);
    pool->job = work;
    pool->stopping = !work;
    atomic_fetch_add(&pool->postings, 1);
    pthread_mutex_unlock(&pool->mutex);
    pthread_cond_broadcast(&pool->job_posted);
}

static void withdraw(ph_pool *pool)
{
    wait_briefly(&pool->helping, 0, true);
    pthread_mutex_lock(&pool->mutex);
    pool->job = NULL;
    while (atomic_load(&pool->helping))
        pthread_cond_wait(&pool->job_left, &pool->mutex);
    pthread_mutex_unlock(&pool->mutex);
}

void ph_pool_run(ph_pool *pool, size_t count, ph_task_fn *task, void *context)
{
    if (!pool || count < 2 || pool->process != getpid() || atomic_flag_test_and_set(&pool->taken)) {
        for (size_t i = 0; i < count; i++)
            task(context, i, 0);
        return;
    }
    job work = {.task = task, .context = context, .mode = ph_float_mode_get()};
    deal_tasks(pool, count);
    post(pool, &work);
    take_tasks(pool, &work, 0);
    withdraw(pool);
    atomic_flag_clear(&pool->taken);
}

/* Workers block every signal, so that the host's handlers run on the host's threads. */
static int start_workers(ph_pool *pool, int count)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = 0;
    while (!error && pool->worker_count < count) {
        worker *added = &pool->workers[pool->worker_count];
        *added = (worker){.pool = pool, .index = pool->worker_count};
        error = pthread_create(&added->thread, NULL, serve, added);
        pool->worker_count += !error;
    }
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return error;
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
    made->process = getpid();
    made->worker_count = 1;
    atomic_flag_clear(&made->taken);
    pthread_mutex_init(&made->mutex, NULL);
    pthread_cond_init(&made->job_posted, NULL);
    pthread_cond_init(&made->job_left, NULL);
    if (start_workers(made, threads)) {
        ph_pool_free(made);
        return ph_error(PHASOR_OUT_OF_MEMORY, "the system would not start %d threads", threads);
    }
    *pool = made;
    return NULL;
}

void ph_pool_free(ph_pool *pool)
{
    if (!pool)
        return;
    /* A forked child has no workers to stop, and its copy of the mutex may be held. */
    if (pool->process == getpid()) {
        post(pool, NULL);
        for (int i = 1; i < pool->worker_count; i++)
            pthread_join(pool->workers[i].thread, NULL);
        pthread_cond_destroy(&pool->job_left);
        pthread_cond_destroy(&pool->job_posted);
        pthread_mutex_destroy(&pool->mutex);
    }
    ph_free(pool->heap, pool);
}

int ph_pool_threads(const ph_pool *pool)
{
    return pool ? pool->worker_count : 1;
}
