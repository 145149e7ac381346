/* A session's side of the device. Kernel objects are here too, since they hold their arguments. */
#ifndef PH_OPENCL_QUEUE_H
#define PH_OPENCL_QUEUE_H

#include "providers/opencl/memory.h"

/* What a kernel found wrong with its input. prelude.cl writes it. */
typedef struct ph_cl_fault {
    cl_int reporter; /* from 1; 0 for no fault */
    cl_int unused;
    cl_long values[2];
} ph_cl_fault;

/* A step in flight that may report one. */
typedef struct ph_cl_reporter {
    phasor_status *(*explain)(int64_t first, int64_t second);
    const ph_node *node;
} ph_cl_reporter;

enum { PH_CL_REPORTERS = 32 };

/* A buffer of the caller's. */
typedef struct ph_cl_loan {
    cl_mem buffer;
    cl_mem whole; /* of which it is a part, `origin` bytes in */
    size_t origin;
    ph_cl_block own; /* for when the session needs a copy */
} ph_cl_loan;

typedef struct ph_cl_queue {
    ph_queue base;
    ph_heap *heap;
    cl_command_queue commands;
    bool is_busy;
    double backlog; /* operations enqueued since the last wait */

    ph_block pages; /* of the arena, a ph_cl_block each */
    ph_block loans; /* by the numbers that addresses hold */
    ph_cl_block scratch;

    ph_block kernels; /* a hash table */
    size_t kernel_count;

    ph_cl_block fault;
    ph_cl_reporter reporters[PH_CL_REPORTERS];
    int reporter_count;
} ph_cl_queue;

static inline const ph_cl_device *ph_cl_queue_device(const ph_cl_queue *queue)
{
    return (const ph_cl_device *)queue->base.device;
}

phasor_status *ph_cl_queue_create(ph_cl_device *device, ph_heap *heap, ph_cl_queue **queue);
/* Takes NULL. */
void ph_cl_queue_free(ph_cl_queue *queue);
/* Gives back all that a run can make again. */
void ph_cl_queue_trim(ph_cl_queue *queue);
phasor_status *ph_cl_queue_use(ph_cl_queue *queue, cl_command_queue commands);

/* Makes the addresses of buffer `number` > 0 mean the loan's. */
phasor_status *ph_cl_lend(ph_cl_queue *queue, size_t number, ph_cl_loan loan);

typedef struct ph_cl_place {
    cl_mem buffer;
    cl_ulong offset;
} ph_cl_place;

/* No buffer, for what is not a device address. */
ph_cl_place ph_cl_locate(const ph_cl_queue *queue, const void *address);
phasor_status *ph_cl_kernel_of(ph_cl_queue *queue, const ph_cl_function *function,
                               cl_kernel *kernel);
/* Gives the number under which the step reports to queue->fault. */
phasor_status *ph_cl_add_reporter(ph_cl_queue *queue, ph_cl_reporter reporter, cl_int *number);

/* For ph_device. */
ph_kernel ph_cl_prepare_transfer(ph_planning *planning, ph_transfer transfer, size_t bytes);
phasor_status *ph_cl_reserve_arena(ph_queue *base, size_t bytes);
phasor_status *ph_cl_finish(ph_queue *base);

#endif
