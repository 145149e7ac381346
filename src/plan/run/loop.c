#include "plan/run/loop.h"

#include <inttypes.h>
#include <string.h>

/* The body's inputs are the counter, the condition and the carried values. Its outputs are the
 * condition, the carried values, and the items to stack. */
enum { COUNTER, CONDITION, FIRST_CARRIED };

static int carried_count(const ph_statement *statement)
{
    return (int)statement->graph->inputs.count - FIRST_CARRIED;
}

/* Blocks trade places with their values, so after a few runs each is large enough for any. */
static void swap(ph_slot *a, ph_slot *b)
{
    ph_slot held = *a;
    *a = *b;
    *b = held;
}

/* An axis that one turn changed is likely to change with the next. */
static void hand_on(ph_slot *carried, ph_slot *result)
{
    const ph_shape *before = &carried->tensor.shape, *after = &result->tensor.shape;
    const bool are_alike = before->rank == after->rank && carried->outer_axis == result->outer_axis;
    result->hints.varying_axes |= result->outer_axis != 0;
    for (int axis = 0; axis < after->rank && are_alike; axis++)
        result->hints.varying_axes |= (uint16_t)((before->dims[axis] != after->dims[axis]) << axis);
    swap(carried, result);
}

/* The stack of a loop that never runs has only the declared shape to go by. */
static phasor_status *start_stack(ph_slot *stack, ph_heap *heap, const phasor_port *item)
{
    ph_shape shape = PH_SHAPE(0);
    for (int axis = 0; axis < item->rank && shape.rank < PH_MAX_RANK; axis++)
        shape.dims[shape.rank++] = ph_max(item->shape[axis], 0);
    phasor_type type = phasor_type_size(item->type) ? item->type : PHASOR_FLOAT32;
    return ph_slot_hold_tensor(stack, heap, type, ph_shape_valid(&shape) ? &shape : &PH_SHAPE(0),
                               0);
}

static phasor_status *push(ph_slot *stack, ph_heap *heap, const ph_slot *result, int64_t count)
{
    const ph_tensor *item = &result->tensor;
    if (item->shape.rank == PH_MAX_RANK)
        return ph_error(PHASOR_LIMIT_EXCEEDED, "it passes the rank limit of %d", PH_MAX_RANK);
    ph_shape shape = {item->shape.rank + 1, {count}};
    memcpy(shape.dims + 1, item->shape.dims, (size_t)item->shape.rank * sizeof(int64_t));
    if (count &&
        (item->type != stack->tensor.type || !ph_shape_equal(&shape, &stack->tensor.shape)))
        return ph_error(
            PHASOR_INVALID_ARGUMENT, "iteration %" PRId64 " gives %s%s, unlike the %s%s before",
            count, phasor_type_name(item->type), ph_shape_text(&item->shape).text,
            phasor_type_name(stack->tensor.type),
            ph_ints_text(stack->tensor.shape.dims + 1, (size_t)stack->tensor.shape.rank - 1).text);
    shape.dims[0]++;
    if (!ph_shape_valid(&shape))
        return ph_error(PHASOR_LIMIT_EXCEEDED, "it passes the limit of 2^48 elements");
    uint64_t bytes = ph_tensor_bytes(item), used = (uint64_t)count * bytes;
    PH_TRY(ph_block_reserve(&stack->memory, heap, used + bytes, used));
    memcpy((char *)stack->memory.data + used, item->data, bytes);
    stack->tensor = (ph_tensor){item->type, shape, stack->memory.data};
    stack->half = result->half;
    stack->hints.varying_axes = (uint16_t)(result->hints.varying_axes << 1 | 1);
    return NULL;
}

static phasor_status *collect(ph_slot *sequence, ph_heap *heap, const ph_slot *item)
{
    phasor_type type = item->tensor.type, before = sequence->tensor.type;
    if (!sequence->is_sequence || item->is_sequence ||
        (before != type && before != PHASOR_UNDEFINED))
        return ph_error(PHASOR_INVALID_ARGUMENT, "cannot append a %s of %s to a %s of %s",
                        item->is_sequence ? "sequence" : "tensor", phasor_type_name(type),
                        sequence->is_sequence ? "sequence" : "tensor", phasor_type_name(before));
    PH_TRY(ph_slot_hold_sequence(sequence, heap, type, sequence->count + 1));
    sequence->half = item->half;
    ph_slot *last = &ph_slot_items(sequence)[sequence->count - 1];
    PH_TRY(ph_slot_hold_tensor(last, heap, type, &item->tensor.shape, 0));
    memcpy(last->memory.data, item->tensor.data, ph_tensor_bytes(&item->tensor));
    return NULL;
}

static int64_t *counter_of(const ph_statement *statement, const ph_slot *slots)
{
    return slots[statement->first_slot + COUNTER].memory.data;
}

static phasor_status *start(const ph_statement *statement, ph_slot *slots, ph_heap *heap)
{
    ph_shape one = {statement->graph->inputs.items[COUNTER].declared.rank == 1, {1}};
    PH_TRY(
        ph_slot_hold_tensor(&slots[statement->first_slot + COUNTER], heap, PHASOR_INT64, &one, 0));
    *counter_of(statement, slots) = 0;
    for (int i = carried_count(statement); i < statement->node->output_count; i++)
        PH_TRY(start_stack(&slots[ph_loop_output_slot(statement, i)], heap,
                           &statement->graph->outputs.items[1 + i].declared));
    return NULL;
}

static phasor_status *carry(const ph_script *script, const ph_statement *statement, ph_slot *slots,
                            ph_heap *heap)
{
    ph_slot *results = &slots[ph_result_slot(statement, 0)];
    for (int i = 0; i <= carried_count(statement); i++) {
        ph_slot *carried = &slots[statement->first_slot + CONDITION + i];
        if (i > 0 && ph_is_invariant(script, statement, i - 1))
            continue;
        if (script->values[statement->graph->outputs.items[i].id].collected == PH_NO_VALUE)
            hand_on(carried, &results[i]);
        else
            PH_TRY(collect(carried, heap, &results[i]));
    }
    int64_t done = (*counter_of(statement, slots))++;
    for (int i = carried_count(statement); i < statement->node->output_count; i++) {
        if (statement->node->outputs[i].id == PH_NO_VALUE)
            continue;
        phasor_status *status =
            push(&slots[ph_loop_output_slot(statement, i)], heap, &results[1 + i], done);
        if (status)
            return ph_error_prefix(status, "scan output '%s'", statement->node->outputs[i].text);
    }
    return NULL;
}

static bool goes_on(const ph_statement *statement, const ph_slot *slots)
{
    const int64_t *trips = slots[ph_trip_count_slot(statement)].tensor.data;
    const uint8_t *condition = slots[statement->first_slot + CONDITION].tensor.data;
    /* Also with no condition among the inputs, which is how exporters write `for` with `break`. */
    return *counter_of(statement, slots) < *trips && *condition;
}

phasor_status *ph_loop_advance(const ph_script *script, ph_slot *slots, ph_heap *heap, int32_t *at)
{
    const ph_statement *statement = &script->statements.items[*at];
    bool starts = statement->kind == PH_STATEMENT_LOOP;
    phasor_status *status =
        starts ? start(statement, slots, heap) : carry(script, statement, slots, heap);
    if (status)
        return ph_error_prefix(status, "%s", ph_node_text(statement->node).text);
    if (goes_on(statement, slots)) {
        *at = (starts ? *at : statement->target) + 1;
        return NULL;
    }
    for (int i = 0; i < carried_count(statement); i++)
        swap(&slots[statement->first_slot + FIRST_CARRIED + i],
             &slots[ph_loop_output_slot(statement, i)]);
    *at = (starts ? statement->target : *at) + 1;
    return NULL;
}
