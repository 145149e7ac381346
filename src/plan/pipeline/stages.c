/* Sorts the steps of a trace into stages. A step joins the stage that makes its latest input if it
 * can keep pace with that. Otherwise it starts one, and its inputs become lines. */
#include "kernel/recurrent.h"
#include "lower/geometry.h"
#include "plan/pipeline/wiring.h"

typedef enum company { WITH_OTHERS, ALONE } company;

static ph_lowering *lowering_of(const ph_staging *s)
{
    return &s->draft->lowering;
}

static const ph_step *copy_of(ph_staging *s, const ph_view *view)
{
    ph_lowering *l = lowering_of(s);
    ph_step *copy = ph_draft_new_copy(s->draft, view, ph_hash_pair((ph_hash){0}, l->step_count, 3))
                        ->buffer->producer;
    copy->node = l->node;
    return copy;
}

static ph_member *new_member(ph_staging *s, const ph_step *step)
{
    ph_region *work = ph_work(lowering_of(s));
    ph_member *m = PH_NEW(work, ph_member);
    *m = (ph_member){step,
                     1,
                     1,
                     1,
                     1,
                     1,
                     PH_NEW_ARRAY(work, ph_access, step->input_count),
                     .outputs = PH_NEW_ARRAY(work, ph_flow *, step->output_count)};
    return m;
}

/* Those of a pad or a join are seen to where its time axis is. */
static void require_steady_parameters(ph_lowering *l, const ph_step *step)
{
    for (size_t i = 0; i < step->extent_count; i++) {
        if (ph_follows_length(step->extents[i]))
            ph_refuse_to_stream(l, "uses the signal's length");
        (void)ph_pin(step->extents[i]);
    }
}

/* ---- Steps that run once ---- */

static bool is_whole(const ph_staging *s, const ph_step *step)
{
    return ph_table_get(&s->wholes, ph_address_key(step));
}

static ph_flow *add_single(ph_staging *s, const ph_step *step, company kept)
{
    ph_lowering *l = lowering_of(s);
    ph_member *m = new_member(s, step);
    bool is_final = false, waits = false;
    if (!is_whole(s, step))
        require_steady_parameters(l, step);
    for (int i = 0; i < step->input_count; i++) {
        const ph_view *view = step->operands[i];
        if (!view)
            continue;
        ph_flow *flow = ph_flow_of(s, view);
        m->inputs[i] = ph_access_of(l, is_whole(s, step) ? ph_at_example(l, view) : view, flow);
        is_final |= (flow && flow->is_final) || !ph_is_number(m->inputs[i].offset);
        waits |= flow && flow->crew && flow->crew != s->prelude;
    }
    ph_crew *crew = waits || kept == ALONE ? ph_new_crew(s, ph_number(1), !waits) : s->prelude;
    crew->stage->is_single = true;
    crew->stage->waits_for_end = is_final;
    for (int i = 0; i < step->output_count; i++) {
        m->outputs[i] = ph_new_flow(s, ph_step_output(step, i), crew, -1, 1);
        m->outputs[i]->is_final = is_final;
    }
    ph_enlist(s, crew, m);
    return m->outputs[0];
}

/* ---- Steps that move through time ---- */

/* What a timed step reads all along has to lie still: a table, or a part of the signal's start. */
static ph_access timed_access(ph_staging *s, const ph_view *view)
{
    ph_lowering *l = lowering_of(s);
    ph_flow *flow = ph_flow_of(s, view);
    ph_access a = ph_access_of(l, view, flow);
    if (!flow && a.hop) {
        const ph_view all = ph_whole_constant(view);
        a.flow = add_single(s, copy_of(s, ph_keep_view(l, &all)), WITH_OTHERS);
    } else if (flow && flow->is_timed && !a.hop) {
        const ph_step *copy = copy_of(s, a.axis < 0 ? view : ph_slice(l, view, a.axis, 0, 1, 1));
        a = ph_access_of(l, ph_broadcast(l, ph_step_output(copy, 0), view->shape),
                         add_single(s, copy, WITH_OTHERS));
    }
    if (a.flow && a.flow->is_final)
        ph_refuse_to_stream(l, "reads the signal's end");
    return a;
}

/* Whether an input may be timed on this axis, when the result is on axis `time`. */
static bool runs_along(const ph_step *step, int input, int axis, int time)
{
    const ph_host_params *host = step->params;
    switch (step->primitive) {
    case PH_GATHER:
        return axis == time + (input ? 0 : step->input_count - 1);
    case PH_NORMALIZE:
        return axis == time && time != 1;
    case PH_CONV:
    case PH_CONV_TRANSPOSE:
    case PH_POOL:
        return axis == time && time != 1 && input == 0;
    case PH_FFT:
        return axis == time && input == 0;
    case PH_HOST:
        return axis == time && (size_t)time < host->separable_axes;
    case PH_RECURRENT:
    case PH_ASSEMBLE:
    case PH_SCATTER:
        return true;
    default:
        return axis == time;
    }
}

static void find_reach(const ph_step *step, int time, ph_member *m)
{
    const ph_conv_params *conv = step->params;
    const ph_pool_params *pool = step->params;
    const ph_overlap_add_params *frames = step->params;
    const int axis = time - 2;
    if (step->primitive == PH_CONV && axis >= 0) {
        m->stride = conv->window.strides[axis];
        m->span = (ph_dim(step->operands[1], time) - 1) * conv->window.dilations[axis] + 1;
    } else if (step->primitive == PH_POOL && axis >= 0) {
        m->stride = pool->window.strides[axis];
        m->span = (pool->taps[axis] - 1) * pool->window.dilations[axis] + 1;
    } else if (step->primitive == PH_CONV_TRANSPOSE && axis >= 0) {
        m->spread = conv->window.strides[axis];
        m->span = conv->window.pads[axis] / m->spread + 1;
    } else if (step->primitive == PH_OVERLAP_ADD && time == step->operands[0]->shape.rank - 2) {
        m->spread = frames->hop;
        m->span = frames->first / m->spread + 1;
    }
}

static void carry(ph_staging *s, ph_member *m, const ph_view *first)
{
    const ph_step *copy = copy_of(s, first);
    ph_flow *flow = add_single(s, copy, ALONE);
    if (flow->is_final)
        ph_refuse_to_stream(lowering_of(s), "starts from the signal's end");
    m->carried[m->carry_count++] = ph_access_of(lowering_of(s), ph_step_output(copy, 0), flow);
}

static void carry_total(ph_staging *s, ph_member *m, int time)
{
    ph_lowering *l = lowering_of(s);
    const ph_view *x = m->step->operands[0];
    const bool multiplies = ((const ph_scan_params *)m->step->params)->op == PH_REDUCE_PRODUCT;
    ph_extents shape = x->shape;
    shape.dims[time] = ph_number(1);
    /* As wide as the totals of a whole run. */
    const phasor_type type = ph_type_in(x->type, PH_FLOATS) ? PHASOR_FLOAT64 : x->type;
    carry(s, m, ph_broadcast(l, ph_scalar(l, type, multiplies), shape));
}

static bool is_cell_over_time(const ph_step *step)
{
    return step->primitive == PH_RECURRENT &&
           ph_time_axis(step->operands[PH_RECURRENT_X]) ==
               (int)((const ph_recurrent_params *)step->params)->batch_major;
}

/* The cell without what its carries stand for. */
static const ph_step *carry_cell(ph_staging *s, ph_member *m)
{
    ph_lowering *l = lowering_of(s);
    const ph_step *step = m->step;
    const ph_recurrent_params *cell = step->params;
    const ph_view *x = step->operands[PH_RECURRENT_X];
    if (cell->backward)
        ph_refuse_to_stream(l, "runs backward in time");
    if (step->operands[PH_RECURRENT_LENGTHS])
        ph_refuse_to_stream(l, "takes the lengths of its sequences");
    ph_step *bare = ph_region_copy(ph_work(l), step, sizeof *step);
    bare->operands =
        ph_region_copy(ph_work(l), step->operands, (size_t)ph_operand_count(step) * sizeof(void *));

    for (int i = 0; i < (cell->cell == PH_CELL_LSTM ? 2 : 1); i++) {
        const ph_view *first = step->operands[PH_RECURRENT_FIRST_H + i];
        carry(s, m, first ? first : ph_zeros(l, x->type, &ph_step_output(step, i)->shape));
        bare->operands[PH_RECURRENT_FIRST_H + i] = NULL;
    }
    return bare;
}

/* Where a step puts each piece or update must follow its result through time. */
static void check_targets(ph_lowering *l, const ph_member *m, int time)
{
    const ph_step *step = m->step;
    const int count = step->primitive == PH_ASSEMBLE ? step->input_count : 1;
    for (int i = 0; i < count; i++) {
        const ph_view target = ph_target_of(step, i);
        const ph_access a = ph_access_of(l, &target, m->outputs[0]);
        const ph_view *y = m->outputs[0]->tensor;
        if (a.axis < 0 || !ph_is_certainly(ph_length(&target, a.axis), ph_length(y, time)) ||
            a.hop != m->outputs[0]->per_tick || a.offset.example + a.high > a.hop ||
            (step->primitive == PH_SCATTER && m->inputs[0].axis != time))
            ph_refuse_to_stream(l, "writes at places that depend on the signal's length");
    }
}

static void read_inputs(ph_staging *s, ph_member *m, int time)
{
    ph_lowering *l = lowering_of(s);
    const ph_step *step = m->step;
    int64_t passes = 0;
    for (int i = 0; i < step->input_count; i++) {
        if (!step->operands[i])
            continue;
        const ph_access a = m->inputs[i] = timed_access(s, step->operands[i]);
        if (a.axis >= 0 && !runs_along(step, i, a.axis, time))
            ph_refuse_to_stream(l, "works along the whole of time");
        if (a.passes && passes && a.passes != passes)
            ph_refuse_to_stream(l, "mixes time with another axis");
        passes = a.passes ? a.passes : passes;
    }
    m->passes = ph_max(passes, 1);
    find_reach(step, time, m);
    if (m->passes > 1 && (m->carry_count || m->span * m->stride * m->spread > 1))
        ph_refuse_to_stream(l, "mixes time with another axis");
    for (int i = 0; i < step->input_count; i++) {
        ph_access *a = &m->inputs[i];
        if (step->operands[i] && a->axis >= 0 && !a->passes && m->passes > 1) {
            const ph_extent length = ph_div(ph_length(step->operands[i], a->axis), m->passes);
            a->pass = ph_distance_of(l, ph_mul(length, a->hop), NULL);
        }
        a->high += i == 0 ? (m->span - 1) * a->hop : 0;
        a->hop *= i == 0 ? m->stride : 1;
    }
}

static ph_flow *add_timed(ph_staging *s, const ph_step *step)
{
    ph_lowering *l = lowering_of(s);
    const ph_view *y = ph_step_output(step, step->output_count - 1);
    const int time = ph_time_axis(y);
    const ph_host_params *host = step->primitive == PH_HOST ? step->params : NULL;
    if (time < 0)
        ph_refuse_to_stream(l, time == -1 ? "sums up the whole of time"
                                          : "relates each moment to every other");
    /* A whole run draws its numbers in another order. */
    if (host && (host->is_random ? !l->algebra.is_endless
                                 : !ph_is_iota(step) && (size_t)time >= host->separable_axes))
        ph_refuse_to_stream(l, "works along the whole of time");
    ph_member *m = new_member(s, step);
    if (is_cell_over_time(step))
        m->step = carry_cell(s, m);
    else if (step->primitive == PH_SCAN && ((const ph_scan_params *)step->params)->axis == time)
        carry_total(s, m, time);
    read_inputs(s, m, time);

    for (int i = is_cell_over_time(step) ? m->carry_count : 0; i < step->output_count; i++) {
        y = ph_step_output(step, i);
        m->outputs[i] = ph_new_flow(s, y, NULL, ph_time_axis(y), m->passes);
    }
    if (step->primitive == PH_ASSEMBLE || step->primitive == PH_SCATTER)
        check_targets(l, m, time);
    else
        require_steady_parameters(l, step);
    ph_crew *crew = ph_crew_for(s, m, ph_div(ph_length(y, time), m->passes * m->spread));
    for (int i = 0; i < step->output_count; i++) {
        if (!m->outputs[i])
            continue;
        m->outputs[i]->crew = crew;
        m->outputs[i]->per_tick *= m->spread * m->turns_per_tick;
    }
    ph_enlist(s, crew, m);
    return m->outputs[step->output_count - 1];
}

/* ---- Pads and joins along time, which are ways to lie in a line ---- */

/* The flow of a whole result that has these rows. */
static ph_flow *with_rows_of(ph_staging *s, ph_flow *flow, const ph_flow *whole)
{
    if (flow->rows != whole->rows)
        ph_refuse_to_stream(lowering_of(s), "mixes time with another axis");
    return flow;
}

static void add_padded(ph_staging *s, const ph_step *step, int time)
{
    const ph_view *x = step->operands[0];
    if (ph_time_axis(x) != time || ph_follows_length(step->extents[time]))
        ph_refuse_to_stream(lowering_of(s), "pads by the signal's length");
    ph_flow *inner = ph_flow_of(s, x);
    if (!inner || !inner->is_timed || !ph_is_all_of_buffer(x))
        inner = add_timed(s, copy_of(s, x));
    ph_flow *padded = ph_new_flow(s, ph_step_output(step, 0), inner->crew, time, 1);
    padded->padded = with_rows_of(s, inner, padded);
    padded->lead = inner->lead + ph_pin(step->extents[time]) * padded->per_tick;
    padded->per_tick = inner->per_tick;
    padded->is_only_line = true;
}

/* One piece is timed. Those before it lie still from the start, and those after it wait. */
static void add_joined(ph_staging *s, const ph_step *step, int time)
{
    ph_lowering *l = lowering_of(s);
    ph_flow *joined = ph_new_flow(s, ph_step_output(step, 0), NULL, time, 1);
    const int64_t frame = joined->per_tick;
    joined->is_only_line = true;
    ph_extent start, end = {0};
    for (int i = 0; i < step->input_count; i++) {
        const ph_view *piece = step->operands[i];
        const bool is_timed = ph_time_axis(piece) != -1;
        if (!ph_is_stretch(step, i, time, &start) || !ph_is_certainly(start, end) ||
            (is_timed && joined->crew))
            ph_refuse_to_stream(l, "joins stretches whose places depend on the signal's length");
        end = ph_add(start, ph_length(piece, time));
        ph_flow *flow = is_timed ? with_rows_of(s, add_timed(s, copy_of(s, piece)), joined)
                                 : add_single(s, copy_of(s, piece), ALONE);
        if (flow->is_final && !joined->crew)
            ph_refuse_to_stream(l, "starts with the signal's end");
        /* What comes from the signal's start is kept apart, or its line could never move on. */
        if (!is_timed && joined->crew && !flow->is_final && flow->crew->stage->readings.count)
            flow = add_single(s, copy_of(s, flow->tensor), ALONE);
        flow->crew->stage->waits_for_end = !is_timed && joined->crew;
        if (is_timed) {
            joined->crew = flow->crew;
            joined->lead = ph_pin(start) * frame;
            joined->per_tick = flow->per_tick;
        }
        ph_write_into(s, joined, flow, ph_mul(start, frame));
    }
}

static bool pads_time(const ph_step *step, int time)
{
    return time >= 0 && step->primitive == PH_PAD &&
           !ph_is_certainly(ph_length(step->operands[0], time),
                            ph_length(ph_step_output(step, 0), time));
}

static bool is_timed(const ph_step *step)
{
    for (int i = 0; i < ph_operand_count(step); i++)
        if (step->operands[i] && ph_time_axis(step->operands[i]) != -1)
            return true;
    return false;
}

typedef struct addition {
    ph_staging *staging;
    const ph_step *step;
} addition;

static void add_step(void *argument)
{
    ph_staging *s = ((addition *)argument)->staging;
    const ph_step *step = ((addition *)argument)->step;
    const ph_view *x = ph_step_input(step, 0), *y = ph_step_output(step, 0);
    const int time = ph_time_axis(y);
    ph_extent start;
    const bool is_export = ph_storage_of(s->draft, y->buffer)->home == PH_HOME_EXPORT;
    if (step->primitive == PH_COPY && !is_export && ph_is_all_of_buffer(x) && ph_flow_of(s, x)) {
        ph_table_put(&s->flows, ph_work(lowering_of(s)), ph_address_key(y->buffer),
                     ph_flow_of(s, x));
    } else if (is_whole(s, step) || !is_timed(step)) {
        const ph_flow *flow = add_single(s, step, WITH_OTHERS);
        if (is_export && (s->pipeline->is_endless || flow->crew != s->prelude))
            ph_throwf(
                lowering_of(s)->planning->trap, PHASOR_UNSUPPORTED,
                "output '%s' has no time axis, so beside one that has it needs the whole signal",
                s->segment->exports.items[y->buffer->storage->crossing].name);
    } else if (pads_time(step, time)) {
        add_padded(s, step, time);
    } else if (step->primitive == PH_ASSEMBLE && time >= 0 &&
               ph_is_stretch(step, 0, time, &start)) {
        add_joined(s, step, time);
    } else if (add_timed(s, step)->rows !=
                   ph_pin(ph_extents_product(&y->shape, 0, ph_max(time, 0))) &&
               is_export) {
        ph_refuse_to_stream(lowering_of(s), "mixes time with another axis");
    }
}

/* ---- All of them ---- */

/* Where the length is known, what cannot stream runs first, with all that it reads. */
static void mark_whole(ph_staging *s, const ph_step *step)
{
    ph_region *work = ph_work(lowering_of(s));
    PH_LIST(const ph_step *) wanted = {0};
    PH_APPEND(work, wanted, step);
    while (wanted.count) {
        step = wanted.items[--wanted.count];
        if (is_whole(s, step))
            continue;
        ph_table_put(&s->wholes, work, ph_address_key(step), s);
        for (int i = 0; i < step->output_count; i++)
            (void)ph_new_flow(s, ph_step_output(step, i), s->prelude, -1, 1);
        for (int i = 0; i < step->input_count; i++)
            if (ph_producer(step->operands[i]))
                PH_APPEND(work, wanted, ph_producer(step->operands[i]));
    }
}

/* A copy into an output stands for the node that gives it. */
static const ph_node *node_of(const ph_staging *s, const ph_step *step)
{
    const ph_storage *result = ph_storage_of(s->draft, ph_step_output(step, 0)->buffer);
    if (step->node || result->home != PH_HOME_EXPORT)
        return step->node;
    const size_t port = ph_output_port(s, &s->segment->exports.items[result->crossing]);
    const ph_program *program = s->pipeline->planner->script.program;
    return program->values[program->graph->outputs.items[port].id].producer;
}

static bool add_steps(ph_staging *s)
{
    ph_lowering *l = lowering_of(s);
    const size_t wholes = s->wholes.count;
    ph_open_wiring(s);
    for (size_t i = 0; i < s->draft->steps.count; i++) {
        const ph_step *step = s->draft->steps.items[i];
        l->node = node_of(s, step);
        phasor_status *status = ph_catch(l->planning->trap, add_step, &(addition){s, step});
        if (s->pipeline->is_endless || phasor_status_code(status) != PHASOR_UNSUPPORTED ||
            (is_whole(s, step) && s->wholes.count == wholes)) {
            ph_throw_if(l->planning->trap, status);
            continue;
        }
        phasor_status_free(status);
        mark_whole(s, step);
    }
    l->node = NULL;
    return s->wholes.count == wholes;
}

void ph_find_stages(ph_staging *s)
{
    while (!add_steps(s)) {
    }
    ph_close_wiring(s);
}
