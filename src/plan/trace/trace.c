#include "lower/packed.h"
#include "plan/trace/tracer.h"

/* Up to this size, equal weights get equal ids, so that the steps on them can be merged. */
enum { COMPARED_WEIGHT_BYTES = 64 };

static bool is_defined(ph_value value)
{
    return value.view || value.sequence;
}

/* Such a value is lowered when something reads it, in whichever segment. So it crosses no cut. */
static bool is_from_weights(const ph_tracer *t, int32_t id)
{
    bool has_overrides = !ph_hash_equal(t->segment->overrides, (ph_hash){0});
    return t->script->values[id].origin <= (has_overrides ? PH_FROM_WEIGHTS : PH_FROM_DEFAULTS);
}

static bool is_passed_over(const ph_tracer *t, const ph_node *node)
{
    for (int i = 0; i < node->output_count; i++) {
        int32_t id = node->outputs[i].id;
        if (id != PH_NO_VALUE)
            return is_from_weights(t, id) || t->script->values[id].collected != PH_NO_VALUE;
    }
    return true;
}

static ph_value weights_value(ph_tracer *t, int32_t id, const ph_tensor *tensor)
{
    uint64_t bytes = ph_stored_bytes(tensor);
    ph_hash name = bytes <= COMPARED_WEIGHT_BYTES
                       ? ph_hash_bytes(ph_secret_seed(), tensor->data, bytes)
                       : ph_hash_pair((ph_hash){1, 1}, (uint64_t)id, 0);
    ph_lowering *l = &t->draft.lowering;
    const bool is_packed = ph_type_in(tensor->type, PH_NIBBLES);
    const ph_tensor packed = {PHASOR_UINT8, PH_SHAPE((int64_t)bytes), tensor->data};
    const ph_view *view = ph_borrow(l, is_packed ? &packed : tensor, name);
    view->buffer->is_lasting = true;
    if (!is_packed)
        return (ph_value){.view = view};
    view = ph_unpack_bits(l, view, 4, tensor->type == PHASOR_INT4);
    view = ph_slice(l, view, 0, 0, ph_shape_count(&tensor->shape), 1);
    return (ph_value){.view = ph_reshape(l, view, ph_extents_of(&tensor->shape)),
                      .half = tensor->type};
}

/* Makes a value available, unless that takes lowering its producer. */
static bool fetch(ph_tracer *t, int32_t id)
{
    if (id == PH_NO_VALUE || is_defined(*ph_traced(t, id)))
        return true;
    id = t->script->values[id].original;
    const ph_value_info *info = &t->script->program->values[id];
    int32_t slot = t->script->values[id].slot;
    if (info->initializer && !(info->overridable && ph_slot_is_set(&t->slots[slot])))
        *ph_traced(t, id) = weights_value(t, id, info->initializer);
    else if (!is_from_weights(t, id))
        *ph_traced(t, id) = ph_import_slot(t, slot);
    return is_defined(*ph_traced(t, id));
}

static void define(ph_tracer *t, int32_t id, ph_value value)
{
    if (id == PH_NO_VALUE)
        return;
    *ph_traced(t, id) = value;
    if (!is_from_weights(t, id))
        PH_APPEND(ph_work(&t->draft.lowering), t->defined, id);
}

/* Makes a node the current one. Its inputs are available. */
static ph_lowering *enter(ph_tracer *t, const ph_node *node)
{
    ph_lowering *l = &t->draft.lowering;
    l->node = node;
    l->inputs = PH_NEW_ARRAY(ph_work(l), ph_value, node->input_count + node->output_count);
    l->outputs = l->inputs + node->input_count;
    l->widens = false;
    l->algebra.reason = node->op->name;
    for (int i = 0; i < node->input_count; i++)
        if (node->inputs[i].id != PH_NO_VALUE)
            l->inputs[i] = *ph_traced(t, node->inputs[i].id);
    return l;
}

static void lower(ph_tracer *t, const ph_node *node)
{
    ph_lowering *l = enter(t, node);
    l->grows_by_turns = node->output_count && node->outputs[0].id != PH_NO_VALUE &&
                        t->script->values[node->outputs[0].id].grows;
    ph_lower_node(l);
    for (int i = 0; i < node->output_count; i++)
        define(t, node->outputs[i].id, l->outputs[i]);
}

static ph_value value_of(ph_tracer *t, int32_t id)
{
    if (fetch(t, id))
        return id == PH_NO_VALUE ? (ph_value){0} : *ph_traced(t, id);
    /* A stack of our own, since a chain of such nodes may be as long as the graph. */
    PH_LIST(int32_t) wanted = {0};
    PH_APPEND(ph_work(&t->draft.lowering), wanted, id);
    while (wanted.count) {
        size_t before = wanted.count;
        int32_t top = t->script->values[wanted.items[before - 1]].original;
        const ph_node *producer = t->script->program->values[top].producer;
        for (int i = 0; i < producer->input_count; i++)
            if (!fetch(t, producer->inputs[i].id))
                PH_APPEND(ph_work(&t->draft.lowering), wanted, producer->inputs[i].id);
        if (wanted.count > before)
            continue;
        if (!is_defined(*ph_traced(t, top)))
            lower(t, producer);
        wanted.count--;
    }
    return *ph_traced(t, id);
}

static void fetch_inputs(ph_tracer *t, const ph_node *node)
{
    for (int i = 0; i < node->input_count; i++)
        (void)value_of(t, node->inputs[i].id);
}

static bool takes_then_branch(ph_tracer *t, const ph_node *node)
{
    fetch_inputs(t, node);
    ph_lowering *l = enter(t, node);
    (void)ph_input_of(l, 0, PH_BOOLS);
    return ph_input_int(l, 0) != 0;
}

static const ph_view *loop_control(ph_lowering *l, ph_value value, ph_types types, const char *what)
{
    PH_REQUIRE(l, value.view, "the %s is a sequence", what);
    PH_REQUIRE(l, ph_equal(ph_size(value.view), 1) && ph_type_in(value.view->type, types),
               "the %s is %s%s, but must be one element of %s", what,
               phasor_type_name(value.view->type), PH_SHAPE_OF(value.view),
               ph_types_text(types).text);
    return value.view;
}

static void export_loop_start(ph_tracer *t, const ph_statement *statement)
{
    const ph_node *node = statement->node;
    const ph_port *ports = statement->graph->inputs.items;
    fetch_inputs(t, node);
    ph_lowering *l = enter(t, node);
    const ph_view *trips = ph_int_scalar(l, PHASOR_INT64, INT64_MAX);
    if (ph_has_input(l, 0))
        trips = ph_cast(l, loop_control(l, l->inputs[0], PH_INDICES, "trip count"), PHASOR_INT64);
    ph_export_value(t, (ph_value){.view = trips}, ph_trip_count_slot(statement), "trip count",
                    PH_FOR_A_RESULT);

    ph_extents one = {ports[1].declared.rank == 1, {ph_number(1)}};
    const ph_view *goes_on = ph_has_input(l, 1)
                                 ? loop_control(l, l->inputs[1], PH_BOOLS, "condition")
                                 : ph_reshape(l, ph_int_scalar(l, PHASOR_BOOL, 1), one);
    ph_export_value(t, (ph_value){.view = goes_on}, statement->first_slot + 1, "condition",
                    PH_FOR_A_RESULT);
    for (int i = 2; i < node->input_count; i++) {
        PH_REQUIRE(l, ph_has_input(l, i), "input %d is missing", i);
        if (!ph_is_invariant(t->script, statement, i - 2))
            ph_export_value(t, l->inputs[i], statement->first_slot + i, node->inputs[i].text,
                            PH_FOR_A_RESULT);
    }
}

static void export_results(ph_tracer *t, const ph_statement *statement)
{
    ph_lowering *l = &t->draft.lowering;
    for (size_t i = 0; i < statement->graph->outputs.count; i++) {
        const ph_port *port = &statement->graph->outputs.items[i];
        const bool is_carried = statement->kind == PH_STATEMENT_REPEAT && i > 0 &&
                                i + 1 < statement->graph->inputs.count;
        if (is_carried && ph_is_invariant(t->script, statement, (int)i - 1))
            continue;
        int32_t item = t->script->values[port->id].collected;
        ph_value value = value_of(t, item == PH_NO_VALUE ? port->id : item);
        l->node = statement->node;
        if (statement->kind == PH_STATEMENT_REPEAT && i == 0)
            (void)loop_control(l, value, PH_BOOLS, "body's condition");
        if (statement->kind == PH_STATEMENT_REPEAT && i + 1 >= statement->graph->inputs.count)
            PH_REQUIRE(l, value.view, "the scan output '%s' is a sequence", port->declared.name);
        ph_export_value(t, value, ph_result_slot(statement, i), port->declared.name,
                        is_carried && t->script->values[port->id].grows ? PH_FOR_GROWTH
                                                                        : PH_FOR_A_RESULT);
    }
}

/* Returns the next statement, or -1 if the segment ends at this one. */
static int32_t pass(ph_tracer *t, int32_t at)
{
    const ph_statement *statement = &t->script->statements.items[at];
    switch (statement->kind) {
    case PH_STATEMENT_NODE:
        if (!is_passed_over(t, statement->node)) {
            fetch_inputs(t, statement->node);
            lower(t, statement->node);
        }
        return at + 1;
    case PH_STATEMENT_BRANCH:
        return takes_then_branch(t, statement->node) ? at + 1 : statement->target;
    case PH_STATEMENT_JOIN:
        for (int i = 0; i < statement->node->output_count; i++)
            define(t, statement->node->outputs[i].id,
                   value_of(t, statement->graph->outputs.items[i].id));
        return statement->target;
    case PH_STATEMENT_LOOP:
        export_loop_start(t, statement);
        return -1;
    default:
        export_results(t, statement);
        return -1;
    }
}

static void walk(void *argument)
{
    enum { STATEMENTS_PER_LOOK_AT_THE_CLOCK = 256 };
    ph_tracer *t = argument;
    const ph_planning *planning = t->draft.lowering.planning;
    for (int32_t at = t->segment->start; at >= 0; at = pass(t, at)) {
        t->segment->end = at;
        if (at % STATEMENTS_PER_LOOK_AT_THE_CLOCK == 0)
            ph_throw_if(planning->trap, ph_check_stop(planning->stop));
    }
}

static void export_survivors(ph_tracer *t)
{
    int32_t first_reader = t->segment->end + !t->segment->is_cut;
    for (size_t i = 0; i < t->defined.count; i++) {
        int32_t id = t->defined.items[i];
        if (t->script->values[id].last_statement >= first_reader)
            ph_export_value(t, *ph_traced(t, id), ph_script_slot(t->script, id),
                            t->script->program->values[id].name, PH_FOR_LATER);
    }
}

void ph_trace(ph_draft **draft, ph_planning *planning, ph_script *script, ph_slot *slots,
              const ph_timing *timing, ph_segment *segment)
{
    ph_tracer *t = PH_NEW(planning->work, ph_tracer);
    *t = (ph_tracer){
        .draft.lowering = {.planning = planning,
                           .oracle = &ph_tracer_oracle,
                           .algebra = {.region = planning->work,
                                       .is_streamed = timing,
                                       .is_endless = timing && timing->is_endless},
                           .merges_twins = timing || !(planning->flags & PHASOR_NO_OPTIMIZE)},
        .script = script,
        .slots = slots,
        .segment = segment,
        .pages = PH_NEW_ARRAY(planning->work, ph_value *,
                              script->program->value_count / PH_VALUES_PER_PAGE + 1),
    };
    *draft = &t->draft;
    for (size_t i = 0; timing && i < timing->count; i++)
        (void)ph_new_symbol(&t->draft.lowering.algebra, timing->lengths[i], NULL);
    ph_throw_if(planning->trap, ph_catch(planning->trap, walk, t));
    t->draft.lowering.node = NULL;
    export_survivors(t);
}

void ph_find_takeovers(const ph_script *script, ph_segment *segment)
{
    const ph_statement *end = &script->statements.items[segment->end];
    for (size_t i = 0;
         !segment->is_cut && end->kind == PH_STATEMENT_REPEAT && i < segment->exports.count; i++) {
        ph_crossing *export = &segment->exports.items[i];
        const int32_t result = export->slot - ph_result_slot(end, 0);
        if (!export->grows || export->part != PH_WHOLE_SLOT || result < 1 ||
            (size_t)result + 1 >= end->graph->inputs.count)
            continue;
        const ph_crossing *start = &segment->imports.items[export->start];
        export->takes_over =
            start->part == PH_WHOLE_SLOT && start->slot == end->first_slot + 1 + result;
    }
}
