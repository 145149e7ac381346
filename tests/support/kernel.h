/* Runs one step on the CPU provider, with a guard page behind every buffer. */
#ifndef TESTS_KERNEL_H
#define TESTS_KERNEL_H

#include "kernel/provider.h"
#include "tests/support/support.h"

typedef struct kernel_rig {
    ph_heap heap;
    ph_trap trap;
    ph_region region;
    ph_store store;
    ph_holdings holdings;
    ph_planning planning;
    ph_pool *pool;
    PH_LIST(ph_buffer *) buffers;
    uint64_t random;
    const char *kernel_name; /* of the last step */
} kernel_rig;

void rig_open(kernel_rig *rig, ph_isa isa, int threads);
/* Turns to the dot instructions for bytes, where the rig's set has them here. */
void rig_use_byte_dots(kernel_rig *rig);
void rig_close(kernel_rig *rig);

/* A dense tensor of random elements: floats in [-1, 1), integers of any value. Change the view to
 * test strides, and set view->buffer->constant to offer it for packing. */
ph_array *rig_tensor(kernel_rig *rig, phasor_type type, ph_shape shape);

/* Element `index` of a view, counting in row-major order. */
void *view_element(const ph_array *view, int64_t index);
double view_get(const ph_array *view, int64_t index);
void view_set(const ph_array *view, int64_t index, double value);

/* As a plan would: a view that the kernel does not take goes through a dense copy. */
phasor_status *rig_run(kernel_rig *rig, ph_bound_step step);

#endif
