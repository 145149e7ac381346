/* A segment at given lengths: a list of calls that are ready to run. */
#ifndef PH_PLAN_BIND_BINDING_H
#define PH_PLAN_BIND_BINDING_H

#include "plan/segment.h"

/* An operand is an offset from a base, so new caller buffers or a grown arena change no binding.
 * After these bases comes one for each import, and then one for each export. */
enum { PH_BASE_ABSOLUTE, PH_BASE_ARENA, PH_BASE_SETTLED, PH_FIRST_CROSSING_BASE };

typedef struct ph_address {
    size_t base;
    uintptr_t offset;
} ph_address;

typedef struct ph_call {
    ph_kernel_fn *run;
    const void *state;
    const ph_address *addresses;
    int operand_count;
    bool keeps_denormals;
    const char *name;
} ph_call;

typedef struct ph_binding {
    const int64_t *values; /* of the segment's formulas */
    const ph_call *calls;
    const ph_shape *export_shapes;
    /* Working memory: the bases, a call's operands, then the tensors, then the kernels' scratch. */
    uint64_t operands_offset, arena_offset, scratch_offset, memory_bytes;
    uint64_t device_bytes, settled_bytes;
} ph_binding;

/* Into planning->plan. Only the steps that vary are prepared again. NULL if one of their kernels no
 * longer does what the segment counts on. `node` follows the step in hand, for messages. */
const ph_binding *ph_bind_segment(ph_planning *planning, const ph_segment *segment,
                                  const int64_t *values, const ph_node **node);

/* The elements of a constant, for as long as `planning` holds things. */
const void *ph_keep_constant(ph_planning *planning, ph_buffer *buffer);

#endif
