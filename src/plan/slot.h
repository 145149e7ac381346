/* A slot holds a value between segments: an input, an output, or what crosses a cut. */
#ifndef PH_PLAN_SLOT_H
#define PH_PLAN_SLOT_H

#include "base/heap.h"
#include "graph/graph.h"

/* What a trace may like to know of a value. No plan is keyed on these. */
typedef struct ph_hints {
    bool is_known;         /* it follows from shapes and constants, so plans may be keyed on it */
    uint16_t varying_axes; /* a bit for each that is likely to have another length next time */
    uint16_t varying_elements; /* likewise, of a known one */
} ph_hints;

/* Zero is empty. Memory is kept from run to run, and only grows. */
typedef struct ph_slot {
    ph_tensor tensor; /* of a sequence, the type alone */
    phasor_type half; /* as in ph_value */
    int outer_axis;   /* if not 0, the value's axis that `tensor` has first, to grow along */
    bool is_sequence;
    ph_hints hints;
    size_t count; /* of a sequence's items */
    ph_block memory, items;
    const void *bound; /* an input's place in the caller's memory */
    int32_t lies_in;   /* if not 0, the output whose memory an input starts, and has yet to leave */
    ph_block lent;     /* an output's place in the caller's memory */
} ph_slot;

static inline ph_slot *ph_slot_items(const ph_slot *slot)
{
    return slot->items.data;
}

/* A negative position counts from the end. NULL if it is out of range. */
static inline ph_slot *ph_slot_item(const ph_slot *slot, int64_t position)
{
    const int64_t count = (int64_t)slot->count;
    if (position < -count || position >= count)
        return NULL;
    return &ph_slot_items(slot)[position < 0 ? position + count : position];
}

static inline bool ph_slot_is_set(const ph_slot *slot)
{
    return slot->is_sequence || slot->tensor.type != PHASOR_UNDEFINED;
}

static inline uint64_t ph_tensor_bytes(const ph_tensor *tensor)
{
    return (uint64_t)ph_shape_count(&tensor->shape) * phasor_type_size(tensor->type);
}

/* Grows an array of slots, with the new ones empty. */
phasor_status *ph_reserve_slots(ph_block *slots, ph_heap *heap, uint64_t count);
void ph_release_slots(ph_block *slots, ph_heap *heap);

/* These two leave the elements to be written, but for the first `kept` bytes. */
phasor_status *ph_slot_hold_tensor(ph_slot *slot, ph_heap *heap, phasor_type type,
                                   const ph_shape *shape, size_t kept);
phasor_status *ph_slot_hold_sequence(ph_slot *slot, ph_heap *heap, phasor_type type,
                                     uint64_t count);

/* Puts its outer axis back in place, by way of `scratch`. */
phasor_status *ph_slot_straighten(ph_slot *slot, ph_heap *heap, ph_block *scratch);
/* Moves the elements of an input into the slot's own memory. */
phasor_status *ph_slot_shield(ph_slot *slot, ph_heap *heap);

void ph_slot_clear(ph_slot *slot, ph_heap *heap);

#endif
