/* The caller's side of a session's input and output slots. */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "session/session.h"

/* Appends while there is room; what does not fit is left out. */
static void append(ph_text *text, const char *separator, const char *item)
{
    size_t length = strlen(text->text);
    (void)snprintf(text->text + length, sizeof text->text - length, "%s%s", separator, item);
}

phasor_status *ph_find_port(const phasor_session *session, ph_port_kind which, const char *name,
                            size_t *index)
{
    *index = 0;
    if (!session || !name)
        return ph_error(PHASOR_INVALID_ARGUMENT, "the session or the name is NULL");
    const ph_graph *graph = ph_session_graph(session);
    const ph_port *ports = which == PH_INPUT_PORT ? graph->inputs.items : graph->outputs.items;
    size_t count = which == PH_INPUT_PORT ? graph->inputs.count : graph->outputs.count;
    for (; *index < count; ++*index)
        if (strcmp(ports[*index].declared.name, name) == 0)
            return NULL;

    ph_text names = {""};
    const phasor_port *port;
    for (size_t i = 0; (port = (which == PH_INPUT_PORT ? phasor_model_input
                                                       : phasor_model_output)(session->model, i));
         i++)
        append(&names, i ? ", " : "", port->name);
    return ph_error(PHASOR_INVALID_ARGUMENT, "the model has no %s '%s'; it has: %s",
                    which == PH_INPUT_PORT ? "input" : "output", name,
                    *names.text ? names.text : "none");
}

ph_text ph_port_shape_text(const phasor_port *port)
{
    ph_text text = {"["};
    for (int axis = 0; axis < port->rank; axis++) {
        char extent[24];
        (void)snprintf(extent, sizeof extent, "%" PRId64, port->shape[axis]);
        const char *free_name = *port->dim_names[axis] ? port->dim_names[axis] : "?";
        append(&text, axis ? "," : "", port->shape[axis] < 0 ? free_name : extent);
    }
    append(&text, "", "]");
    return text;
}

bool ph_port_takes_shape(const phasor_port *port, const ph_shape *shape)
{
    for (int axis = 0; port->rank == shape->rank && axis < shape->rank; axis++)
        if (port->shape[axis] >= 0 && port->shape[axis] != shape->dims[axis])
            return false;
    return port->rank < 0 || port->rank == shape->rank;
}

phasor_status *ph_check_tensor(const phasor_port *port, phasor_type type,
                               const phasor_tensor *given, ph_tensor *tensor)
{
    const char *name = port->name;
    if (!phasor_type_size(given->type) || (type != PHASOR_UNDEFINED && given->type != type))
        return ph_error(PHASOR_INVALID_ARGUMENT, "input '%s' is %s, but the model takes %s", name,
                        phasor_type_name(given->type), type ? phasor_type_name(type) : "numbers");
    if (given->rank > PH_MAX_RANK)
        return ph_error(PHASOR_LIMIT_EXCEEDED, "input '%s' has rank %zu, past the limit of %d",
                        name, given->rank, PH_MAX_RANK);
    if (given->rank && !given->shape)
        return ph_error(PHASOR_INVALID_ARGUMENT, "the shape of input '%s' is NULL", name);
    *tensor = (ph_tensor){given->type, {.rank = (int)given->rank}, given->data};
    for (size_t axis = 0; axis < given->rank; axis++)
        tensor->shape.dims[axis] = given->shape[axis];
    if (!ph_shape_valid(&tensor->shape) || ph_tensor_bytes(tensor) > PTRDIFF_MAX)
        return ph_error(PHASOR_INVALID_ARGUMENT, "input '%s' has the impossible shape %s", name,
                        ph_shape_text(&tensor->shape).text);
    /* Callers often wrap a scalar in an array. The model still sees the rank that it declares. */
    if (!port->is_sequence && port->rank == 0 && ph_shape_count(&tensor->shape) == 1)
        tensor->shape = (ph_shape){0};
    /* A sequence's items may differ from the one shape that it can declare. */
    if (!port->is_sequence && !ph_port_takes_shape(port, &tensor->shape))
        return ph_error(PHASOR_INVALID_ARGUMENT, "input '%s' has shape %s, but the model takes %s",
                        name, ph_shape_text(&tensor->shape).text, ph_port_shape_text(port).text);
    if (ph_tensor_bytes(tensor) &&
        (!given->data || (uintptr_t)given->data % phasor_type_size(given->type)))
        return ph_error(PHASOR_INVALID_ARGUMENT, "the data of input '%s' is %s", name,
                        given->data ? "not aligned for its type" : "NULL");
    return NULL;
}

static void bind(ph_slot *slot, const ph_tensor *tensor)
{
    slot->is_sequence = false;
    slot->tensor = *tensor;
    slot->bound = tensor->data;
    slot->lies_in = 0;
}

static void note_overrides(phasor_session *session)
{
    const ph_port_list *optional = &session->model->optional_inputs;
    ph_hash overrides = {0};
    for (size_t i = 0; i < optional->count; i++)
        if (ph_slot_is_set(&ph_input_slots(
                session)[optional->items[i] - ph_session_graph(session)->inputs.items]))
            overrides = ph_hash_pair(overrides, i, 1);
    const ph_graph *graph = ph_session_graph(session);
    for (size_t i = 0; session->machine.queue && i < graph->inputs.count + graph->outputs.count;
         i++) {
        const ph_slot *slot = &ph_input_slots(session)[i];
        if (ph_is_device_address(i < graph->inputs.count ? slot->bound : slot->lent.data))
            overrides = ph_hash_pair(overrides, i, 2);
    }
    session->machine.overrides = overrides;
}

phasor_status *phasor_session_set_input(phasor_session *session, const char *name,
                                        const phasor_tensor *tensor)
{
    size_t index;
    PH_TRY(ph_find_port(session, PH_INPUT_PORT, name, &index));
    const ph_port *port = &ph_session_graph(session)->inputs.items[index];
    ph_tensor checked = {0};
    if (tensor && port->declared.is_sequence)
        return ph_error(PHASOR_INVALID_ARGUMENT, "input '%s' is a sequence, not a tensor", name);
    if (tensor)
        PH_TRY(ph_check_tensor(&port->declared, port->declared.type, tensor, &checked));
    bind(&ph_input_slots(session)[index], &checked);
    session->machine.pieces.is_open = false;
    if (session->model->program.values[port->id].overridable || session->machine.queue)
        note_overrides(session);
    return NULL;
}

phasor_status *phasor_session_set_input_sequence(phasor_session *session, const char *name,
                                                 const phasor_tensor *tensors, size_t count)
{
    size_t index;
    PH_TRY(ph_find_port(session, PH_INPUT_PORT, name, &index));
    const phasor_port *port = &ph_session_graph(session)->inputs.items[index].declared;
    if (!port->is_sequence)
        return ph_error(PHASOR_INVALID_ARGUMENT, "input '%s' is a tensor, not a sequence", name);
    if (count && !tensors)
        return ph_error(PHASOR_INVALID_ARGUMENT, "the tensors of input '%s' are NULL", name);
    phasor_type type = port->type == PHASOR_UNDEFINED && count ? tensors[0].type : port->type;
    ph_tensor checked;
    for (size_t i = 0; i < count; i++)
        PH_TRY(ph_error_prefix(ph_check_tensor(port, type, &tensors[i], &checked), "item %zu", i));
    ph_slot *slot = &ph_input_slots(session)[index];
    session->machine.pieces.is_open = false;
    PH_TRY(ph_slot_hold_sequence(slot, &session->heap, type, count));
    for (size_t i = 0; i < count; i++) {
        PH_TRY(ph_check_tensor(port, type, &tensors[i], &checked));
        bind(&ph_slot_items(slot)[i], &checked);
    }
    note_overrides(session);
    return NULL;
}

phasor_status *phasor_session_set_output_buffer(phasor_session *session, const char *name,
                                                void *buffer, size_t capacity)
{
    size_t index;
    PH_TRY(ph_find_port(session, PH_OUTPUT_PORT, name, &index));
    if (ph_session_graph(session)->outputs.items[index].declared.is_sequence)
        return ph_error(PHASOR_INVALID_ARGUMENT, "output '%s' is a sequence, so has no one buffer",
                        name);
    ph_output_slots(session)[index].lent = (ph_block){buffer, buffer ? capacity : 0};
    if (session->machine.queue)
        note_overrides(session);
    return NULL;
}

static bool overlaps(const ph_block *block, const void *data, uint64_t bytes)
{
    uintptr_t start = (uintptr_t)block->data, other = (uintptr_t)data;
    return other >= start ? other - start < block->capacity
                          : block->capacity && start - other < bytes;
}

static bool lies_in(const ph_slot *output, const void *data, uint64_t bytes)
{
    for (size_t item = 0; item < output->count; item++)
        if (overlaps(&ph_slot_items(output)[item].memory, data, bytes))
            return true;
    return overlaps(&output->lent, data, bytes) || overlaps(&output->memory, data, bytes);
}

/* A whole input that starts one output is left to the machine, which may only add to it. */
static phasor_status *shield(phasor_session *session, ph_slot *input, bool is_item)
{
    const uint64_t bytes = ph_tensor_bytes(&input->tensor);
    input->tensor.data = input->bound;
    input->lies_in = 0;
    for (size_t i = 0; bytes && i < ph_session_graph(session)->outputs.count; i++) {
        const ph_slot *output = &ph_output_slots(session)[i];
        if (!lies_in(output, input->bound, bytes))
            continue;
        if (is_item || input->lies_in ||
            input->bound != (output->lent.data ? output->lent : output->memory).data)
            return ph_slot_shield(input, &session->heap);
        input->lies_in = (int32_t)(output - ph_input_slots(session));
    }
    return NULL;
}

phasor_status *ph_ready_inputs(phasor_session *session)
{
    const ph_graph *graph = ph_session_graph(session);
    for (size_t i = 0; i < graph->inputs.count; i++) {
        const ph_port *port = &graph->inputs.items[i];
        ph_slot *slot = &ph_input_slots(session)[i];
        if (slot->is_sequence)
            for (size_t item = 0; item < slot->count; item++)
                PH_TRY(shield(session, &ph_slot_items(slot)[item], true));
        else if (ph_slot_is_set(slot))
            PH_TRY(shield(session, slot, false));
        else if (!session->model->program.values[port->id].overridable)
            return ph_error(PHASOR_INVALID_ARGUMENT, "input '%s' is not set", port->declared.name);
    }
    return NULL;
}

static phasor_tensor public_tensor(const ph_tensor *tensor)
{
    return (phasor_tensor){tensor->type, (size_t)tensor->shape.rank, tensor->shape.dims,
                           ph_is_device_address(tensor->data) ? NULL : tensor->data};
}

static size_t items_before(const phasor_session *session, size_t output)
{
    size_t count = 0;
    for (const ph_slot *slot = ph_output_slots(session); output-- > 0; slot++)
        count += slot->is_sequence ? slot->count : 0;
    return count;
}

phasor_status *ph_ready_outputs(phasor_session *session)
{
    size_t outputs = ph_session_graph(session)->outputs.count,
           items = items_before(session, outputs);
    if (items) {
        PH_TRY(ph_block_reserve(&session->listed_items, &session->heap,
                                items * sizeof(phasor_tensor), 0));
        phasor_tensor *next = session->listed_items.data;
        for (const ph_slot *slot = ph_output_slots(session); outputs-- > 0; slot++)
            for (size_t i = 0; slot->is_sequence && i < slot->count; i++)
                *next++ = public_tensor(&ph_slot_items(slot)[i].tensor);
    }
    session->has_outputs = true;
    return NULL;
}

static phasor_status *find_result(const phasor_session *session, const char *name, bool as_sequence,
                                  size_t *index)
{
    PH_TRY(ph_find_port(session, PH_OUTPUT_PORT, name, index));
    if (!session->has_outputs)
        return ph_error(PHASOR_INVALID_ARGUMENT, "output '%s' has no value until a run succeeds",
                        name);
    if (ph_output_slots(session)[*index].is_sequence != as_sequence)
        return ph_error(PHASOR_INVALID_ARGUMENT, "output '%s' is %s", name,
                        as_sequence ? "a tensor, not a sequence" : "a sequence, not a tensor");
    return NULL;
}

phasor_status *phasor_session_get_output(const phasor_session *session, const char *name,
                                         phasor_tensor *tensor)
{
    size_t index;
    if (!tensor)
        return ph_error(PHASOR_INVALID_ARGUMENT, "the place for the tensor is NULL");
    PH_TRY(find_result(session, name, false, &index));
    *tensor = public_tensor(&ph_output_slots(session)[index].tensor);
    return NULL;
}

phasor_status *phasor_session_take_output(phasor_session *session, const char *name,
                                          phasor_tensor *tensor, void **memory, size_t *size)
{
    size_t index;
    if (!tensor || !memory || !size)
        return ph_error(PHASOR_INVALID_ARGUMENT, "the place for the tensor or its memory is NULL");
    PH_TRY(find_result(session, name, false, &index));
    ph_slot *slot = &ph_output_slots(session)[index];
    if (ph_is_device_address(slot->tensor.data))
        return ph_error(PHASOR_INVALID_ARGUMENT, "output '%s' lies in a device's buffer", name);
    *tensor = public_tensor(&slot->tensor);
    void *elements = slot->memory.data;
    if (elements && elements == tensor->data) {
        slot->memory = (ph_block){0};
    } else {
        const uint64_t bytes = ph_tensor_bytes(&slot->tensor);
        elements = ph_alloc(&session->heap, bytes);
        if (!elements)
            return ph_out_of_memory(&session->heap, bytes);
        tensor->data = bytes ? memcpy(elements, tensor->data, bytes) : elements;
    }
    *memory = ph_disown(&session->heap, elements, size);
    return NULL;
}

phasor_status *phasor_session_get_output_sequence(const phasor_session *session, const char *name,
                                                  const phasor_tensor **tensors, size_t *count)
{
    size_t index;
    if (!tensors || !count)
        return ph_error(PHASOR_INVALID_ARGUMENT,
                        "the place for the tensors or their count is NULL");
    PH_TRY(find_result(session, name, true, &index));
    *count = ph_output_slots(session)[index].count;
    *tensors =
        *count ? (const phasor_tensor *)session->listed_items.data + items_before(session, index)
               : NULL;
    return NULL;
}
