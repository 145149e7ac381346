/* stream: a signal of any length through a model, in constant memory. */
#include <signal.h>
#include <sys/stat.h>

#include "commands/commands.h"
#include "inputs/rates.h"
#include "model/catalogue.h"
#include "outputs/sound.h"
#include "stream/inputs.h"
#include "stream/outputs.h"
#include "stream/settings.h"
#include "support/live.h"
#include "support/progress.h"

enum { BLOCK_VALUES = 1 << 13, BLOCK_OUTPUT_BYTES = 1 << 20 };

typedef struct stream_job {
    arena *memory;
    const options *given;
    phasor_stream_options settings;
    phasor_model *model;
    word_list own_outputs;
    stream_inputs inputs;
    phasor_session *session;
    phasor_stream *stream;
    const source *signal; /* the first input's */
    target_list targets;
    stream_outputs outputs;
} stream_job;

/* A pipe may keep us waiting even for its header, so a model that cannot stream is refused first.
 */
static bool check_before_waiting(stream_job *job)
{
    const word_list *arguments = &job->given->arguments;
    struct stat status;
    phasor_stream_options settings = job->settings;
    if (arguments->count < 2 || (!stat(arguments->words[1], &status) && S_ISREG(status.st_mode)) ||
        job->given->inputs.count || has_state(job->memory, job->given, job->model) ||
        find_in_catalogue(job->memory, job->model, 0).name ||
        phasor_model_output_count(job->model) > 1)
        return true;
    phasor_stream *trial;
    settings.chunk = settings.chunk ? settings.chunk : 1;
    const bool is_made = create_stream(job->session, &settings, &trial);
    phasor_stream_free(trial);
    return is_made || !needs_whole_signal();
}

/* An array with a free axis is a signal, unless the model takes it only as a whole. */
static bool start_stream(stream_job *job)
{
    phasor_stream_free(job->stream);
    job->stream = NULL;
    do {
        TRY(bind_stream_inputs(&job->inputs, job->session));
        if (create_stream(job->session, &job->settings, &job->stream))
            return true;
    } while (stop_streaming_arrays(&job->inputs));
    return false;
}

/* Those that bare -o files take. */
static word_list outputs_beside_state(const stream_job *job)
{
    const phasor_stream_info *info = job->stream ? phasor_stream_inspect(job->stream) : NULL;
    word_list states = {0}, rest = {0};
    for (size_t i = 0; info && i < info->link_count; i++)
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
    /* A model that changes the rate still gives one run of samples. */
    for (size_t axis = 0; axis < output->rank; axis++)
        is_signal |= output->shape[axis] == values &&
                     (double)values * job->signal->rate >= LOWEST_SOUND_RATE * (double)info->step;
    bool is_dense =
        output->rate.count >= output->rate.per || (double)output->rate.count * job->signal->rate >=
                                                      LOWEST_SOUND_RATE * (double)output->rate.per;
    return job->signal->is_audio && (info->step > 1 || info->is_exact) &&
           is_sample_type(output->type) &&
           (output->is_joined ? is_dense : is_signal && !info->stft_size);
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
    job->signal = job->inputs.signals->source;
    if (has_state(job->memory, job->given, job->model))
        TRY(start_stream(job));
    word_list plain = outputs_beside_state(job), pulled = {0};
    TRY(plan_targets(job->memory, job->given, job->model, &job->given->outputs, &plain,
                     &job->targets) &&
        check_not_inputs(&job->targets, &job->given->arguments) &&
        check_not_inputs(&job->targets, &job->inputs.values.paths));
    for (size_t i = 0; i < job->targets.count; i++) {
        const target *to = &job->targets.targets[i];
        for (size_t k = 0; k < to->names.count; k++)
            add_word(job->memory, &pulled, to->names.words[k]);
    }
    pulled = job->targets.count ? pulled : plain;
    add_word(job->memory, &pulled, NULL);
    job->settings.outputs = pulled.words;
    if (!start_stream(job)) {
        TRY(!job->targets.count && plain.count > 1 && needs_whole_signal());
        const char *reason = arena_format(job->memory, "%s", failure());
        job->settings.outputs = NULL;
        TRY(start_stream(job));
        note("only the first output is summed up, because of %s", reason);
    }
    job->settings.join = settle_sound(job);
    if (job->settings.join)
        TRY(start_stream(job));
    const phasor_stream_info *info = phasor_stream_inspect(job->stream);
    for (size_t i = 0; i < info->link_count; i++)
        note("state: %s -> %s", info->links[i].output, info->links[i].input);
    return fit_stream_inputs(&job->inputs, job->stream);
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
    return step * (calls && !job->inputs.signals->file.is_pipe ? calls : 1);
}

static bool pump(stream_job *job)
{
    const stream_signal *first = job->inputs.signals;
    const source *signal = job->signal;
    const size_t frames = block_frames(job);
    progress bar = progress_start();
    bool done = true;
    while (done && !first->has_ended) {
        done = push_stream_inputs(&job->inputs, job->stream, frames) && drain_stream(&job->outputs);
        progress_update(&bar, signal->length ? (double)first->total / (double)signal->length : -1,
                        signal->rate > 0 ? (double)first->total / signal->rate : 0);
    }
    progress_end();
    return done && succeeded(phasor_stream_flush(job->stream)) && drain_stream(&job->outputs);
}

static double stream_sound_rate(const stream_job *job)
{
    const phasor_stream_rate rate = phasor_stream_output(job->stream, 0)->rate;
    if (job->given->output_rate == 0 && !job->signal->is_audio &&
        are_features(job->signal->channels, (double)rate.count / (double)rate.per))
        return job->inputs.signals->file.model_rate;
    return job->given->output_rate;
}

/* A file can be read again, but a live take cannot. Returns the exit status. */
static int run_stream(stream_job *job)
{
    bool done = pump(job);
    if (!has_live_input(&job->inputs) || (done && !interruption()))
        return exit_status(done && finish_stream_outputs(&job->outputs) &&
                           publish_targets(&job->targets));
    if (!done && interruption() != SIGPIPE)
        report_failure();
    /* A stream whose model failed cannot be flushed, and has its earlier rows all the same. */
    phasor_status_free(phasor_stream_flush(job->stream));
    done &= drain_stream(&job->outputs);
    done &= keep_stream_outputs(&job->outputs, &job->targets);
    return done ? EXIT_SUCCESS : EXIT_FAILURE;
}

int stream_command(arena *memory, const options *given)
{
    stream_job job = {memory, given, .settings = PHASOR_STREAM_OPTIONS_INIT};
    if ((given->arguments.count < 2 && !given->inputs.count &&
         !fail("stream needs a FILE to read")) ||
        !read_stream_settings(memory, given, &job.settings))
        return usage_error();
    bool is_open = load_model_for_targets(memory, given, &job.model, &job.own_outputs);
    job.inputs.values = (input_set){memory, job.model, given, .count = 0};
    is_open = is_open && read_state_links(memory, given, job.model, &job.settings) &&
              open_session(job.model, given, &job.session) && check_before_waiting(&job) &&
              open_stream_inputs(&job.inputs, &job.settings) && plan_stream(&job) &&
              open_targets(memory, &job.targets) &&
              open_stream_outputs(memory, job.model, job.stream, &job.targets, job.signal->rate,
                                  stream_sound_rate(&job), &job.outputs);
    int status = is_open ? run_stream(&job) : exit_status(false);
    close_stream_outputs(&job.outputs);
    close_targets(&job.targets);
    close_stream_inputs(&job.inputs);
    phasor_stream_free(job.stream);
    phasor_session_free(job.session);
    phasor_model_free(job.model);
    pass_interruption_on();
    return status;
}
