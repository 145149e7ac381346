#include "plan/pipeline/wiring.h"

#include "plan/rewrite/rewrite.h"

enum { OF_AN_INPUT = -1, OF_THE_PRELUDE, OF_AN_OPENING };

static ph_region *work_of(const ph_staging *s)
{
    return ph_work(&s->draft->lowering);
}

static ph_amount amount_of(ph_staging *s, ph_extent extent)
{
    ph_pipeline *p = s->pipeline;
    if (!extent.formula && !extent.example)
        return 0;
    PH_APPEND(&p->memory, p->formulas, extent);
    return p->formulas.count - 1;
}

/* ---- Flows and lines ---- */

static const char *result_name(const ph_node *node)
{
    for (int i = 0; node && i < node->output_count; i++)
        if (*node->outputs[i].text)
            return node->outputs[i].text;
    return "";
}

ph_flow *ph_new_flow(ph_staging *s, const ph_view *tensor, ph_crew *crew, int time, int64_t passes)
{
    const ph_extents *shape = &tensor->shape;
    ph_flow *flow = PH_NEW(work_of(s), ph_flow);
    *flow = (ph_flow){tensor,    result_name(s->draft->lowering.node), crew, time >= 0,
                      .rows = 1, .per_tick = ph_size(tensor).example};
    if (time >= 0) {
        flow->rows = ph_pin(ph_extents_product(shape, 0, time)) * passes;
        flow->per_tick = ph_pin(ph_extents_product(shape, time + 1, shape->rank));
        flow->row_length = ph_mul(ph_div(shape->dims[time], passes), flow->per_tick);
    }
    ph_table_put(&s->flows, work_of(s), ph_address_key(tensor->buffer), flow);
    return flow;
}

static ph_line *new_line(ph_staging *s, ph_flow *flow)
{
    ph_pipeline *p = s->pipeline;
    ph_line *line = flow->line = PH_NEW(&p->memory, ph_line);
    *line = (ph_line){
        flow->name, flow->tensor->type,         flow->rows,
        .frame = 1, .is_timed = flow->is_timed, .capacity = flow->is_timed ? 0 : flow->per_tick};
    PH_APPEND(&p->memory, p->lines, line);
    return line;
}

void ph_write_into(ph_staging *s, ph_flow *whole, ph_flow *part, ph_extent start)
{
    ph_region *memory = &s->pipeline->memory;
    ph_line *line = whole->line ? whole->line : new_line(s, whole);
    ph_writing *w = PH_NEW(memory, ph_writing);
    *w = (ph_writing){
        line, part->crew->stage, amount_of(s, start), part->per_tick * part->rows / whole->rows,
        line->writings.count ? line->writings.items[line->writings.count - 1]->stage : NULL};
    PH_APPEND(memory, line->writings, w);
    PH_APPEND(memory, w->stage->writings, w);
    PH_APPEND(work_of(s), part->crew->written, part);
}

static ph_line *line_of(ph_staging *s, ph_flow *flow)
{
    if (!flow->line)
        ph_write_into(s, flow, flow, ph_number(0));
    return flow->line;
}

/* Long signals, with all sorts of remainders. */
static void probe(const ph_staging *s, ph_crew *crew)
{
    const double rate =
        (double)crew->length.example / (double)s->draft->lowering.algebra.symbols.items[0]->example;
    for (int k = 0; k < PH_PROBES; k++)
        crew->ticks[k] = (int64_t)(rate * (double)((1 << 20) + k * k * k * 7));
}

static ph_flow *add_input(ph_staging *s, const ph_view *tensor, ph_terminal *input)
{
    ph_crew *crew = PH_NEW(work_of(s), ph_crew);
    *crew = (ph_crew){.order = OF_AN_INPUT, .length = ph_length(tensor, input->time_axis)};
    probe(s, crew);
    ph_flow *flow = ph_new_flow(s, tensor, crew, input->time_axis, 1);
    flow->name = ph_graph_of(s)->inputs.items[input->port].declared.name;
    input->line = new_line(s, flow);
    input->line->frame = flow->per_tick;
    return flow;
}

static ph_flow *add_import(ph_staging *s, ph_buffer *buffer)
{
    const ph_crossing *import = &s->segment->imports.items[buffer->storage->crossing];
    const ph_view whole = ph_dense_view(buffer, import->type, &import->shape);
    const ph_view *tensor = ph_keep_view(&s->draft->lowering, &whole);
    for (size_t i = 0; i < s->pipeline->inputs.count; i++)
        if (s->pipeline->inputs.items[i].port == (size_t)import->slot)
            return add_input(s, tensor, &s->pipeline->inputs.items[i]);
    ph_flow *flow = ph_new_flow(s, tensor, NULL, -1, 1);
    if (import->part != PH_WHOLE_SLOT)
        ph_refuse_to_stream(&s->draft->lowering, "reads a sequence");
    new_line(s, flow)->slot = import->slot;
    return flow;
}

ph_flow *ph_flow_of(ph_staging *s, const ph_view *view)
{
    ph_flow *flow = ph_table_get(&s->flows, ph_address_key(view->buffer));
    if (flow || view->buffer->constant)
        return flow;
    if (!view->buffer->producer)
        return add_import(s, view->buffer);
    s->draft->lowering.node = view->buffer->producer->node;
    ph_refuse_to_stream(&s->draft->lowering, "gives its state after the last frame");
}

/* ---- Stages ---- */

ph_crew *ph_new_crew(ph_staging *s, ph_extent length, bool opens)
{
    ph_crew *crew = PH_NEW(work_of(s), ph_crew);
    *crew = (ph_crew){PH_NEW(&s->pipeline->memory, ph_stage),
                      opens ? OF_AN_OPENING : OF_AN_OPENING + 1 + (int)s->crews.count,
                      .length = length};
    crew->stage->length = amount_of(s, length);
    PH_APPEND(work_of(s), s->crews, crew);
    return crew;
}

static int access_count(const ph_member *m)
{
    return m->step->input_count + m->carry_count;
}

static ph_access *access_at(ph_member *m, int index)
{
    return index < m->step->input_count ? &m->inputs[index]
                                        : &m->carried[index - m->step->input_count];
}

/* At a probe, the turns that an input allows. */
static int64_t turns_allowed(const ph_access *a, int probe)
{
    const ph_flow *flow = a->flow;
    if (!flow || !flow->is_timed || !flow->crew || flow->crew->is_ever_ready)
        return INT64_MAX;
    const int64_t ready = flow->lead + flow->crew->ticks[probe] * flow->per_tick;
    return ph_floor_div(ready - a->offset.example - a->high, a->hop) + 1;
}

/* The turns in a tick, if each reads only what the crew makes in that tick. Else 0. */
static int64_t turns_within(const ph_access *a)
{
    const bool is_within = !a->flow->is_only_line && a->flow->is_timed &&
                           a->flow->per_tick % a->hop == 0 && a->offset.example + a->low >= 0 &&
                           a->offset.example + a->high <= a->hop;
    return is_within ? a->flow->per_tick / a->hop : 0;
}

static int64_t pace_with(ph_member *m, const ph_crew *crew, ph_extent turns)
{
    int64_t pace = 0;
    for (int i = 0; i < access_count(m); i++) {
        const ph_access *a = access_at(m, i);
        if (!a->flow || a->flow->crew != crew)
            continue;
        if (!turns_within(a) || (pace && pace != turns_within(a)))
            return 0;
        pace = turns_within(a);
    }
    for (int i = 0; i < access_count(m); i++)
        for (int k = 0; k < PH_PROBES; k++)
            if (turns_allowed(access_at(m, i), k) <
                (crew->is_ever_ready ? INT64_MAX : crew->ticks[k] * pace))
                return 0;
    return ph_is_certainly(turns, ph_mul(crew->length, pace)) ? pace : 0;
}

ph_crew *ph_crew_for(ph_staging *s, ph_member *m, ph_extent turns)
{
    ph_crew *latest = NULL;
    for (int i = 0; i < access_count(m); i++) {
        const ph_flow *flow = access_at(m, i)->flow;
        if (flow && flow->crew && (!latest || flow->crew->order > latest->order))
            latest = flow->crew;
    }
    const bool is_derived = m->step->rewrites & ph_rewrite_bit(PH_REWRITE_FFT_CONVOLUTION);
    const int64_t pace = latest && latest->stage && latest->stage->is_derived == is_derived
                             ? pace_with(m, latest, turns)
                             : 0;
    if (pace) {
        m->turns_per_tick = pace;
        return latest;
    }
    ph_crew *crew = ph_new_crew(s, turns, false);
    crew->stage->is_derived = is_derived;
    probe(s, crew);
    for (int k = 0; k < PH_PROBES; k++) {
        int64_t allowed = INT64_MAX;
        for (int i = 0; i < access_count(m); i++)
            allowed = ph_min(allowed, turns_allowed(access_at(m, i), k));
        crew->ticks[k] = allowed == INT64_MAX ? crew->ticks[k] : allowed;
        crew->is_ever_ready = allowed == INT64_MAX && s->pipeline->is_endless;
    }
    return crew;
}

/* Readings of one line at one pace are one. The access then counts from the reading's offset. */
static void read_through_line(ph_staging *s, ph_stage *stage, ph_access *a, int64_t turns)
{
    ph_region *memory = &s->pipeline->memory;
    ph_flow *root = a->flow;
    while (root->padded)
        root = root->padded;
    const ph_extent offset = ph_sub(a->offset, a->flow->lead - root->lead);
    const bool is_fixed = ph_is_number(offset);
    a->offset = ph_number(is_fixed ? offset.example : 0);
    const ph_reading wanted = {line_of(s, root),
                               stage,
                               is_fixed ? 0 : amount_of(s, offset),
                               a->hop * turns,
                               a->offset.example + a->low,
                               a->offset.example + a->high + (turns - 1) * a->hop};
    for (a->reading = 0; (size_t)a->reading < stage->readings.count; a->reading++) {
        ph_reading *r = stage->readings.items[a->reading];
        if (r->line != wanted.line || r->offset != wanted.offset || r->hop != wanted.hop)
            continue;
        r->low = ph_min(r->low, wanted.low);
        r->high = ph_max(r->high, wanted.high);
        return;
    }
    ph_reading *r = ph_region_copy(memory, &wanted, sizeof wanted);
    PH_APPEND(memory, stage->readings, r);
    PH_APPEND(memory, r->line->readings, r);
}

static ph_hash hash_access(ph_hash hash, const ph_view *view, const ph_access *a)
{
    const int64_t numbers[] = {a->axis, a->row,  a->offset.example, a->hop,
                               a->low,  a->high, a->reading};
    hash =
        ph_hash_bytes(ph_hash_bytes(hash, numbers, sizeof numbers), a->strides, sizeof a->strides);
    return a->flow ? hash : ph_hash_pair(hash, view->buffer->id.low, view->buffer->id.high);
}

void ph_enlist(ph_staging *s, ph_crew *crew, ph_member *m)
{
    ph_pipeline *p = s->pipeline;
    const ph_step *step = m->step;
    ph_hash hash = ph_hash_pair((ph_hash){0}, step->primitive, (uint64_t)crew->order);
    hash = ph_hash_bytes(hash, step->params, step->params_size);
    for (int i = 0; i < access_count(m); i++) {
        ph_access *a = access_at(m, i);
        if (a->flow && a->flow->crew != crew)
            read_through_line(s, crew->stage, a, m->turns_per_tick);
        if (i < step->input_count && step->operands[i])
            hash = hash_access(hash, step->operands[i], a);
    }
    for (int i = 0; i < m->carry_count; i++) {
        m->carried[i].flow->line->is_carried = true;
        PH_APPEND(&p->memory, crew->stage->carries, m->carried[i].flow->line);
    }
    PH_APPEND(work_of(s), crew->members, m);
    PH_APPEND(&p->memory, p->marks, (ph_mark){hash, step->node});
}

/* ---- The whole ---- */

void ph_open_wiring(ph_staging *s)
{
    ph_pipeline *p = s->pipeline;
    s->flows = (ph_table){0};
    s->crews.count = p->lines.count = p->formulas.count = p->marks.count = 0;
    PH_APPEND(&p->memory, p->formulas, ph_number(0));
    s->prelude = ph_new_crew(s, ph_number(1), true);
    s->prelude->order = OF_THE_PRELUDE;
    s->prelude->stage->is_single = true;
}

/* Enough for what its readers read next, which may lag a tick or two. */
static void count_replayed_ticks(ph_stage *stage)
{
    for (size_t i = 0; i < stage->writings.count; i++) {
        const ph_writing *w = stage->writings.items[i];
        for (size_t k = 0; k < w->line->readings.count; k++) {
            const ph_reading *r = w->line->readings.items[k];
            const int64_t reach = r->high - r->low + r->stage->replayed * r->hop;
            stage->replayed = ph_max(stage->replayed, ph_ceil_div(reach, w->hop) + 1);
        }
    }
}

void ph_close_wiring(ph_staging *s)
{
    ph_pipeline *p = s->pipeline;
    for (size_t i = 0; i < s->draft->exports.count; i++) {
        ph_buffer *buffer = s->draft->exports.items[i];
        const ph_crossing *export = &s->segment->exports.items[buffer->storage->crossing];
        ph_flow *flow = ph_table_get(&s->flows, ph_address_key(buffer));
        ph_line *line = line_of(s, flow);
        const int time = flow->is_timed ? ph_time_axis(flow->tensor) : -1;
        line->frame = ph_extents_product(&export->shape, time + 1, export->shape.rank).example;
        for (ph_terminal *t = p->outputs.items; t < p->outputs.items + p->outputs.count; t++) {
            if (t->port == ph_output_port(s, export)) {
                t->line = line;
                t->time_axis = time;
            }
        }
    }
    for (ph_terminal *t = p->inputs.items; t < p->inputs.items + p->inputs.count; t++) {
        const ph_extents shape = ph_extents_of(&t->shape);
        if (!t->line)
            (void)add_input(s, ph_new_tensor(&s->draft->lowering, t->type, &shape, (ph_hash){0}),
                            t);
    }
    for (size_t i = s->crews.count; i-- > 0;)
        if (s->crews.items[i]->stage->is_derived)
            count_replayed_ticks(s->crews.items[i]->stage);
    /* The prelude is first as it is. */
    PH_LIST(ph_crew *) ordered = {0};
    for (int opens = 1; opens >= 0; opens--)
        for (size_t i = 0; i < s->crews.count; i++)
            if ((s->crews.items[i]->order <= OF_AN_OPENING) == opens)
                PH_APPEND(work_of(s), ordered, s->crews.items[i]);
    for (size_t i = 0; i < ordered.count; i++) {
        s->crews.items[i] = ordered.items[i];
        PH_APPEND(&p->memory, p->stages, ordered.items[i]->stage);
    }
}
