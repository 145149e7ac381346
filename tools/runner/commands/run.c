#include "commands/run.h"

#include <inttypes.h>
#include <string.h>

#include "commands/commands.h"
#include "inputs/rates.h"
#include "outputs/sound.h"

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

static result describe(const input_set *inputs, const phasor_port *port, const value *output)
{
    result described = result_from_value(inputs->memory, output);
    const phasor_tensor *tensor = &described.tensor;
    described.port = port;
    int time = described.time_axis = free_time_axis(port, tensor->rank, tensor->shape);
    if (time >= 0)
        described.seconds = signal_seconds(inputs) / (double)tensor->shape[time];
    if (inputs->frames && !output->is_sequence && !phasor_tensor_count(tensor))
        warn("'%s' is empty; the signal's %" PRId64 " samples may be too few", port->name,
             inputs->frames);
    described.is_signal =
        !port->labels && tensor->rank && tensor->shape[tensor->rank - 1] == inputs->frames;
    return described;
}

/* Gives the rate of the target's sound, or 0. */
static double settle_sound(const input_set *inputs, phasor_model *model, target *to,
                           const result *output)
{
    if (is_sound(inputs, output))
        offer_sound(to);
    return to->format->is_audio ? sound_rate(inputs, model, output) : 0;
}

static bool write_outputs(const input_set *inputs, phasor_model *model,
                          const phasor_session *session, target *to)
{
    result *results = ARENA_NEW(inputs->memory, result, to->names.count);
    for (size_t i = 0; i < to->names.count; i++) {
        const phasor_port *port = find_output(inputs->model, to->names.words[i]);
        value output;
        TRY(get_value(inputs->memory, session, port, &output));
        results[i] = describe(inputs, port, &output);
    }
    return write_target(inputs->memory, to, results, settle_sound(inputs, model, to, results));
}

/* Whoever reads a pipe gets the start of a sound or a table before the rest is computed. */
static bool run_into_pipe(const input_set *inputs, phasor_model *model, phasor_session *session,
                          target *to)
{
    const phasor_port *port = find_output(model, to->names.words[0]);
    bool is_last;
    phasor_tensor piece;
    TRY(succeeded(phasor_session_run_piece(session, &is_last)));
    if (is_last)
        return write_outputs(inputs, model, session, to);
    int64_t shape[MAX_RANK], length;
    const int axis = phasor_session_piece_axis(session, port->name, &length);
    TRY(succeeded(phasor_session_get_output(session, port->name, &piece)));
    if (axis < 0)
        return write_outputs(inputs, model, session, to);
    memcpy(shape, piece.shape, piece.rank * sizeof *shape);
    shape[axis] = length;
    const value whole = tensor_value(inputs->memory, port->name,
                                     (phasor_tensor){piece.type, piece.rank, shape, NULL});
    const result output = describe(inputs, port, &whole);
    if (is_sound(inputs, &output))
        offer_sound(to);
    if (!has_rows_along(to, &output, axis))
        return succeeded(phasor_session_run(session)) && write_outputs(inputs, model, session, to);
    row_writer writer;
    bool is_written = open_rows(inputs->memory, to, &output,
                                settle_sound(inputs, model, to, &output), &writer),
         is_run = true;
    while (is_run && is_written) {
        is_written = append_rows(inputs->memory, &writer, &piece) && check_writes(to->output.file);
        if (is_last || !is_written)
            break;
        is_run = succeeded(phasor_session_run_piece(session, &is_last)) &&
                 succeeded(phasor_session_get_output(session, port->name, &piece));
    }
    return close_rows(&writer, is_run && is_written) || (is_run && fail_in("%s", to->output.label));
}

static bool has_one_pipe(const target_list *targets)
{
    const target *to = targets->targets;
    return targets->count == 1 && to->output.is_pipe && !to->format->write;
}

static bool run_whole(const input_set *inputs, phasor_model *model, phasor_session *session,
                      target_list *targets)
{
    TRY(succeeded(phasor_session_run(session)));
    for (size_t i = 0; i < targets->count; i++)
        TRY(write_outputs(inputs, model, session, &targets->targets[i]));
    return targets->count || print_outputs(inputs->memory, inputs->model, session);
}

bool run_once(input_set *inputs, phasor_model *model, phasor_session *session, target_list *targets)
{
    bool done = bind_inputs(inputs, session) && open_targets(inputs->memory, targets) &&
                (has_one_pipe(targets) ? run_into_pipe(inputs, model, session, targets->targets)
                                       : run_whole(inputs, model, session, targets)) &&
                publish_targets(targets);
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
                run_once(&inputs, model, session, &targets);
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
