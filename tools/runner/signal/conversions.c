#include "config.h"

#include "signal/conversions.h"

#include <math.h>
#include <string.h>
#ifdef HAVE_SOXR
#include <soxr.h>
#endif

#include "formats/frames.h"

enum { BLOCK_VALUES = 1 << 14 };

/* A source that reads another, a block at a time. */
typedef struct stage {
    source base;
    source *inner;
    double *block;
    size_t block_frames;
} stage;

void close_signal(source *signal)
{
    if (signal && signal->close)
        signal->close(signal);
}

static void close_stage(source *self)
{
    close_signal(((stage *)self)->inner);
}

static void wrap(arena *memory, stage *outer, source **signal)
{
    outer->inner = *signal;
    outer->base = **signal;
    outer->base.close = close_stage;
    outer->base.next_part = NULL;
    outer->block_frames = BLOCK_VALUES / outer->base.channels + 1;
    outer->block = ARENA_NEW(memory, double, outer->block_frames * outer->base.channels);
    *signal = &outer->base;
}

static bool read_block(stage *self, size_t wanted, size_t *count)
{
    return self->inner->read(self->inner, self->block,
                             wanted < self->block_frames ? wanted : self->block_frames, count);
}

static bool read_mixed(source *self, double *frames, size_t capacity, size_t *count)
{
    stage *mixer = (stage *)self;
    size_t channels = mixer->inner->channels;
    TRY(read_block(mixer, capacity, count));
    for (size_t i = 0; i < *count; i++) {
        double sum = 0;
        for (size_t c = 0; c < channels; c++)
            sum += mixer->block[i * channels + c];
        frames[i] = sum / (double)channels;
    }
    return true;
}

void mix_down(arena *memory, const char *label, source **signal)
{
    note("%s: mixed %zu channels down to one (--column picks one)", label, (*signal)->channels);
    wrap(memory, ARENA_NEW(memory, stage, 1), signal);
    (*signal)->read = read_mixed;
    (*signal)->channels = 1;
}

typedef struct picker {
    stage base;
    size_t *picks;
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

bool pick_channels(arena *memory, const input_file *input, source **signal)
{
    word_list wanted = {0};
    for (size_t i = 0; i < input->columns.count; i++)
        split_words(memory, input->columns.words[i], &wanted);
    picker *from = ARENA_NEW(memory, picker, 1);
    from->picks = ARENA_NEW(memory, size_t, wanted.count);
    for (size_t i = 0; i < wanted.count; i++) {
        int64_t number;
        if (!parse_count(wanted.words[i], &number) || number < 1 ||
            (size_t)number > (*signal)->channels)
            return fail("--column %s: the channels are 1 to %zu", wanted.words[i],
                        (*signal)->channels);
        from->picks[i] = (size_t)number - 1;
        note("%s: took channel %zu of %zu", input->label, (size_t)number, (*signal)->channels);
    }
    wrap(memory, &from->base, signal);
    (*signal)->read = read_picked;
    (*signal)->channels = wanted.count;
    return true;
}

bool check_sample_type(const source *signal, const phasor_port *port)
{
    return !signal->is_audio || !port->type || is_sample_type(port->type) ||
           fail("input '%s' is %s, and audio needs a float type or int16", port->name,
                phasor_type_name(port->type));
}

bool store_samples(phasor_type type, const source *signal, const double *samples, size_t count,
                   void *data)
{
    double scale = signal->is_audio && type == PHASOR_INT16 ? 32768 : 1;
    if (type == PHASOR_FLOAT32) {
        float *floats = data;
        size_t i = 0;
        for (; i + VECTOR_RUN <= count; i += VECTOR_RUN)
            for (size_t k = 0; k < VECTOR_RUN; k++)
                floats[i + k] = (float)samples[i + k];
        for (; i < count; i++)
            floats[i] = (float)samples[i];
        return true;
    }
    for (size_t i = 0; i < count; i++)
        TRY(set_element(type, data, i,
                        scale == 1 ? samples[i]
                                   : fmax(fmin(rint(samples[i] * scale), scale - 1), -scale)));
    return true;
}

bool read_whole_signal(arena *memory, source *signal, phasor_type type, buffer *bytes)
{
    size_t capacity = BLOCK_VALUES / signal->channels + 1, size = phasor_type_size(type), count;
    double *block = ARENA_NEW(memory, double, capacity * signal->channels);
    do {
        TRY(signal->read(signal, block, capacity, &count));
        size_t values = count * signal->channels;
        TRY(buffer_reserve(bytes, memory, values * size) &&
            store_samples(type, signal, block, values, bytes->data + bytes->size));
        bytes->size += values * size;
    } while (count);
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
    TRY(transpose(memory, tensor.type, (size_t)shape[1], (size_t)shape[0], &tensor.data));
    double rate = (*signal)->rate;
    close_signal(*signal);
    TRY(open_tensor(memory, &tensor, -1, signal));
    (*signal)->rate = rate;
    return true;
}

#ifdef HAVE_SOXR

typedef struct resampler {
    stage base;
    soxr_t soxr;
    size_t used, filled; /* frames of the block */
    bool has_ended;
} resampler;

static bool read_resampled(source *self, double *frames, size_t capacity, size_t *count)
{
    resampler *from = (resampler *)self;
    /* No more than the output needs, since a live source makes us wait for what we ask. */
    size_t wanted = (size_t)ceil((double)capacity * from->base.inner->rate / self->rate);
    do {
        if (from->used == from->filled && !from->has_ended) {
            TRY(read_block(&from->base, wanted, &from->filled));
            from->used = 0;
            from->has_ended = !from->filled;
        }
        const double *next = from->base.block + from->used * self->channels;
        size_t taken = 0;
        soxr_error_t error =
            soxr_process(from->soxr, from->has_ended ? NULL : next, from->filled - from->used,
                         &taken, frames, capacity, count);
        if (error)
            return fail("cannot resample: %s", error);
        from->used += taken;
    } while (!*count && !from->has_ended);
    return true;
}

static void close_resampler(source *self)
{
    soxr_delete(((resampler *)self)->soxr);
    close_stage(self);
}

static bool add_resampler(arena *memory, double rate, source **signal)
{
    const double ratio = rate / (*signal)->rate, largest_ratio = 4096;
    if (ratio > largest_ratio || ratio < 1 / largest_ratio)
        return fail("cannot resample from %g Hz to %g Hz: the rates are too far apart",
                    (*signal)->rate, rate);
    resampler *from = ARENA_NEW(memory, resampler, 1);
    soxr_io_spec_t doubles = soxr_io_spec(SOXR_FLOAT64_I, SOXR_FLOAT64_I);
    soxr_error_t error;
    from->soxr = soxr_create((*signal)->rate, rate, (unsigned)(*signal)->channels, &error, &doubles,
                             NULL, NULL);
    if (error)
        return fail("cannot resample: %s", error);
    wrap(memory, &from->base, signal);
    (*signal)->read = read_resampled;
    (*signal)->close = close_resampler;
    (*signal)->length = llround((double)(*signal)->length * ratio);
    return true;
}

#else

static bool add_resampler(arena *memory, double rate, source **signal)
{
    (void)memory;
    return fail(
        "resampling from %g Hz to %g Hz needs libsoxr, and onnx-runner was built without it",
        (*signal)->rate, rate);
}

#endif

bool resample(arena *memory, const char *label, double rate, source **signal)
{
    double from = (*signal)->rate;
    if (rate == 0)
        return true;
    if (from == 0)
        note("%s: it states no rate, so it is taken to have the model's %g Hz (--input-format "
             "states one)",
             label, rate);
    if (from != 0 && from != rate) {
        TRY(add_resampler(memory, rate, signal));
        note("%s: resampled from %g Hz to %g Hz", label, from, rate);
    }
    (*signal)->rate = rate;
    return true;
}

typedef struct joiner {
    source base;
    arena part_memory;
    const char *label;
    source *parts;
    source *current; /* the part in our rate and channels, or NULL before its first read */
    bool has_ended;
} joiner;

/* The same sound in every channel, where a part has another number of them than the first. */
static bool read_spread(source *self, double *frames, size_t capacity, size_t *count)
{
    stage *from = (stage *)self;
    TRY(read_block(from, capacity, count));
    for (size_t i = 0; i < *count * self->channels; i++)
        frames[i] = from->block[i / self->channels];
    return true;
}

static bool read_inner(source *self, double *frames, size_t capacity, size_t *count)
{
    source *inner = ((stage *)self)->inner;
    return inner->read(inner, frames, capacity, count);
}

static bool start_part(joiner *from)
{
    arena *memory = &from->part_memory;
    size_t channels = from->parts->channels;
    stage *view = ARENA_NEW(memory, stage, 1);
    *view = (stage){{read_inner, .channels = channels, .rate = from->parts->rate},
                    .inner = from->parts};
    from->current = &view->base;
    if (channels != from->base.channels) {
        if (channels > 1 && from->base.channels > 1)
            return fail("it starts with %zu channels and goes on with %zu", from->base.channels,
                        channels);
        note("%s: a part has %zu channel%s, and is brought to the first one's %zu", from->label,
             channels, channels == 1 ? "" : "s", from->base.channels);
        wrap(memory, ARENA_NEW(memory, stage, 1), &from->current);
        from->current->read = channels == 1 ? read_spread : read_mixed;
        from->current->channels = from->base.channels;
    }
    return from->base.rate == 0 || resample(memory, from->label, from->base.rate, &from->current);
}

static void end_part(joiner *from)
{
    close_signal(from->current);
    from->current = NULL;
    arena_free(&from->part_memory);
}

static bool read_joined(source *self, double *frames, size_t capacity, size_t *count)
{
    joiner *from = (joiner *)self;
    for (*count = 0; !from->has_ended;) {
        TRY((from->current || start_part(from)) &&
            from->current->read(from->current, frames, capacity, count));
        if (*count)
            break;
        end_part(from);
        bool is_found;
        TRY(from->parts->next_part(from->parts, &is_found));
        from->has_ended = !is_found;
    }
    return true;
}

static void close_joiner(source *self)
{
    end_part((joiner *)self);
    close_signal(((joiner *)self)->parts);
}

void join_parts(arena *memory, const input_file *input, source **signal)
{
    joiner *from = ARENA_NEW(memory, joiner, 1);
    *from = (joiner){**signal, .label = input->label, .parts = *signal};
    from->base.read = read_joined;
    from->base.close = close_joiner;
    from->base.next_part = NULL;
    /* Each part goes straight to the model's rate, so that one at a low rate dulls no other. */
    if (from->base.rate > 0 && input->model_rate > 0) {
        from->base.length =
            llround(fmin((double)from->base.length * input->model_rate / from->base.rate, 0x1p60));
        from->base.rate = input->model_rate;
    }
    *signal = &from->base;
}
