#include "run/channels.h"

#include <string.h>

#include "inputs/inputs.h"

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

static bool run_in_turn(const run_job *job, arena *channel_memory)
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

bool run_channels(const run_job *job)
{
    arena channel_memory = {0};
    const bool done = run_in_turn(job, &channel_memory);
    arena_free(&channel_memory);
    return done;
}
