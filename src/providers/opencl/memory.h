/* Device memory, which counts against the model's limit as the host's does. */
#ifndef PH_OPENCL_MEMORY_H
#define PH_OPENCL_MEMORY_H

#include "providers/opencl/device.h"

/* Zero is empty. */
typedef struct ph_cl_block {
    cl_mem buffer;
    size_t capacity;
} ph_cl_block;

/* Makes room for `bytes`, and keeps nothing. Work in flight still has the old buffer. */
phasor_status *ph_cl_block_reserve(ph_cl_block *block, const ph_cl_device *device, ph_heap *heap,
                                   size_t bytes);
void ph_cl_block_release(ph_cl_block *block, ph_heap *heap);

struct ph_cl_table {
    ph_cl_block block;
    ph_heap *heap;
};

/* The whole buffer of a constant. */
const ph_cl_table *ph_cl_constant_table(ph_planning *planning, ph_buffer *buffer);

#endif
