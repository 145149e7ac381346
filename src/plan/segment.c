#include "plan/segment.h"

static ph_slot *slot_of(const ph_crossing *crossing, const ph_slot *slots)
{
    ph_slot *slot = (ph_slot *)&slots[crossing->slot];
    return crossing->item == PH_WHOLE_SLOT ? slot : &ph_slot_items(slot)[crossing->item];
}

bool ph_segment_fits_shapes(const ph_segment *segment, const ph_slot *slots)
{
    for (size_t i = 0; i < segment->imports.count; i++) {
        const ph_crossing *import = &segment->imports.items[i];
        const ph_slot *slot = slot_of(import, slots);
        if (slot->is_sequence != import->is_sequence || slot->tensor.type != import->type)
            return false;
        if (import->is_sequence ? slot->count != import->count
                                : !ph_shape_equal(&slot->tensor.shape, &import->shape))
            return false;
    }
    return true;
}

void ph_segment_bind_imports(const ph_segment *segment, const ph_slot *slots, void *memory)
{
    uintptr_t *bases = memory;
    bases[PH_BASE_ABSOLUTE] = 0;
    bases[PH_BASE_ARENA] = (uintptr_t)memory + segment->arena_offset;
    for (size_t i = 0; i < segment->imports.count; i++)
        bases[PH_FIRST_CROSSING_BASE + i] =
            (uintptr_t)slot_of(&segment->imports.items[i], slots)->tensor.data;
}

phasor_status *ph_segment_bind_exports(const ph_segment *segment, ph_slot *slots, ph_heap *heap,
                                       void *memory)
{
    uintptr_t *bases = (uintptr_t *)memory + PH_FIRST_CROSSING_BASE + segment->imports.count;
    for (size_t i = 0; i < segment->exports.count; i++) {
        const ph_crossing *export = &segment->exports.items[i];
        ph_slot *slot = slot_of(export, slots);
        phasor_status *status = export->is_sequence
                                    ? ph_slot_hold_sequence(slot, heap, export->type, export->count)
                                    : ph_slot_hold_tensor(slot, heap, export->type, &export->shape);
        if (status)
            return ph_error_prefix(status, "output '%s'", export->name);
        slot->is_known = export->is_known;
        bases[i] = (uintptr_t)slot->tensor.data;
    }
    return NULL;
}

phasor_status *ph_segment_run(const ph_segment *segment, size_t first, size_t last, void *memory,
                              ph_run run)
{
    const uintptr_t *bases = memory;
    void **operands = (void **)((char *)memory + segment->operands_offset);
    run.scratch = (char *)memory + segment->scratch_offset;
    bool is_timed = run.stop->deadline > 0;
    for (size_t index = first; index < last; index++) {
        if (is_timed || atomic_load_explicit(&run.stop->cancelled, memory_order_relaxed))
            PH_TRY(ph_check_stop(run.stop));
        const ph_call *call = &segment->calls[index];
        for (int i = 0; i < call->operand_count; i++)
            operands[i] = ph_resolve(bases, call->addresses[i]);
        phasor_status *status = call->run(call->state, operands, &run);
        if (status) {
            const ph_node *node = segment->notes[index].node;
            return node ? ph_error_prefix(status, "%s", ph_node_text(node).text) : status;
        }
    }
    return NULL;
}

void ph_segment_release(ph_segment *segment, ph_store *store)
{
    if (--segment->holders > 0)
        return;
    ph_store_release(store, &segment->holdings);
    ph_region_release(&segment->memory);
}
