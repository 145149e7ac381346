#include "signal/channels.h"

#include "formats/channels.h"
#include "formats/frames.h"
#include "signal/samples.h"

static bool read_mixed(source *self, double *frames, size_t capacity, size_t *count)
{
    stage *mixer = (stage *)self;
    size_t channels = mixer->inner->channels;
    TRY(read_block(mixer, capacity, count));
    for (size_t i = 0; i < *count; i++)
        frames[i] = mean_of(mixer->block + i * channels, channels);
    return true;
}

static bool read_spread(source *self, double *frames, size_t capacity, size_t *count)
{
    stage *from = (stage *)self;
    TRY(read_block(from, capacity, count));
    for (size_t i = 0; i < *count * self->channels; i++)
        frames[i] = from->block[i / self->channels];
    return true;
}

void mix_to(arena *memory, size_t channels, source **signal)
{
    wrap(memory, ARENA_NEW(memory, stage, 1), signal);
    (*signal)->read = channels == 1 ? read_mixed : read_spread;
    (*signal)->channels = channels;
}

void note_mixing(const char *label, size_t channels)
{
    note("%s: mixed %zu channels down to one (--column picks one)", label, channels);
}

void mix_down(arena *memory, const char *label, source **signal)
{
    note_mixing(label, (*signal)->channels);
    mix_to(memory, 1, signal);
}

typedef struct picker {
    stage base;
    const size_t *picks;
} picker;

static bool read_picked(source *self, double *frames, size_t capacity, size_t *count)
{
    picker *from = (picker *)self;
    TRY(read_block(&from->base, capacity, count));
    for (size_t i = 0; i < *count; i++)
        for (size_t c = 0; c < self->channels; c++)
            *frames++ = from->base.block[i * from->base.inner->channels + from->picks[c]];
    return true;
}

void take_channels(arena *memory, const size_t *numbers, size_t count, source **signal)
{
    picker *from = ARENA_NEW(memory, picker, 1);
    from->picks = numbers;
    wrap(memory, &from->base, signal);
    (*signal)->read = read_picked;
    (*signal)->channels = count;
}

bool pick_channels(arena *memory, const input_file *input, source **signal)
{
    origin *known = (*signal)->origin;
    const word_list names = known->names;
    channel_list picked;
    TRY(find_channels(memory, input, &names, (*signal)->channels, &picked));
    take_channels(memory, picked.numbers, picked.count, signal);
    known->names = (word_list){0};
    for (size_t i = 0; names.count && i < picked.count; i++)
        add_word(memory, &known->names, names.words[picked.numbers[i]]);
    known->is_complex &= picked.count % 2 == 0;
    return true;
}

bool swap_axes(arena *memory, const char *label, source **signal)
{
    int64_t *shape = ARENA_NEW(memory, int64_t, 2);
    shape[0] = (int64_t)(*signal)->channels;
    shape[1] = (*signal)->length;
    note("%s: its %zu rows are taken as channels", label, (size_t)shape[1]);
    buffer bytes = {0};
    TRY(read_whole_signal(memory, *signal, PHASOR_FLOAT64, &bytes));
    phasor_tensor tensor = {PHASOR_FLOAT64, 2, shape, bytes.data};
    TRY(transpose(memory, sizeof(double), (size_t)shape[1], (size_t)shape[0], &tensor.data));
    double rate = (*signal)->rate;
    close_signal(*signal);
    TRY(open_tensor(memory, &tensor, -1, signal));
    (*signal)->rate = rate;
    return true;
}
