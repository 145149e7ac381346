/* Moving data through a pipeline. */
#include <string.h>

#include "plan/pipeline/schedule.h"

/* The past stays in front of where its writer goes on, and moves back only when the rows end. */
static void move_back(const ph_pipeline *p, ph_line *line)
{
    const int64_t first = ph_first_needed(p, line);
    if (first <= line->base)
        return;
    const size_t pitch = ph_line_bytes(line, line->capacity),
                 bytes = ph_line_bytes(line, line->written - first);
    const char *kept = ph_line_at(line, first);
    for (int64_t row = 0; bytes && row < line->rows; row++)
        memmove(line->data + (size_t)row * pitch, kept + (size_t)row * pitch, bytes);
    line->base = first;
}

/* How many elements fit from `position` on, if `wanted` do not. */
static int64_t make_room(const ph_pipeline *p, ph_line *line, int64_t position, int64_t wanted)
{
    if (position + wanted > line->base + line->capacity)
        move_back(p, line);
    return line->base + line->capacity - position;
}

static void clear(ph_line *line, int64_t from, int64_t to)
{
    for (int64_t row = 0; from < to && row < line->rows; row++)
        memset(ph_line_at(line, from + row * line->capacity), 0, ph_line_bytes(line, to - from));
}

/* As far as there is room. Returns whether that was any. */
static bool add_zeros(const ph_pipeline *p, const ph_reading *r)
{
    ph_line *line = r->line;
    const int64_t end = ph_last_needed(p, r);
    if (!line->is_complete || !line->is_timed || end <= line->ready)
        return false;
    const int64_t count =
        ph_min(end - line->ready, make_room(p, line, line->ready, end - line->ready));
    clear(line, line->ready, line->ready + count);
    line->written = line->ready += count;
    return count > 0;
}

void ph_pipeline_reset(ph_pipeline *p)
{
    ph_rewind(p);
    for (size_t i = 0; i < p->lines.count; i++) {
        ph_line *line = p->lines.items[i];
        line->base = line->start;
        /* The start of a join may be saved before it is written. */
        clear(line, line->start, line->writings.count > 1 ? line->start + line->capacity : 0);
    }
}

void ph_pipeline_import(ph_pipeline *p, const ph_slot *slots)
{
    for (size_t i = 0; i < p->lines.count; i++)
        if (ph_is_imported(p->lines.items[i]))
            p->lines.items[i]->data = (char *)slots[p->lines.items[i]->slot].tensor.data;
}

char *ph_pipeline_feed(ph_pipeline *p, ph_terminal *input, int64_t frames)
{
    ph_line *line = input->line;
    const int64_t position = line->ready;
    if (make_room(p, line, position, frames * line->frame) < frames * line->frame)
        return NULL;
    input->frames += frames;
    line->ready = line->written = input->frames * line->frame;
    return ph_line_at(line, position);
}

const char *ph_pipeline_take(ph_terminal *output, int64_t *frames)
{
    const ph_line *line = output->line;
    const int64_t first = output->frames;
    output->frames = line->ready / line->frame;
    *frames = output->frames - first;
    return ph_line_at(line, first * line->frame);
}

static phasor_status *run_plan(ph_pipeline *p, ph_stage *stage, const ph_stage_plan *plan,
                               ph_run run, ph_profile *profile)
{
    const ph_frame frame = {plan->segment, plan->segment->binding, p->work, NULL};
    uintptr_t *bases = p->work, *next = bases + PH_FIRST_CROSSING_BASE;
    bases[PH_BASE_ABSOLUTE] = 0;
    bases[PH_BASE_ARENA] = (uintptr_t)p->work + frame.binding->arena_offset;
    for (size_t i = 0; i < stage->readings.count; i++) {
        const ph_reading *r = stage->readings.items[i];
        const int64_t first = p->amounts[r->offset] + stage->done * r->hop + r->low;
        if (first < r->line->base)
            return ph_error(PHASOR_UNSUPPORTED, "the end of '%s' moves back as the signal grows",
                            r->line->name);
        *next++ = (uintptr_t)ph_line_at(r->line, first);
    }
    *next++ = (uintptr_t)&stage->done;
    for (size_t i = 0; i < stage->writings.count; i++) {
        const ph_writing *w = stage->writings.items[i];
        *next++ = (uintptr_t)ph_line_at(w->line, p->amounts[w->start] + stage->done * w->hop);
    }
    for (size_t i = 0; i < stage->carries.count; i++)
        *next++ = (uintptr_t)ph_line_at(stage->carries.items[i], stage->carries.items[i]->ready);
    PH_TRY(profile ? ph_profile_run(profile, &frame, 0, run)
                   : ph_run_calls(&frame, 0, plan->segment->step_count, run));
    for (size_t i = 0; i < stage->carries.count; i++) {
        const ph_line *line = stage->carries.items[i];
        memcpy(line->data, ph_line_at(line, line->ready), ph_line_bytes(line, line->ready));
    }
    stage->done += plan->ticks;
    return NULL;
}

static int64_t ticks_with_room(const ph_pipeline *p, const ph_stage *stage)
{
    int64_t ticks = ph_ticks_ready(p, stage);
    for (size_t i = 0; ticks && i < stage->writings.count; i++) {
        const ph_writing *w = stage->writings.items[i];
        const int64_t position = p->amounts[w->start] + stage->done * w->hop;
        const int64_t room = make_room(p, w->line, position, ticks * w->hop);
        ticks = room < ticks * w->hop ? ph_max(room / w->hop, 0) : ticks;
    }
    return ticks;
}

phasor_status *ph_pipeline_advance(ph_pipeline *p, ph_run run, ph_profile *profile, bool *has_moved)
{
    *has_moved = false;
    for (size_t i = 0; i < p->stages.count; i++) {
        ph_stage *stage = p->stages.items[i];
        for (size_t k = 0; p->has_ended && k < stage->readings.count; k++)
            *has_moved |= add_zeros(p, stage->readings.items[k]);
        const int64_t ticks = ticks_with_room(p, stage), end = stage->done + ticks;
        for (const ph_stage_plan *plan = stage->plans.items; stage->done < end;) {
            while (plan->ticks > end - stage->done)
                if (++plan == stage->plans.items + stage->plans.count)
                    return ph_error(PHASOR_UNSUPPORTED, "the signal's lengths do not grow evenly");
            PH_TRY(run_plan(p, stage, plan, run, profile));
        }
        if (ticks || p->has_ended)
            ph_note_progress(p, stage);
        *has_moved |= ticks > 0;
    }
    return NULL;
}

void ph_pipeline_replay(ph_pipeline *p, ph_run run)
{
    const ph_stop never = {0};
    bool has_moved = false;
    for (size_t i = 0; i < p->stages.count; i++) {
        ph_stage *stage = p->stages.items[i];
        has_moved |= stage->is_derived && stage->done;
        stage->done = ph_max(stage->done - stage->replayed, 0);
        for (size_t k = 0; stage->is_derived && k < stage->writings.count; k++) {
            ph_line *line = stage->writings.items[k]->line;
            line->base = line->ready = line->written = stage->done * stage->writings.items[k]->hop;
        }
    }
    run.stop = &never;
    while (has_moved)
        phasor_status_free(ph_pipeline_advance(p, run, NULL, &has_moved));
}

phasor_status *ph_pipeline_check_end(const ph_pipeline *p)
{
    for (size_t i = 0; i < p->stages.count; i++) {
        const ph_stage *stage = p->stages.items[i];
        if (stage->done != p->amounts[stage->length])
            return ph_error(PHASOR_UNSUPPORTED,
                            "at this length of the signal, '%s' does not end as it began",
                            stage->writings.count ? stage->writings.items[0]->line->name : "");
    }
    return NULL;
}
