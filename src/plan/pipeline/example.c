#include "plan/pipeline/example.h"

#include <string.h>

#include "plan/trace/trace.h"

/* Far from a clamp's bounds, exact as a float, and a multiple of no usual stride. */
enum { LONG_EXAMPLE = 1048573, SHORTEST_EXAMPLE = 24, MOST_TRIES = 48 };

static ph_slot *example_slots(const ph_staging *s, ph_region *work, const int64_t *frames)
{
    const ph_pipeline_request *request = s->request;
    const size_t count = (size_t)s->pipeline->planner->script.slot_count;
    ph_slot *slots = PH_NEW_ARRAY(work, ph_slot, count);
    memcpy(slots, request->slots,
           (count < request->slot_count ? count : request->slot_count) * sizeof *slots);
    for (size_t i = 0; frames && i < ph_graph_of(s)->inputs.count; i++) {
        slots[i].hints.is_known = true;
        if (slots[i].is_sequence)
            ph_throwf(work->trap, PHASOR_UNSUPPORTED,
                      "input '%s' is a sequence, so it needs the whole signal",
                      ph_graph_of(s)->inputs.items[i].declared.name);
    }
    for (size_t i = 0; frames && i < request->input_count; i++) {
        const ph_terminal *input = &request->inputs[i];
        slots[input->port] = (ph_slot){.tensor = {input->type, input->shape, NULL}};
        slots[input->port].tensor.shape.dims[input->time_axis] = frames[i];
    }
    return slots;
}

static bool is_wanted(const ph_staging *s, const ph_crossing *export)
{
    for (size_t i = 0; i < s->request->output_count; i++)
        if (s->request->outputs[i] == ph_output_port(s, export))
            return true;
    return !s->pipeline->is_endless;
}

void ph_trace_in_time(ph_staging *s, ph_planning *planning, const int64_t *frames)
{
    ph_script *script = &s->pipeline->planner->script;
    const ph_pipeline_request *request = s->request;
    ph_segment *segment = PH_NEW(planning->work, ph_segment);
    *segment = (ph_segment){.start = request->statement, .overrides = request->overrides};
    s->segment = segment;
    s->frames = frames;
    s->draft = NULL;
    const ph_timing timing = {frames ? frames : &request->length, frames ? request->input_count : 1,
                              frames};
    /* What the trace leaves with its segment is of no use afterwards. */
    ph_region *plan = planning->plan;
    planning->plan = planning->work;
    ph_trace(&s->draft, planning, script, example_slots(s, planning->work, frames), &timing,
             segment);
    planning->plan = plan;
    ph_draft *draft = s->draft;
    draft->lowering.node = script->statements.items[segment->end].node;
    if (segment->is_cut || script->statements.items[segment->end].kind != PH_STATEMENT_FINISH)
        ph_refuse_to_stream(&draft->lowering, segment->is_cut
                                                  ? "takes a shape or a branch from the signal"
                                                  : "is a loop");
    size_t kept = 0;
    for (size_t i = 0; i < draft->exports.count; i++)
        if (is_wanted(s, &segment->exports.items[draft->exports.items[i]->storage->crossing]))
            draft->exports.items[kept++] = draft->exports.items[i];
    draft->exports.count = kept;
}

/* ---- Lengths that a model takes. It may need a multiple, or inputs in some proportion. ---- */

typedef struct search {
    ph_staging *staging;
    ph_planning *planning;
    int64_t *frames;
} search;

static void try_lengths(void *argument)
{
    const search *work = argument;
    ph_trace_in_time(work->staging, work->planning, work->frames);
}

static int64_t gap_at(const ph_sheet *sheet, ph_extent gap, int64_t *values)
{
    for (size_t i = sheet->symbol_count; i < sheet->formulas.count; i++)
        (void)ph_evaluate(sheet->formulas.items[i], values, &values[i]);
    return ph_value_at(gap, values);
}

/* Sets a symbol to the least at which the gap has closed or turned. */
static void close_gap(const ph_sheet *sheet, ph_extent gap, size_t symbol, int64_t *values)
{
    int64_t low = values[symbol] = 2, high = (int64_t)1 << 32;
    const int sign = gap_at(sheet, gap, values) < 0 ? -1 : 1;
    while (low < high) {
        values[symbol] = (low + high) / 2;
        if (gap_at(sheet, gap, values) * sign > 0)
            low = values[symbol] + 1;
        else
            high = values[symbol];
    }
    values[symbol] = low;
}

/* Moves on to the next lengths at which what was last found unequal is equal. */
static bool mend_lengths(const search *work)
{
    enum { FARTHEST = 1 << 16 };
    ph_algebra *algebra = &work->staging->draft->lowering.algebra;
    if (!algebra->mismatch.formula)
        return false;
    const uint64_t symbols = algebra->mismatch.formula->symbols;
    const size_t moved = (size_t)__builtin_ctzll(symbols),
                 tied = 63 - (size_t)__builtin_clzll(symbols);
    ph_sheet sheet;
    ph_sheet_open(&sheet, algebra->region, algebra);
    const ph_extent gap = ph_sheet_enter(&sheet, algebra->region, algebra->mismatch);
    int64_t *values = PH_NEW_ARRAY(algebra->region, int64_t, sheet.formulas.count);
    for (size_t i = 0; i < sheet.symbol_count; i++)
        values[i] = sheet.formulas.items[i]->example;

    for (int step = 0; step < (tied == moved ? FARTHEST : FARTHEST / 16); step++, values[moved]++) {
        if (tied != moved)
            close_gap(&sheet, gap, tied, values);
        if (gap_at(&sheet, gap, values))
            continue;
        for (size_t i = 0; i < work->staging->request->input_count; i++) {
            size_t symbol = 0;
            while (symbol < sheet.symbol_count &&
                   sheet.formulas.items[symbol]->example != work->frames[i])
                symbol++;
            work->frames[i] = symbol < sheet.symbol_count ? values[symbol] : work->frames[i];
        }
        return true;
    }
    return false;
}

static const char *time_name(const ph_staging *s, size_t input)
{
    const ph_terminal *t = &s->request->inputs[input];
    const phasor_port *port = &ph_graph_of(s)->inputs.items[t->port].declared;
    return port->rank > t->time_axis ? port->dim_names[t->time_axis] : "";
}

static void guess_lengths(const search *work, int64_t example)
{
    for (size_t i = 0; i < work->staging->request->input_count; i++) {
        const char *name = time_name(work->staging, i);
        size_t twin = 0;
        while (twin < i && (!*name || strcmp(name, time_name(work->staging, twin)) != 0))
            twin++;
        work->frames[i] = example + 2 * (int64_t)twin;
    }
}

bool ph_has_timed_export(const ph_draft *draft)
{
    for (size_t i = 0; draft && i < draft->exports.count; i++)
        if (ph_time_axis(ph_step_output(draft->exports.items[i]->producer, 0)) != -1)
            return true;
    return false;
}

/* A model with a table over time takes no signal longer than that, so shorter ones are tried. */
static phasor_status *trace_from(const search *work, int64_t example, int64_t shortest)
{
    ph_planning *planning = work->planning;
    ph_region *plan = planning->plan;
    guess_lengths(work, example);
    for (int tries = 1;; tries++) {
        phasor_status *status = ph_catch(planning->trap, try_lengths, (void *)work);
        const phasor_code code = phasor_status_code(status);
        planning->plan = plan;
        if (!work->staging->draft || tries == MOST_TRIES ||
            (code != PHASOR_INVALID_ARGUMENT && code != PHASOR_INVALID_MODEL &&
             code != PHASOR_LIMIT_EXCEEDED))
            return status;
        if (!mend_lengths(work)) {
            if (example < shortest)
                return status;
            guess_lengths(work, example = example / 4 | 1);
        }
        phasor_status_free(status);
    }
}

void ph_trace_long_example(ph_staging *s, ph_planning *planning)
{
    const search work = {s, planning,
                         PH_NEW_ARRAY(planning->work, int64_t, s->request->input_count)};
    ph_throw_if(planning->trap, trace_from(&work, LONG_EXAMPLE, SHORTEST_EXAMPLE));
    /* One that cuts its signal short has a time axis only below that length. */
    const int64_t least = s->draft->lowering.algebra.symbols.items[0]->low;
    if (ph_has_timed_export(s->draft) || least < SHORTEST_EXAMPLE)
        return;
    phasor_status *status = trace_from(&work, least / 2 | 1, INT64_MAX);
    s->draft = status ? NULL : s->draft;
    phasor_status_free(status);
}
