/* Pushing frames through a pipeline. */
#include "stream/exact.h"

#include <inttypes.h>
#include <string.h>

#include "plan/pipeline/schedule.h"
#include "stream/finite.h"

static ph_frame_layout layout_of(const ph_line *line, int64_t elements)
{
    return (ph_frame_layout){
        .outer = line->rows, .length = elements / line->frame, .inner = line->frame};
}

/* ---- Out ---- */

/* Of an output's frames from `first` on, those after the delay and before the outlet's end. */
static phasor_status *give(phasor_stream *stream, ph_outlet *outlet, const ph_frame_layout *layout,
                           const void *frames, int64_t first, int64_t count)
{
    const int64_t skipped = ph_clamp(stream->info.delay - first, 0, count);
    count = ph_min(count, outlet->end - first) - skipped;
    if (count <= 0)
        return NULL;
    PH_TRY(ph_outlet_make_room(outlet, stream->flow.heap, count, 0));
    ph_gather_frames(layout, phasor_type_size(outlet->info.type), frames, skipped, count,
                     ph_outlet_row(outlet, outlet->row_count));
    outlet->row_count += (size_t)count;
    return NULL;
}

static phasor_status *advance(phasor_stream *stream, bool *has_moved)
{
    ph_pipeline *p = stream->exact->pipeline;
    ph_machine *machine = &stream->session->machine;
    const ph_float_mode callers = ph_enter_run(stream->session);
    phasor_status *status = ph_pipeline_advance(p, ph_run_of(machine), machine->profile, has_moved);
    if (*has_moved || status)
        phasor_session_withdraw_cancel(stream->session);
    ph_leave_run(stream->session, callers);
    for (size_t i = 0; !status && *has_moved && i < p->outputs.count; i++) {
        ph_terminal *output = &p->outputs.items[i];
        const ph_frame_layout layout = layout_of(output->line, output->line->capacity);
        int64_t count;
        const char *frames = ph_pipeline_take(output, &count);
        status = give(stream, &stream->outlets[i], &layout, frames, output->frames - count, count);
    }
    return status;
}

/* ---- In ---- */

int64_t ph_frames_taken(const phasor_stream *stream, const int64_t *pushed)
{
    const ph_pipeline *p = stream->exact->pipeline;
    int64_t frames = pushed[0];
    for (size_t i = 1; i < p->inputs.count; i++) {
        const ph_terminal *input = &p->inputs.items[i];
        const int64_t next = ph_span_of(input, pushed[i] + 1);
        frames = ph_min(frames, next - (ph_share(input->rate, next) > pushed[i]));
    }
    return frames < p->shortest ? 0 : frames - frames % p->chunk;
}

/* As much of each input's share as it has, when the first has had `frames`. */
static phasor_status *feed(phasor_stream *stream, int64_t frames)
{
    ph_pipeline *p = stream->exact->pipeline;
    for (size_t i = 0; i < p->inputs.count; i++) {
        ph_terminal *input = &p->inputs.items[i];
        const ph_inlet *inlet = &stream->exact->inlets[i];
        const int64_t first = input->frames;
        const int64_t count = ph_min(ph_share(input->rate, frames), inlet->pushed) - first;
        const ph_frame_layout layout = layout_of(input->line, input->line->capacity);
        char *place = ph_pipeline_feed(p, input, count);
        if (!place)
            return ph_error(PHASOR_INVALID_ARGUMENT,
                            "input '%s' has %" PRId64
                            " frames, which is more than the others' share",
                            inlet->info.name, inlet->pushed);
        ph_scatter_frames(&layout, phasor_type_size(inlet->info.type), ph_inlet_frame(inlet, first),
                          0, count, place);
    }
    stream->fed = frames;
    ph_reckon(p, 0);
    bool has_moved;
    return advance(stream, &has_moved);
}

static phasor_status *feed_chunks(phasor_stream *stream)
{
    int64_t pushed[PH_MOST_SIGNALS] = {0};
    for (size_t i = 0; i < stream->exact->pipeline->inputs.count; i++)
        pushed[i] = stream->exact->inlets[i].pushed;
    for (const int64_t end = ph_frames_taken(stream, pushed); stream->fed < end;)
        PH_TRY(feed(stream, stream->fed + stream->info.chunk));
    return NULL;
}

/* Zeros for NULL. */
static phasor_status *enqueue(phasor_stream *stream, size_t input, const void *frames,
                              int64_t count)
{
    ph_inlet *inlet = &stream->exact->inlets[input];
    const int64_t taken = stream->exact->pipeline->inputs.items[input].frames;
    const uint64_t bytes = ph_size_mul(count, inlet->frame_size);
    size_t held = (size_t)(inlet->pushed - inlet->first) * inlet->frame_size;
    if (inlet->pushed > inlet->short_length && ph_size_add(held, bytes) > inlet->frames.capacity) {
        held = (size_t)(inlet->pushed - taken) * inlet->frame_size;
        memmove(inlet->frames.data, ph_inlet_frame(inlet, taken), held);
        inlet->first = taken;
    }
    PH_TRY(ph_block_reserve(&inlet->frames, stream->flow.heap, ph_size_add(held, bytes), held));
    if (frames)
        memcpy(ph_inlet_frame(inlet, inlet->pushed), frames, bytes);
    else
        memset(ph_inlet_frame(inlet, inlet->pushed), 0, bytes);
    inlet->pushed += count;
    return NULL;
}

/* A chunk's share at a time, so that only an input that is ahead of another takes memory. */
static phasor_status *take_frames(phasor_stream *stream, size_t input, const char *frames,
                                  int64_t count)
{
    const ph_inlet *inlet = &stream->exact->inlets[input];
    const ph_pipeline *p = stream->exact->pipeline;
    while (count) {
        const int64_t next = ph_max(stream->fed + p->chunk, p->shortest);
        const int64_t wanted = ph_share(p->inputs.items[input].rate, next) - inlet->pushed;
        const int64_t taken = wanted > 0 ? ph_min(wanted, count) : count;
        PH_TRY(enqueue(stream, input, frames, taken));
        frames = frames ? frames + (size_t)taken * inlet->frame_size : NULL;
        count -= taken;
        if (taken >= wanted)
            PH_TRY(feed_chunks(stream));
    }
    return NULL;
}

phasor_status *ph_exact_push(phasor_stream *stream, size_t input, const void *frames, size_t count)
{
    const ph_inlet *inlet = &stream->exact->inlets[input];
    PH_TRY(ph_follow_bound_inputs(stream));
    const ph_pipeline *p = stream->exact->pipeline;
    const int64_t longest = ph_longest_input(p, input);
    if (count > (uint64_t)(longest - inlet->pushed))
        return ph_error(PHASOR_LIMIT_EXCEEDED, "the model takes at most %" PRId64 " frames of '%s'",
                        longest, inlet->info.name);
    if (stream->exact->has_carries)
        PH_TRY(ph_check_frames(inlet->info.type, frames, (int64_t)count, inlet->info.channels));
    const int64_t span = ph_span_of(&p->inputs.items[input], (int64_t)count);
    for (size_t i = 0; i < stream->outlet_count; i++) {
        const ph_terminal *output = &p->outputs.items[i];
        const int64_t burst =
            ph_share(output->rate, output->lag + p->chunk + stream->info.delay) + 2;
        /* As if a burst waited already, so that a later push of this size needs no more. */
        const int64_t lacking = ph_max(burst - (int64_t)stream->outlets[i].row_count, 0);
        PH_TRY(ph_outlet_make_room(&stream->outlets[i], stream->flow.heap,
                                   ph_share(output->rate, span) + burst + lacking, 0));
    }
    phasor_status *status = take_frames(stream, input, frames, (int64_t)count);
    stream->has_failed = status != NULL;
    return status;
}

/* ---- The end ---- */

/* Zeros push out what a delay holds back, and the outputs stay as long as they would have been. */
static phasor_status *drain_delay(phasor_stream *stream)
{
    ph_pipeline *p = stream->exact->pipeline;
    int64_t fed[PH_MOST_SIGNALS] = {0}, frames = 0;
    for (size_t i = 0; i < p->inputs.count; i++) {
        fed[i] = p->inputs.items[i].frames;
        p->inputs.items[i].frames = stream->exact->inlets[i].pushed;
    }
    ph_reckon(p, 0);
    for (size_t i = 0; i < p->outputs.count; i++) {
        const ph_terminal *output = &p->outputs.items[i];
        const ph_writing *w = output->line->writings.items[0];
        stream->outlets[i].end =
            stream->info.delay + p->amounts[w->stage->length] * w->hop / output->line->frame;
        frames = ph_max(frames, ph_span_of(output, stream->info.delay) + 1);
    }
    for (size_t i = 0; i < p->inputs.count; i++)
        p->inputs.items[i].frames = fed[i];
    ph_reckon(p, 0);
    for (size_t i = 0; i < p->inputs.count; i++)
        PH_TRY(take_frames(stream, i, NULL,
                           ph_share(p->inputs.items[i].rate, ph_round_up(frames, p->period))));
    return NULL;
}

static phasor_status *bind_whole(phasor_stream *stream, size_t input, ph_block *memory)
{
    const ph_terminal *terminal = &stream->exact->pipeline->inputs.items[input];
    const ph_inlet *inlet = &stream->exact->inlets[input];
    const ph_frame_layout layout = layout_of(terminal->line, inlet->pushed * terminal->line->frame);
    ph_shape shape = terminal->shape;
    shape.dims[terminal->time_axis] = inlet->pushed;
    PH_TRY(ph_block_reserve(memory, stream->flow.heap, inlet->pushed * inlet->frame_size, 0));
    ph_scatter_frames(&layout, phasor_type_size(terminal->type), inlet->frames.data, 0,
                      inlet->pushed, memory->data);
    return phasor_session_set_input(
        stream->session, inlet->info.name,
        &(phasor_tensor){terminal->type, (size_t)shape.rank, shape.dims, memory->data});
}

static phasor_status *give_rest(phasor_stream *stream, size_t index)
{
    const ph_terminal *output = &stream->exact->pipeline->outputs.items[index];
    const ph_tensor *whole = &ph_output_slots(stream->session)[output->port].tensor;
    const ph_line *line = output->line;
    const int64_t count = ph_shape_count(&whole->shape), frames = count / line->rows / line->frame;
    if (whole->type != line->type || frames * line->rows * line->frame != count ||
        frames < output->frames)
        return ph_error(PHASOR_UNSUPPORTED, "for so short a signal, output '%s' has the shape %s",
                        stream->outlets[index].info.name, ph_shape_text(&whole->shape).text);
    const ph_frame_layout layout = layout_of(line, frames * line->frame);
    return give(stream, &stream->outlets[index], &layout,
                (const char *)whole->data + ph_line_bytes(line, output->frames * line->frame),
                output->frames, frames - output->frames);
}

/* A signal shorter than some window or margin gets an ordinary run. */
static phasor_status *run_whole(phasor_stream *stream)
{
    const ph_pipeline *p = stream->exact->pipeline;
    ph_block inputs[PH_MOST_SIGNALS] = {0};
    phasor_status *status = NULL;
    for (size_t i = 0; !status && i < p->inputs.count; i++)
        status = bind_whole(stream, i, &inputs[i]);
    status = status ? status : phasor_session_run(stream->session);
    for (size_t i = 0; !status && i < p->outputs.count; i++)
        status = give_rest(stream, i);
    for (size_t i = 0; i < p->inputs.count; i++) {
        phasor_status_free(
            phasor_session_set_input(stream->session, stream->exact->inlets[i].info.name, NULL));
        ph_block_release(&inputs[i], stream->flow.heap);
    }
    return status;
}

phasor_status *ph_exact_flush(phasor_stream *stream)
{
    const ph_inlet *inlets = stream->exact->inlets;
    bool is_short = true, is_empty = true, is_fed = false;
    for (size_t i = 0; i < stream->exact->pipeline->inputs.count; i++)
        is_empty &= inlets[i].pushed == 0;
    if (is_empty)
        return NULL;
    PH_TRY(ph_follow_bound_inputs(stream));
    ph_pipeline *p = stream->exact->pipeline;
    if (stream->info.delay)
        PH_TRY(drain_delay(stream));
    for (size_t i = 0; i < p->inputs.count; i++)
        is_short &= inlets[i].pushed <= inlets[i].short_length && !inlets[i].first;
    if (is_short && inlets[0].pushed < p->shortest)
        return run_whole(stream);
    while (!is_fed) {
        PH_TRY(feed(stream, stream->fed + p->chunk));
        is_fed = true;
        for (size_t i = 0; i < p->inputs.count; i++)
            is_fed &= p->inputs.items[i].frames == inlets[i].pushed;
    }
    p->has_ended = true;
    if (!ph_pipeline_serves(p)) {
        if (is_short)
            return run_whole(stream);
        PH_TRY(ph_pipeline_retrace(p, ph_exact_request(stream)));
    }
    for (bool has_moved = true; has_moved;)
        PH_TRY(advance(stream, &has_moved));
    return ph_pipeline_check_end(p);
}

void ph_exact_reset(phasor_stream *stream)
{
    ph_exact *exact = stream->exact;
    ph_pipeline_reset(exact->pipeline);
    for (size_t i = 0; i < exact->pipeline->inputs.count; i++)
        exact->inlets[i].first = exact->inlets[i].pushed = 0;
    stream->info.is_exact = true;
}
