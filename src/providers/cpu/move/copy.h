/* Strided copies of any size, and kernels that are a list of them. */
#ifndef PH_PROVIDERS_CPU_MOVE_COPY_H
#define PH_PROVIDERS_CPU_MOVE_COPY_H

#include "providers/cpu/move/move.h"

/* Elements of an operand, counted from its first. */
typedef struct ph_patch {
    int operand;
    int64_t offset;
    const int64_t *strides;
} ph_patch;

/* As a patch's operand: zeros, with strides of 0. */
enum { PH_ZEROS = -1 };

typedef struct ph_copies {
    struct ph_copy *first, *last;
} ph_copies;

/* Appends a copy, unless the shape is empty. The patches must not overlap. */
void ph_add_copy(ph_planning *planning, ph_copies *copies, phasor_type type, const ph_shape *shape,
                 ph_patch from, ph_patch to);

/* A ph_kernel_fn whose state is a list's `first`. */
phasor_status *ph_run_copies(const void *state, void *const *operands, const ph_run *run);

#endif
