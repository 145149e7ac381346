#include "inputs/inputs.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "formats/frames.h"
#include "inputs/arrays.h"
#include "inputs/files.h"
#include "inputs/fit.h"
#include "inputs/rates.h"
#include "signal/channels.h"
#include "signal/open.h"
#include "signal/resample.h"
#include "signal/samples.h"

/* Of the value that was added last. */
static void note_signal(input_set *inputs, int64_t frames, const source *from)
{
    value *added = &inputs->values[inputs->count - 1];
    const phasor_port *first = phasor_model_input(inputs->model, 0);
    if (!frames || (inputs->frames && find_input(inputs->model, added->name) != first))
        return;
    inputs->signal = added;
    inputs->frames = frames;
    inputs->rate = from->rate;
    inputs->is_audio = from->is_audio;
    inputs->origin = from->origin;
}

void aim_file(const input_set *inputs, const phasor_port *port, input_file *file)
{
    file->type = port->type ? port->type : PHASOR_FLOAT32;
    file->model_rate = model_rate(inputs);
    file->unit =
        phasor_model_metadata(inputs->model, arena_format(inputs->memory, "unit.%s", port->name));
}

/* An impulse response or a speaker's sample does not run along with the signal. */
static bool shares_time(const phasor_model *model, const phasor_port *port)
{
    const phasor_port *first = phasor_model_input(model, 0);
    TRY(first);
    const int time = time_axis_of(port), first_time = time_axis_of(first);
    return port == first || (time >= 0 && first_time >= 0 && *port->dim_names[time] &&
                             !strcmp(port->dim_names[time], first->dim_names[first_time]));
}

/* The first input, and with a stated rate or axis any other of samples whose length is free. */
static bool takes_signal(const input_set *inputs, const input_file *file, const phasor_port *port)
{
    int time = time_axis_of(port);
    return !port->is_sequence && (!port->type || is_sample_type(port->type)) &&
           (port == phasor_model_input(inputs->model, 0) ||
            (file->is_cut && shares_time(inputs->model, port)) ||
            ((file->rate > 0 || file->time_axis >= 0) && time >= 0 && port->shape[time] < 0));
}

/* NumPy's default types are seldom the model's. A .pb file states its type and shape on purpose. */
static bool add_array(input_set *inputs, input_file *file, const phasor_port *port, value array,
                      bool may_convert)
{
    phasor_tensor tensor = array.is_sequence ? (phasor_tensor){0} : *array.tensors;
    int64_t frames = 0;
    origin *known = NULL;
    if (!array.is_sequence && takes_signal(inputs, file, port) &&
        (may_convert || file->rate > 0 || file->time_axis >= 0 || file->is_cut)) {
        aim_file(inputs, port, file);
        TRY(fit_array(inputs->memory, file, port, &tensor, &frames, &known));
        inputs->has_cut |= file->is_cut && known;
    }
    if (!array.is_sequence && !port->is_sequence && !has_shape_of(port, &tensor))
        return fail("it has shape %s, and input '%s' takes %s",
                    shape_text(tensor.rank, tensor.shape).chars, port->name, port_text(port).chars);
    if (may_convert && port->type && tensor.type != port->type) {
        const char *from = phasor_type_name(tensor.type), *to = phasor_type_name(port->type);
        if (!convert_tensor(inputs->memory, &tensor, port->type))
            return fail_in("it is %s, and input '%s' takes %s", from, port->name, to);
        note("%s: converted from %s to %s for input '%s'", file->label, from, to, port->name);
    }
    array = array.is_sequence ? array : tensor_value(inputs->memory, NULL, tensor);
    array.name = port->name;
    add_value(inputs, array);
    note_signal(
        inputs, frames,
        &(source){.origin = known, .rate = file->model_rate > 0 ? file->model_rate : file->rate});
    return !frames || check_signal(inputs, file, &(source){.rate = file->rate});
}

/* One that the model takes as an input is the model's business. */
static const value *take_archive_rate(const input_set *inputs, input_file *file,
                                      const value_list *content)
{
    const value *rate = find_rate_array(content);
    if (!rate || find_input(inputs->model, rate->name))
        return NULL;
    if (file->rate == 0)
        file->rate = fmax((double)get_element(rate->tensors->type, rate->tensors->data, 0), 0);
    return rate;
}

/* Arrays go to the inputs that they name, unless -i gave those. NumPy calls unnamed ones arr_N. */
static bool add_archive(input_set *inputs, input_file *file, const value_list *content)
{
    size_t before = inputs->count;
    const value *rate = take_archive_rate(inputs, file, content), *signal = NULL;
    const value *end = content->values + content->count;
    bool has_places = false;
    for (const value *array = content->values; array < end; array++)
        has_places |= find_input(inputs->model, array->name) || !strncmp(array->name, "arr_", 4);
    if (first_missing(inputs) && (file->array || !has_places)) {
        if (!find_signal_array(inputs->memory, file, content, &signal))
            return fail_in("none of its arrays is named as an input");
        TRY(add_array(inputs, file, first_missing(inputs), *signal, true));
    }
    for (const value *array = content->values; array < end; array++) {
        const phasor_port *port = find_input(inputs->model, array->name);
        if (array == signal || array == rate)
            continue;
        if (!port && !strncmp(array->name, "arr_", 4))
            port = first_missing(inputs);
        if (port && !find_value(inputs, port->name))
            TRY(add_array(inputs, file, port, *array, true));
        else if (!port)
            note("%s: the model has no input '%s', so that array is unused", file->label,
                 array->name);
    }
    return inputs->count > before ||
           fail("none of its arrays is named as an input that is still needed; the inputs are %s",
                port_names(inputs->memory, inputs->model, phasor_model_input));
}

static bool add_from_archive(input_set *inputs, input_file *file, const phasor_port *port,
                             const value_list *content)
{
    const value *array = content->values;
    take_archive_rate(inputs, file, content);
    while (array < content->values + content->count && strcmp(array->name, port->name) != 0)
        array++;
    if (array == content->values + content->count &&
        !find_signal_array(inputs->memory, file, content, &array))
        return fail_in("none of its %zu arrays is named '%s'", content->count, port->name);
    return add_array(inputs, file, port, *array, true);
}

/* Channel SIZE_MAX is their mix. */
static bool fit_channel(const input_set *inputs, arena *memory, size_t channel,
                        phasor_tensor *tensor)
{
    source *signal;
    TRY(open_tensor(memory, &inputs->channels, 0, &signal));
    signal->is_audio = true;
    if (channel != SIZE_MAX)
        take_channels(memory, &channel, 1, &signal);
    return fit_signal(memory, inputs->label, phasor_model_input(inputs->model, 0), 0, &signal,
                      tensor);
}

bool bind_channel(const input_set *inputs, arena *memory, size_t channel, phasor_session *session)
{
    phasor_tensor tensor;
    return fit_channel(inputs, memory, channel, &tensor) &&
           succeeded(phasor_session_set_input(session, inputs->signal->name, &tensor));
}

static bool keep_channels(input_set *inputs, const input_file *file, source **signal,
                          phasor_tensor *first)
{
    const phasor_type type = file->type == PHASOR_FLOAT64 ? PHASOR_FLOAT64 : PHASOR_FLOAT32;
    buffer bytes = {0};
    TRY(resample(inputs->memory, file->label, file->model_rate, signal) &&
        read_whole_signal(inputs->memory, *signal, type, &bytes));
    int64_t *shape = ARENA_NEW(inputs->memory, int64_t, 2);
    shape[1] = (int64_t)(*signal)->channels;
    shape[0] = (int64_t)(bytes.size / phasor_type_size(type)) / shape[1];
    inputs->channels = (phasor_tensor){type, 2, shape, bytes.data};
    inputs->label = file->label;
    return (shape[0] || fail("the file holds no samples")) &&
           fit_channel(inputs, inputs->memory, 0, first);
}

bool open_signal(input_set *inputs, const format *found, input_file *file, source **signal)
{
    TRY(open_frames(inputs->memory, found, file, signal));
    if ((*signal)->origin && (*signal)->origin->path)
        add_word(inputs->memory, &inputs->paths, (*signal)->origin->path);
    inputs->has_cut |= file->is_cut;
    return true;
}

static bool read_signal(input_set *inputs, const format *found, input_file *file,
                        const phasor_port *port, source **signal)
{
    phasor_tensor tensor;
    TRY(open_signal(inputs, found, file, signal) &&
        prepare_signal(inputs->memory, file, NULL, signal) && check_signal(inputs, file, *signal));
    const bool is_kept = inputs->keeps_channels && port == phasor_model_input(inputs->model, 0) &&
                         needs_mixing(port, *signal);
    TRY(is_kept ? keep_channels(inputs, file, signal, &tensor)
                : fit_signal(inputs->memory, file->label, port, file->model_rate, signal, &tensor));
    add_value(inputs, tensor_value(inputs->memory, port->name, tensor));
    note_signal(inputs,
                (int64_t)(phasor_tensor_count(&tensor) / (is_kept ? 1 : (*signal)->channels)),
                *signal);
    return true;
}

static bool add_signal(input_set *inputs, const format *found, input_file *file,
                       const phasor_port *port)
{
    source *signal = NULL;
    aim_file(inputs, port, file);
    const bool done = read_signal(inputs, found, file, port, &signal);
    close_signal(signal);
    return done;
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
        return add_array(inputs, file, port, *content.values, found != &pb_format);
    return named ? add_from_archive(inputs, file, named, &content)
                 : add_archive(inputs, file, &content);
}

static bool add_file(input_set *inputs, const char *path, const phasor_port *named)
{
    input_file file;
    const format *found;
    add_word(inputs->memory, &inputs->paths, path);
    bool done = open_input(inputs->memory, path, inputs->given, false, &file, &found);
    file.is_cut &= !named || shares_time(inputs->model, named);
    done = done && add_content(inputs, found, &file, named);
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

static bool add_named(input_set *inputs, bool wants_rate)
{
    for (size_t i = 0; i < inputs->given->inputs.count; i++) {
        const phasor_port *port;
        const char *text;
        long double number;
        TRY(split_input_name(inputs->memory, inputs->model, inputs->given->inputs.words[i], &port,
                             &text));
        if (wants_rate != (port == find_rate_input(inputs->model)))
            continue;
        if (find_value(inputs, port->name))
            return fail("input '%s' is given twice", port->name);
        TRY(parse_number(text, &number) ? add_number(inputs, port, number)
                                        : add_file(inputs, text, port));
    }
    return true;
}

/* Signals are brought to the rate, so it comes first. */
bool add_named_inputs(input_set *inputs)
{
    const input_set *shared = inputs->shared;
    if (!shared)
        return add_named(inputs, true) && add_named(inputs, false);
    for (size_t i = 0; i < shared->count; i++)
        add_value(inputs, shared->values[i]);
    return true;
}

bool add_given_inputs(input_set *inputs)
{
    TRY(add_named_inputs(inputs));
    for (size_t i = 1; i < inputs->given->arguments.count; i++)
        TRY(add_bare_input(inputs, inputs->given->arguments.words[i]));
    return true;
}

bool check_cut(const input_set *inputs)
{
    return inputs->has_cut || !asks_for_part(inputs->given) ||
           fail("--start and --duration pick a part of a signal, and no input is one");
}

bool bind_inputs(input_set *inputs, phasor_session *session)
{
    TRY(settle_rate_input(inputs) && check_cut(inputs));
    const phasor_port *missing = first_missing(inputs);
    if (missing)
        return fail("input '%s', %s, is missing: give a file, or -i %s=FILE|NUMBER", missing->name,
                    port_text(missing).chars, missing->name);
    for (size_t i = 0; i < inputs->count; i++)
        TRY(bind_value(session, &inputs->values[i]));
    return true;
}
