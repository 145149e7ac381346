#include "plan/bind/binding.h"

#include <string.h>

#include "kernel/device.h"
#include "plan/bind/layout.h"

typedef struct kept_constant {
    ph_planning *planning;
    ph_buffer *buffer;
} kept_constant;

static const void *copy_constant(ph_region *memory, void *argument)
{
    const kept_constant *constant = argument;
    uint64_t bytes = constant->buffer->bytes;
    const void *data =
        ph_constant_data(constant->planning, &(ph_array){.buffer = constant->buffer});
    if (bytes < PH_ALIGNMENT)
        return ph_region_copy(memory, data, bytes);
    return memcpy(ph_region_alloc_data(memory, bytes), data, bytes);
}

const void *ph_keep_constant(ph_planning *planning, ph_buffer *buffer)
{
    /* Smaller ones are copied into the plan. */
    enum { LEAST_STORED_BYTES = 128, MOST_GROWTH_OF_WEIGHTS = 8 };
    if (buffer->is_lasting)
        return buffer->data;
    kept_constant constant = {planning, buffer};
    if (buffer->bytes < LEAST_STORED_BYTES)
        return copy_constant(planning->plan, &constant);
    const bool is_table = buffer->bytes / MOST_GROWTH_OF_WEIGHTS > buffer->source_bytes;
    return (is_table ? ph_shared_table : ph_shared)(
        planning, ph_hash_pair(buffer->id, buffer->bytes, 0), copy_constant, &constant);
}

typedef struct binder {
    ph_planning *planning;
    const ph_segment *segment;
    const int64_t *values;
    uint64_t *offsets; /* of the lots */
} binder;

static void check_shape(const binder *b, const ph_shape *shape)
{
    if (!ph_shape_valid(shape))
        ph_throwf(b->planning->trap, PHASOR_LIMIT_EXCEEDED,
                  "the shape %s passes the limit of 2^48 elements", ph_shape_text(shape).text);
}

static bool prepare_again(const binder *b, const ph_planned_step *planned, ph_kernel *kernel)
{
    ph_step_room room;
    const ph_bound_step step = ph_bind_step(planned->varying, b->values, &room, b->planning->work);
    const int count = step.input_count + step.output_count;
    for (int i = 0; i < count; i++)
        if (step.operands[i])
            check_shape(b, &step.operands[i]->shape);
    for (int i = 0; i < count; i++)
        if (planned->strided_operands >> ph_min(i, 31) & 1 && step.operands[i] &&
            !ph_takes_view(b->planning, &step, i, step.operands[i]))
            return false;
    ph_planning planning = ph_planning_for(b->planning, planned);
    *kernel = ph_prepare(&planning, &step);
    return !(planned->overwritten_inputs & ~kernel->in_place_inputs);
}

static ph_address address_of(const binder *b, const ph_location *location)
{
    const uintptr_t offset = (uintptr_t)ph_value_at(location->offset, b->values);
    if (location->kind == PH_IN_CROSSING)
        return (ph_address){PH_FIRST_CROSSING_BASE + location->at, offset};
    if (location->kind != PH_IN_LOT)
        return (ph_address){PH_BASE_ABSOLUTE,
                            location->kind == PH_NOWHERE ? 0 : location->at + offset};
    const ph_arena arena = b->segment->layout.lots.items[location->at].arena;
    const size_t within = b->offsets[location->at] + offset;
    if (arena == PH_ARENA_DEVICE)
        return (ph_address){PH_BASE_ABSOLUTE, ph_device_address(PH_DEVICE_ARENA, within)};
    return (ph_address){arena == PH_ARENA_RUN ? PH_BASE_ARENA : PH_BASE_SETTLED, within};
}

static const ph_address *addresses_of(const binder *b, const ph_planned_step *planned,
                                      const ph_kernel *kernel, int count)
{
    ph_address *addresses = PH_NEW_ARRAY(b->planning->plan, ph_address, count);
    /* At these lengths a kernel may read a constant that it packed for the example. */
    const uint32_t unpacked = planned->kernel.packed_inputs & ~kernel->packed_inputs;
    for (int i = 0; i < count; i++) {
        ph_location location = planned->locations[i];
        if (i < 32 && unpacked >> i & 1 && location.kind == PH_NOWHERE && planned->varying &&
            planned->varying->operands[i]) {
            location.kind = PH_AT_ADDRESS;
            location.at =
                (uintptr_t)ph_keep_constant(b->planning, planned->varying->operands[i]->buffer);
        }
        addresses[i] = address_of(b, &location);
    }
    return addresses;
}

static uint64_t larger(uint64_t a, uint64_t b)
{
    return a > b ? a : b;
}

const ph_binding *ph_bind_segment(ph_planning *planning, const ph_segment *segment,
                                  const int64_t *values, const ph_node **node)
{
    ph_region *plan = planning->plan;
    binder b = {planning, segment, values,
                PH_NEW_ARRAY(planning->work, uint64_t, segment->layout.lots.count)};
    uint64_t arenas[PH_ARENA_COUNT] = {0}, operands = 0, scratch = 0;
    ph_stack_lots(&segment->layout, values, planning->device ? planning->device->page_bytes : 0,
                  b.offsets, arenas);

    ph_call *calls = PH_NEW_ARRAY(plan, ph_call, segment->step_count);
    for (size_t i = 0; i < segment->step_count; i++) {
        const ph_planned_step *planned = &segment->steps[i];
        const int count = segment->notes[i].operand_count;
        ph_kernel kernel = planned->kernel;
        *node = segment->notes[i].node;
        if (planned->varying && !prepare_again(&b, planned, &kernel))
            return NULL;
        calls[i] = (ph_call){kernel.run,
                             kernel.state,
                             addresses_of(&b, planned, &kernel, count),
                             count,
                             planned->keeps_denormals,
                             kernel.name};
        operands = larger(operands, (size_t)count);
        scratch = larger(scratch, ph_scratch_bytes(&kernel, planning->threads));
    }
    *node = NULL;
    ph_shape *shapes = PH_NEW_ARRAY(plan, ph_shape, segment->exports.count);
    for (size_t i = 0; i < segment->exports.count; i++) {
        shapes[i] = ph_shape_at(&segment->exports.items[i].shape, values);
        check_shape(&b, &shapes[i]);
    }

    ph_binding *binding = PH_NEW(plan, ph_binding);
    const size_t bases = PH_FIRST_CROSSING_BASE + segment->imports.count + segment->exports.count;
    *binding =
        (ph_binding){ph_region_copy(plan, values, segment->sheet.formulas.count * sizeof *values),
                     calls,
                     shapes,
                     .operands_offset = bases * sizeof(uintptr_t),
                     .device_bytes = arenas[PH_ARENA_DEVICE],
                     .settled_bytes = arenas[PH_ARENA_SETTLED]};
    binding->arena_offset = ph_align(binding->operands_offset + operands * sizeof(void *));
    binding->scratch_offset = ph_size_add(binding->arena_offset, arenas[PH_ARENA_RUN]);
    binding->memory_bytes = ph_size_add(binding->scratch_offset, scratch);
    return binding;
}
