/* stream: a signal of any length through a model, in constant memory. */
#include <signal.h>
#include <sys/stat.h>

#include "commands/commands.h"
#include "commands/job.h"
#include "inputs/rates.h"
#include "model/catalogue.h"
#include "outputs/sound.h"
#include "stream/inputs.h"
#include "stream/outputs.h"
#include "stream/settings.h"
#include "support/live.h"
#include "support/progress.h"

enum { PUSHED_VALUES = 1 << 13, BLOCK_OUTPUT_BYTES = 1 << 20 };

typedef struct stream_job {
    arena *memory;
    const options *given;
    phasor_stream_options settings;
    phasor_model *model;
    word_list own_outputs;
    stream_inputs inputs;
    lane first;
    lane_list lanes; /* once they are settled, starting with a copy of the first */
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
    const bool is_made = create_stream(job->first.session, &settings, &trial);
    phasor_stream_free(trial);
    return is_made || !needs_whole_signal();
}

/* An array with a free axis is a signal, unless the model takes it only as a whole. */
static bool start_stream(stream_job *job)
{
    phasor_stream_free(job->first.stream);
    job->first.stream = NULL;
    do {
        TRY(bind_stream_inputs(&job->inputs, job->first.session));
        if (create_stream(job->first.session, &job->settings, &job->first.stream))
            return true;
    } while (stop_streaming_arrays(&job->inputs));
    return false;
}

/* Those that bare -o files take. */
static word_list outputs_beside_state(const stream_job *job)
{
    const phasor_stream_info *info =
        job->first.stream ? phasor_stream_inspect(job->first.stream) : NULL;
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
    const phasor_stream_output_info *output = phasor_stream_output(job->first.stream, index);
    const phasor_stream_info *info = phasor_stream_inspect(job->first.stream);
    int64_t values = (int64_t)(output->row_size / phasor_type_size(output->type));
    bool is_signal = values == info->step * info->channels ||
                     values == (info->step + info->context) * info->channels;
    /* A model that changes the rate still gives one run of samples. */
    for (size_t axis = 0; axis < output->rank; axis++)
        is_signal |= output->shape[axis] == values && (double)values * job->inputs.values.rate >=
                                                          LOWEST_SOUND_RATE * (double)info->step;
    bool is_dense = output->rate.count >= output->rate.per ||
                    (double)output->rate.count * job->inputs.values.rate >=
                        LOWEST_SOUND_RATE * (double)output->rate.per;
    return job->inputs.values.is_audio && (info->step > 1 || info->is_exact) &&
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
    return has_sound && !phasor_stream_output(job->first.stream, 0)->is_joined;
}

static bool add_lanes(stream_job *job)
{
    size_t sounds = 0;
    for (size_t i = 0; i < job->targets.count; i++)
        sounds += job->targets.targets[i].format->is_audio;
    const size_t channels = sounds && !job->given->mono ? job->inputs.spare_channels : 0;
    const size_t count = channels ? channels + (sounds < job->targets.count) : 1;
    lane_list *lanes = &job->lanes;
    *lanes = (lane_list){ARENA_NEW(job->memory, lane, count), count, channels ? channels : 1};
    *lanes->items = job->first;
    for (lane *next = lanes->items + 1; next < lanes->items + count; next++)
        TRY(open_session(job->model, job->given, &next->session) &&
            bind_stream_inputs(&job->inputs, next->session) &&
            create_stream(next->session, &job->settings, &next->stream));
    return true;
}

static bool flush_lanes(const lane_list *lanes)
{
    bool done = true;
    for (size_t i = 0; i < lanes->count; i++)
        done &= succeeded(phasor_stream_flush(lanes->items[i].stream));
    return done;
}

static void close_lane(const lane *one)
{
    phasor_stream_free(one->stream);
    phasor_session_free(one->session);
}

/* The files depend on which outputs are state and which are sound, and the stream on the files. So
 * it is made anew as each is learnt. */
static bool plan_stream(stream_job *job)
{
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
    const phasor_stream_info *info = phasor_stream_inspect(job->first.stream);
    for (size_t i = 0; i < info->link_count; i++)
        note("state: %s -> %s", info->links[i].output, info->links[i].input);
    return add_lanes(job) && fit_stream_inputs(&job->inputs, &job->lanes);
}

/* A live source makes us wait for all that we ask of it, so there a block is one call's worth. */
static size_t block_frames(const stream_job *job)
{
    const phasor_stream_info *info = phasor_stream_inspect(job->first.stream);
    size_t step = (size_t)info->step, bytes = 1,
           calls = PUSHED_VALUES / (step * job->inputs.signals->source->channels);
    const phasor_stream_output_info *output;
    for (size_t i = 0; (output = phasor_stream_output(job->first.stream, i)); i++)
        bytes += output->row_size * (size_t)output->rows_per_call;
    if (calls > BLOCK_OUTPUT_BYTES / bytes)
        calls = BLOCK_OUTPUT_BYTES / bytes;
    return step * (calls && !job->inputs.signals->file.is_pipe ? calls : 1);
}

static bool pump(stream_job *job)
{
    const stream_signal *first = job->inputs.signals;
    const source *signal = first->source;
    const size_t frames = block_frames(job);
    progress bar = progress_start();
    bar.is_shown &= !job->given->each;
    bool done = true;
    while (done && !first->has_ended) {
        done = push_stream_inputs(&job->inputs, &job->lanes, frames) && drain_stream(&job->outputs);
        progress_update(&bar, signal->length ? (double)first->total / (double)signal->length : -1,
                        signal->rate > 0 ? (double)first->total / signal->rate : 0);
    }
    progress_end();
    return done && flush_lanes(&job->lanes) && drain_stream(&job->outputs);
}

static double stream_sound_rate(const stream_job *job)
{
    const phasor_stream_rate rate = phasor_stream_output(job->first.stream, 0)->rate;
    const stream_signal *first = job->inputs.signals;
    return !first->source->is_audio &&
                   are_features(first->source->channels, (double)rate.count / (double)rate.per)
               ? first->file.model_rate
               : 0;
}

/* A file can be read again, but a live take cannot. */
static bool run_stream(stream_job *job)
{
    bool done = pump(job);
    if (!has_live_input(&job->inputs) || (done && !interruption()))
        return done && finish_stream_outputs(&job->outputs) && publish_targets(&job->targets);
    if (!done && interruption() != SIGPIPE)
        report_failure();
    /* A stream whose model failed cannot be flushed, and has its earlier rows all the same. */
    (void)flush_lanes(&job->lanes);
    done &= drain_stream(&job->outputs);
    done &= keep_stream_outputs(&job->outputs, &job->targets);
    return done || fail("%s", "");
}

static bool stream_files(arena *memory, const job_order *order, double *seconds)
{
    const options *given = order->given;
    stream_job job = {
        memory,
        given,
        PHASOR_STREAM_OPTIONS_INIT,
        order->model,
        order->outputs,
        .inputs.values = {memory, order->model, given, order->shared, .keeps_channels = true}};
    const input_set *values = &job.inputs.values;
    const bool done = read_stream_settings(memory, given, &job.settings) &&
                      read_state_links(memory, given, job.model, &job.settings) &&
                      open_session(job.model, given, &job.first.session) &&
                      check_before_waiting(&job) &&
                      open_stream_inputs(&job.inputs, &job.settings) && plan_stream(&job) &&
                      open_targets(memory, &job.targets) &&
                      open_stream_outputs(values, &job.lanes, &job.targets, stream_sound_rate(&job),
                                          &job.outputs) &&
                      run_stream(&job);
    *seconds = values->origin ? values->origin->seconds : 0;
    close_stream_outputs(&job.outputs);
    close_targets(&job.targets);
    close_stream_inputs(&job.inputs);
    close_lane(&job.first);
    for (size_t i = 1; i < job.lanes.count; i++)
        close_lane(&job.lanes.items[i]);
    return done;
}

int stream_command(arena *memory, const options *given)
{
    phasor_stream_options settings = PHASOR_STREAM_OPTIONS_INIT;
    if ((given->arguments.count < 2 && !given->inputs.count &&
         !fail("stream needs a FILE to read")) ||
        !read_stream_settings(memory, given, &settings))
        return usage_error();
    const int status = do_job(memory, given, stream_files);
    pass_interruption_on();
    return status;
}
