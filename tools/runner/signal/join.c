#include "signal/join.h"

#include <math.h>

#include "signal/channels.h"
#include "signal/resample.h"

typedef struct joiner {
    source base;
    arena part_memory;
    const char *label;
    source *parts;
    source *current; /* the part in our rate and channels, or NULL before its first read */
    bool has_ended;
} joiner;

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
        mix_to(memory, from->base.channels, &from->current);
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
