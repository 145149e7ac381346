#include "plan/pipeline/sizes.h"

#include <stdlib.h>

#include "plan/pipeline/schedule.h"

/* A run without data makes no more calls than this. Past that it takes several chunks for one. */
enum { MOST_CALLS = 1 << 13 };
enum { MOST_USUAL_SIZES = 6, LADDER_STEP = 8 };

static bool has_started(const ph_pipeline *p)
{
    for (size_t i = 0; i < p->stages.count; i++)
        if (!p->stages.items[i]->done && !p->stages.items[i]->waits_for_end)
            return false;
    return true;
}

/* A length from which on the pipeline only repeats itself. */
static int64_t settling_time(ph_pipeline *p)
{
    const int64_t example = p->sheet.formulas.items[0]->example;
    int64_t frames = 1;
    for (ph_stand_at(p, frames); !has_started(p) && frames < example; ph_skip_to(p, frames))
        frames += frames / 2 + 1;
    return 2 * frames;
}

int64_t ph_wait_for_output(ph_pipeline *p, const ph_terminal *output)
{
    int64_t low = 0, high = p->sheet.formulas.items[0]->example;
    while (low < high) {
        const int64_t middle = (low + high + 1) / 2;
        ph_stand_at(p, middle);
        if (output->frames)
            high = middle - 1;
        else
            low = middle;
    }
    return low;
}

/* The latest are kept. */
static void note_size(ph_region *memory, ph_stage *stage, int64_t ticks, size_t most)
{
    size_t at = 0;
    while (at < stage->plans.count && stage->plans.items[at].ticks != ticks)
        at++;
    if (at == stage->plans.count && at < most)
        PH_APPEND(memory, stage->plans, (ph_stage_plan){0});
    for (at = at < stage->plans.count ? at : 0; at + 1 < stage->plans.count; at++)
        stage->plans.items[at] = stage->plans.items[at + 1];
    stage->plans.items[at].ticks = ticks;
}

typedef struct rehearsal {
    ph_pipeline *pipeline;
    int64_t *firsts; /* for each line */
    int64_t *done;   /* for each stage */
    int64_t frames;
} rehearsal;

static void rehearse_call(rehearsal *r, int64_t frames, bool notes_sizes, bool notes_room)
{
    ph_pipeline *p = r->pipeline;
    for (size_t i = 0; i < p->lines.count; i++) {
        ph_line *line = p->lines.items[i];
        r->firsts[i] = ph_first_needed(p, line);
        line->kept = ph_max(line->kept, line->written - r->firsts[i]);
    }
    for (size_t i = 0; i < p->stages.count; i++)
        r->done[i] = p->stages.items[i]->done;
    r->frames += frames;
    p->has_ended = !p->is_endless && r->frames == p->sheet.formulas.items[0]->example;
    ph_skip_to(p, r->frames);
    for (size_t i = 0; notes_room && i < p->lines.count; i++) {
        ph_line *line = p->lines.items[i];
        line->capacity = ph_max(line->capacity, line->written - r->firsts[i]);
    }
    for (size_t i = 0; notes_sizes && i < p->stages.count; i++)
        if (p->stages.items[i]->done > r->done[i])
            note_size(&p->memory, p->stages.items[i], p->stages.items[i]->done - r->done[i],
                      MOST_USUAL_SIZES);
}

/* It is all known, the end too. */
static void rehearse_to_the_end(rehearsal *r)
{
    ph_pipeline *p = r->pipeline;
    ph_rewind(p);
    while (!p->has_ended)
        rehearse_call(r, ph_next_length(p, r->frames) - r->frames, true, true);
    /* What is joined to an end comes a pass later. */
    for (int64_t before = -1, done = 0; done > before;) {
        before = done;
        rehearse_call(r, 0, true, true);
        done = 0;
        for (size_t i = 0; i < p->stages.count; i++)
            done += p->stages.items[i]->done;
    }
}

static void rehearse(rehearsal *r)
{
    ph_pipeline *p = r->pipeline;
    const int64_t cycle = p->period / ph_gcd(p->period, p->chunk);
    const int64_t calls = ph_ceil_div(settling_time(p), p->chunk) + cycle + 1;
    const int64_t stride = ph_ceil_div(calls, MOST_CALLS);
    ph_rewind(p);
    for (int64_t call = 0; call < calls; call += stride)
        rehearse_call(r, stride * p->chunk, stride == 1, true);
    for (int64_t call = 0; stride > 1 && call < MOST_CALLS; call++)
        rehearse_call(r, p->chunk, true, false);
}

/* Room for what comes only at the end, and to move the past back only now and then. */
static void add_room(const ph_pipeline *p, ph_line *line)
{
    enum { LEAST_SPARE = 48 };
    int64_t most = 0;
    for (size_t i = 0; i < line->writings.count; i++)
        line->capacity +=
            line->writings.items[i]->stage->waits_for_end ? line->writings.items[i]->hop : 0;
    for (size_t i = 0; i < line->readings.count; i++) {
        const ph_reading *r = line->readings.items[i];
        line->capacity += r->stage->waits_for_end ? r->high - r->low : 0;
        most = ph_max(most, r->high - r->low);
    }
    for (size_t i = 0; i < line->writings.count; i++)
        most = ph_max(most, line->writings.items[i]->hop);
    line->capacity = ph_max(line->capacity, most);
    if (line->kept || line->capacity < line->frame) {
        /* An odd number of cache lines spreads the rows over the cache's sets. */
        const int64_t unit = PH_ALIGNMENT / (int64_t)phasor_type_size(line->type);
        const int64_t spare = ph_max(p->is_endless ? line->kept : 0, LEAST_SPARE);
        line->capacity = (ph_ceil_div(line->capacity + spare, unit) | 1) * unit;
    }
    line->capacity = ph_round_up(line->capacity, line->frame);
}

/* Any number of ticks can then be run, as at the end of a signal, with no new plan. */
static void add_ladder(ph_pipeline *p, ph_stage *stage)
{
    int64_t longest = 1;
    for (size_t i = 0; i < stage->plans.count; i++)
        longest = ph_max(longest, stage->plans.items[i].ticks);
    note_size(&p->memory, stage, 1, SIZE_MAX);
    for (int64_t ticks = LADDER_STEP; 2 * ticks <= longest; ticks *= LADDER_STEP)
        note_size(&p->memory, stage, ticks, SIZE_MAX);
}

static int longest_first(const void *a, const void *b)
{
    const int64_t ours = ((const ph_stage_plan *)a)->ticks,
                  theirs = ((const ph_stage_plan *)b)->ticks;
    return (ours < theirs) - (ours > theirs);
}

/* Where lengths are worked out in floats, the rates do not show that a stage falls behind. */
static void check_for_drift(ph_staging *s)
{
    ph_pipeline *p = s->pipeline;
    ph_stand_at(p, p->sheet.formulas.items[0]->example);
    for (size_t i = 0; i < s->crews.count; i++) {
        const ph_stage *stage = s->crews.items[i]->stage;
        for (size_t k = 0; !ph_is_finished(p, stage) && k < stage->readings.count; k++) {
            const ph_reading *r = stage->readings.items[k];
            s->draft->lowering.node = s->crews.items[i]->members.items[0]->step->node;
            if (r->line->written - p->amounts[r->offset] - stage->done * r->hop - r->low >
                r->line->capacity)
                ph_refuse_to_stream(&s->draft->lowering, "takes a share of the signal's length");
        }
    }
    s->draft->lowering.node = NULL;
}

void ph_find_sizes(ph_staging *s)
{
    ph_pipeline *p = s->pipeline;
    ph_region *work = ph_work(&s->draft->lowering);
    rehearsal r = {p, PH_NEW_ARRAY(work, int64_t, p->lines.count),
                   PH_NEW_ARRAY(work, int64_t, p->stages.count), 0};
    (p->is_endless ? rehearse : rehearse_to_the_end)(&r);
    for (size_t i = 0; i < p->lines.count; i++)
        if (p->lines.items[i]->is_timed)
            add_room(p, p->lines.items[i]);
    if (p->is_endless)
        check_for_drift(s);
    for (size_t i = 0; i < p->stages.count; i++) {
        ph_stage *stage = p->stages.items[i];
        if (p->is_endless || stage->plans.count % MOST_USUAL_SIZES == 0)
            add_ladder(p, stage);
        qsort(stage->plans.items, stage->plans.count, sizeof *stage->plans.items, longest_first);
    }
}

/* ---- Delays ---- */

static void note_delays(ph_pipeline *p, int64_t frames)
{
    for (ph_terminal *t = p->outputs.items; t < p->outputs.items + p->outputs.count; t++) {
        /* The next frame's own share of time ends here, and it still lacks an input. */
        const int64_t own_end = -ph_floor_div(-(t->frames + 1) * t->rate.under, t->rate.over);
        t->lookahead = ph_max(t->lookahead, frames + 1 - own_end);
        t->lag = ph_max(t->lag, frames - ph_span_of(t, t->frames));
    }
}

static bool has_marked_reader(const ph_line *line)
{
    for (size_t i = 0; i < line->readings.count; i++)
        if (line->readings.items[i]->stage->is_marked)
            return true;
    return false;
}

/* Of the lines that lead to this one, or for NULL of all. */
static uint64_t state_behind(const ph_pipeline *p, const ph_line *end)
{
    uint64_t bytes = 0;
    for (size_t i = p->stages.count; i-- > 0;) {
        ph_stage *stage = p->stages.items[i];
        stage->is_marked = !end;
        for (size_t k = 0; k < stage->writings.count; k++)
            stage->is_marked |= stage->writings.items[k]->line == end ||
                                has_marked_reader(stage->writings.items[k]->line);
    }
    for (size_t i = 0; i < p->lines.count; i++) {
        const ph_line *line = p->lines.items[i];
        if (ph_is_state(p, line) && has_marked_reader(line))
            bytes += ph_line_bytes(line, line->rows * line->kept);
    }
    return bytes;
}

static bool has_margins(ph_pipeline *p, const ph_algebra *algebra, int64_t frames)
{
    ph_stand_at(p, frames);
    for (size_t i = 0; i < algebra->margins.count; i++)
        if (ph_value_at(algebra->margins.items[i], p->values) < 0)
            return false;
    return true;
}

/* What came out early might not be what a run gives, if the signal then ends very soon. */
static void find_shortest(ph_pipeline *p, const ph_algebra *algebra)
{
    int64_t low = 1, high = p->sheet.formulas.items[0]->example;
    while (low < high) {
        const int64_t middle = (low + high) / 2;
        if (has_margins(p, algebra, middle))
            high = middle;
        else
            low = middle + 1;
    }
    ph_stand_at(p, low - 1);
    for (ph_terminal *t = p->outputs.items; low > 1 && t < p->outputs.items + p->outputs.count; t++)
        p->shortest = t->frames ? low : p->shortest;
    ph_rewind(p);
    if (p->shortest)
        note_delays(p, p->shortest - 1);
}

void ph_find_delays(ph_staging *s)
{
    ph_pipeline *p = s->pipeline;
    find_shortest(p, &s->draft->lowering.algebra);
    const int64_t settled = settling_time(p),
                  step = ph_ceil_div(p->period, 2 * (int64_t)MOST_CALLS);
    p->state_bytes = state_behind(p, NULL);
    for (size_t i = 0; i < p->outputs.count; i++)
        p->outputs.items[i].state_bytes = state_behind(p, p->outputs.items[i].line);
    /* A mirrored start may take longer than anything after it. */
    for (size_t i = 0; i < p->outputs.count; i++) {
        const int64_t frames = ph_wait_for_output(p, &p->outputs.items[i]);
        ph_stand_at(p, frames);
        note_delays(p, frames);
    }
    ph_rewind(p);
    for (int64_t frames = settled; frames < settled + p->period; frames += step) {
        ph_skip_to(p, frames);
        note_delays(p, frames + step - 1);
    }
}
