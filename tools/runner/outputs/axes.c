#include "outputs/axes.h"

#include <jansson.h>
#include <math.h>
#include <string.h>

#include "inputs/rates.h"
#include "outputs/growth.h"

static const char *metadata_of(const input_set *inputs, const char *key, const char *tensor)
{
    return phasor_model_metadata(inputs->model, arena_format(inputs->memory, "%s.%s", key, tensor));
}

static const char *copy_of(arena *memory, const char *text)
{
    return text ? arena_format(memory, "%s", text) : NULL;
}

static bool read_lists(arena *memory, const json_t *labels, const json_t *values, legend_axis *into)
{
    const json_t *list = labels ? labels : values;
    if (json_array_size(list) != into->extent)
        return fail("an axis of %zu has %zu %s", into->extent, json_array_size(list),
                    labels ? "labels" : "values");
    const char **texts = ARENA_NEW(memory, const char *, into->extent);
    double *numbers = ARENA_NEW(memory, double, into->extent);
    for (size_t i = 0; i < into->extent; i++) {
        const json_t *item = json_array_get(list, i);
        if (labels ? !json_is_string(item) : !json_is_number(item))
            return fail("labels must be strings, and values numbers");
        texts[i] = copy_of(memory, json_string_value(item));
        numbers[i] = json_number_value(item);
    }
    into->labels = labels ? texts : NULL;
    into->values = labels ? NULL : numbers;
    return true;
}

static bool read_axis(arena *memory, json_t *entry, legend_axis *into)
{
    const char *name = json_string_value(entry), *unit = NULL;
    json_t *labels = NULL, *values = NULL;
    json_error_t error;
    if (!name && json_unpack_ex(entry, &error, 0, "{ss s?s s?F s?F s?o s?o}", "name", &name, "unit",
                                &unit, "start", &into->start, "step", &into->step, "labels",
                                &labels, "values", &values))
        return fail("%s", error.text);
    into->name = copy_of(memory, name);
    into->unit = copy_of(memory, unit);
    return !(labels || values) || read_lists(memory, labels, values, into);
}

static bool read_axes(arena *memory, const char *text, legend *into)
{
    json_error_t error;
    json_t *list = json_loads(text, 0, &error);
    bool done =
        list ? json_array_size(list) == into->rank || fail("it must list %zu axes", into->rank)
             : fail("%s", error.text);
    for (size_t i = 0; done && i < into->rank; i++)
        done = read_axis(memory, json_array_get(list, i), &into->axes[i]);
    json_decref(list);
    return done;
}

legend_axis time_axis(const input_set *inputs, size_t extent, double seconds)
{
    return (legend_axis){extent, "time", "s", .start = inputs->origin ? inputs->origin->start : 0,
                         .step = seconds};
}

static void convert(legend_axis *along, const char *unit, double factor, double offset)
{
    along->unit = unit;
    along->start = along->start * factor + offset;
    along->step *= factor;
}

/* Samples become seconds, and cycles a sample become hertz, once the rate is known. */
static void use_rate(const input_set *inputs, legend_axis *along)
{
    const origin *known = inputs->origin ? inputs->origin : &(origin){0};
    const double rate = inputs->rate > 0 ? inputs->rate : model_rate(inputs);
    const char *unit = along->unit && !along->values ? along->unit : "";
    if (!strcmp(unit, "samples") && rate > 0)
        convert(along, "s", 1 / rate, 0);
    if (!strcmp(unit, "cycles/sample") && rate > 0)
        convert(along, "Hz", rate, known->is_complex ? known->centre : 0);
    if (!is_listed("time", along->name))
        return;
    const bool in_seconds = along->unit && !strcmp(along->unit, "s");
    *along = (legend_axis){along->extent, "time", "s",
                           .start = known->start + (in_seconds ? along->start : 0),
                           .step = in_seconds ? along->step : 0};
}

/* The file's channels keep their names on an axis for channels, or else on a free batch. */
static void name_channels(const input_set *inputs, const phasor_port *port, legend *key)
{
    const word_list names = inputs->origin ? inputs->origin->names : (word_list){0};
    const bool is_declared = port->rank == (int)key->rank;
    for (int i = (int)key->rank - 1; names.count && !inputs->origin->is_complex && i >= 0; i--) {
        legend_axis *along = &key->axes[i];
        const char *name = along->name ? along->name : is_declared ? port->dim_names[i] : "";
        const bool is_batch =
            !i && key->rank > 1 && is_declared && port->shape[0] < 0 && names.count > 1;
        if (along->extent == names.count && !along->labels && i != key->time &&
            (is_channel_name(name) || is_batch)) {
            along->labels = names.words;
            return;
        }
    }
}

/* NULL if it stands on the signal's unit, and that is unknown. */
static const char *unit_of(const input_set *inputs, const char *stated)
{
    static const char mark[] = "{input}";
    const char *place = stated ? strstr(stated, mark) : NULL;
    const char *own = inputs->is_audio ? "FS" : inputs->origin ? inputs->origin->unit : NULL;
    if (!place)
        return stated;
    return own ? arena_format(inputs->memory, strchr(own, '/') ? "%.*s(%s)%s" : "%.*s%s%s",
                              (int)(place - stated), stated, own, place + strlen(mark))
               : NULL;
}

legend read_legend(const input_set *inputs, const phasor_port *port, size_t rank,
                   const int64_t *shape)
{
    legend key = plain_legend(inputs->memory, rank, shape);
    const char *axes = metadata_of(inputs, "axes", port->name);
    if (axes && !read_axes(inputs->memory, axes, &key)) {
        warn("the model's axes.%s is ignored: %s", port->name, failure());
        key = plain_legend(inputs->memory, rank, shape);
    }
    for (size_t i = 0; i < rank && key.axes[i].name; i++) {
        use_rate(inputs, &key.axes[i]);
        key.time = strcmp(key.axes[i].name, "time") ? key.time : (int)i;
    }
    if (port->labels && rank && key.axes[rank - 1].extent == port->label_count)
        key.axes[rank - 1].classes = port->labels;
    name_channels(inputs, port, &key);
    const char *quantity = metadata_of(inputs, "quantity", port->name);
    key.decibels = !quantity                          ? 0
                   : is_listed("power", quantity)     ? 10
                   : is_listed("amplitude", quantity) ? 20
                                                      : 0;
    key.unit = unit_of(inputs, metadata_of(inputs, "unit", port->name));
    return key;
}

/* Padding and windows add or lose a few frames. Within that, a hop is most likely a power of two or
 * whole milliseconds. Otherwise 0. */
static double likely_hop(double samples, double frames, double rate)
{
    const double mean = samples / frames, millisecond = rate / 1000;
    const double hops[] = {exp2(rint(log2(mean))), 5 * millisecond * rint(mean / millisecond / 5),
                           millisecond * rint(mean / millisecond)};
    for (size_t i = 0; i < COUNT(hops); i++)
        if (hops[i] > 0 && frames - samples / hops[i] <= 1 && samples / hops[i] - frames < 4)
            return hops[i];
    return 0;
}

/* Seconds for each frame, or 0 for an output that does not grow with the signal. */
static double find_step(const input_set *inputs, phasor_model *model, const char *name, int along,
                        size_t frames)
{
    const double hop = likely_hop((double)inputs->frames, (double)frames, inputs->rate);
    const double mean_rate = (double)frames / signal_seconds(inputs);
    double rate;
    if (hop > 0)
        return hop / inputs->rate;
    if (!measure_rate(inputs, model, name, along, inputs->rate, &rate))
        return 1 / mean_rate;
    /* A second seldom holds whole frames, so where they agree the whole signal tells more. */
    const bool is_rounded = rate < LOWEST_SOUND_RATE && fabs(rate - mean_rate) < 1;
    return rate > 0 ? 1 / (is_rounded ? mean_rate : rate) : 0;
}

static int guess_time(const input_set *inputs, const phasor_port *port, const phasor_tensor *output)
{
    const int last = (int)output->rank - 1,
              free = free_time_axis(port, output->rank, output->shape);
    const int time = free < 0 && last >= 0 && output->shape[last] == inputs->frames ? last : free;
    if (time < 0 || port->labels || inputs->frames < 2)
        return -1;
    const char *name = port->rank == (int)output->rank ? port->dim_names[time] : "";
    return strstr(name, "freq") || strstr(name, "bin") || is_channel_name(name) ? -1 : time;
}

legend legend_of_run(const input_set *inputs, phasor_model *model, const phasor_port *port,
                     const phasor_tensor *output)
{
    legend key = read_legend(inputs, port, output->rank, output->shape);
    if (key.rank && !key.axes->name)
        key.time = guess_time(inputs, port, output);
    legend_axis *time = key.time < 0 ? NULL : &key.axes[key.time];
    if (time && time->step == 0 && time->extent && inputs->frames && inputs->rate > 0)
        *time = time_axis(inputs, time->extent,
                          find_step(inputs, model, port->name, key.time, time->extent));
    return key;
}
