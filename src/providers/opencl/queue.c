#include "providers/opencl/queue.h"

#include <string.h>

#include "providers/opencl/program.h"

/* Grows an array, with the new items zero. */
static phasor_status *reserve_zeroed(ph_block *array, ph_heap *heap, size_t bytes)
{
    size_t before = array->capacity;
    PH_TRY(ph_block_reserve(array, heap, bytes, before));
    memset((char *)array->data + before, 0, array->capacity - before);
    return NULL;
}

/* ---- Kernel objects ---- */

typedef struct known_kernel {
    ph_hash key;
    cl_kernel kernel;
} known_kernel;

/* A full table starts afresh, since each kernel keeps alive a program that no plan may need. */
enum { KERNEL_PLACES = 512, MOST_KERNELS = 400 };

static void forget_kernels(ph_cl_queue *queue)
{
    const known_kernel *known = queue->kernels.data;
    for (size_t i = 0; known && i < KERNEL_PLACES; i++)
        if (known[i].kernel)
            (void)ph_cl.ReleaseKernel(known[i].kernel);
    ph_block_release(&queue->kernels, queue->heap);
    queue->kernel_count = 0;
}

phasor_status *ph_cl_kernel_of(ph_cl_queue *queue, const ph_cl_function *function,
                               cl_kernel *kernel)
{
    if (queue->kernel_count == MOST_KERNELS)
        forget_kernels(queue);
    PH_TRY(reserve_zeroed(&queue->kernels, queue->heap, KERNEL_PLACES * sizeof(known_kernel)));
    known_kernel *known = queue->kernels.data;
    size_t i = function->key.low % KERNEL_PLACES;
    while (known[i].kernel && !ph_hash_equal(known[i].key, function->key))
        i = (i + 1) % KERNEL_PLACES;
    if (!known[i].kernel) {
        cl_int error;
        cl_kernel made = ph_cl.CreateKernel(function->program, function->name, &error);
        PH_TRY(ph_cl_status("clCreateKernel", error));
        known[i] = (known_kernel){function->key, made};
        queue->kernel_count++;
    }
    *kernel = known[i].kernel;
    return NULL;
}

/* ---- Memory ---- */

phasor_status *ph_cl_reserve_arena(ph_queue *base, size_t bytes)
{
    ph_cl_queue *queue = (ph_cl_queue *)base;
    const ph_cl_device *device = ph_cl_queue_device(queue);
    if (bytes > device->facts.listed.memory_bytes || bytes >> PH_DEVICE_OFFSET_BITS)
        return ph_error(PHASOR_OUT_OF_MEMORY, "the plan needs %zu bytes, more than '%s' has", bytes,
                        device->facts.name);
    int64_t page = (int64_t)base->device->page_bytes, count = ph_ceil_div((int64_t)bytes, page);
    PH_TRY(reserve_zeroed(&queue->pages, queue->heap, (size_t)count * sizeof(ph_cl_block)));
    for (int64_t i = 0; i < count; i++)
        PH_TRY(ph_cl_block_reserve((ph_cl_block *)queue->pages.data + i, device, queue->heap,
                                   (size_t)ph_min(page, (int64_t)bytes - i * page)));
    return NULL;
}

phasor_status *ph_cl_lend(ph_cl_queue *queue, size_t number, ph_cl_loan loan)
{
    if (number >= PH_DEVICE_BUFFERS)
        return ph_error(PHASOR_LIMIT_EXCEEDED, "the model has too many inputs and outputs");
    PH_TRY(reserve_zeroed(&queue->loans, queue->heap, (number + 1) * sizeof loan));
    ph_cl_loan *place = (ph_cl_loan *)queue->loans.data + number;
    loan.own = place->own;
    *place = loan;
    return NULL;
}

ph_cl_place ph_cl_locate(const ph_cl_queue *queue, const void *address)
{
    if (!ph_is_device_address(address))
        return (ph_cl_place){0};
    size_t number = ph_device_buffer(address), offset = ph_device_offset(address);
    if (number != PH_DEVICE_ARENA)
        return (ph_cl_place){((const ph_cl_loan *)queue->loans.data)[number].buffer, offset};
    size_t page = queue->base.device->page_bytes;
    return (ph_cl_place){((const ph_cl_block *)queue->pages.data)[offset / page].buffer,
                         offset % page};
}

/* ---- Waiting, and faults ---- */

phasor_status *ph_cl_add_reporter(ph_cl_queue *queue, ph_cl_reporter reporter, cl_int *number)
{
    static const ph_cl_fault none;
    if (queue->reporter_count == PH_CL_REPORTERS)
        PH_TRY(ph_cl_finish(&queue->base));
    PH_TRY(ph_cl_block_reserve(&queue->fault, ph_cl_queue_device(queue), queue->heap, sizeof none));
    queue->is_busy = true;
    if (queue->reporter_count == 0)
        PH_TRY(PH_CL(EnqueueWriteBuffer, queue->commands, queue->fault.buffer, CL_FALSE, 0,
                     sizeof none, &none, 0, NULL, NULL));
    queue->reporters[queue->reporter_count] = reporter;
    *number = ++queue->reporter_count;
    return NULL;
}

phasor_status *ph_cl_finish(ph_queue *base)
{
    ph_cl_queue *queue = (ph_cl_queue *)base;
    if (!queue->is_busy)
        return NULL;
    int reporters = queue->reporter_count;
    queue->is_busy = false;
    queue->backlog = 0;
    queue->reporter_count = 0;

    /* Whatever fails, the device must be done with the host's memory when this returns. */
    ph_cl_fault fault = {0};
    cl_int error = reporters
                       ? ph_cl.EnqueueReadBuffer(queue->commands, queue->fault.buffer, CL_TRUE, 0,
                                                 sizeof fault, &fault, 0, NULL, NULL)
                       : CL_SUCCESS;
    PH_TRY(PH_CL(Finish, queue->commands));
    PH_TRY(ph_cl_status("clEnqueueReadBuffer", error));
    if (fault.reporter < 1 || fault.reporter > reporters)
        return NULL;
    const ph_cl_reporter *reporter = &queue->reporters[fault.reporter - 1];
    phasor_status *status = reporter->explain(fault.values[0], fault.values[1]);
    return reporter->node ? ph_error_prefix(status, "%s", ph_node_text(reporter->node).text)
                          : status;
}

/* ---- Transfers ---- */

typedef struct transfer_state {
    ph_transfer kind;
    size_t bytes;
} transfer_state;

static phasor_status *run_transfer(const void *state, void *const *operands, const ph_run *run)
{
    const transfer_state *transfer = state;
    ph_cl_queue *queue = (ph_cl_queue *)run->queue;
    queue->is_busy = true;
    if (transfer->kind != PH_DOWNLOAD) {
        ph_cl_place to = ph_cl_locate(queue, operands[1]);
        return PH_CL(EnqueueWriteBuffer, queue->commands, to.buffer, transfer->kind == PH_UPLOAD,
                     to.offset, transfer->bytes, operands[0], 0, NULL, NULL);
    }
    ph_cl_place from = ph_cl_locate(queue, operands[0]);
    PH_TRY(PH_CL(EnqueueReadBuffer, queue->commands, from.buffer, CL_TRUE, from.offset,
                 transfer->bytes, operands[1], 0, NULL, NULL));
    queue->backlog = 0;
    /* The CPU must not go on with the result of a step that failed. */
    return queue->reporter_count ? ph_cl_finish(&queue->base) : NULL;
}

ph_kernel ph_cl_prepare_transfer(ph_planning *planning, ph_transfer transfer, size_t bytes)
{
    transfer_state state = {transfer, bytes};
    return (ph_kernel){.name = transfer == PH_DOWNLOAD ? "download" : "upload",
                       .run = run_transfer,
                       .state = ph_region_copy(planning->plan, &state, sizeof state)};
}

/* ---- Life ---- */

phasor_status *ph_cl_queue_use(ph_cl_queue *queue, cl_command_queue commands)
{
    const ph_cl_device *device = ph_cl_queue_device(queue);
    cl_device_id id = NULL;
    cl_context context = NULL;
    PH_TRY(ph_cl_inspect_queue(commands, &id, &context));
    if (id != device->facts.id || context != device->context)
        return ph_error(PHASOR_INVALID_ARGUMENT,
                        "the OpenCL queue belongs to another device or context than the model");
    PH_TRY(PH_CL(RetainCommandQueue, commands));
    if (queue->commands)
        (void)ph_cl.ReleaseCommandQueue(queue->commands);
    queue->commands = commands;
    return NULL;
}

static phasor_status *open_commands(ph_cl_queue *queue, const ph_cl_device *device)
{
    if (device->host_queue)
        return ph_cl_queue_use(queue, device->host_queue);
    cl_int error;
    queue->commands = ph_cl.CreateCommandQueue(device->context, device->facts.id, 0, &error);
    return ph_cl_status("clCreateCommandQueue", error);
}

phasor_status *ph_cl_queue_create(ph_cl_device *device, ph_heap *heap, ph_cl_queue **queue)
{
    ph_cl_queue *made = ph_alloc_zeroed(heap, sizeof *made);
    if (!made)
        return ph_out_of_memory(heap, sizeof *made);
    made->base.device = &device->base;
    made->heap = heap;
    phasor_status *status = open_commands(made, device);
    if (status)
        ph_cl_queue_free(made);
    else
        *queue = made;
    return status;
}

void ph_cl_queue_trim(ph_cl_queue *queue)
{
    for (size_t i = 0; i < queue->pages.capacity / sizeof(ph_cl_block); i++)
        ph_cl_block_release((ph_cl_block *)queue->pages.data + i, queue->heap);
    for (size_t i = 0; i < queue->loans.capacity / sizeof(ph_cl_loan); i++)
        ph_cl_block_release(&((ph_cl_loan *)queue->loans.data)[i].own, queue->heap);
    ph_block_release(&queue->pages, queue->heap);
    ph_cl_block_release(&queue->scratch, queue->heap);
    ph_cl_block_release(&queue->fault, queue->heap);
    forget_kernels(queue);
}

void ph_cl_queue_free(ph_cl_queue *queue)
{
    if (!queue)
        return;
    ph_cl_queue_trim(queue);
    ph_block_release(&queue->loans, queue->heap);
    if (queue->commands)
        (void)ph_cl.ReleaseCommandQueue(queue->commands);
    ph_free(queue->heap, queue);
}
