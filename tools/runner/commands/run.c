#include "commands/run.h"

#include "commands/commands.h"

static bool print_outputs(arena *memory, const phasor_model *model, const phasor_session *session)
{
    for (size_t i = 0; i < phasor_model_output_count(model); i++) {
        value output;
        TRY(get_value(memory, session, phasor_model_output(model, i), &output));
        if (output.is_sequence)
            print_line(stdout, "%s  sequence of %zu", output.name, output.count);
        for (size_t k = 0; k < output.count; k++) {
            range seen = {0};
            widen_range(&seen, &output.tensors[k]);
            print_summary(output.is_sequence ? arena_format(memory, "  [%zu]", k) : output.name,
                          &output.tensors[k], &seen);
        }
    }
    return true;
}

static bool write_outputs(const input_set *inputs, const phasor_session *session, target *to)
{
    result *results = ARENA_NEW(inputs->memory, result, to->names.count);
    for (size_t i = 0; i < to->names.count; i++) {
        const phasor_port *port = find_output(inputs->model, to->names.words[i]);
        value output;
        TRY(get_value(inputs->memory, session, port, &output));
        results[i] = result_from_value(inputs->memory, &output);
        const phasor_tensor *tensor = &results[i].tensor;
        int time = results[i].time_axis = free_time_axis(port, tensor->rank, tensor->shape);
        if (time >= 0)
            results[i].seconds = signal_seconds(inputs) / (double)tensor->shape[time];
        results[i].is_signal = tensor->rank && tensor->shape[tensor->rank - 1] == inputs->frames;
    }
    if (results->is_signal && inputs->is_audio && is_sample_type(results->tensor.type))
        offer_sound(to);
    double rate = inputs->rate > 0 ? inputs->rate : model_rate(inputs->model, inputs->given);
    return write_target(inputs->memory, to, results, rate);
}

bool run_once(const input_set *inputs, phasor_session *session, target_list *targets)
{
    bool done = bind_inputs(inputs, session) && open_targets(inputs->memory, targets) &&
                succeeded(phasor_session_run(session));
    if (done && !targets->count)
        done = print_outputs(inputs->memory, inputs->model, session);
    for (size_t i = 0; done && i < targets->count; i++)
        done = write_outputs(inputs, session, &targets->targets[i]);
    done = done && publish_targets(targets);
    close_targets(targets);
    return done;
}

static bool run_files(arena *memory, const options *given, phasor_model *model,
                      const word_list *outputs)
{
    input_set inputs = {memory, model, given, .count = 0};
    target_list targets;
    phasor_session *session = NULL;
    bool done = plan_targets(memory, given, model, &given->outputs, outputs, &targets) &&
                check_not_inputs(&targets, &given->arguments) && add_given_inputs(&inputs) &&
                check_not_inputs(&targets, &inputs.paths) && open_session(model, given, &session) &&
                run_once(&inputs, session, &targets);
    phasor_session_free(session);
    return done;
}

static bool check_usage(const options *given)
{
    if (given->each && (!given->output_dir || !*given->output_dir || given->arguments.count < 2))
        return fail("--each needs files and --output-dir");
    if (!given->each && (given->output_dir || given->jobs > 0 || given->skip_existing))
        return fail("--output-dir, --jobs and --skip-existing need --each");
    return true;
}

int run_command(arena *memory, const options *given)
{
    if (!check_usage(given))
        return usage_error();
    phasor_model *model = NULL;
    word_list outputs = {0};
    int status;
    if (!load_model_for_targets(memory, given, &model, &outputs))
        status = exit_status(false);
    else if (given->each)
        status = run_each(memory, given, model, &outputs);
    else
        status = exit_status(run_files(memory, given, model, &outputs));
    phasor_model_free(model);
    return status;
}
