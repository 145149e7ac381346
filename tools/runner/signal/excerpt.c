#include "signal/excerpt.h"

#include <math.h>

#include "signal/stage.h"

/* It counts in seconds, since the parts of a recording may differ in rate. */
typedef struct excerpt {
    source base;
    source *inner;
    double start, end, now;
    double stated_rate; /* for a source that has none */
} excerpt;

static double rate_of(const excerpt *from)
{
    return from->inner->rate > 0 ? from->inner->rate : from->stated_rate;
}

static size_t frames_until(const excerpt *from, double time, size_t most)
{
    return (size_t)fmin(fmax(rint((time - from->now) * rate_of(from)), 0), (double)most);
}

static bool read_until(excerpt *from, double time, double *frames, size_t capacity, size_t *count)
{
    const size_t wanted = frames_until(from, time, capacity);
    *count = 0;
    const bool done = !wanted || from->inner->read(from->inner, frames, wanted, count);
    from->now += (double)*count / rate_of(from);
    return done;
}

static bool check_started(const excerpt *from)
{
    return (from->now - from->start) * rate_of(from) > 0.5 || !frames_until(from, from->end, 1) ||
           fail("it ends at %g s, and --start is %g s", from->now, from->start);
}

static bool read_excerpt(source *self, double *frames, size_t capacity, size_t *count)
{
    excerpt *from = (excerpt *)self;
    size_t skipped;
    *count = 0;
    do {
        TRY(read_until(from, from->start, frames, capacity, &skipped));
    } while (skipped);
    if (!frames_until(from, from->start, 1))
        TRY(read_until(from, from->end, frames, capacity, count));
    return *count || self->next_part || check_started(from);
}

static bool next_part(source *self, bool *is_found)
{
    excerpt *from = (excerpt *)self;
    *is_found = false;
    if (!frames_until(from, from->end, 1))
        return !from->inner->stop || from->inner->stop(from->inner);
    TRY(from->inner->next_part(from->inner, is_found));
    self->rate = from->inner->rate;
    self->channels = from->inner->channels;
    return *is_found || check_started(from);
}

static void close_excerpt(source *self)
{
    close_signal(((excerpt *)self)->inner);
}

bool take_excerpt(arena *memory, const input_file *input, source **signal)
{
    source *inner = *signal;
    excerpt *from = ARENA_NEW(memory, excerpt, 1);
    *from =
        (excerpt){*inner, inner, .stated_rate = input->rate > 0 ? input->rate : input->model_rate};
    const double rate = rate_of(from);
    if (rate == 0)
        return fail("--start and --duration need its rate; state it, as in --input-format npy:250");
    from->start = inner->origin->start = rint(input->start * rate) / rate;
    from->end = from->start + input->duration;
    from->base.read = read_excerpt;
    from->base.close = close_excerpt;
    from->base.next_part = inner->next_part ? next_part : NULL;
    const double first = fmin(rint(from->start * rate), (double)inner->length);
    from->base.length = llround(fmin((double)inner->length - first, input->duration * rate));
    *signal = &from->base;
    if (!inner->seek)
        return true;
    from->now = first / rate;
    return inner->seek(inner, (int64_t)first);
}
