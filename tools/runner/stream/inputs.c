#include "stream/inputs.h"

#include <inttypes.h>
#include <string.h>

#include "formats/frames.h"
#include "inputs/files.h"
#include "inputs/fit.h"
#include "inputs/rates.h"
#include "model/catalogue.h"
#include "signal/channels.h"
#include "signal/resample.h"
#include "signal/samples.h"
#include "stream/settings.h"
#include "support/paths.h"

static bool is_state(const input_set *values, const phasor_stream_options *settings,
                     const char *name)
{
    phasor_stream_link *links;
    size_t count;
    (void)find_links(values->memory, values->model, &links, &count);
    for (size_t i = 0; i < count + settings->link_count; i++)
        if (!strcmp(i < count ? links[i].input : settings->links[i - count].input, name))
            return true;
    return false;
}

static stream_signal *add_signal(stream_inputs *inputs, const phasor_port *port)
{
    stream_signal *signal =
        port == inputs->signals->port ? inputs->signals : &inputs->signals[inputs->count++];
    signal->port = port;
    return signal;
}

bool has_free_time(const phasor_port *port)
{
    const int time = time_axis_of(port);
    return !port->is_sequence && time >= 0 && port->shape[time] < 0 &&
           !strstr(port->dim_names[time], "atch");
}

/* Whether an archive has to hold more than the first input. */
static bool lacks_signals(const input_set *values, const phasor_stream_options *settings)
{
    const phasor_port *port;
    for (size_t i = 1; (port = phasor_model_input(values->model, i)); i++)
        if (!find_value(values, port->name) && port != find_rate_input(values->model) &&
            !is_state(values, settings, port->name))
            return true;
    return false;
}

static bool open_file_frames(stream_inputs *inputs, stream_signal *signal, const format *found)
{
    arena *memory = inputs->values.memory;
    input_file *file = &signal->file;
    aim_file(&inputs->values, signal->port, file);
    file->streamed_port = has_free_time(signal->port) ? signal->port : NULL;
    file->streamed_axis = time_axis_of(signal->port);
    TRY(open_signal(&inputs->values, found, file, &signal->source));
    if (found->read && file->time_axis < 0 && !signal->source->fits_input &&
        has_channels_first(signal->port, signal->source))
        TRY(swap_axes(memory, file->label, &signal->source));
    return prepare_signal(memory, file, &signal->trap, &signal->source) &&
           check_signal(&inputs->values, file, signal->source);
}

/* A recording or a table is read as it is needed, and so is the first input's array if it can be.
 */
static bool add_file(stream_inputs *inputs, const phasor_stream_options *settings, const char *path,
                     bool is_last)
{
    input_set *values = &inputs->values;
    const phasor_port *port = first_missing(values), *first = inputs->signals->port;
    const format *found = find_format(extension_of(path));
    const bool names_inputs =
        found && found->holds_many && is_last && lacks_signals(values, settings);
    if (!port || names_inputs ||
        (port != first && (!has_free_time(port) || (found && found->read) ||
                           is_state(values, settings, port->name))))
        return add_bare_input(values, path);
    stream_signal *signal = add_signal(inputs, port);
    add_value(values, (value){.name = port->name});
    return (open_input(values->memory, path, values->given, true, &signal->file, &found) &&
            open_file_frames(inputs, signal, found)) ||
           fail_in("%s", signal->file.label);
}

/* What was read whole may be a signal too. */
static bool add_arrays(stream_inputs *inputs, const phasor_stream_options *settings)
{
    input_set *values = &inputs->values;
    const phasor_port *port;
    for (size_t i = 0; (port = phasor_model_input(values->model, i)); i++) {
        const value *array = find_value(values, port->name);
        if (!array || !array->tensors || array->is_sequence ||
            (i && (!has_free_time(port) || is_state(values, settings, port->name))))
            continue;
        stream_signal *signal = add_signal(inputs, port);
        signal->array = array->tensors;
        signal->file = (input_file){arena_format(values->memory, "input '%s'", port->name),
                                    .model_rate = values->rate};
        const bool is_kept = !i && values->channels.data;
        TRY(open_tensor(values->memory, is_kept ? &values->channels : array->tensors,
                        is_kept ? 0 : time_axis_of(port), &signal->source));
        signal->source->rate = values->rate;
        signal->source->origin = i ? NULL : values->origin;
        signal->source->is_audio =
            !i && values->is_audio && (is_kept || port->type != PHASOR_INT16);
    }
    return inputs->signals->source ||
           fail("input '%s', %s, is missing: give a file", inputs->signals->port->name,
                port_text(inputs->signals->port).chars);
}

static bool takes_mix(const stream_signal *signal, bool is_spectral)
{
    const source *from = signal->source;
    return needs_mixing(signal->port, from) ||
           (is_spectral && from->is_audio && from->channels > 1);
}

static bool convert(stream_inputs *inputs, stream_signal *signal, bool is_mixed)
{
    arena *memory = inputs->values.memory;
    if (is_mixed)
        mix_down(memory, signal->file.label, &signal->source);
    return signal->array ||
           resample(memory, signal->file.label, signal->file.model_rate, &signal->source) ||
           fail_in("%s", signal->file.label);
}

bool open_stream_inputs(stream_inputs *inputs, phasor_stream_options *settings)
{
    input_set *values = &inputs->values;
    const word_list *arguments = &values->given->arguments;
    if (!phasor_model_input(values->model, 0))
        return fail("the model has no input for a signal");
    stream_signal *first = inputs->signals =
        ARENA_NEW(values->memory, stream_signal, phasor_model_input_count(values->model));
    first->port = phasor_model_input(values->model, 0);
    inputs->count = 1;
    TRY(add_named_inputs(values));
    for (size_t i = 1; i < arguments->count; i++)
        TRY(add_file(inputs, settings, arguments->words[i], i + 1 == arguments->count));
    TRY(add_arrays(inputs, settings));

    const bool is_samples = first->source->is_audio || first->source->channels == 1;
    if (!add_known_settings(values->memory, values->model, first->file.model_rate, is_samples,
                            settings))
        return fail_in("%s", first->file.label);
    /* Spectra that were made elsewhere do not come at the rate of their sound. */
    if (!is_samples && values->given->rate == 0 &&
        find_in_catalogue(values->memory, values->model, 0).stft_size)
        first->file.model_rate = 0;
    const bool is_spectral = has_stft(values->model, settings);
    for (size_t i = 0; i < inputs->count; i++) {
        stream_signal *signal = &inputs->signals[i];
        if (!check_sample_type(signal->source, signal->port))
            return fail_in("%s", signal->file.label);
        /* The first waits until the outputs show whether its channels are wanted. */
        TRY(!i || convert(inputs, signal, takes_mix(signal, is_spectral)));
    }
    inputs->spare_channels = takes_mix(first, is_spectral) ? first->source->channels : 0;
    settings->channels = inputs->spare_channels ? 1 : (int64_t)first->source->channels;
    values->rate =
        first->file.model_rate > 0 && !first->array ? first->file.model_rate : first->source->rate;
    values->is_audio = first->source->is_audio;
    values->origin = first->source->origin;
    return settle_rate_input(values) && check_cut(values);
}

static stream_signal *find_signal(const stream_inputs *inputs, const char *name)
{
    for (size_t i = 0; i < inputs->count; i++)
        if (!strcmp(inputs->signals[i].port->name, name))
            return &inputs->signals[i];
    return NULL;
}

bool bind_stream_inputs(const stream_inputs *inputs, phasor_session *session)
{
    for (size_t i = 0; i < inputs->values.count; i++)
        if (!find_signal(inputs, inputs->values.values[i].name))
            TRY(bind_value(session, &inputs->values.values[i]));
    return true;
}

bool stop_streaming_arrays(stream_inputs *inputs)
{
    const size_t before = inputs->count;
    while (inputs->count > 1 && inputs->signals[inputs->count - 1].array)
        inputs->count--;
    return inputs->count < before;
}

bool fit_stream_inputs(stream_inputs *inputs, const lane_list *lanes)
{
    const phasor_stream *stream = lanes->items->stream;
    TRY(convert(inputs, inputs->signals, inputs->spare_channels && lanes->count == 1));
    if (lanes->count > lanes->channels)
        note_mixing(inputs->signals->file.label, lanes->channels);
    const phasor_stream_input_info *input;
    size_t index = 0;
    for (; (input = phasor_stream_input(stream, index)); index++) {
        stream_signal *signal = find_signal(inputs, input->name);
        if (!signal)
            return fail("input '%s' is missing: give a file, or -i %s=FILE", input->name,
                        input->name);
        if ((int64_t)signal->source->channels != input->channels && (index || lanes->count == 1))
            return fail("%s: its frames have %zu values, and those of input '%s' have %" PRId64,
                        signal->file.label, signal->source->channels, input->name, input->channels);
        signal->trap.wants_finite = phasor_stream_inspect(stream)->link_count > 0;
    }
    return index == inputs->count || fail("%s: only an exact stream takes a second signal",
                                          inputs->signals[index].file.label);
}

/* A frame that the input's type cannot hold ends the signal, as any other fault does. */
static size_t store_frames(stream_inputs *inputs, stream_signal *signal, phasor_type type,
                           size_t count)
{
    const size_t channels = signal->source->channels;
    size_t good = 0;
    if (store_samples(type, signal->source, inputs->frames, count * channels, inputs->typed))
        return count;
    while (store_samples(type, signal->source, inputs->frames + good * channels, channels,
                         (char *)inputs->typed + good * channels * phasor_type_size(type)))
        good++;
    signal->trap.fault = arena_format(inputs->values.memory, "%s", failure());
    return good;
}

/* Sound fits any type, so no frame of it is a fault. */
static bool push_channels(stream_inputs *inputs, const lane_list *lanes, phasor_type type,
                          size_t count)
{
    const size_t channels = lanes->channels;
    for (size_t c = 0; c < lanes->count; c++) {
        for (size_t i = 0; i < count; i++) {
            const double *frame = inputs->frames + i * channels;
            inputs->channel[i] = c < channels ? frame[c] : mean_of(frame, channels);
        }
        TRY(store_samples(type, inputs->signals->source, inputs->channel, count, inputs->typed) &&
            succeeded(phasor_stream_push(lanes->items[c].stream, inputs->typed, count)));
    }
    return true;
}

static bool push_some(stream_inputs *inputs, stream_signal *signal, const lane_list *lanes,
                      size_t index, size_t frames)
{
    arena *memory = inputs->values.memory;
    const size_t values = frames * signal->source->channels;
    size_t count;
    if (values > inputs->capacity) {
        TRY(inputs->frames = arena_resize(memory, inputs->frames, values, sizeof(double)));
        TRY(inputs->typed = arena_resize(memory, inputs->typed, values, sizeof(double)));
        TRY(inputs->channel = arena_resize(memory, inputs->channel, values, sizeof(double)));
        inputs->capacity = values;
    }
    if (!signal->source->read(signal->source, inputs->frames, frames, &count))
        return fail_in("%s", signal->file.label);
    const phasor_type type = phasor_stream_input(lanes->items->stream, index)->type;
    const bool is_split = !index && lanes->count > 1;
    const size_t good = is_split ? count : store_frames(inputs, signal, type, count);
    signal->total += good;
    signal->has_ended = !count || good < count;
    TRY(!is_split || push_channels(inputs, lanes, type, count));
    for (size_t i = 0; !is_split && i < lanes->count; i++)
        TRY(succeeded(
            phasor_stream_push_input(lanes->items[i].stream, index, inputs->typed, good)));
    return !signal->has_ended || (signal->total && !signal->trap.fault) ||
           fail("%s: %s", signal->file.label,
                signal->trap.fault ? signal->trap.fault : "the file holds no samples");
}

bool push_stream_inputs(stream_inputs *inputs, const lane_list *lanes, size_t frames)
{
    const stream_signal *first = inputs->signals;
    const phasor_stream_input_info *input;
    TRY(push_some(inputs, inputs->signals, lanes, 0, frames));
    for (size_t i = 1; (input = phasor_stream_input(lanes->items->stream, i)); i++) {
        stream_signal *signal = find_signal(inputs, input->name);
        const size_t count = (size_t)input->rate.count, per = (size_t)input->rate.per;
        const size_t share = first->total / per * count + first->total % per * count / per;
        while (!signal->has_ended && (first->has_ended || signal->total < share))
            TRY(push_some(inputs, signal, lanes, i,
                          first->has_ended ? frames * count / per + 1 : share - signal->total));
    }
    return true;
}

bool has_live_input(const stream_inputs *inputs)
{
    for (size_t i = 0; i < inputs->count; i++)
        if (inputs->signals[i].file.is_live)
            return true;
    return false;
}

void close_stream_inputs(stream_inputs *inputs)
{
    for (size_t i = 0; i < inputs->count; i++) {
        close_signal(inputs->signals[i].source);
        close_input(&inputs->signals[i].file);
    }
}
