/* Shares a long run's blocks among threads. Each has a pipeline of its own and takes one stretch of
 * time, starting early enough to forget what it skipped. A stretch counts only if it then stood, to
 * the bit, where the one before it ended. So the result is that of one thread. */
#include <string.h>

#include "plan/pipeline/schedule.h"
#include "plan/run/pieces.h"

enum { MOST_STRETCHES = 32, MOST_BYTES = 40 << 20 /* in the further pipelines */ };

typedef struct stretch {
    ph_pipeline *pipeline;
    int64_t reached;
    uint64_t draws;
    ph_hash start, end;
    phasor_status *status;
} stretch;

typedef struct sharing {
    ph_machine *machine;
    const ph_pipeline_request *request;
    int64_t count, blocks, early_blocks;
    stretch stretches[MOST_STRETCHES];
} sharing;

/* All that later blocks depend on. */
static ph_hash state_of(const stretch *s)
{
    const ph_pipeline *p = s->pipeline;
    ph_hash state = {s->draws, 0};
    for (size_t i = 0; i < p->lines.count; i++) {
        const ph_line *line = p->lines.items[i];
        const int64_t first = ph_max(ph_first_needed(p, line), 0), count = line->written - first;
        for (int64_t row = 0; count > 0 && !ph_is_imported(line) && row < line->rows; row++)
            state = ph_hash_bytes(state, ph_line_at(line, first + row * line->capacity),
                                  ph_line_bytes(line, count));
    }
    return state;
}

static phasor_status *run_until(ph_machine *m, stretch *s, int64_t block, bool keeps_outputs)
{
    ph_pipeline *p = s->pipeline;
    const ph_run alone = {.stop = &m->stop, .seed = m->seed, .draws = &s->draws};
    for (bool has_moved; s->reached < block * p->chunk;) {
        PH_TRY(ph_check_stop(&m->stop));
        ph_reckon(p, s->reached += p->chunk);
        PH_TRY(ph_pipeline_advance(p, alone, NULL, &has_moved));
        for (ph_terminal *t = p->outputs.items; t < p->outputs.items + p->outputs.count; t++) {
            int64_t frames;
            if (t->time_axis >= 0 && keeps_outputs)
                ph_join_output(m, t);
            else if (t->time_axis >= 0)
                ph_pipeline_take(t, &frames);
        }
    }
    return NULL;
}

static void skip_to(stretch *s, int64_t block)
{
    ph_pipeline *p = s->pipeline;
    ph_skip_to(p, s->reached = block * p->chunk);
    for (size_t i = 0; i < p->lines.count; i++) {
        ph_line *line = p->lines.items[i];
        if (!line->is_timed)
            continue;
        line->base = ph_max(ph_first_needed(p, line), line->start);
        memset(line->data, 0, ph_line_bytes(line, line->rows * line->capacity));
    }
}

static phasor_status *run_stretch(sharing *work, int64_t index)
{
    ph_machine *m = work->machine;
    stretch *s = &work->stretches[index];
    if (index > 0) {
        const int64_t first = work->blocks * index / work->count;
        PH_TRY(ph_pipeline_create(m->planner, work->request, &s->pipeline));
        ph_pipeline_import(s->pipeline, m->slots.data);
        PH_TRY(run_until(m, s, 1, false)); /* for what is computed only once */
        skip_to(s, first - work->early_blocks);
        PH_TRY(run_until(m, s, first, false));
        s->start = state_of(s);
    }
    PH_TRY(run_until(m, s, work->blocks * (index + 1) / work->count, true));
    s->end = state_of(s);
    return NULL;
}

static void stretch_task(void *context, size_t task, int thread)
{
    (void)thread;
    sharing *work = context;
    work->stretches[task].status = run_stretch(work, (int64_t)task);
}

/* How many blocks a pipeline remembers, or -1 if a cell or a running sum may do so for ever. Fast
 * forms spread their rounding beyond a layer's own reach. */
static int64_t blocks_remembered(const ph_pipeline *p)
{
    enum { SPREAD = 3 };
    double frames = 0;
    for (size_t i = 0; i < p->lines.count; i++) {
        const ph_line *line = p->lines.items[i];
        if (line->is_carried)
            return -1;
        if (line->is_timed && line->rate.over > 0)
            frames += (double)line->kept * (double)line->rate.under / (double)line->rate.over;
    }
    return 1 + (int64_t)(SPREAD * frames / (double)p->chunk);
}

phasor_status *ph_share_blocks(ph_machine *m, const ph_pipeline_request *request)
{
    ph_pipeline *p = m->pieces.pipeline;
    sharing work;
    work.early_blocks = blocks_remembered(p);
    if (work.early_blocks < 0 || m->profile)
        return NULL;
    work.machine = m;
    work.request = request;
    work.blocks = (m->pieces.length - 1) / p->chunk;
    work.count = ph_min(ph_min(ph_pool_threads(m->pool), MOST_STRETCHES),
                        ph_min(work.blocks / (3 * (work.early_blocks + 1)),
                               1 + (int64_t)(MOST_BYTES / p->memory.used)));
    if (work.count < 2)
        return NULL;
    for (int64_t i = 0; i < work.count; i++)
        work.stretches[i] = (stretch){i ? NULL : p, .draws = m->draws};
    if (!ph_pool_run_at_once(m->pool, (size_t)work.count, stretch_task, &work))
        return NULL;

    /* The run goes on from the last that counts. It meets any failure of a later one again. */
    stretch *last = work.stretches, *end = last + work.count;
    while (last + 1 < end && !last->status && !last[1].status &&
           ph_hash_equal(last->end, last[1].start))
        last++;
    for (stretch *s = work.stretches; s < end; s++) {
        if (s == last)
            continue;
        phasor_status_free(s->status);
        ph_pipeline_free(s->pipeline);
    }
    m->pieces.pipeline = last->pipeline;
    m->pieces.reached = last->reached;
    m->draws = last->draws;
    return last->status;
}
