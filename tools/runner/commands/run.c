/* run: a model, once, from files to files. */
#include <inttypes.h>
#include <string.h>

#include "commands/commands.h"
#include "commands/job.h"
#include "inputs/inputs.h"
#include "outputs/axes.h"
#include "outputs/writing.h"

typedef struct run_job {
    input_set inputs;
    phasor_model *model;
    phasor_session *session;
    target_list targets;
} run_job;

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
    if (output->is_sequence)
        return described;
    if (inputs->frames && !phasor_tensor_count(tensor))
        warn("'%s' is empty; the signal's %" PRId64 " samples may be too few", port->name,
             inputs->frames);
    described.is_signal =
        !port->labels && tensor->rank && tensor->shape[tensor->rank - 1] == inputs->frames;
    return described;
}

static bool get_results(const run_job *job, const target *to, result **results)
{
    *results = ARENA_NEW(job->inputs.memory, result, to->names.count);
    for (size_t i = 0; i < to->names.count; i++) {
        const phasor_port *port = find_output(job->model, to->names.words[i]);
        value output;
        TRY(get_value(job->inputs.memory, job->session, port, &output));
        (*results)[i] = describe(&job->inputs, port, &output);
    }
    return true;
}

/* Chooses a pipe's format, and finds what the format needs to know of the output. */
static sound_rates settle_format(const run_job *job, target *to, result *output)
{
    if (is_sound(&job->inputs, output))
        offer_sound(to);
    if (to->format->shows_legend && !output->is_sequence)
        output->legend = legend_of_run(&job->inputs, job->model, output->port, &output->tensor);
    return to->format->is_audio ? sound_rates_of(&job->inputs, job->model, output)
                                : (sound_rates){0};
}

static bool write_outputs(const run_job *job, target *to)
{
    result *results;
    TRY(get_results(job, to, &results));
    const sound_rates rates = settle_format(job, to, results);
    return write_target(job->inputs.memory, to, results, rates);
}

/* ---- Into a pipe, whose reader gets the start of a sound or a table before the rest is computed
 * ---- */

static bool write_pieces(const run_job *job, const target *to, const row_plan *plan,
                         sound_rates rates)
{
    arena *memory = job->inputs.memory;
    sink *rows = NULL;
    phasor_tensor piece;
    bool is_written = open_sink(memory, to, plan->layout, rates, &rows), is_run = true,
         is_last = false;
    while (is_run && is_written) {
        is_run = succeeded(phasor_session_get_output(job->session, plan->layout.name, &piece));
        is_written =
            !is_run || (append_rows(memory, plan, &piece, rows) && check_writes(to->output.file));
        if (is_last || !is_run || !is_written)
            break;
        is_run = succeeded(phasor_session_run_piece(job->session, &is_last));
    }
    return close_sink(rows, is_run && is_written) || (is_run && fail_in("%s", to->output.label));
}

static bool run_into_pipe(const run_job *job, target *to)
{
    const phasor_port *port = find_output(job->model, to->names.words[0]);
    bool is_last;
    int64_t shape[MAX_RANK], length;
    TRY(succeeded(phasor_session_run_piece(job->session, &is_last)));
    const int along = is_last ? -1 : phasor_session_piece_axis(job->session, port->name, &length);
    if (along < 0)
        return write_outputs(job, to);
    phasor_tensor piece;
    TRY(succeeded(phasor_session_get_output(job->session, port->name, &piece)));
    memcpy(shape, piece.shape, piece.rank * sizeof *shape);
    shape[along] = length;
    const value whole = tensor_value(job->inputs.memory, port->name,
                                     (phasor_tensor){piece.type, piece.rank, shape, NULL});
    result output = describe(&job->inputs, port, &whole);
    const sound_rates rates = settle_format(job, to, &output);
    row_plan plan;
    if (!plan_rows(job->inputs.memory, to, &output, &plan) ||
        !has_rows_along(&plan, &output.tensor, along))
        return succeeded(phasor_session_run(job->session)) && write_outputs(job, to);
    return write_pieces(job, to, &plan, rates);
}

/* ---- Sound of several channels, through a model that takes one ---- */

typedef struct gathered_sound {
    row_plan plan;
    sound_rates rates;
    size_t frames;
    char *samples; /* of every channel; NULL for a target that is not sound */
} gathered_sound;

static bool gather(const run_job *job, target *to, size_t channel, gathered_sound *sound)
{
    const size_t channels = (size_t)job->inputs.channels.shape[1];
    arena *memory = job->inputs.memory;
    result *output;
    if (channel ? !sound->samples : !to->format->is_audio && !to->takes_any)
        return true;
    TRY(get_results(job, to, &output));
    if (!channel) {
        sound->rates = settle_format(job, to, output);
        if (!to->format->is_audio || output->is_sequence)
            return true;
        TRY(plan_rows(memory, to, output, &sound->plan));
    }
    const size_t size = sound->plan.layout.columns * phasor_type_size(output->tensor.type);
    const void *rows;
    size_t frames;
    TRY(order_rows(memory, &sound->plan, &output->tensor, &rows, &frames));
    if (channel && frames != sound->frames)
        return fail("the model gives its channels different lengths; --mono mixes them first");
    sound->frames = frames;
    TRY(channel || (sound->samples = arena_resize(memory, NULL, frames * channels + 1, size)));
    for (size_t i = 0; i < frames; i++)
        memcpy(sound->samples + (i * channels + channel) * size, (const char *)rows + i * size,
               size);
    return true;
}

static bool write_gathered(const run_job *job, const target *to, const gathered_sound *sound)
{
    row_layout layout = sound->plan.layout;
    layout.columns *= (size_t)job->inputs.channels.shape[1];
    sink *rows = NULL;
    const bool is_written = open_sink(job->inputs.memory, to, layout, sound->rates, &rows) &&
                            rows->write(rows, sound->samples, sound->frames);
    return close_sink(rows, is_written);
}

/* Sound comes from each channel alone, and any other output from their mix. */
static bool run_channels(const run_job *job, arena *channel_memory)
{
    const input_set *inputs = &job->inputs;
    const size_t channels = (size_t)inputs->channels.shape[1], count = job->targets.count;
    target *targets = job->targets.targets;
    gathered_sound *sounds = ARENA_NEW(inputs->memory, gathered_sound, count);
    bool has_sound = true, is_mixed = false;
    for (size_t channel = 0; channel < channels && has_sound; channel++) {
        arena_free(channel_memory);
        TRY((!channel || bind_channel(inputs, channel_memory, channel, job->session)) &&
            succeeded(phasor_session_run(job->session)));
        has_sound = false;
        for (size_t i = 0; i < count; i++) {
            if (!gather(job, &targets[i], channel, &sounds[i]))
                return fail_in("%s", targets[i].output.label);
            has_sound |= sounds[i].samples != NULL;
        }
    }
    for (size_t i = 0; i < count; i++) {
        if (sounds[i].samples) {
            TRY(write_gathered(job, &targets[i], &sounds[i]) ||
                fail_in("%s", targets[i].output.label));
            continue;
        }
        TRY(is_mixed || (bind_channel(inputs, channel_memory, SIZE_MAX, job->session) &&
                         succeeded(phasor_session_run(job->session))));
        is_mixed = true;
        TRY(write_outputs(job, &targets[i]));
    }
    return true;
}

/* ---- The command ---- */

static bool run_and_write(const run_job *job)
{
    const target_list *targets = &job->targets;
    if (job->inputs.channels.data) {
        arena channel_memory = {0};
        const bool done = run_channels(job, &channel_memory);
        arena_free(&channel_memory);
        return done;
    }
    if (targets->count == 1 && targets->targets->output.is_pipe && !targets->targets->format->write)
        return run_into_pipe(job, targets->targets);
    TRY(succeeded(phasor_session_run(job->session)));
    for (size_t i = 0; i < targets->count; i++)
        TRY(write_outputs(job, &targets->targets[i]));
    return targets->count || print_outputs(job->inputs.memory, job->model, job->session);
}

static bool run_files(arena *memory, const job_order *order, double *seconds)
{
    const options *given = order->given;
    run_job job = {{memory, order->model, given, .shared = order->shared}, .model = order->model};
    bool done =
        plan_targets(memory, given, job.model, &given->outputs, &order->outputs, &job.targets) &&
        check_not_inputs(&job.targets, &given->arguments);
    job.inputs.keeps_channels = done && !given->mono && may_get_sound(&job.targets);
    done = done && add_given_inputs(&job.inputs) &&
           check_not_inputs(&job.targets, &job.inputs.paths) &&
           open_session(job.model, given, &job.session) && bind_inputs(&job.inputs, job.session) &&
           open_targets(memory, &job.targets) && run_and_write(&job) &&
           publish_targets(&job.targets);
    close_targets(&job.targets);
    phasor_session_free(job.session);
    *seconds = signal_seconds(&job.inputs);
    return done;
}

int run_command(arena *memory, const options *given)
{
    return do_job(memory, given, run_files);
}
