/* A segment is a straight run of kernels from one site to another, for the shapes and values that
 * it was planned with. It is immutable, and shared by a model's sessions. */
#ifndef PH_PLAN_SEGMENT_H
#define PH_PLAN_SEGMENT_H

#include "kernel/provider.h"
#include "lower/lower.h"
#include "plan/slot.h"

/* An operand is an offset from a base, so new caller buffers or a grown arena change no plan.
 * After these two bases comes one for each import, and then one for each export. */
enum { PH_BASE_ABSOLUTE, PH_BASE_ARENA, PH_FIRST_CROSSING_BASE };

typedef struct ph_address {
    size_t base;
    uintptr_t offset;
} ph_address;

static inline void *ph_resolve(const uintptr_t *bases, ph_address address)
{
    return (void *)(bases[address.base] + address.offset); /* NOLINT(performance-no-int-to-ptr) */
}

enum { PH_WHOLE_SLOT = -1 };

/* What a segment finds in a slot or leaves there. A sequence's items follow it. */
typedef struct ph_crossing {
    int32_t slot, item;
    bool is_sequence, is_known;
    phasor_type type;
    size_t count;
    ph_shape shape;
    const char *name;
} ph_crossing;

/* Values that planning consulted: the bytes at the address, or else what a measure made of its
 * inputs. The segment fits a run only if they are the same. */
typedef struct ph_guard {
    const void *expected;
    size_t bytes;
    const ph_address *addresses;
    ph_measure measure;
    const ph_tensor *measured; /* types and shapes */
} ph_guard;

typedef struct ph_call {
    ph_kernel_fn *run;
    const void *state;
    const ph_address *addresses;
    int operand_count;
} ph_call;

/* For messages and profiles. */
typedef struct ph_call_note {
    const char *kernel;
    const ph_node *node;
    uint64_t rewrites;
    int input_count;
    bool is_on_device;
    const int64_t *operands; /* for each: its type, its rank and its dimensions */
} ph_call_note;

typedef struct ph_segment {
    int32_t start, end; /* sites */
    bool is_cut;        /* it stops short of `end`, rather than preparing that loop or finish */
    ph_hash overrides;  /* which defaults the session had replaced */
    PH_LIST(ph_crossing) imports, exports;
    PH_LIST(ph_guard) guards;
    ph_call *calls;
    ph_call_note *notes;
    size_t call_count;

    /* Working memory: the bases, a call's operands, then the tensors, then the kernels' scratch. */
    size_t operands_offset, arena_offset, scratch_offset, memory_bytes;
    size_t device_arena_bytes;

    uint64_t serial;
    atomic_size_t holders;
    ph_holdings holdings;
    ph_region memory; /* holds this struct too */
} ph_segment;

/* Whether the slots hold what the segment was planned for, as far as shapes tell. */
bool ph_segment_fits_shapes(const ph_segment *segment, const ph_slot *slots);
/* Finds the imports, for a segment that fits the shapes. */
void ph_segment_bind_imports(const ph_segment *segment, const ph_slot *slots, void *memory);
phasor_status *ph_segment_bind_exports(const ph_segment *segment, ph_slot *slots, ph_heap *heap,
                                       void *memory);
/* Calls from `first` up to `last`, with everything bound. */
phasor_status *ph_segment_run(const ph_segment *segment, size_t first, size_t last, void *memory,
                              ph_run run);

void ph_segment_release(ph_segment *segment, ph_store *store);

#endif
