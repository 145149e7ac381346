/* A provider with memory of its own. It takes from the CPU the steps that it can compute, and runs
 * them in order, behind the caller's back. */
#ifndef PH_KERNEL_DEVICE_H
#define PH_KERNEL_DEVICE_H

#include "kernel/provider.h"

typedef struct ph_device ph_device;

/* A session's side of the device: its memory there, and its work in flight. */
typedef struct ph_queue {
    ph_device *device;
} ph_queue;

typedef enum ph_transfer {
    PH_DOWNLOAD,
    PH_UPLOAD,
    PH_LAZY_UPLOAD /* of memory that stays as it is until the queue is finished */
} ph_transfer;

struct ph_device {
    const char *name;
    /* The arena comes in pages of this size, and no tensor may lie in two. */
    uint64_t page_bytes;

    bool (*runs)(const ph_planning *planning, const ph_bound_step *step);
    /* As in ph_kernel_family. A kernel keeps its own copies of the constants that it reads. */
    bool (*takes_view)(const ph_planning *planning, const ph_bound_step *step, int operand,
                       const ph_array *view);
    ph_kernel (*prepare)(ph_planning *planning, const ph_bound_step *step);
    /* From operand 0 to operand 1. */
    ph_kernel (*prepare_transfer)(ph_planning *planning, ph_transfer transfer, uint64_t bytes);

    phasor_status *(*reserve_arena)(ph_queue *queue, uint64_t bytes);
    /* Waits for the work in flight, and reports its first failure. */
    phasor_status *(*finish)(ph_queue *queue);
};

/* Even after a failure, the device must be done with the host's memory. Returns `status` if there
 * is one. */
static inline phasor_status *ph_finish_queue(ph_queue *queue, phasor_status *status)
{
    phasor_status *later = queue->device->finish(queue);
    if (status)
        phasor_status_free(later);
    return status ? status : later;
}

/* Operands on the device are addresses too: an offset in the arena or in a caller's buffer, under a
 * tag that no pointer of a 64-bit process bears. */
#define PH_DEVICE_TAG ((uint64_t)1 << 63 | (uint64_t)1 << 55)
enum { PH_DEVICE_OFFSET_BITS = 40, PH_DEVICE_BUFFERS = 1 << 15, PH_DEVICE_ARENA = 0 };

static inline uintptr_t ph_device_address(size_t buffer, size_t offset)
{
    return (uintptr_t)(PH_DEVICE_TAG + ((uint64_t)buffer << PH_DEVICE_OFFSET_BITS) + offset);
}

static inline bool ph_is_device_address(const void *address)
{
    return ((uintptr_t)address & PH_DEVICE_TAG) == PH_DEVICE_TAG;
}

static inline size_t ph_device_buffer(const void *address)
{
    return (size_t)(((uintptr_t)address - PH_DEVICE_TAG) >> PH_DEVICE_OFFSET_BITS);
}

static inline size_t ph_device_offset(const void *address)
{
    return (size_t)((uintptr_t)address & (((uint64_t)1 << PH_DEVICE_OFFSET_BITS) - 1));
}

#endif
