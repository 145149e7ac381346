/* From a model to a pipeline: trace, forms, stages, sizes and plans. */
#include <math.h>

#include "plan/pipeline/example.h"
#include "plan/pipeline/schedule.h"
#include "plan/pipeline/sizes.h"
#include "plan/rewrite/rewrite.h"

typedef struct making {
    ph_staging staging;
    ph_planning planning;
    const int64_t *frames; /* of the inputs, to trace at; or NULL to find some */
    bool has_time;
} making;

static void list_terminals(ph_staging *s)
{
    ph_pipeline *p = s->pipeline;
    const ph_pipeline_request *request = s->request;
    const ph_algebra *algebra = &s->draft->lowering.algebra;
    for (size_t i = 0; i < request->input_count; i++) {
        ph_terminal input = request->inputs[i];
        input.shape.dims[input.time_axis] = s->frames[i];
        while (input.symbol + 1 < algebra->symbols.count &&
               algebra->symbols.items[input.symbol]->example != input.shape.dims[input.time_axis])
            input.symbol++;
        PH_APPEND(&p->memory, p->inputs, input);
    }
    for (size_t i = 0; i < (p->is_endless ? request->output_count : ph_graph_of(s)->outputs.count);
         i++) {
        ph_terminal output = {p->is_endless ? request->outputs[i] : i, .time_axis = -1};
        for (size_t k = 0; k < s->segment->exports.count; k++) {
            const ph_crossing *export = &s->segment->exports.items[k];
            if (ph_output_port(s, export) != output.port)
                continue;
            if (export->is_sequence)
                ph_throwf(p->memory.trap, PHASOR_UNSUPPORTED,
                          "output '%s' is a sequence, so it needs the whole signal", export->name);
            output.type = export->type;
            output.shape = ph_shape_at(&export->shape, NULL);
        }
        PH_APPEND(&p->memory, p->outputs, output);
    }
}

/* All that does not depend on the chunk. */
static void cut_into_stages(void *argument)
{
    making *work = argument;
    ph_staging *s = &work->staging;
    ph_pipeline *p = s->pipeline;
    if (p->is_endless && !work->frames)
        ph_trace_long_example(s, &work->planning);
    else
        ph_trace_in_time(s, &work->planning, work->frames);
    if (!ph_has_timed_export(s->draft))
        return;
    list_terminals(s);
    s->draft->allowed_rewrites = ph_allowed_rewrites(p->planner);
    ph_ready_draft(s->draft);
    ph_use_streaming_forms(s);
    ph_find_stages(s);
    for (size_t i = 0; i < p->outputs.count; i++) {
        work->has_time |= p->outputs.items[i].time_axis >= 0;
        if (p->is_endless && !p->outputs.items[i].line)
            ph_throwf(p->memory.trap, PHASOR_INVALID_ARGUMENT,
                      "output '%s' is empty, so it is no signal",
                      ph_graph_of(s)->outputs.items[p->outputs.items[i].port].declared.name);
    }
}

/* With a known length the pieces are ours to choose. Each stage's should stay in the cache. */
static int64_t fitting_chunk(const ph_pipeline *p)
{
    enum { WIDEST_BYTES = 1 << 20, ALL_BYTES = 32 << 20, LEAST_TICKS = 128 };
    double widest = 1, all = 1, least = 1;
    for (size_t i = 0; i < p->lines.count; i++) {
        const ph_line *line = p->lines.items[i];
        const double bytes = line->rate.under
                                 ? (double)ph_line_bytes(line, line->rows) *
                                       (double)line->rate.over / (double)line->rate.under
                                 : 0;
        widest = fmax(widest, bytes);
        all += bytes;
    }
    for (size_t i = 0; i < p->stages.count; i++)
        if (p->stages.items[i]->rate.over > 0)
            least = fmax(least, (double)LEAST_TICKS * (double)p->stages.items[i]->rate.under /
                                    (double)p->stages.items[i]->rate.over);
    const double room = fmax(ALL_BYTES, (double)p->planner->weight_bytes);
    const int64_t chunk = (int64_t)fmin(fmax(WIDEST_BYTES / widest, least), room / all) + 1;
    return p->period <= 2 * chunk ? ph_round_up(chunk, p->period) : chunk;
}

/* A quarter more than the model's look-ahead makes it wait for anyway. */
static int64_t early_chunk(ph_pipeline *p)
{
    int64_t wait = INT64_MAX;
    for (size_t i = 0; i < p->outputs.count; i++)
        if (p->outputs.items[i].time_axis >= 0)
            wait = ph_min(wait, ph_wait_for_output(p, &p->outputs.items[i]));
    return wait + ph_max(wait / 4, p->chunk / 16) + 1;
}

static void plan_stages(ph_staging *s)
{
    ph_pipeline *p = s->pipeline;
    for (size_t i = 0; i < s->crews.count; i++) {
        ph_stage *stage = s->crews.items[i]->stage;
        for (size_t k = 0; k < stage->plans.count; k++) {
            ph_stage_plan *plan = &stage->plans.items[k];
            plan->segment = ph_plan_stage(s, s->crews.items[i], plan->ticks);
            if (plan->segment->binding->memory_bytes > p->work_bytes)
                p->work_bytes = plan->segment->binding->memory_bytes;
        }
    }
}

static void build(void *argument)
{
    making *work = argument;
    ph_staging *s = &work->staging;
    ph_pipeline *p = s->pipeline;
    cut_into_stages(work);
    if (!work->has_time)
        return;
    ph_sheet_open(&p->sheet, &p->memory, &s->draft->lowering.algebra);
    for (size_t i = 0; i < p->formulas.count; i++)
        p->formulas.items[i] = ph_sheet_enter(&p->sheet, &p->memory, p->formulas.items[i]);
    ph_algebra *algebra = &s->draft->lowering.algebra;
    for (size_t i = 0; i < algebra->margins.count; i++)
        algebra->margins.items[i] =
            ph_sheet_enter(&p->sheet, &p->memory, algebra->margins.items[i]);
    p->values = PH_NEW_ARRAY(&p->memory, int64_t, p->sheet.formulas.count);
    p->amounts = PH_NEW_ARRAY(&p->memory, int64_t, p->formulas.count);
    ph_find_rates(s);
    p->chunk = p->is_endless ? s->request->chunk : fitting_chunk(p);
    p->first_chunk = s->request->is_early ? early_chunk(p) : p->chunk;
    ph_find_sizes(s);
    if (p->is_endless)
        ph_find_delays(s);
    plan_stages(s);
    for (size_t i = 0; i < p->lines.count; i++) {
        ph_line *line = p->lines.items[i];
        const int64_t rows = line->rows * (line->is_carried ? 2 : 1);
        if (!ph_is_imported(line))
            line->data = ph_region_alloc_data(
                &p->memory, ph_size_mul(rows, ph_line_bytes(line, line->capacity)));
    }
    p->work = ph_region_alloc_data(&p->memory, p->work_bytes);
    ph_pipeline_reset(p);
}

static phasor_status *make(ph_planner *planner, const ph_pipeline_request *request,
                           void (*body)(void *), const int64_t *frames, ph_pipeline **pipeline)
{
    ph_pipeline *p = *pipeline = ph_alloc_zeroed(request->heap, sizeof *p);
    if (!p)
        return ph_out_of_memory(request->heap, sizeof *p);
    ph_trap trap = {0};
    *p = (ph_pipeline){planner,
                       {.heap = request->heap, .trap = &trap},
                       {.memory = &p->memory},
                       .is_endless = request->input_count > 0};
    ph_region scratch = p->memory;
    ph_holdings passing_holdings = {.memory = &scratch};
    making work = {{.request = request, .pipeline = p},
                   ph_planning_of(planner, &trap, request->stop),
                   frames,
                   false};
    work.planning.plan = &p->memory;
    work.planning.work = work.planning.passing = &scratch;
    work.planning.holdings = &p->holdings;
    work.planning.passing_holdings = &passing_holdings;
    work.planning.device = NULL;
    ph_float_mode runs = ph_keep_denormals();
    phasor_status *status = ph_catch(&trap, body, &work);
    ph_float_mode_set(runs);
    if (status && work.staging.draft && work.staging.draft->lowering.node)
        status =
            ph_error_prefix(status, "%s", ph_node_text(work.staging.draft->lowering.node).text);
    ph_store_release(&planner->store, &passing_holdings);
    ph_region_release(&scratch);
    p->memory.trap = NULL;
    if (status || !work.has_time) {
        ph_pipeline_free(p);
        *pipeline = NULL;
    }
    return status;
}

void ph_pipeline_free(ph_pipeline *p)
{
    if (!p)
        return;
    ph_heap *heap = p->memory.heap;
    ph_store_release(&p->planner->store, &p->holdings);
    ph_region_release(&p->memory);
    ph_free(heap, p);
}

/* ---- Other lengths than the example's ---- */

bool ph_pipeline_serves(ph_pipeline *p)
{
    bool serves = true;
    for (size_t i = 0; i < p->inputs.count; i++)
        serves &= p->values[p->inputs.items[i].symbol] == p->inputs.items[i].frames;
    serves = serves && ph_sheet_evaluate(&p->sheet, p->values);
    ph_reckon(p, 0);
    return serves;
}

static phasor_status *compare(const ph_pipeline *p, const ph_pipeline *other)
{
    const size_t count = other ? other->marks.count : 0;
    size_t same = 0;
    while (same < count && same < p->marks.count &&
           ph_hash_equal(p->marks.items[same].geometry, other->marks.items[same].geometry))
        same++;
    if (other && same == count && same == p->marks.count &&
        other->formulas.count == p->formulas.count)
        return NULL;
    const ph_node *node = p->marks.items[same < p->marks.count ? same : same - 1].node;
    return ph_error(PHASOR_UNSUPPORTED,
                    "%s: it needs the whole signal, since what it does at the start depends on the "
                    "signal's length",
                    node ? ph_node_text(node).text : "the model");
}

phasor_status *ph_pipeline_retrace(ph_pipeline *p, const ph_pipeline_request *request)
{
    int64_t frames[PH_MOST_SIGNALS];
    for (size_t i = 0; i < p->inputs.count; i++)
        frames[i] = p->inputs.items[i].frames;
    ph_pipeline *other;
    PH_TRY(make(p->planner, request, cut_into_stages, frames, &other));
    phasor_status *status = compare(p, other);
    for (size_t i = 0; other && !status && i < p->formulas.count; i++)
        p->amounts[i] = other->formulas.items[i].example;
    ph_pipeline_free(other);
    return status;
}

/* A length's remainder may decide more than how the signal ends, as it does under SAME padding.
 * That has to be known before any of it is read. A length that the model refuses is no such case.
 */
static phasor_status *try_remainders(ph_pipeline *p, const ph_pipeline_request *request)
{
    enum { MOST_LENGTHS = 1 << 12, MOST_TRACES = 12 };
    for (int64_t step = 1, traces = 0;
         step < ph_min(p->period, MOST_LENGTHS) && traces < MOST_TRACES;
         step += 1 + traces * traces * traces / 8) {
        for (ph_terminal *t = p->inputs.items; t < p->inputs.items + p->inputs.count; t++)
            t->frames = t->shape.dims[t->time_axis] - ph_share(t->rate, step);
        ph_reckon(p, 0);
        if (ph_pipeline_serves(p))
            continue;
        traces++;
        phasor_status *status = ph_pipeline_retrace(p, request);
        const phasor_code code = phasor_status_code(status);
        if (code != PHASOR_INVALID_ARGUMENT && code != PHASOR_INVALID_MODEL)
            PH_TRY(status);
        phasor_status_free(status);
    }
    ph_pipeline_reset(p);
    return NULL;
}

phasor_status *ph_pipeline_create(ph_planner *planner, const ph_pipeline_request *request,
                                  ph_pipeline **pipeline)
{
    PH_TRY(make(planner, request, build, NULL, pipeline));
    phasor_status *status =
        *pipeline && (*pipeline)->is_endless ? try_remainders(*pipeline, request) : NULL;
    if (status) {
        ph_pipeline_free(*pipeline);
        *pipeline = NULL;
    }
    return status;
}
