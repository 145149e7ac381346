#include "plan/compile.h"

#include <string.h>

#include "plan/guard.h"
#include "plan/layout.h"
#include "plan/placement.h"
#include "plan/rewrite/rewrite.h"

/* Smaller constants are copied into the plan. */
enum { STORED_CONSTANT_BYTES = 128 };

static void copy_views_not_taken(ph_draft *draft)
{
    ph_lowering *l = &draft->lowering;
    for (size_t s = 0; s < draft->steps.count; s++) {
        ph_step *step = draft->steps.items[s];
        l->node = step->node;
        for (int i = 0; i < step->input_count; i++)
            if (step->operands[i] && !ph_placed_takes_view(l->planning, step, i, step->operands[i]))
                ph_draft_set_input(draft, step, i, ph_dense(l, step->operands[i]));
    }
}

typedef struct kept_constant {
    ph_planning *planning;
    ph_buffer *buffer;
} kept_constant;

static const void *copy_constant(ph_region *memory, void *argument)
{
    const kept_constant *constant = argument;
    size_t bytes = constant->buffer->bytes;
    const void *data = ph_constant_data(constant->planning, &(ph_view){.buffer = constant->buffer});
    if (bytes < PH_ALIGNMENT)
        return ph_region_copy(memory, data, bytes);
    return memcpy(ph_region_alloc_data(memory, bytes), data, bytes);
}

static const void *keep_constant(ph_planning *planning, ph_buffer *buffer)
{
    if (buffer->residence->home == PH_HOME_WEIGHTS || buffer->bytes == 0)
        return buffer->data;
    kept_constant constant = {planning, buffer};
    if (buffer->bytes < STORED_CONSTANT_BYTES)
        return copy_constant(planning->plan, &constant);
    return ph_shared(planning, ph_hash_pair(buffer->id, buffer->bytes, 0), copy_constant,
                     &constant);
}

static ph_address address_of(ph_draft *draft, const ph_segment *segment, const ph_view *view)
{
    size_t within;
    ph_buffer *buffer = ph_outermost(view->buffer, &within);
    ph_residence *residence = buffer->residence;
    uintptr_t offset = within + (uintptr_t)view->offset * phasor_type_size(view->type);
    if (buffer->constant) {
        if (!residence->address)
            residence->address = keep_constant(draft->lowering.planning, buffer);
        return (ph_address){PH_BASE_ABSOLUTE, (uintptr_t)residence->address + offset};
    }
    if (residence->home == PH_HOME_PLAN && ph_lies_on_device(buffer))
        return (ph_address){PH_BASE_ABSOLUTE,
                            ph_device_address(PH_DEVICE_ARENA, residence->offset + offset)};
    if (residence->home == PH_HOME_PLAN)
        return (ph_address){PH_BASE_ARENA, residence->offset + offset};
    size_t first = residence->home == PH_HOME_EXPORT ? segment->imports.count : 0;
    return (ph_address){PH_FIRST_CROSSING_BASE + first + residence->crossing, offset};
}

static ph_call call_of(ph_draft *draft, const ph_segment *segment, const ph_step *step,
                       const ph_kernel *kernel)
{
    int count = step->input_count + step->output_count;
    ph_address *addresses = PH_NEW_ARRAY(draft->lowering.planning->plan, ph_address, (size_t)count);
    for (int i = 0; i < count; i++)
        if (step->operands[i] && !(i < 32 && kernel->packed_inputs >> i & 1))
            addresses[i] = address_of(draft, segment, step->operands[i]);
    return (ph_call){kernel->run, kernel->state, addresses, count};
}

static ph_call_note note_of(ph_region *plan, const ph_step *step, const ph_kernel *kernel)
{
    int count = step->input_count + step->output_count;
    size_t length = 0;
    for (int i = 0; i < count; i++)
        length += 2 + (step->operands[i] ? (size_t)step->operands[i]->shape.rank : 0);
    int64_t *operands = PH_NEW_ARRAY(plan, int64_t, length), *next = operands;
    for (int i = 0; i < count; i++) {
        const ph_view *view = step->operands[i];
        *next++ = view ? view->type : PHASOR_UNDEFINED;
        *next++ = view ? view->shape.rank : 0;
        for (int axis = 0; view && axis < view->shape.rank; axis++)
            *next++ = view->shape.dims[axis];
    }
    return (ph_call_note){
        kernel->name, step->node, step->rewrites, step->input_count, ph_involves_device(step),
        operands};
}

static size_t larger(size_t a, size_t b)
{
    return a > b ? a : b;
}

static void size_memory(ph_segment *segment, const ph_kernel *kernels, size_t arena_bytes,
                        int threads)
{
    size_t operands = 0, scratch = 0;
    for (size_t i = 0; i < segment->call_count; i++) {
        operands = larger(operands, (size_t)segment->calls[i].operand_count);
        scratch = larger(scratch, ph_scratch_bytes(&kernels[i], threads));
    }
    for (size_t i = 0; i < segment->guards.count; i++)
        scratch = larger(scratch, ph_guard_scratch_bytes(&segment->guards.items[i]));
    size_t bases = PH_FIRST_CROSSING_BASE + segment->imports.count + segment->exports.count;
    segment->operands_offset = bases * sizeof(uintptr_t);
    segment->arena_offset = ph_align(segment->operands_offset + operands * sizeof(void *));
    segment->scratch_offset = ph_size_add(segment->arena_offset, arena_bytes);
    segment->memory_bytes = ph_size_add(segment->scratch_offset, scratch);
}

void ph_compile(ph_draft *draft, ph_segment *segment)
{
    ph_lowering *l = &draft->lowering;
    ph_planning *planning = l->planning;
    bool optimizes = !(planning->flags & PHASOR_NO_OPTIMIZE);
    ph_draft_schedule(draft);
    if (optimizes)
        ph_rewrite_steps(draft);
    if (planning->device)
        ph_place_steps(draft);
    copy_views_not_taken(draft);
    ph_draft_schedule(draft);
    if (planning->device)
        ph_add_transfers(draft);
    if (optimizes)
        ph_write_in_place(draft);

    size_t count = segment->call_count = draft->steps.count;
    ph_kernel *kernels = PH_NEW_ARRAY(planning->work, ph_kernel, count);
    for (size_t i = 0; i < count; i++) {
        l->node = draft->steps.items[i]->node;
        ph_throw_if(planning->trap, ph_check_stop(planning->stop));
        kernels[i] = ph_placed_prepare(planning, draft->steps.items[i]);
    }
    size_t arena_bytes = ph_lay_out(draft, kernels, &segment->device_arena_bytes);
    segment->calls = PH_NEW_ARRAY(planning->plan, ph_call, count);
    segment->notes = PH_NEW_ARRAY(planning->plan, ph_call_note, count);
    for (size_t i = 0; i < count; i++) {
        l->node = draft->steps.items[i]->node;
        segment->calls[i] = call_of(draft, segment, draft->steps.items[i], &kernels[i]);
    }
    for (size_t i = 0; i < count; i++)
        segment->notes[i] = note_of(planning->plan, draft->steps.items[i], &kernels[i]);
    size_memory(segment, kernels, arena_bytes, planning->threads);
}
