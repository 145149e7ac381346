/* What an exact stream saves: the frames that wait, and the stretches of the graph's tensors that
 * later frames depend on. Where each stage stands follows from the number of frames. */
#include <string.h>

#include "plan/pipeline/schedule.h"
#include "stream/exact.h"
#include "stream/record.h"

/* Before the first chunk no stage has had a turn, not even one that needs no input. */
static void stand_as_fed(ph_pipeline *p, int64_t frames)
{
    if (frames)
        ph_stand_at(p, frames);
    else
        ph_rewind(p);
}

void ph_put_counters_back(const phasor_stream *stream)
{
    if (!stream->has_ended)
        stand_as_fed(stream->exact->pipeline, stream->fed);
}

/* The positions in a line from the one that it gives, and as many as `count`. */
static int64_t saved_stretch(const ph_pipeline *p, const ph_line *line, int64_t *count)
{
    const int64_t first = ph_max(ph_first_needed(p, line), 0);
    *count = ph_is_state(p, line) ? ph_max(line->written - first, 0) : 0;
    return first;
}

static int64_t saved_line_count(const ph_pipeline *p)
{
    int64_t lines = 0, count;
    for (size_t i = 0; i < p->lines.count; i++) {
        (void)saved_stretch(p, p->lines.items[i], &count);
        lines += count > 0;
    }
    return lines;
}

static int64_t first_saved_frame(const ph_inlet *inlet, int64_t taken)
{
    return inlet->pushed <= inlet->short_length ? inlet->first : taken;
}

void ph_put_exact(ph_writer *out, const phasor_stream *stream)
{
    const ph_pipeline *p = stream->exact->pipeline;
    ph_put_word(out, stream->has_ended);
    if (stream->has_ended)
        return;
    ph_put_word(out, p->inputs.count);
    for (size_t i = 0; i < p->inputs.count; i++) {
        ph_put_text(out, stream->exact->inlets[i].info.name);
        ph_put_word(out, (uint64_t)stream->exact->inlets[i].pushed);
    }
    for (size_t i = 0; i < p->inputs.count; i++) {
        const ph_inlet *inlet = &stream->exact->inlets[i];
        const int64_t first = first_saved_frame(inlet, p->inputs.items[i].frames);
        ph_put_tensor(out, inlet->info.type, PH_SHAPE(inlet->pushed - first, inlet->info.channels),
                      ph_inlet_frame(inlet, first));
    }
    ph_put_word(out, (uint64_t)saved_line_count(p));
    for (size_t i = 0; i < p->lines.count; i++) {
        const ph_line *line = p->lines.items[i];
        int64_t count;
        const int64_t first = saved_stretch(p, line, &count);
        if (!count)
            continue;
        ph_put_text(out, line->name);
        ph_put_word(out, (uint64_t)first);
        ph_put_tensor(out, line->type, PH_SHAPE(line->rows, count), NULL);
        for (int64_t row = 0; row < line->rows; row++)
            ph_put_elements(out, ph_line_at(line, first + row * line->capacity),
                            phasor_type_size(line->type), ph_line_bytes(line, count));
    }
}

static void get_inlet(ph_unpacker *in, ph_inlet *inlet, int64_t pushed, int64_t taken)
{
    const ph_tensor saved = ph_get_tensor(in, inlet->info.type);
    const int64_t count = saved.shape.dims[0];
    if (!ph_shape_equal(&saved.shape, &PH_SHAPE(count, inlet->info.channels)) || count > pushed ||
        count < pushed - taken)
        ph_reject_damage(in);
    ph_throw_if(&in->trap, ph_block_reserve(&inlet->frames, in->stream->flow.heap,
                                            ph_tensor_bytes(&saved), inlet->frames.capacity));
    ph_take_over(in, &saved, inlet->frames.data);
    if (in->applies) {
        inlet->first = pushed - count;
        inlet->pushed = pushed;
    }
}

static void get_line(ph_unpacker *in, const ph_pipeline *p, ph_line *line)
{
    int64_t count;
    const int64_t first = saved_stretch(p, line, &count), needed = ph_first_needed(p, line);
    if (in->applies && line->is_timed)
        line->base = ph_max(needed, line->start);
    if (!count)
        return;
    ph_expect_text(in, "the tensor", line->name);
    /* It may hold more or less of the past, if it was saved with other forms of the steps. */
    const int64_t theirs = (int64_t)ph_get_word(in);
    const ph_tensor saved = ph_get_tensor(in, line->type);
    if (theirs < 0 || theirs > ph_max(ph_first_read(p, line), 0) ||
        !ph_shape_equal(&saved.shape, &PH_SHAPE(line->rows, line->written - theirs)) ||
        line->written - ph_max(needed, line->start) > line->capacity)
        ph_throwf(&in->trap, PHASOR_INVALID_ARGUMENT,
                  "the state was saved with another part of '%s'", line->name);
    const int64_t from = ph_max(first, theirs);
    for (int64_t row = 0; in->applies && row < line->rows; row++) {
        char *to = ph_line_at(line, first + row * line->capacity);
        memset(to, 0, ph_line_bytes(line, from - first));
        ph_copy_elements(to + ph_line_bytes(line, from - first),
                         (const char *)saved.data +
                             ph_line_bytes(line, row * saved.shape.dims[1] + from - theirs),
                         phasor_type_size(line->type), ph_line_bytes(line, line->written - from));
    }
}

void ph_get_exact(ph_unpacker *in)
{
    phasor_stream *stream = in->stream;
    ph_exact *exact = stream->exact;
    ph_pipeline *p = exact->pipeline;
    const uint64_t has_ended = ph_get_word(in);
    if (has_ended > 1)
        ph_reject_damage(in);
    if (in->applies) {
        ph_exact_reset(stream);
        stream->has_ended = has_ended;
    }
    if (has_ended)
        return;
    int64_t pushed[PH_MOST_SIGNALS] = {0};
    ph_expect_word(in, "an input count", (int64_t)p->inputs.count);
    for (size_t i = 0; i < p->inputs.count; i++) {
        ph_expect_text(in, "the input", exact->inlets[i].info.name);
        pushed[i] = (int64_t)ph_get_word(in);
        if (pushed[i] < 0 || pushed[i] > ph_longest_input(p, i))
            ph_reject_damage(in);
    }
    const int64_t taken = ph_frames_taken(stream, pushed);
    stand_as_fed(p, taken);
    for (size_t i = 0; i < p->inputs.count; i++)
        get_inlet(in, &exact->inlets[i], pushed[i], p->inputs.items[i].frames);
    ph_expect_word(in, "a tensor count", saved_line_count(p));
    for (size_t i = 0; i < p->lines.count; i++)
        get_line(in, p, p->lines.items[i]);
    if (!in->applies)
        return;
    stream->fed = taken;
    const ph_float_mode callers = ph_enter_run(stream->session);
    ph_pipeline_replay(p, ph_run_of(&stream->session->machine));
    ph_leave_run(stream->session, callers);
}
