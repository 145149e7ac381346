#include "model/model.h"

#include <string.h>

static void print_warning(void *context, const char *message)
{
    (void)context;
    warn("%s", message);
}

phasor_options load_options(const options *given)
{
    phasor_options settings = PHASOR_OPTIONS_INIT;
    settings.flags = given->no_optimize ? PHASOR_NO_OPTIMIZE : 0;
    settings.threads = given->threads > 0 ? (int)given->threads : 1;
    settings.isa = given->isa;
    settings.disabled_rewrites = given->no_rewrites;
    settings.provider = given->provider;
    /* The library takes 0 to mean a fresh seed, but "--seed 0" must repeat like any other. */
    if (given->seed >= 0)
        settings.seed = given->seed ? (uint64_t)given->seed : UINT64_MAX;
    settings.max_memory =
        (uint64_t)given->max_memory < SIZE_MAX ? (size_t)given->max_memory : SIZE_MAX;
    settings.warn = print_warning;
    return settings;
}

bool open_session(phasor_model *model, const options *given, phasor_session **session)
{
    TRY(succeeded(phasor_session_create(model, session)));
    phasor_session_set_timeout(*session, given->timeout);
    return true;
}

static const phasor_port *find_port(const phasor_port *(*list)(const phasor_model *, size_t),
                                    const phasor_model *model, const char *name)
{
    const phasor_port *port;
    for (size_t i = 0; (port = list(model, i)); i++)
        if (!strcmp(port->name, name))
            break;
    return port;
}

const phasor_port *find_input(const phasor_model *model, const char *name)
{
    const phasor_port *port = find_port(phasor_model_input, model, name);
    return port ? port : find_port(phasor_model_optional_input, model, name);
}

const phasor_port *find_output(const phasor_model *model, const char *name)
{
    return find_port(phasor_model_output, model, name);
}

bool find_links(arena *memory, const phasor_model *model, phasor_stream_link **links, size_t *count)
{
    *links = ARENA_NEW(memory, phasor_stream_link, phasor_model_input_count(model));
    return succeeded(phasor_stream_find_links(model, *links, count));
}

const char *port_names(arena *memory, const phasor_model *model,
                       const phasor_port *(*list)(const phasor_model *, size_t))
{
    enum { MOST_NAMES = 20 };
    const char *names = "";
    for (size_t i = 0; i < MOST_NAMES && list(model, i); i++)
        names = arena_format(memory, "%s%s'%s'", names, i ? ", " : "", list(model, i)->name);
    if (list(model, MOST_NAMES))
        return arena_format(memory, "%s and more", names);
    return *names ? names : "none";
}

size_t smallest_shape(const phasor_port *port, int64_t shape[MAX_RANK])
{
    size_t rank = 0;
    for (; (int)rank < port->rank && rank < MAX_RANK; rank++)
        shape[rank] = port->shape[rank] < 0 ? 1 : port->shape[rank];
    return rank;
}

int free_time_axis(const phasor_port *port, size_t rank, const int64_t *shape)
{
    int time = -1, found = 0;
    for (int axis = port->rank > 1; port->rank == (int)rank && axis < port->rank; axis++)
        if (port->shape[axis] < 0 && shape[axis] > 1)
            time = found++ ? -1 : axis;
    return time;
}

bool bind_value(phasor_session *session, const value *input)
{
    if (input->is_sequence)
        return succeeded(
            phasor_session_set_input_sequence(session, input->name, input->tensors, input->count));
    return succeeded(phasor_session_set_input(session, input->name, input->tensors));
}

bool get_value(arena *memory, const phasor_session *session, const phasor_port *port, value *output)
{
    if (port->is_sequence) {
        *output = (value){.name = port->name, .is_sequence = true};
        return succeeded(phasor_session_get_output_sequence(session, port->name, &output->tensors,
                                                            &output->count));
    }
    phasor_tensor tensor;
    TRY(succeeded(phasor_session_get_output(session, port->name, &tensor)));
    *output = tensor_value(memory, port->name, tensor);
    return true;
}
