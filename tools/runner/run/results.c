#include "run/results.h"

#include <inttypes.h>

#include "outputs/axes.h"

result describe_output(const input_set *inputs, const phasor_port *port, const value *output)
{
    result described = result_from_value(inputs->memory, output);
    const phasor_tensor *tensor = &described.tensor;
    described.port = port;
    if (output->is_sequence)
        return described;
    if (inputs->frames && !phasor_tensor_count(tensor))
        warn("'%s' is empty; the signal's %" PRId64 " samples may be too few", port->name,
             inputs->frames);
    described.is_signal =
        !port->labels && tensor->rank && tensor->shape[tensor->rank - 1] == inputs->frames;
    return described;
}

bool get_results(const run_job *job, const target *to, result **results)
{
    *results = ARENA_NEW(job->inputs.memory, result, to->names.count);
    for (size_t i = 0; i < to->names.count; i++) {
        const phasor_port *port = find_output(job->model, to->names.words[i]);
        value output;
        TRY(get_value(job->inputs.memory, job->session, port, &output));
        (*results)[i] = describe_output(&job->inputs, port, &output);
    }
    return true;
}

sound_rates settle_format(const run_job *job, target *to, result *output)
{
    if (is_sound(&job->inputs, output))
        offer_sound(to);
    if (to->format->shows_legend && !output->is_sequence)
        output->legend = legend_of_run(&job->inputs, job->model, output->port, &output->tensor);
    return to->format->is_audio ? sound_rates_of(&job->inputs, job->model, output)
                                : (sound_rates){0};
}

bool write_outputs(const run_job *job, target *to)
{
    result *results;
    TRY(get_results(job, to, &results));
    const sound_rates rates = settle_format(job, to, results);
    return write_target(job->inputs.memory, to, results, rates);
}
