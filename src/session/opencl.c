/* <phasor/opencl.h>. A caller's buffer takes the number of its slot, plus 1, and is then bound by
 * its device address as any memory is. */
#include <stdlib.h>
#include <string.h>

#include "providers/opencl/lending.h"
#include "session/device.h"
#include "session/session.h"

static ph_cl_queue *queue_of(const phasor_session *session)
{
    return (ph_cl_queue *)session->machine.queue;
}

/* As "local=32768,group=256": it makes the device stand in for a smaller GPU. */
static const ph_cl_limits *caps_from_environment(ph_region *region)
{
    const char *text = getenv("PHASOR_OPENCL_LIMITS");
    if (!text || !*text)
        return NULL;
    ph_cl_limits *caps = PH_NEW(region, ph_cl_limits);
    int64_t has_double = 1;
    const struct {
        const char *key;
        int64_t *value;
    } fields[] = {{"local=", &caps->local_bytes},
                  {"group=", &caps->group_size},
                  {"buffer=", &caps->buffer_bytes},
                  {"double=", &has_double}};
    for (const char *rest = text; *rest;) {
        char *end = NULL;
        for (size_t i = 0; i < PH_COUNT(fields) && !end; i++)
            if (strncmp(rest, fields[i].key, strlen(fields[i].key)) == 0)
                *fields[i].value = strtoll(rest + strlen(fields[i].key), &end, 10);
        if (!end || end[-1] == '=' || (*end && *end != ','))
            ph_throwf(region->trap, PHASOR_INVALID_ARGUMENT,
                      "PHASOR_OPENCL_LIMITS is '%s', not like local=N,group=N,buffer=N,double=0",
                      text);
        rest = end + (*end == ',');
    }
    caps->has_double = has_double;
    return caps;
}

ph_device *ph_open_opencl(ph_region *region, size_t index, const phasor_options *options)
{
    return &ph_cl_open(region, index, options, caps_from_environment(region))->base;
}

phasor_status *ph_open_queue(phasor_session *session)
{
    ph_cl_queue *queue = NULL;
    PH_TRY(
        ph_cl_queue_create((ph_cl_device *)session->model->planner.device, &session->heap, &queue));
    session->machine.queue = &queue->base;
    return NULL;
}

void ph_trim_queue(phasor_session *session)
{
    ph_cl_queue_trim(queue_of(session));
}

void ph_close_queue(phasor_session *session)
{
    ph_cl_queue_free(queue_of(session));
}

static bool is_overwritten(const phasor_session *session, const ph_tensor *input)
{
    const ph_slot *outputs = ph_output_slots(session);
    for (size_t i = 0; i < ph_session_graph(session)->outputs.count; i++)
        if (ph_is_device_address(outputs[i].lent.data) &&
            ph_cl_overlap(queue_of(session), input->data, ph_tensor_bytes(input),
                          outputs[i].lent.data, outputs[i].lent.capacity))
            return true;
    return false;
}

phasor_status *ph_shield_device_inputs(phasor_session *session)
{
    const ph_graph *graph = ph_session_graph(session);
    for (size_t i = 0; i < graph->inputs.count; i++) {
        ph_tensor *input = &ph_input_slots(session)[i].tensor;
        size_t spare = 1 + graph->inputs.count + graph->outputs.count + i;
        if (ph_is_device_address(input->data) && is_overwritten(session, input))
            PH_TRY(ph_cl_stand_in(queue_of(session), spare, &input->data, ph_tensor_bytes(input)));
    }
    return NULL;
}

phasor_status *phasor_opencl_get_device(size_t index, const phasor_opencl_device **device)
{
    if (!device)
        return ph_error(PHASOR_INVALID_ARGUMENT, "the place for the device is NULL");
    const ph_cl_facts *facts = NULL;
    *device = NULL;
    PH_TRY(ph_cl_find_device(index, &facts));
    *device = &facts->listed;
    return NULL;
}

static phasor_status *require_device(const phasor_session *session, const void *object)
{
    if (!session || !object)
        return ph_error(PHASOR_INVALID_ARGUMENT, "the session or the OpenCL object is NULL");
    return session->machine.queue
               ? NULL
               : ph_error(PHASOR_INVALID_ARGUMENT, "the model was not loaded for OpenCL");
}

phasor_status *phasor_opencl_set_queue(phasor_session *session, cl_command_queue queue)
{
    PH_TRY(require_device(session, queue));
    return ph_cl_queue_use(queue_of(session), queue);
}

static void *address_in(size_t number, size_t offset)
{
    return (void *)ph_device_address(number, offset); /* NOLINT(performance-no-int-to-ptr) */
}

phasor_status *phasor_opencl_set_input(phasor_session *session, const char *name,
                                       const phasor_tensor *tensor, cl_mem buffer, size_t offset)
{
    size_t index;
    PH_TRY(require_device(session, buffer));
    PH_TRY(ph_find_port(session, PH_INPUT_PORT, name, &index));
    if (!tensor)
        return ph_error(PHASOR_INVALID_ARGUMENT, "the tensor of input '%s' is NULL", name);
    const phasor_port *port = &ph_session_graph(session)->inputs.items[index].declared;
    phasor_tensor placed = *tensor;
    placed.data = address_in(1 + index, offset % ((size_t)1 << PH_DEVICE_OFFSET_BITS));
    ph_tensor checked;
    ph_cl_loan loan;
    PH_TRY(ph_check_tensor(port, port->type, &placed, &checked));
    PH_TRY(ph_error_prefix(ph_cl_examine(queue_of(session), buffer, CL_MEM_WRITE_ONLY, offset,
                                         ph_tensor_bytes(&checked), &loan),
                           "input '%s'", name));
    PH_TRY(ph_cl_lend(queue_of(session), 1 + index, loan));
    return phasor_session_set_input(session, name, &placed);
}

phasor_status *phasor_opencl_set_output_buffer(phasor_session *session, const char *name,
                                               cl_mem buffer, size_t offset, size_t capacity)
{
    size_t index;
    ph_cl_loan loan;
    PH_TRY(require_device(session, buffer));
    PH_TRY(ph_find_port(session, PH_OUTPUT_PORT, name, &index));
    PH_TRY(ph_error_prefix(ph_cl_examine(queue_of(session), buffer,
                                         CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY, offset, capacity,
                                         &loan),
                           "output '%s'", name));
    size_t number = 1 + ph_session_graph(session)->inputs.count + index;
    PH_TRY(ph_cl_lend(queue_of(session), number, loan));
    return phasor_session_set_output_buffer(session, name, address_in(number, offset), capacity);
}
