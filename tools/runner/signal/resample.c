#include "config.h"

#include "signal/resample.h"

#ifdef HAVE_SOXR

#include <math.h>
#include <soxr.h>
#include <string.h>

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

static bool create_soxr(double from, double to, size_t channels, soxr_t *soxr)
{
    const double largest_ratio = 4096;
    if (to / from > largest_ratio || from / to > largest_ratio)
        return fail("cannot resample from %.9g Hz to %.9g Hz: the rates are too far apart", from,
                    to);
    soxr_io_spec_t doubles = soxr_io_spec(SOXR_FLOAT64_I, SOXR_FLOAT64_I);
    soxr_error_t error;
    *soxr = soxr_create(from, to, (unsigned)channels, &error, &doubles, NULL, NULL);
    return !error || fail("cannot resample: %s", error);
}

static bool add_resampler(arena *memory, double rate, source **signal)
{
    const double ratio = rate / (*signal)->rate;
    resampler *from = ARENA_NEW(memory, resampler, 1);
    TRY(create_soxr((*signal)->rate, rate, (*signal)->channels, &from->soxr));
    wrap(memory, &from->base, signal);
    (*signal)->read = read_resampled;
    (*signal)->close = close_resampler;
    (*signal)->length = llround((double)(*signal)->length * ratio);
    return true;
}

typedef struct resampling_sink {
    sink base;
    sink *inner;
    row_layout layout;
    double rate;
    const origin *origin;
    soxr_t soxr;
    size_t block_frames, not_finite;
    double *given, *made;
    int64_t frames_in, frames_out, limit;
} resampling_sink;

/* NULL frames drain it. */
static bool pass_on(resampling_sink *to, const double *frames, size_t count)
{
    size_t taken, made;
    do {
        soxr_error_t error =
            soxr_process(to->soxr, frames, count, &taken, to->made, to->block_frames, &made);
        if (error)
            return fail("cannot resample: %s", error);
        const int64_t room = to->limit - to->frames_out;
        made = (int64_t)made < room ? made : room > 0 ? (size_t)room : 0;
        TRY(to->inner->write(to->inner, to->made, made));
        to->frames_out += (int64_t)made;
        frames = frames ? frames + taken * to->layout.columns : NULL;
        count -= taken;
    } while (count || made == to->block_frames || (!frames && made));
    return true;
}

/* The filter would spread a NaN over its whole length. */
static bool write_resampled(sink *self, const void *rows, size_t count)
{
    resampling_sink *to = (resampling_sink *)self;
    const size_t columns = to->layout.columns;
    const double scale = to->layout.type == PHASOR_INT16 ? 0x1p-15 : 1;
    for (size_t first = 0; first < count; first += to->block_frames) {
        const size_t frames = count - first < to->block_frames ? count - first : to->block_frames;
        for (size_t i = 0; i < frames * columns; i++) {
            const double sample = (double)get_element(to->layout.type, rows, first * columns + i);
            to->not_finite += !isfinite(sample);
            to->given[i] = isfinite(sample) ? scale * sample : 0;
        }
        TRY(pass_on(to, to->given, frames));
        to->frames_in += (int64_t)frames;
    }
    return true;
}

/* There and back, rounding could gain or lose a few frames of the original. */
static bool finish_resampling(resampling_sink *to)
{
    const double rate = to->layout.rate;
    if (!to->origin || fabs((double)to->frames_in - to->origin->seconds * rate) >= 1)
        return pass_on(to, NULL, 0);
    to->limit = llround(to->origin->seconds * to->rate);
    TRY(pass_on(to, NULL, 0));
    memset(to->made, 0, to->layout.columns * sizeof *to->made);
    for (; to->frames_out < to->limit; to->frames_out++)
        TRY(to->inner->write(to->inner, to->made, 1));
    return true;
}

static bool close_resampling(sink *self, bool complete)
{
    resampling_sink *to = (resampling_sink *)self;
    const bool done = !complete || finish_resampling(to);
    soxr_delete(to->soxr);
    if (complete && to->not_finite)
        warn("'%s': %zu samples were NaN or infinite, and are written as silence", to->layout.name,
             to->not_finite);
    return to->inner->close(to->inner, complete && done) && done;
}

bool resample_rows(arena *memory, const row_layout *layout, double rate, const origin *length,
                   sink **rows)
{
    resampling_sink *to = ARENA_NEW(memory, resampling_sink, 1);
    *to = (resampling_sink){{write_resampled, close_resampling},
                            *rows,
                            *layout,
                            rate,
                            length,
                            .block_frames = BLOCK_VALUES / layout->columns + 1,
                            .limit = INT64_MAX};
    to->given = ARENA_NEW(memory, double, to->block_frames * layout->columns);
    to->made = ARENA_NEW(memory, double, to->block_frames * layout->columns);
    TRY(create_soxr(layout->rate, rate, layout->columns, &to->soxr));
    *rows = &to->base;
    return true;
}

#else

static bool refuse(double from, double to)
{
    return fail(
        "resampling from %.9g Hz to %.9g Hz needs libsoxr, and onnx-runner was built without it",
        from, to);
}

static bool add_resampler(arena *memory, double rate, source **signal)
{
    (void)memory;
    return refuse((*signal)->rate, rate);
}

bool resample_rows(arena *memory, const row_layout *layout, double rate, const origin *length,
                   sink **rows)
{
    (void)memory, (void)length, (void)rows;
    return refuse(layout->rate, rate);
}

#endif

bool resample(arena *memory, const char *label, double rate, source **signal)
{
    double from = (*signal)->rate;
    if (rate == 0)
        return true;
    if (from == 0)
        note("%s: it states no rate, so it is taken to have the model's %.9g Hz (--input-format "
             "states one)",
             label, rate);
    if (from != 0 && from != rate) {
        TRY(add_resampler(memory, rate, signal));
        note("%s: resampled from %.9g Hz to %.9g Hz", label, from, rate);
    }
    (*signal)->rate = rate;
    return true;
}
