/* stream: a signal of any length through a model, in constant memory. */
#include "commands/commands.h"
#include "conversions.h"
#include "files.h"
#include "fit.h"
#include "inputs.h"
#include "stream_outputs.h"
#include "stream_settings.h"
#include "support/progress.h"

enum { BLOCK_VALUES = 1 << 13, BLOCK_OUTPUT_BYTES = 1 << 20 };

typedef struct stream_job {
    arena *memory;
    const options *given;
    phasor_stream_options settings;
    phasor_model *model;
    word_list own_outputs;
    input_set inputs;
    phasor_session *session;
    phasor_stream *stream;
    input_file file;
    source *signal;
    target_list targets;
    stream_outputs outputs;
} stream_job;

static bool open_stream_signal(stream_job *job, const char *path)
{
    const phasor_port *port = phasor_model_input(job->model, 0);
    const format *found;
    TRY(open_input(job->memory, path, job->given, &job->file, &found) &&
        open_signal(job->memory, found, &job->file, &job->signal));
    bool is_spectral = has_stft(job->model, &job->settings);
    if (found->read && has_channels_first(port, job->signal))
        TRY(swap_axes(job->memory, job->file.label, &job->signal));
    if (job->signal->is_audio && job->signal->channels > 1 &&
        (is_spectral || takes_one_channel(port, job->signal)))
        mix_down(job->memory, job->file.label, &job->signal);
    job->settings.channels = (int64_t)job->signal->channels;
    return resample(job->memory, job->file.label, model_rate(job->model, job->given),
                    &job->signal) &&
           check_sample_type(job->signal, port);
}

static bool open_inputs(stream_job *job)
{
    const phasor_port *port = phasor_model_input(job->model, 0);
    if (!port)
        return fail("the model has no input for a signal");
    job->inputs = (input_set){job->memory, job->model, job->given, .count = 0};
    TRY(add_named_inputs(&job->inputs));
    if (find_value(&job->inputs, port->name))
        return fail("input '%s' is the signal, which comes from INPUT, not -i", port->name);
    if (!open_stream_signal(job, job->given->arguments.words[1]))
        return fail_in("%s", job->file.label);
    job->inputs.rate = job->signal->rate;
    warn_of_rate_input(&job->inputs);
    return true;
}

static bool start_stream(stream_job *job)
{
    phasor_stream_free(job->stream);
    job->stream = NULL;
    for (size_t i = 0; i < job->inputs.count; i++)
        TRY(bind_value(job->session, &job->inputs.values[i]));
    return create_stream(job->session, &job->settings, &job->stream);
}

/* Those that bare -o files take. */
static word_list outputs_beside_state(const stream_job *job)
{
    const phasor_stream_info *info = phasor_stream_inspect(job->stream);
    word_list states = {0}, rest = {0};
    for (size_t i = 0; i < info->link_count; i++)
        add_word(job->memory, &states, info->links[i].output);
    for (size_t i = 0; i < job->own_outputs.count; i++) {
        const char *name = job->own_outputs.words[i];
        if (!has_word(&states, name) && !find_output(job->model, name)->is_sequence)
            add_word(job->memory, &rest, name);
    }
    return rest;
}

static bool gives_sound(const stream_job *job, size_t index)
{
    const phasor_stream_output_info *output = phasor_stream_output(job->stream, index);
    const phasor_stream_info *info = phasor_stream_inspect(job->stream);
    int64_t values = (int64_t)(output->row_size / phasor_type_size(output->type));
    bool is_signal = values == info->step * info->channels ||
                     values == (info->step + info->context) * info->channels;
    return job->signal->is_audio && info->step > 1 && is_sample_type(output->type) &&
           (output->is_joined ? output->rows_per_call >= info->step
                              : is_signal && !info->stft_size);
}

/* Returns whether the stream has to join what it stacks now. */
static bool settle_sound(stream_job *job)
{
    bool has_sound = false;
    for (size_t i = 0, index = 0; i < job->targets.count; i++) {
        target *to = &job->targets.targets[i];
        if (gives_sound(job, index))
            offer_sound(to);
        has_sound |= to->format->is_audio;
        index += to->names.count;
    }
    return has_sound && !phasor_stream_output(job->stream, 0)->is_joined;
}

/* The files depend on which outputs are state and which are sound, and the stream on the files. So
 * it is made anew as each is learnt. */
static bool plan_stream(stream_job *job)
{
    TRY(open_session(job->model, job->given, &job->session) && start_stream(job));
    word_list plain = outputs_beside_state(job), pulled = {0};
    TRY(plan_targets(job->memory, job->given, job->model, &job->given->outputs, &plain,
                     &job->targets) &&
        check_not_inputs(&job->targets, &job->given->arguments) &&
        check_not_inputs(&job->targets, &job->inputs.paths));
    for (size_t i = 0; i < job->targets.count; i++) {
        const target *to = &job->targets.targets[i];
        for (size_t k = 0; k < to->names.count; k++)
            add_word(job->memory, &pulled, to->names.words[k]);
    }
    pulled = job->targets.count ? pulled : plain;
    add_word(job->memory, &pulled, NULL);
    job->settings.outputs = pulled.words;
    TRY(start_stream(job));
    job->settings.join = settle_sound(job);
    if (job->settings.join)
        TRY(start_stream(job));
    const phasor_stream_info *info = phasor_stream_inspect(job->stream);
    for (size_t i = 0; i < info->link_count; i++)
        note("state: %s -> %s", info->links[i].output, info->links[i].input);
    return true;
}

/* A live source makes us wait for all that we ask of it, so there a block is one call's worth. */
static size_t block_frames(const stream_job *job)
{
    const phasor_stream_info *info = phasor_stream_inspect(job->stream);
    size_t step = (size_t)info->step, bytes = 1,
           calls = BLOCK_VALUES / (step * job->signal->channels);
    const phasor_stream_output_info *output;
    for (size_t i = 0; (output = phasor_stream_output(job->stream, i)); i++)
        bytes += output->row_size * (size_t)output->rows_per_call;
    if (calls > BLOCK_OUTPUT_BYTES / bytes)
        calls = BLOCK_OUTPUT_BYTES / bytes;
    return step * (calls && !job->file.is_pipe ? calls : 1);
}

static bool pump(stream_job *job)
{
    source *signal = job->signal;
    phasor_type type = phasor_stream_inspect(job->stream)->type;
    size_t capacity = block_frames(job), count, total = 0;
    double *frames = arena_resize(job->memory, NULL, capacity * signal->channels, sizeof *frames);
    void *values = arena_resize(job->memory, NULL, capacity * signal->channels, sizeof *frames);
    TRY(frames && values);
    progress bar = progress_start();
    do {
        if (!signal->read(signal, frames, capacity, &count) ||
            !store_samples(type, signal, frames, count * signal->channels, values))
            return fail_in("%s", job->file.label);
        total += count;
        if (!total)
            return fail("%s: the file holds no samples", job->file.label);
        TRY(succeeded(count ? phasor_stream_push(job->stream, values, count)
                            : phasor_stream_flush(job->stream)) &&
            drain_stream(&job->outputs));
        progress_update(&bar, signal->length ? (double)total / (double)signal->length : -1,
                        signal->rate > 0 ? (double)total / signal->rate : 0);
    } while (count);
    progress_end();
    return true;
}

int stream_command(arena *memory, const options *given)
{
    stream_job job = {memory, given, .settings = PHASOR_STREAM_OPTIONS_INIT};
    if (!read_stream_settings(memory, given, &job.settings))
        return usage_error();
    bool done =
        load_model_for_targets(memory, given, &job.model, &job.own_outputs) &&
        read_state_links(memory, given, job.model, &job.settings) && open_inputs(&job) &&
        plan_stream(&job) && open_targets(memory, &job.targets) &&
        open_stream_outputs(memory, job.stream, &job.targets, job.signal->rate, &job.outputs) &&
        pump(&job) && finish_stream_outputs(&job.outputs, job.model) &&
        publish_targets(&job.targets);
    close_stream_outputs(&job.outputs);
    close_targets(&job.targets);
    close_signal(job.signal);
    close_input(&job.file);
    phasor_stream_free(job.stream);
    phasor_session_free(job.session);
    phasor_model_free(job.model);
    return exit_status(done);
}
