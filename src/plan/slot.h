/* A slot holds a value between segments: an input, an output, or what crosses a cut. */
#ifndef PH_PLAN_SLOT_H
#define PH_PLAN_SLOT_H

#include "base/heap.h"
#include "graph/graph.h"

/* Zero is empty. Memory is kept from run to run, and only grows. */
typedef struct ph_slot {
    ph_tensor tensor; /* of a sequence, the type alone */
    bool is_sequence;
    bool is_known; /* it follows from shapes and constants, so plans may be keyed on it */
    size_t count;  /* of a sequence's items */
    ph_block memory, items;
    const void *bound; /* an input's place in the caller's memory */
    ph_block lent;     /* an output's place in the caller's memory */
} ph_slot;

static inline ph_slot *ph_slot_items(const ph_slot *slot)
{
    return slot->items.data;
}

static inline bool ph_slot_is_set(const ph_slot *slot)
{
    return slot->is_sequence || slot->tensor.type != PHASOR_UNDEFINED;
}

static inline size_t ph_tensor_bytes(const ph_tensor *tensor)
{
    return (size_t)ph_shape_count(&tensor->shape) * phasor_type_size(tensor->type);
}

/* Grows an array of slots, with the new ones empty. */
phasor_status *ph_reserve_slots(ph_block *slots, ph_heap *heap, size_t count);
void ph_release_slots(ph_block *slots, ph_heap *heap);

/* These two leave the elements to be written. */
phasor_status *ph_slot_hold_tensor(ph_slot *slot, ph_heap *heap, phasor_type type,
                                   const ph_shape *shape);
phasor_status *ph_slot_hold_sequence(ph_slot *slot, ph_heap *heap, phasor_type type, size_t count);

void ph_slot_clear(ph_slot *slot, ph_heap *heap);

#endif
