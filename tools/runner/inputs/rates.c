#include "inputs/rates.h"

#include <math.h>
#include <phasor/inspect.h>
#include <string.h>

#include "model/catalogue.h"

static bool takes_rate(const phasor_port *port)
{
    /* A fraction called "rate" is more likely a speed. */
    bool is_named =
        is_rate_name(port->name) || (!strcmp(port->name, "rate") && !is_float_type(port->type));
    return is_named && !port->is_sequence && port->rank <= 1 &&
           (port->rank < 1 || *port->shape <= 1);
}

const phasor_port *find_rate_input(const phasor_model *model)
{
    const phasor_port *port;
    for (size_t i = 0; (port = phasor_model_input(model, i)); i++)
        if (takes_rate(port))
            return port;
    for (size_t i = 0; (port = phasor_model_optional_input(model, i)) && !takes_rate(port);)
        i++;
    return port;
}

static double given_to_rate_input(const input_set *inputs)
{
    const phasor_port *port = find_rate_input(inputs->model);
    const value *given = port ? find_value(inputs, port->name) : NULL;
    if (!given || given->is_sequence || phasor_tensor_count(given->tensors) != 1)
        return 0;
    return fmax((double)get_element(given->tensors->type, given->tensors->data, 0), 0);
}

double model_rate(const input_set *inputs)
{
    double rate = inputs->given->rate > 0 ? inputs->given->rate : given_to_rate_input(inputs);
    if (rate > 0)
        return rate;
    const phasor_model_info *info = phasor_model_inspect(inputs->model);
    for (const phasor_metadata *entry = info->metadata;
         entry < info->metadata + info->metadata_count; entry++) {
        if (!is_rate_name(entry->key))
            continue;
        if (parse_positive(entry->value, &rate))
            return rate;
        warn("the model's %s, '%s', is not a rate and is ignored", entry->key, entry->value);
    }
    return find_in_catalogue(inputs->memory, inputs->model, 0).rate;
}

bool check_signal(const input_set *inputs, const input_file *file, const source *signal)
{
    if (file->model_rate > 0 || signal->rate == 0 || find_rate_input(inputs->model))
        return true;
    known_model known = find_in_catalogue(inputs->memory, inputs->model, 0);
    if (known.features)
        return !signal->is_audio ||
               fail("this is sound, and %s takes %s", known.name, known.features);
    note("%s: the model states no rate, so it is given the file's %.9g Hz (--rate HZ resamples)",
         file->label, signal->rate);
    return true;
}

bool settle_rate_input(input_set *inputs)
{
    const phasor_port *port = find_rate_input(inputs->model);
    if (!port || inputs->rate == 0)
        return true;
    if (!find_value(inputs, port->name)) {
        note("input '%s' is given the signal's rate, %.9g Hz", port->name, inputs->rate);
        return add_number(inputs, port, inputs->rate);
    }
    double given = given_to_rate_input(inputs);
    if (given > 0 && given != inputs->rate)
        warn("input '%s' is %g, but the signal is at %.9g Hz", port->name, given, inputs->rate);
    return true;
}
