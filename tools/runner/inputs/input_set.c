#include "inputs/input_set.h"

#include <string.h>

const value *find_value(const input_set *inputs, const char *name)
{
    for (size_t i = 0; i < inputs->count; i++)
        if (!strcmp(inputs->values[i].name, name))
            return &inputs->values[i];
    return NULL;
}

void add_value(input_set *inputs, value input)
{
    if (!inputs->values) {
        size_t optional = 0;
        while (phasor_model_optional_input(inputs->model, optional))
            optional++;
        inputs->values =
            ARENA_NEW(inputs->memory, value, phasor_model_input_count(inputs->model) + optional);
    }
    inputs->values[inputs->count++] = input;
}

const phasor_port *first_missing(const input_set *inputs)
{
    const phasor_port *port;
    for (size_t i = 0; (port = phasor_model_input(inputs->model, i)); i++)
        if (!find_value(inputs, port->name))
            break;
    return port;
}

bool split_input_name(arena *memory, const phasor_model *model, const char *text,
                      const phasor_port **port, const char **rest)
{
    for (const char *sign = strchr(text, '='); sign; sign = strchr(sign + 1, '=')) {
        *port = find_input(model, arena_format(memory, "%.*s", (int)(sign - text), text));
        *rest = sign + 1;
        if (*port)
            return true;
    }
    return fail("the model has no input '%.*s'; its inputs are %s", (int)strcspn(text, "="), text,
                port_names(memory, model, phasor_model_input));
}

bool add_number(input_set *inputs, const phasor_port *port, long double number)
{
    int64_t shape[MAX_RANK];
    size_t rank = smallest_shape(port, shape);
    phasor_type type = port->type ? port->type : PHASOR_FLOAT32;
    phasor_tensor tensor;
    void *data = new_tensor(inputs->memory, type, rank, shape, &tensor);
    TRY(data);
    for (size_t i = 0, count = phasor_tensor_count(&tensor); i < count; i++)
        if (!set_element(type, data, i, number))
            return fail_in("input '%s'", port->name);
    add_value(inputs, tensor_value(inputs->memory, port->name, tensor));
    return true;
}
