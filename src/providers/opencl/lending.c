#include "providers/opencl/lending.h"

#define READ(buffer, what, place)                                                                  \
    PH_TRY(PH_CL(GetMemObjectInfo, buffer, what, sizeof(__typeof__(place)), &(place), NULL))

phasor_status *ph_cl_examine(const ph_cl_queue *queue, cl_mem buffer, cl_mem_flags refused,
                             size_t offset, size_t bytes, ph_cl_loan *loan)
{
    cl_mem_object_type type = 0;
    cl_context context = NULL;
    cl_mem_flags flags = 0;
    size_t size = 0;
    *loan = (ph_cl_loan){.buffer = buffer};
    READ(buffer, CL_MEM_TYPE, type);
    READ(buffer, CL_MEM_CONTEXT, context);
    READ(buffer, CL_MEM_FLAGS, flags);
    READ(buffer, CL_MEM_SIZE, size);
    READ(buffer, CL_MEM_ASSOCIATED_MEMOBJECT, loan->whole);
    READ(buffer, CL_MEM_OFFSET, loan->origin);
    if (!loan->whole)
        loan->whole = buffer;
    if (type != CL_MEM_OBJECT_BUFFER || context != ph_cl_queue_device(queue)->context)
        return ph_error(PHASOR_INVALID_ARGUMENT, "it needs a buffer of the model's OpenCL context");
    if (flags & refused)
        return ph_error(PHASOR_INVALID_ARGUMENT, "its buffer must not be %s",
                        flags & CL_MEM_READ_ONLY ? "CL_MEM_READ_ONLY" : "CL_MEM_WRITE_ONLY");
    if (offset > size || bytes > size - offset || size >> PH_DEVICE_OFFSET_BITS)
        return ph_error(PHASOR_INVALID_ARGUMENT,
                        "%zu bytes at offset %zu do not fit its buffer of %zu", bytes, offset,
                        size);
    return NULL;
}

static const ph_cl_loan *loan_at(const ph_cl_queue *queue, const void *address)
{
    return (const ph_cl_loan *)queue->loans.data + ph_device_buffer(address);
}

bool ph_cl_overlap(const ph_cl_queue *queue, const void *first, size_t first_bytes,
                   const void *second, size_t second_bytes)
{
    const ph_cl_loan *a = loan_at(queue, first), *b = loan_at(queue, second);
    size_t a_start = a->origin + ph_device_offset(first),
           b_start = b->origin + ph_device_offset(second);
    return a->whole == b->whole && first_bytes && second_bytes &&
           a_start < b_start + second_bytes && b_start < a_start + first_bytes;
}

phasor_status *ph_cl_stand_in(ph_cl_queue *queue, size_t number, const void **address, size_t bytes)
{
    ph_cl_place from = ph_cl_locate(queue, *address);
    PH_TRY(ph_cl_lend(queue, number, (ph_cl_loan){0}));
    ph_cl_loan *loan = (ph_cl_loan *)queue->loans.data + number;
    PH_TRY(ph_cl_block_reserve(&loan->own, ph_cl_queue_device(queue), queue->heap, bytes));
    loan->buffer = loan->whole = loan->own.buffer;
    *address = (const void *)ph_device_address(number, 0); /* NOLINT(performance-no-int-to-ptr) */
    queue->is_busy = true;
    return PH_CL(EnqueueCopyBuffer, queue->commands, from.buffer, loan->buffer, from.offset, 0,
                 bytes, 0, NULL, NULL);
}
