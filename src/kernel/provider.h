/* What a provider gives the planner: a kernel for each step. */
#ifndef PH_KERNEL_PROVIDER_H
#define PH_KERNEL_PROVIDER_H

#include "base/cpu.h"
#include "kernel/primitive.h"
#include "kernel/run.h"
#include "kernel/store.h"

typedef struct ph_provider ph_provider;

/* The setting in which a plan is made. Failures are thrown to `trap`. */
typedef struct ph_planning {
    const ph_provider *provider;
    ph_processor processor;
    int threads;
    unsigned flags; /* of phasor_options */
    ph_trap *trap;
    ph_region *plan;    /* lives as long as the kernels */
    ph_region *work;    /* lives at least while planning */
    ph_region *passing; /* lives no longer: for constants that are evaluated on the way */
    ph_store *store;
    ph_holdings *holdings;         /* what the plan keeps alive in the store */
    ph_holdings *passing_holdings; /* what is needed only while planning */
    const ph_stop *stop;           /* may be NULL */
    struct ph_device *device;      /* takes the steps that it can from `provider`; may be NULL */
} ph_planning;

/* `operands` point at element [0, 0...] of each input, then of each output. */
typedef phasor_status *ph_kernel_fn(const void *state, void *const *operands, const ph_run *run);

/* A step, ready to run. Its state is read-only from now on: many threads run it at once. */
typedef struct ph_kernel {
    const char *name; /* for profiles; tells the variant that was chosen */
    ph_kernel_fn *run;
    const void *state;
    uint64_t scratch_bytes;        /* at run->scratch */
    uint64_t thread_scratch_bytes; /* for each thread, after that; see ph_thread_scratch */
    uint32_t packed_inputs;        /* a bit per constant input that `run` does not read */
    /* A bit per input that may share its memory with output 0, when both are dense and alike. */
    uint32_t in_place_inputs;
} ph_kernel;

/* The kernels for one primitive. */
typedef struct ph_kernel_family {
    ph_primitive primitive;
    /* Whether `view` can stand as this operand (an input, or from input_count on an output) and
     * cost less than a copy would. Dense views always can, and are not asked about. NULL means that
     * only they can. */
    bool (*takes_view)(const ph_planning *planning, const ph_bound_step *step, int operand,
                       const ph_array *view);
    /* Does all the work that depends only on shapes and constants. It runs for every step of every
     * new input length, so what is slow to make belongs in the store. Keep nothing of `step`. */
    ph_kernel (*prepare)(ph_planning *planning, const ph_bound_step *step);
} ph_kernel_family;

struct ph_provider {
    const char *name;
    const ph_kernel_family *const *families; /* ends in NULL */
};

bool ph_takes_view(const ph_planning *planning, const ph_bound_step *step, int operand,
                   const ph_array *view);
ph_kernel ph_prepare(ph_planning *planning, const ph_bound_step *step);

/* All the scratch memory that a kernel needs on this many threads. */
static inline uint64_t ph_scratch_bytes(const ph_kernel *kernel, int threads)
{
    /* Beyond any heap's limit, and far from overflowing. */
    const uint64_t too_large = UINT64_MAX / 2 / PH_MAX_THREADS;
    if (kernel->scratch_bytes > too_large || kernel->thread_scratch_bytes > too_large)
        return too_large;
    return ph_align(kernel->scratch_bytes) +
           (uint64_t)threads * ph_align(kernel->thread_scratch_bytes);
}

/* Element [0, 0...] of a constant, valid while planning. This evaluates it if need be, so for
 * weights call it only inside a ph_shared builder. */
const void *ph_constant_data(ph_planning *planning, const ph_array *array);
/* The same, with the elements in row-major order. */
const void *ph_constant_elements(ph_planning *planning, const ph_array *array);

/* Model-wide data such as packed weights or twiddles, built on first use and kept while any plan
 * needs it. The key must cover all that the result depends on: start it from a name, and add
 * ph_hash_array of each constant. `build` allocates the result from `memory`, and must not keep
 * what ph_shared gives it in turn. */
const void *ph_shared(ph_planning *planning, ph_hash key, ph_build_fn *build, void *argument);
/* The same for what grows with a length rather than with the weights, and so is evicted by bytes.
 */
const void *ph_shared_table(ph_planning *planning, ph_hash key, ph_build_fn *build, void *argument);
/* A copy of `planning` under which kernels and shared data last only while planning. */
ph_planning ph_passing(const ph_planning *planning);

#endif
