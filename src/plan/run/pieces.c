#include "plan/run/pieces.h"

#include <string.h>

#include "plan/pipeline/schedule.h"

/* The largest free length that the longest free axis of an output follows, or 0. */
static int64_t length_of_time(const ph_held *held)
{
    const ph_segment *segment = held->segment;
    const int64_t *values = held->binding->values;
    ph_extent longest = {0};
    int64_t length = 0;
    for (size_t i = 0; i < segment->exports.count; i++) {
        const ph_extents *shape = &segment->exports.items[i].shape;
        for (const ph_extent *dim = shape->dims; dim < shape->dims + shape->rank; dim++)
            if (dim->formula && ph_value_at(*dim, values) > ph_value_at(longest, values))
                longest = *dim;
    }
    for (size_t i = 0; longest.formula && i < segment->sheet.symbol_count; i++)
        if (segment->sheet.formulas.items[i]->symbols & longest.formula->symbols)
            length = ph_max(length, values[i]);
    return length;
}

static ph_pipeline_request request_for(ph_machine *m, const ph_held *held, int64_t length,
                                       bool is_early)
{
    return (ph_pipeline_request){held->segment->start,
                                 m->overrides,
                                 m->heap,
                                 &m->stop,
                                 m->slots.data,
                                 m->slots.capacity / sizeof(ph_slot),
                                 .length = length,
                                 is_early};
}

static phasor_status *make_pipeline(ph_machine *m, ph_held *held, int64_t length, bool is_early)
{
    const ph_pipeline_request request = request_for(m, held, length, is_early);
    ph_pipeline *made;
    phasor_status *status = ph_pipeline_create(m->planner, &request, &made);
    const phasor_code code = phasor_status_code(status);
    /* Only now, so that the weights which both use stay in the store. */
    ph_release_pieces(m);
    m->pieces.pipeline = made;
    if (code != PHASOR_UNSUPPORTED && code != PHASOR_LIMIT_EXCEEDED)
        return status;
    phasor_status_free(status);
    return NULL;
}

phasor_status *ph_open_pieces(ph_machine *m, ph_held *held, bool saves_memory)
{
    ph_pieces *pieces = &m->pieces;
    const ph_segment *segment = held->segment;
    const int64_t length =
        m->queue || (saves_memory && held->is_best_whole) ? 0 : length_of_time(held);
    if (!length)
        return NULL;
    const ph_hash key =
        ph_hash_bytes((ph_hash){segment->serial, saves_memory}, held->binding->values,
                      segment->sheet.symbol_count * sizeof(int64_t));
    ph_slot *slots = m->slots.data;
    for (size_t i = 0; i < m->planner->script.program->graph->inputs.count; i++)
        if (slots[i].lies_in)
            PH_TRY(ph_slot_shield(&slots[i], m->heap));
    if (!pieces->pipeline || !ph_hash_equal(key, pieces->key))
        PH_TRY(make_pipeline(m, held, length, !saves_memory));
    ph_pipeline *p = pieces->pipeline;
    if (saves_memory && (!p || p->memory.used > held->binding->memory_bytes / 2)) {
        held->is_best_whole = true;
        ph_release_pieces(m);
        return NULL;
    }
    *pieces = (ph_pieces){p, key, length, .is_open = p};
    if (p) {
        ph_pipeline_reset(p);
        ph_pipeline_import(p, slots);
    }
    return NULL;
}

void ph_release_pieces(ph_machine *m)
{
    ph_pipeline_free(m->pieces.pipeline);
    m->pieces = (ph_pieces){0};
}

static ph_slot *slot_of(const ph_machine *m, const ph_terminal *output)
{
    return (ph_slot *)m->slots.data + m->planner->script.program->graph->inputs.count +
           output->port;
}

static int64_t frames_in_all(const ph_terminal *output)
{
    return output->time_axis < 0 ? 1 : output->shape.dims[output->time_axis];
}

static phasor_status *hold_output(ph_machine *m, const ph_terminal *output, int64_t frames)
{
    ph_slot *slot = slot_of(m, output);
    ph_shape shape = output->shape;
    if (output->time_axis >= 0)
        shape.dims[output->time_axis] = frames;

    return ph_error_prefix(
        ph_slot_hold_tensor(slot, m->heap, output->type, &shape, 0), "output '%s'",
        m->planner->script.program->graph->outputs.items[output->port].declared.name);
}

/* To a tensor of so many frames, whose first is frame `first` of the signal. */
static void copy_out(const ph_machine *m, ph_terminal *output, int64_t first, int64_t frames)
{
    const ph_line *line = output->line;
    if (!line)
        return;
    output->frames = line->is_timed ? output->frames : 0;
    char *to = (char *)slot_of(m, output)->tensor.data +
               ph_line_bytes(line, line->is_timed ? (output->frames - first) * line->frame : 0);
    int64_t count;
    const char *from = ph_pipeline_take(output, &count);
    for (int64_t row = 0; count && row < line->rows; row++)
        memcpy(to + ph_line_bytes(line, row * frames * line->frame),
               from + ph_line_bytes(line, row * line->capacity),
               ph_line_bytes(line, count * line->frame));
}

static int64_t frames_waiting(const ph_terminal *output)
{
    return output->time_axis < 0 ? 0 : output->line->ready / output->line->frame - output->frames;
}

/* Until some output has gained frames. */
static phasor_status *go_on(ph_machine *m)
{
    ph_pieces *pieces = &m->pieces;
    ph_pipeline *p = pieces->pipeline;
    for (bool has_gained = false, has_moved; !has_gained;) {
        if (!p->has_ended) {
            pieces->reached = ph_next_length(p, pieces->reached);
            p->has_ended = pieces->reached == pieces->length;
            ph_reckon(p, pieces->reached);
        }
        PH_TRY(ph_pipeline_advance(p, ph_run_of(m), m->profile, &has_moved));
        if (p->has_ended && !has_moved)
            PH_TRY(ph_pipeline_check_end(p));
        pieces->is_open = false;
        for (const ph_terminal *t = p->outputs.items; t < p->outputs.items + p->outputs.count;
             t++) {
            has_gained |= frames_waiting(t) > 0;
            pieces->is_open |=
                t->time_axis >= 0 && t->frames + frames_waiting(t) < frames_in_all(t);
        }
    }
    return NULL;
}

phasor_status *ph_machine_next_piece(ph_machine *m)
{
    const ph_pipeline *p = m->pieces.pipeline;
    PH_TRY(go_on(m));
    for (ph_terminal *t = p->outputs.items; t < p->outputs.items + p->outputs.count; t++) {
        PH_TRY(hold_output(m, t, frames_waiting(t)));
        copy_out(m, t, t->frames, frames_waiting(t));
    }
    return NULL;
}

void ph_join_output(const ph_machine *m, ph_terminal *output)
{
    copy_out(m, output, 0, frames_in_all(output));
}

phasor_status *ph_join_pieces(ph_machine *m, const ph_held *held)
{
    const ph_pipeline *p = m->pieces.pipeline;
    for (ph_terminal *t = p->outputs.items; t < p->outputs.items + p->outputs.count; t++)
        PH_TRY(hold_output(m, t, frames_in_all(t)));
    const ph_pipeline_request request = request_for(m, held, m->pieces.length, false);
    PH_TRY(ph_share_blocks(m, &request));
    for (p = m->pieces.pipeline; m->pieces.is_open;) {
        PH_TRY(go_on(m));
        for (ph_terminal *t = p->outputs.items; t < p->outputs.items + p->outputs.count; t++)
            if (t->time_axis >= 0 || !m->pieces.is_open)
                ph_join_output(m, t);
    }
    return NULL;
}
