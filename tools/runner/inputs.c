#include "inputs.h"

#include <stdlib.h>
#include <string.h>

#include "conversions.h"
#include "files.h"
#include "fit.h"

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

static const phasor_port *first_missing(const input_set *inputs)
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

static bool has_shape_of(const phasor_port *port, const phasor_tensor *tensor)
{
    for (int axis = 0; (int)tensor->rank == port->rank && axis < port->rank; axis++)
        if (port->shape[axis] >= 0 && port->shape[axis] != tensor->shape[axis])
            return false;
    return port->rank < 0 || (int)tensor->rank == port->rank;
}

/* NumPy's default types are seldom the model's. A .pb file states its type on purpose. */
static bool add_array(input_set *inputs, const char *label, const phasor_port *port, value array,
                      bool may_convert)
{
    phasor_tensor tensor = array.is_sequence ? (phasor_tensor){0} : *array.tensors;
    if (!array.is_sequence && !port->is_sequence && !has_shape_of(port, &tensor))
        return fail("it has shape %s, and input '%s' takes %s",
                    shape_text(tensor.rank, tensor.shape).chars, port->name, port_text(port).chars);
    if (may_convert && port->type && tensor.type != port->type) {
        const char *from = phasor_type_name(tensor.type), *to = phasor_type_name(port->type);
        if (!convert_tensor(inputs->memory, &tensor, port->type))
            return fail_in("it is %s, and input '%s' takes %s", from, port->name, to);
        note("%s: converted from %s to %s for input '%s'", label, from, to, port->name);
        array = tensor_value(inputs->memory, NULL, tensor);
    }
    array.name = port->name;
    add_value(inputs, array);
    return true;
}

/* Arrays go to the inputs that they name, unless -i gave those. NumPy calls unnamed ones arr_N. */
static bool add_archive(input_set *inputs, const char *label, const value_list *content)
{
    size_t before = inputs->count;
    for (const value *array = content->values; array < content->values + content->count; array++) {
        const phasor_port *port = find_input(inputs->model, array->name);
        if (!port && (content->count == 1 || !strncmp(array->name, "arr_", 4)))
            port = first_missing(inputs);
        if (port && !find_value(inputs, port->name))
            TRY(add_array(inputs, label, port, *array, true));
        else if (!port)
            note("%s: the model has no input '%s', so that array is unused", label, array->name);
    }
    return inputs->count > before ||
           fail("none of its arrays is named as an input that is still needed; the inputs are %s",
                port_names(inputs->memory, inputs->model, phasor_model_input));
}

static bool add_from_archive(input_set *inputs, const char *label, const phasor_port *port,
                             const value_list *content)
{
    for (size_t i = 0; i < content->count; i++)
        if (content->count == 1 || !strcmp(content->values[i].name, port->name))
            return add_array(inputs, label, port, content->values[i], true);
    return fail("none of its %zu arrays is named '%s'", content->count, port->name);
}

static bool add_signal(input_set *inputs, const format *found, const input_file *file,
                       const phasor_port *port)
{
    source *signal = NULL;
    phasor_tensor tensor;
    bool done = open_signal(inputs->memory, found, file, &signal) &&
                fit_signal(inputs->memory, file->label, port,
                           model_rate(inputs->model, inputs->given), &signal, &tensor);
    if (done && !inputs->frames) {
        inputs->rate = signal->rate;
        inputs->is_audio = signal->is_audio;
        inputs->frames = (int64_t)(phasor_tensor_count(&tensor) / signal->channels);
    }
    close_signal(signal);
    TRY(done);
    add_value(inputs, tensor_value(inputs->memory, port->name, tensor));
    return true;
}

/* `named` is NULL for a bare file. */
static bool add_content(input_set *inputs, const format *found, input_file *file,
                        const phasor_port *named)
{
    const phasor_port *port = named ? named : first_missing(inputs);
    if (!port && (!found->holds_many || !found->read))
        return fail("one file too many: the model's inputs are %s",
                    port_names(inputs->memory, inputs->model, phasor_model_input));
    if (!found->read)
        return add_signal(inputs, found, file, port);
    value_list content;
    file->wants_sequence = port && port->is_sequence;
    TRY(found->read(inputs->memory, file, &content));
    if (!found->holds_many)
        return add_array(inputs, file->label, port, *content.values, found != &pb_format);
    return named ? add_from_archive(inputs, file->label, named, &content)
                 : add_archive(inputs, file->label, &content);
}

static bool add_file(input_set *inputs, const char *path, const phasor_port *named)
{
    input_file file;
    const format *found;
    add_word(inputs->memory, &inputs->paths, path);
    bool done = open_input(inputs->memory, path, inputs->given, &file, &found) &&
                add_content(inputs, found, &file, named);
    close_input(&file);
    return done || fail_in("%s", file.label);
}

bool add_bare_input(input_set *inputs, const char *path)
{
    return add_file(inputs, path, NULL);
}

static bool parse_number(const char *text, long double *number)
{
    char *end;
    *number = strtold(text, &end);
    if (!strcmp(text, "true") || !strcmp(text, "false")) {
        *number = *text == 't';
        return true;
    }
    return *text && !*end;
}

/* The number fills the input's shape, with free dimensions taken as 1. */
static bool add_number(input_set *inputs, const phasor_port *port, long double number)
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

bool add_named_inputs(input_set *inputs)
{
    for (size_t i = 0; i < inputs->given->inputs.count; i++) {
        const phasor_port *port;
        const char *text;
        long double number;
        TRY(split_input_name(inputs->memory, inputs->model, inputs->given->inputs.words[i], &port,
                             &text));
        if (find_value(inputs, port->name))
            return fail("input '%s' is given twice", port->name);
        TRY(parse_number(text, &number) ? add_number(inputs, port, number)
                                        : add_file(inputs, text, port));
    }
    return true;
}

bool add_given_inputs(input_set *inputs)
{
    TRY(add_named_inputs(inputs));
    for (size_t i = 1; i < inputs->given->arguments.count; i++)
        TRY(add_bare_input(inputs, inputs->given->arguments.words[i]));
    return true;
}

bool is_rate_name(const char *name)
{
    static const char *const names[] = {"sr", "fs", "rate", "sample_rate", "sampling_rate"};
    for (size_t i = 0; i < COUNT(names); i++)
        if (!strcmp(name, names[i]))
            return true;
    return false;
}

void warn_of_rate_input(const input_set *inputs)
{
    for (size_t i = 0; inputs->rate > 0 && i < inputs->count; i++) {
        const value *input = &inputs->values[i];
        if (!is_rate_name(input->name) || input->is_sequence ||
            phasor_tensor_count(input->tensors) != 1)
            continue;
        double stated = (double)get_element(input->tensors->type, input->tensors->data, 0);
        if (stated != inputs->rate)
            warn("input '%s' is %g, but the signal is at %g Hz; --rate %g resamples it",
                 input->name, stated, inputs->rate, stated);
    }
}

bool bind_inputs(const input_set *inputs, phasor_session *session)
{
    const phasor_port *missing = first_missing(inputs);
    if (missing)
        return fail("input '%s', %s, is missing: give a file, or -i %s=FILE|NUMBER", missing->name,
                    port_text(missing).chars, missing->name);
    for (size_t i = 0; i < inputs->count; i++)
        TRY(bind_value(session, &inputs->values[i]));
    warn_of_rate_input(inputs);
    return true;
}
