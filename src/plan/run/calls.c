#include "plan/run/calls.h"

#include <string.h>

/* An export that starts with an import has that copied, unless it is there already. */
static phasor_status *hold_grown(const ph_segment *segment, const ph_crossing *export,
                                 const ph_shape *shape, ph_slot *slots, ph_slot *slot,
                                 ph_heap *heap)
{
    ph_slot *start = ph_crossed_slot(segment, &segment->imports.items[export->start], slots);
    if (export->takes_over) {
        const ph_block spare = slot->memory;
        slot->memory = start->memory;
        start->memory = spare;
    }
    const uint64_t bytes = ph_tensor_bytes(&start->tensor);
    const bool is_there = start->tensor.data == (slot->lent.data ? slot->lent : slot->memory).data;
    PH_TRY(ph_slot_hold_tensor(slot, heap, export->type, shape, is_there ? bytes : 0));
    if (is_there)
        start->tensor.data = slot->tensor.data;
    else
        memcpy((void *)slot->tensor.data, start->tensor.data, bytes);
    return NULL;
}

phasor_status *ph_enter_frame(const ph_frame *frame, ph_slot *slots, ph_heap *heap)
{
    const ph_segment *segment = frame->segment;
    uintptr_t *bases = frame->memory, *imports = bases + PH_FIRST_CROSSING_BASE;
    bases[PH_BASE_ABSOLUTE] = 0;
    bases[PH_BASE_ARENA] = (uintptr_t)frame->memory + frame->binding->arena_offset;
    bases[PH_BASE_SETTLED] = (uintptr_t)frame->settled;
    for (size_t i = 0; i < segment->exports.count; i++) {
        const ph_crossing *export = &segment->exports.items[i];
        const ph_shape *shape = &frame->binding->export_shapes[i];
        ph_slot *slot = ph_crossed_slot(segment, export, slots);
        phasor_status *status =
            export->is_sequence ? ph_slot_hold_sequence(slot, heap, export->type, shape->dims[0])
            : export->grows     ? hold_grown(segment, export, shape, slots, slot, heap)
                                : ph_slot_hold_tensor(slot, heap, export->type, shape, 0);
        if (status)
            return ph_error_prefix(status, "output '%s'", export->name);
        slot->hints = export->hints;
        slot->half = export->half;
        slot->outer_axis = export->outer_axis;
        imports[segment->imports.count + i] = (uintptr_t)slot->tensor.data;
    }
    for (size_t i = 0; i < segment->imports.count; i++)
        imports[i] =
            (uintptr_t)ph_crossed_slot(segment, &segment->imports.items[i], slots)->tensor.data;
    return NULL;
}

phasor_status *ph_run_calls(const ph_frame *frame, size_t first, size_t last, ph_run run)
{
    const ph_binding *binding = frame->binding;
    const uintptr_t *bases = frame->memory;
    void **operands = (void **)((char *)frame->memory + binding->operands_offset);
    run.scratch = (char *)frame->memory + binding->scratch_offset;
    bool is_timed = run.stop->deadline > 0, keeps_denormals = false;
    phasor_status *status = NULL;
    for (size_t index = first; index < last && !status; index++) {
        if ((is_timed || atomic_load_explicit(&run.stop->cancelled, memory_order_relaxed)) &&
            (status = ph_check_stop(run.stop)))
            break;
        const ph_call *call = &binding->calls[index];
        for (int i = 0; i < call->operand_count; i++)
            /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
            operands[i] = (void *)(bases[call->addresses[i].base] + call->addresses[i].offset);
        if (call->keeps_denormals != keeps_denormals) {
            keeps_denormals = call->keeps_denormals;
            ph_float_mode_set(ph_float_mode_for_kernels(!keeps_denormals));
        }
        status = call->run(call->state, operands, &run);
        const ph_node *node = status ? frame->segment->notes[index].node : NULL;
        if (node)
            status = ph_error_prefix(status, "%s", ph_node_text(node).text);
    }
    if (keeps_denormals)
        ph_float_mode_set(ph_float_mode_for_kernels(true));
    return status;
}
