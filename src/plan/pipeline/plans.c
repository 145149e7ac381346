/* A stage's steps for a number of ticks, as a segment like any other. So the rewrites and the
 * kernels choose their forms for the sizes that they will really meet. */
#include "kernel/recurrent.h"
#include "plan/bind/compile.h"
#include "plan/pipeline/staging.h"
#include "plan/rewrite/rewrite.h"

typedef struct planner {
    ph_draft draft;
    ph_segment *segment;
    const ph_stage *stage;
    int64_t ticks;
    const ph_view **imports;
    PH_LIST(const ph_view *) carries;
} planner;

static const ph_view *import(planner *p, phasor_type type, int64_t count)
{
    ph_lowering *l = &p->draft.lowering;
    const size_t index = p->segment->imports.count;
    const ph_view *view =
        ph_new_tensor(l, type, &PH_EXTENTS(count), ph_hash_pair((ph_hash){0}, index, 2));
    *ph_storage_of(&p->draft, view->buffer) =
        (ph_storage){.home = PH_HOME_IMPORT, .crossing = index, .side = PH_SIDE_CPU};
    PH_APPEND(l->planning->plan, p->segment->imports, (ph_crossing){.type = type});
    return view;
}

static void export(planner *p, const ph_view *view)
{
    ph_draft_export(&p->draft, view, p->segment->exports.count, PH_SIDE_CPU, 0);
    PH_APPEND(p->draft.lowering.planning->plan, p->segment->exports,
              (ph_crossing){.type = view->type});
}

static ph_extent at_pitch(ph_distance distance, int64_t pitch)
{
    return ph_number(distance.rows * pitch + distance.elements);
}

/* With `count` positions in time, in rows that are `pitch` apart. */
static ph_view placed(const ph_view *view, const ph_access *a, int64_t pitch, int64_t count)
{
    ph_view result = {view->buffer,
                      view->type,
                      view->shape,
                      ph_number(a->row * pitch + a->offset.example),
                      {{0}}};
    for (int axis = 0; axis < view->shape.rank; axis++) {
        result.shape.dims[axis] =
            ph_number(axis == a->axis ? count : view->shape.dims[axis].example);
        result.strides[axis] = at_pitch(a->strides[axis], pitch);
    }
    return result;
}

static const ph_view *operand(planner *p, const ph_view *view, const ph_access *a, int64_t passes,
                              int64_t count)
{
    ph_lowering *l = &p->draft.lowering;
    const ph_reading *r = a->reading < 0 ? NULL : p->stage->readings.items[a->reading];
    const ph_view *source = r ? p->imports[a->reading] : a->flow ? a->flow->made : NULL;
    const int64_t pitch = r ? r->line->capacity : a->flow ? a->flow->per_tick * p->ticks : 0;
    ph_view result = placed(view, a, pitch, count);
    if (source) {
        result.buffer = source->buffer;
        result.offset = ph_add(result.offset, r ? -r->low : source->offset.example);
    }
    if (a->axis < 0 || passes == 1)
        return ph_keep_view(l, &result);
    ph_view split = *ph_insert_axis(l, ph_keep_view(l, &result), a->axis);
    split.shape.dims[a->axis] = ph_number(passes);
    split.strides[a->axis] = at_pitch(a->pass, pitch);
    result.shape.dims[a->axis] = ph_number(passes * count);
    return ph_reshape(l, ph_keep_view(l, &split), result.shape);
}

/* The parameters that follow lengths. Places in a timed result move with its rows. */
static const ph_extent *parameters(planner *p, ph_staging *s, const ph_member *m)
{
    const ph_step *step = m->step;
    ph_extent *extents = PH_NEW_ARRAY(ph_work(&p->draft.lowering), ph_extent, step->extent_count);
    for (size_t i = 0; i < step->extent_count; i++)
        extents[i] = ph_number(step->extents[i].example);
    ph_flow *y = m->outputs[0];
    if ((step->primitive != PH_ASSEMBLE && step->primitive != PH_SCATTER) || !y->is_timed)
        return extents;
    const int64_t pitch = y->per_tick * p->ticks;
    ph_scatter_walk *walk = (ph_scatter_walk *)extents;
    for (int i = 0; i < (step->primitive == PH_ASSEMBLE ? step->input_count : 1); i++) {
        const ph_view original = ph_target_of(step, i);
        const ph_access a = ph_access_of(&s->draft->lowering, &original, y);
        const ph_view target = placed(&original, &a, pitch, 1);
        ph_place *place = (ph_place *)extents + i;
        if (step->primitive == PH_ASSEMBLE)
            place->offset = target.offset;
        for (int axis = 0; axis < PH_MAX_RANK; axis++)
            (step->primitive == PH_ASSEMBLE ? place->strides : walk->walk)[axis] =
                target.strides[axis];
    }
    for (int i = 0; step->primitive == PH_SCATTER && i < step->input_count - 2; i++) {
        const ph_extent stride = ((const ph_scatter_walk *)step->extents)->index_strides[i];
        walk->index_strides[i] = at_pitch(ph_distance_of(&s->draft->lowering, stride, y), pitch);
    }
    return extents;
}

static const ph_view *scan_on(planner *p, const ph_step *step, const ph_view *x,
                              const ph_view *total)
{
    ph_lowering *l = &p->draft.lowering;
    ph_scan_params params = *(const ph_scan_params *)step->params;
    const ph_extent count = ph_length(x, params.axis);
    const ph_view *terms =
        ph_concat(l, (const ph_view *[]){total, ph_cast(l, x, total->type)}, 2, params.axis);
    const bool is_exclusive = params.exclusive;
    params.exclusive = false;
    const ph_view *totals = ph_emit(l, &(ph_emission){PH_SCAN, PH_PARAMS(params), PH_INPUTS(terms),
                                                      PH_OUTPUT(terms->type, terms->shape)})[0];
    PH_APPEND(ph_work(l), p->carries, ph_slice(l, totals, params.axis, count, 1, 1));
    return ph_dense(l,
                    ph_cast(l, ph_slice(l, totals, params.axis, !is_exclusive, count, 1), x->type));
}

static const ph_view *count_on(planner *p, const ph_member *m)
{
    ph_lowering *l = &p->draft.lowering;
    const ph_view *done = p->imports[p->stage->readings.count];
    return ph_binary(l, PH_MAP_ADD, ph_iota(l, ph_number(p->ticks * m->turns_per_tick)),
                     ph_with_scalar(l, PH_MAP_MUL, done, (double)m->turns_per_tick));
}

static void emit(planner *p, ph_staging *s, const ph_member *m)
{
    ph_lowering *l = &p->draft.lowering;
    const ph_step *step = m->step;
    const int64_t turns = p->ticks * m->turns_per_tick;
    const ph_view **inputs = PH_NEW_ARRAY(ph_work(l), const ph_view *, step->input_count);
    const ph_view *carried[2] = {0};
    l->node = step->node;
    l->rewrites = step->rewrites;
    for (int i = 0; i < step->input_count; i++)
        if (step->operands[i])
            inputs[i] = operand(p, step->operands[i], &m->inputs[i], m->passes,
                                i ? turns : (turns - 1) * m->stride + m->span);
    for (int i = 0; i < m->carry_count; i++)
        carried[i] = operand(p, m->carried[i].flow->tensor, &m->carried[i], 1, 0);
    if (step->primitive == PH_SCAN && carried[0]) {
        m->outputs[0]->made = scan_on(p, step, inputs[0], carried[0]);
        return;
    }
    if (ph_is_iota(step) && m->outputs[0]->is_timed) {
        m->outputs[0]->made = count_on(p, m);
        return;
    }
    ph_result *results = PH_NEW_ARRAY(ph_work(l), ph_result, step->output_count);
    for (int i = 0; i < step->output_count; i++) {
        const ph_view *y = ph_step_output(step, i);
        results[i] = (ph_result){y->type, ph_at_example(l, y)->shape};
        if (m->outputs[i] && m->outputs[i]->is_timed)
            results[i].shape.dims[ph_time_axis(y)] = ph_number(m->passes * turns * m->spread);
    }
    for (int i = 0; i < m->carry_count; i++)
        inputs[PH_RECURRENT_FIRST_H + i] = carried[i];
    const ph_view *const *outputs =
        ph_emit(l, &(ph_emission){step->primitive, step->params, step->params_size, inputs,
                                  step->input_count, results, step->output_count,
                                  parameters(p, s, m), step->extent_count});
    for (int i = 0; i < step->output_count; i++) {
        if (m->outputs[i])
            m->outputs[i]->made = outputs[i];
        else
            PH_APPEND(ph_work(l), p->carries, outputs[i]);
    }
}

/* The rewrites know only dense results. So a last copy spreads each over the rows of its line, and
 * writing in place then does away with that. */
static void spread_export(planner *p, size_t index, const ph_writing *w)
{
    ph_draft *draft = &p->draft;
    ph_buffer *dense = draft->exports.items[index];
    const ph_line *line = w->line;
    ph_view rows = ph_dense_view(dense, ph_step_output(dense->producer, 0)->type,
                                 &PH_EXTENTS(line->rows, w->hop * p->ticks));
    if (line->rows == 1 || line->capacity == w->hop * p->ticks)
        return;
    ph_draft_export(draft, ph_keep_view(&draft->lowering, &rows), index, PH_SIDE_CPU, 0);
    rows.buffer = draft->exports.items[index] = draft->exports.items[--draft->exports.count];
    rows.strides[0] = ph_number(line->capacity);
    rows.buffer->producer->operands[1] = ph_keep_view(&draft->lowering, &rows);
    dense->storage->home = PH_HOME_PLAN;
    dense->storage->uses--;
}

const ph_segment *ph_plan_stage(ph_staging *s, const ph_crew *crew, int64_t ticks)
{
    ph_planning *planning = s->draft->lowering.planning;
    const ph_stage *stage = crew->stage;
    planner *p = PH_NEW(planning->work, planner);
    *p = (planner){
        {.lowering = {planning, .algebra.region = planning->work, .merges_twins = true},
         .allowed_rewrites =
             ph_allowed_rewrites(s->pipeline->planner) &
             ~(ph_rewrite_bit(PH_REWRITE_GROW_IN_PLACE) | ph_rewrite_bit(PH_REWRITE_PHASE))},
        PH_NEW(planning->plan, ph_segment),
        stage,
        ticks,
        .imports = PH_NEW_ARRAY(planning->work, const ph_view *, stage->readings.count + 1)};
    p->segment->serial = s->pipeline->planner->segments_made++;
    for (size_t i = 0; i < stage->readings.count; i++) {
        const ph_reading *r = stage->readings.items[i];
        p->imports[i] = import(p, r->line->type,
                               (r->line->rows - 1) * r->line->capacity + (ticks - 1) * r->hop +
                                   r->high - r->low);
    }
    p->imports[stage->readings.count] = import(p, PHASOR_INT64, 1);
    for (size_t i = 0; i < crew->members.count; i++)
        emit(p, s, crew->members.items[i]);
    for (size_t i = 0; i < crew->written.count; i++)
        export(p, crew->written.items[i]->made);
    for (size_t i = 0; i < p->carries.count; i++)
        export(p, p->carries.items[i]);

    ph_rewrite_draft(&p->draft);
    for (size_t i = 0; i < stage->writings.count; i++)
        spread_export(p, i, stage->writings.items[i]);
    ph_draft_schedule(&p->draft);
    ph_write_in_place(&p->draft);
    ph_compile(&p->draft, p->segment);
    return p->segment;
}
