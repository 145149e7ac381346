#include "plan/pipeline/schedule.h"

int64_t ph_share(ph_ratio rate, int64_t count)
{
    return count / rate.under * rate.over + count % rate.under * rate.over / rate.under;
}

int64_t ph_span_of(const ph_terminal *terminal, int64_t frames)
{
    return ph_share((ph_ratio){terminal->rate.under, terminal->rate.over}, frames);
}

void ph_reckon(ph_pipeline *p, int64_t length)
{
    const ph_sheet *sheet = &p->sheet;
    for (size_t i = 0; i < sheet->symbol_count; i++)
        p->values[i] = p->is_endless ? INT64_MAX : length;
    for (size_t i = 0; i < p->inputs.count; i++) {
        const ph_terminal *input = &p->inputs.items[i];
        p->values[input->symbol] = ph_min(p->values[input->symbol], input->frames);
        input->line->ready = input->line->written = input->frames * input->line->frame;
        input->line->is_complete = p->has_ended;
    }
    /* What overflows is the size of something that no stage holds. */
    for (size_t i = sheet->symbol_count; i < sheet->formulas.count; i++)
        (void)ph_evaluate(sheet->formulas.items[i], p->values, &p->values[i]);
    for (size_t i = 0; i < p->formulas.count; i++) {
        const ph_extent formula = p->formulas.items[i];
        const int64_t amount = ph_value_at(formula, p->values);
        p->amounts[i] = p->is_endless ? amount : ph_min(amount, formula.example);
    }
}

int64_t ph_ticks_ready(const ph_pipeline *p, const ph_stage *stage)
{
    int64_t end = stage->waits_for_end && !p->has_ended ? 0 : p->amounts[stage->length];
    for (size_t i = 0; end > stage->done && i < stage->readings.count; i++) {
        const ph_reading *r = stage->readings.items[i];
        const int64_t beyond = r->line->ready - p->amounts[r->offset] - r->high;
        if (beyond < 0)
            return 0;
        if (beyond < (end - 1) * r->hop)
            end = beyond / r->hop + 1;
    }
    for (size_t i = 0; stage->waits_for_end && i < stage->writings.count; i++)
        if (stage->writings.items[i]->after && !ph_is_finished(p, stage->writings.items[i]->after))
            return 0;
    return ph_max(end - stage->done, 0);
}

static void find_frontier(const ph_pipeline *p, ph_line *line)
{
    bool has_gap = false;
    for (size_t i = 0; i < line->writings.count; i++) {
        const ph_writing *w = line->writings.items[i];
        const int64_t end = p->amounts[w->start] + w->stage->done * w->hop;
        line->ready = has_gap ? line->ready : ph_max(line->ready, end);
        line->written = w->stage->done ? ph_max(line->written, end) : line->written;
        has_gap |= !ph_is_finished(p, w->stage);
    }
    line->is_complete = !has_gap;
}

void ph_note_progress(const ph_pipeline *p, const ph_stage *stage)
{
    for (size_t i = 0; i < stage->writings.count; i++)
        find_frontier(p, stage->writings.items[i]->line);
}

static int64_t first_of_use(const ph_pipeline *p, const ph_line *line, bool counts_replays)
{
    int64_t first = line->ready;
    for (size_t i = 0; i < line->readings.count; i++) {
        const ph_reading *r = line->readings.items[i];
        const int64_t tick = ph_max(r->stage->done - (counts_replays ? r->stage->replayed : 0), 0);
        const int64_t next = p->amounts[r->offset] + tick * r->hop + r->low;
        /* The end of a signal does not lie before its start. */
        if (!ph_is_finished(p, r->stage) &&
            (counts_replays || !r->stage->is_derived || ph_is_derived(line)))
            first = ph_min(first, r->stage->waits_for_end ? ph_max(next, line->start) : next);
    }
    return first;
}

int64_t ph_first_read(const ph_pipeline *p, const ph_line *line)
{
    return first_of_use(p, line, false);
}

int64_t ph_first_needed(const ph_pipeline *p, const ph_line *line)
{
    return first_of_use(p, line, !ph_is_derived(line));
}

int64_t ph_next_length(const ph_pipeline *p, int64_t reached)
{
    /* A small first piece must not run out before the second is there. */
    const int64_t step = !reached             ? p->first_chunk
                         : reached < p->chunk ? p->chunk / 2 + 1
                                              : p->chunk;
    return ph_min(reached + step, p->sheet.formulas.items[0]->example);
}

int64_t ph_last_needed(const ph_pipeline *p, const ph_reading *r)
{
    return p->amounts[r->offset] + (p->amounts[r->stage->length] - 1) * r->hop + r->high;
}

void ph_rewind(ph_pipeline *p)
{
    p->has_ended = false;
    for (size_t i = 0; i < p->stages.count; i++)
        p->stages.items[i]->done = 0;
    for (size_t i = 0; i < p->inputs.count; i++)
        p->inputs.items[i].frames = 0;
    for (size_t i = 0; i < p->outputs.count; i++)
        p->outputs.items[i].frames = 0;
    ph_reckon(p, 0);
    for (size_t i = 0; i < p->lines.count; i++) {
        ph_line *line = p->lines.items[i];
        line->is_complete = ph_is_imported(line);
        line->ready = line->written = line->is_complete ? line->capacity : 0;
        line->start = 0;
        for (size_t k = 0; k < line->readings.count; k++) {
            const ph_reading *r = line->readings.items[k];
            const int64_t first =
                r->stage->waits_for_end ? r->low - r->high : p->amounts[r->offset];
            line->start = line->is_timed ? ph_min(line->start, first + r->low) : 0;
        }
    }
}

void ph_skip_to(ph_pipeline *p, int64_t frames)
{
    for (size_t i = 0; i < p->inputs.count; i++)
        p->inputs.items[i].frames = ph_share(p->inputs.items[i].rate, frames);
    ph_reckon(p, frames);
    for (size_t i = 0; i < p->stages.count; i++) {
        ph_stage *stage = p->stages.items[i];
        for (size_t k = 0; p->has_ended && k < stage->readings.count; k++) {
            ph_line *line = stage->readings.items[k]->line;
            if (line->is_complete && line->is_timed)
                line->written = line->ready =
                    ph_max(line->ready, ph_last_needed(p, stage->readings.items[k]));
        }
        stage->done += ph_ticks_ready(p, stage);
        ph_note_progress(p, stage);
    }
    for (size_t i = 0; i < p->outputs.count; i++) {
        ph_terminal *output = &p->outputs.items[i];
        output->frames = output->line ? output->line->ready / output->line->frame : 0;
    }
}

void ph_stand_at(ph_pipeline *p, int64_t frames)
{
    ph_rewind(p);
    ph_skip_to(p, frames);
}
