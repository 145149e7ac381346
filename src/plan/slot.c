#include "plan/slot.h"

#include <inttypes.h>
#include <string.h>

phasor_status *ph_reserve_slots(ph_block *slots, ph_heap *heap, uint64_t count)
{
    size_t before = slots->capacity;
    PH_TRY(ph_block_reserve(slots, heap, ph_size_mul(count, sizeof(ph_slot)), before));
    memset((char *)slots->data + before, 0, slots->capacity - before);
    return NULL;
}

/* NOLINTBEGIN(misc-no-recursion): an item is never a sequence */
void ph_release_slots(ph_block *slots, ph_heap *heap)
{
    for (size_t i = 0; i < slots->capacity / sizeof(ph_slot); i++)
        ph_slot_clear((ph_slot *)slots->data + i, heap);
    ph_block_release(slots, heap);
}

void ph_slot_clear(ph_slot *slot, ph_heap *heap)
{
    ph_block_release(&slot->memory, heap);
    ph_release_slots(&slot->items, heap);
    *slot = (ph_slot){.lent = slot->lent};
}
/* NOLINTEND(misc-no-recursion) */

phasor_status *ph_slot_hold_tensor(ph_slot *slot, ph_heap *heap, phasor_type type,
                                   const ph_shape *shape, size_t kept)
{
    slot->is_sequence = false;
    slot->outer_axis = 0;
    slot->hints = (ph_hints){0};
    slot->half = PHASOR_UNDEFINED;
    slot->tensor = (ph_tensor){type, *shape, slot->lent.data};
    uint64_t bytes = ph_tensor_bytes(&slot->tensor);
    if (!slot->lent.data) {
        PH_TRY(ph_block_reserve(&slot->memory, heap, bytes, kept));
        slot->tensor.data = slot->memory.data;
    } else if (bytes > slot->lent.capacity) {
        return ph_error(
            PHASOR_INVALID_ARGUMENT, "%s%s takes %" PRIu64 " bytes, but its buffer has %zu",
            phasor_type_name(type), ph_shape_text(shape).text, bytes, slot->lent.capacity);
    } else if ((uintptr_t)slot->lent.data % phasor_type_size(type)) {
        return ph_error(PHASOR_INVALID_ARGUMENT, "its buffer is not aligned for %s",
                        phasor_type_name(type));
    }
    return NULL;
}

phasor_status *ph_slot_straighten(ph_slot *slot, ph_heap *heap, ph_block *scratch)
{
    ph_shape *shape = &slot->tensor.shape;
    const uint64_t bytes = ph_tensor_bytes(&slot->tensor), length = (uint64_t)shape->dims[0];
    const size_t rows = (size_t)ph_shape_product(shape, 1, slot->outer_axis + 1),
                 run = bytes / length / rows;
    PH_TRY(ph_block_reserve(scratch, heap, bytes, 0));
    const char *from = memcpy(scratch->data, slot->memory.data, bytes);
    for (size_t at = 0; at < length; at++)
        for (size_t row = 0; row < rows; row++, from += run)
            memcpy((char *)slot->memory.data + (row * length + at) * run, from, run);
    memmove(shape->dims, shape->dims + 1, (size_t)slot->outer_axis * sizeof *shape->dims);
    shape->dims[slot->outer_axis] = (int64_t)length;
    slot->hints.varying_axes = (uint16_t)(1 << slot->outer_axis);
    slot->outer_axis = 0;
    return NULL;
}

phasor_status *ph_slot_shield(ph_slot *slot, ph_heap *heap)
{
    const uint64_t bytes = ph_tensor_bytes(&slot->tensor);
    PH_TRY(ph_block_reserve(&slot->memory, heap, bytes, 0));
    slot->tensor.data = memcpy(slot->memory.data, slot->tensor.data, bytes);
    slot->lies_in = 0;
    return NULL;
}

phasor_status *ph_slot_hold_sequence(ph_slot *slot, ph_heap *heap, phasor_type type, uint64_t count)
{
    PH_TRY(ph_reserve_slots(&slot->items, heap, count));
    slot->is_sequence = true;
    slot->outer_axis = 0;
    slot->hints = (ph_hints){0};
    slot->half = PHASOR_UNDEFINED;
    slot->tensor = (ph_tensor){.type = type};
    slot->count = count;
    return NULL;
}
