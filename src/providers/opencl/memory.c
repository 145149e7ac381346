#include "providers/opencl/memory.h"

#include <inttypes.h>

/* With `contents` it is read-only. */
static phasor_status *allocate(ph_cl_block *block, const ph_cl_device *device, ph_heap *heap,
                               size_t bytes, const void *contents)
{
    if (bytes > (size_t)device->limits.buffer_bytes)
        return ph_error(PHASOR_LIMIT_EXCEEDED,
                        "a buffer of %zu bytes is larger than the %" PRId64 " that '%s' allows",
                        bytes, device->limits.buffer_bytes, device->facts.name);
    if (!ph_heap_charge(heap, bytes))
        return ph_out_of_memory(heap, bytes);
    cl_mem_flags flags = contents ? CL_MEM_READ_ONLY | CL_MEM_COPY_HOST_PTR : CL_MEM_READ_WRITE;
    cl_int error;
    cl_mem buffer = ph_cl.CreateBuffer(device->context, flags, bytes, (void *)contents, &error);
    if (error == CL_SUCCESS)
        *block = (ph_cl_block){buffer, bytes};
    else
        ph_heap_refund(heap, bytes);
    return ph_error_prefix(ph_cl_status("clCreateBuffer", error), "%zu bytes on the device", bytes);
}

phasor_status *ph_cl_block_reserve(ph_cl_block *block, const ph_cl_device *device, ph_heap *heap,
                                   size_t bytes)
{
    if (bytes <= block->capacity)
        return NULL;
    ph_cl_block_release(block, heap);
    return allocate(block, device, heap, bytes, NULL);
}

void ph_cl_block_release(ph_cl_block *block, ph_heap *heap)
{
    if (!block->buffer)
        return;
    (void)ph_cl.ReleaseMemObject(block->buffer);
    ph_heap_refund(heap, block->capacity);
    *block = (ph_cl_block){0};
}

/* ---- Tables ---- */

typedef struct filling {
    const ph_cl_device *device;
    ph_cl_fill_fn *fill;
    void *argument;
    ph_region staging;
    ph_cl_table *table;
} filling;

static void upload(void *argument)
{
    filling *work = argument;
    size_t bytes = 0;
    const void *contents = work->fill(&work->staging, work->argument, &bytes);
    if (bytes)
        ph_throw_if(work->staging.trap, allocate(&work->table->block, work->device,
                                                 work->table->heap, bytes, contents));
}

static void release_table(void *argument)
{
    ph_cl_table *table = argument;
    ph_cl_block_release(&table->block, table->heap);
}

static const void *make_table(ph_region *memory, void *argument)
{
    filling *work = argument;
    work->table = PH_NEW(memory, ph_cl_table);
    work->table->heap = memory->heap;
    ph_region_defer(memory, release_table, work->table);
    work->staging = (ph_region){.heap = memory->heap, .trap = memory->trap};
    phasor_status *status = ph_catch(memory->trap, upload, work);
    ph_region_release(&work->staging);
    ph_throw_if(memory->trap, status);
    return work->table;
}

const ph_cl_table *ph_cl_shared_table(ph_planning *planning, ph_hash key, ph_cl_fill_fn *fill,
                                      void *argument)
{
    filling work = {.device = ph_cl_device_of(planning), .fill = fill, .argument = argument};
    return ph_shared(planning, ph_hash_string(key, "opencl table"), make_table, &work);
}

typedef struct constant {
    ph_planning *planning;
    ph_buffer *buffer;
} constant;

static const void *evaluate(ph_region *memory, void *argument, size_t *bytes)
{
    (void)memory;
    const constant *wanted = argument;
    *bytes = wanted->buffer->bytes;
    return ph_constant_data(wanted->planning, &(ph_array){.buffer = wanted->buffer});
}

const ph_cl_table *ph_cl_constant_table(ph_planning *planning, ph_buffer *buffer)
{
    return ph_cl_shared_table(planning, ph_hash_pair(buffer->id, buffer->bytes, 0), evaluate,
                              &(constant){planning, buffer});
}
