#include "plan/trace/script.h"

static int32_t add_statement(ph_script *script, ph_region *region, ph_statement statement)
{
    PH_APPEND(region, script->statements, statement);
    return (int32_t)script->statements.count - 1;
}

static ph_value_use *note_reading(ph_script *script, int32_t id, int32_t statement)
{
    ph_value_use *value = &script->values[script->values[id].original];
    value->last_statement = statement;
    value->readers++;
    return value;
}

static int32_t add_node(ph_script *script, ph_region *region, ph_statement statement)
{
    const ph_node *node = statement.node;
    int32_t here = add_statement(script, region, statement);
    bool is_pure = !(node->op->flags & (PH_RANDOM | PH_BRANCHES | PH_LOOPS));
    ph_origin origin = is_pure ? PH_FROM_WEIGHTS : PH_FROM_INPUTS;
    for (int i = 0; i < node->input_count; i++) {
        if (node->inputs[i].id == PH_NO_VALUE)
            continue;
        const ph_value_use *input = note_reading(script, node->inputs[i].id, here);
        origin = input->origin > origin ? input->origin : origin;
    }
    for (int i = 0; i < node->output_count; i++)
        if (node->outputs[i].id != PH_NO_VALUE)
            script->values[node->outputs[i].id].origin = origin;
    return here;
}

static int32_t take_slots(ph_script *script, const ph_graph *graph, int more)
{
    int32_t first = script->slot_count;
    for (size_t i = 0; i < graph->inputs.count; i++)
        script->values[graph->inputs.items[i].id].slot = script->slot_count++;
    script->slot_count += (int32_t)graph->outputs.count + more;
    return first;
}

static void find_collections(ph_script *script, const ph_graph *body, int32_t repeat)
{
    for (size_t i = 2; i < body->inputs.count; i++) {
        int32_t before = body->inputs.items[i].id, after = body->outputs.items[i - 1].id;
        const ph_node *node = script->program->values[after].producer;
        if (!node || !(node->op->flags & PH_APPENDS) || node->input_count != 2 ||
            node->inputs[0].id != before || node->inputs[1].id == PH_NO_VALUE ||
            script->values[after].readers != 1)
            continue;
        script->values[after].collected = node->inputs[1].id;
        (void)note_reading(script, node->inputs[1].id, repeat);
    }
}

static int32_t before_identities(const ph_script *script, int32_t id)
{
    const ph_node *node;
    while ((node = script->program->values[id].producer) && node->op->flags & PH_PASSES_ON &&
           node->inputs[0].id != PH_NO_VALUE)
        id = node->inputs[0].id;
    return id;
}

static void find_growth(ph_script *script, const ph_graph *body)
{
    for (size_t i = 2; i < body->inputs.count; i++) {
        const int32_t result = body->outputs.items[i - 1].id,
                      after = before_identities(script, result);
        const ph_node *node = script->program->values[after].producer;
        if (node && node->op->flags & PH_JOINS && node->inputs[0].id != PH_NO_VALUE &&
            before_identities(script, node->inputs[0].id) == body->inputs.items[i].id)
            script->values[after].grows = script->values[result].grows = true;
    }
}

/* Weights that a body passes through are then constants in it, and nothing is copied. */
static void find_invariants(ph_script *script, const ph_node *loop, const ph_graph *body)
{
    for (int i = 2; i < loop->input_count; i++) {
        const int32_t given = loop->inputs[i].id, before = body->inputs.items[i].id;
        if (before_identities(script, body->outputs.items[i - 1].id) != before ||
            given == PH_NO_VALUE)
            continue;
        script->values[before].original = script->values[given].original;
        if (i - 2 < loop->output_count && loop->outputs[i - 2].id != PH_NO_VALUE)
            script->values[loop->outputs[i - 2].id].original = script->values[given].original;
    }
}

static int32_t add_graph(ph_script *script, ph_region *region, ph_statement end);

/* NOLINTBEGIN(misc-no-recursion): the loader limits how deep graphs nest */
static void add_if(ph_script *script, ph_region *region, const ph_node *node)
{
    int32_t branch =
        add_node(script, region, (ph_statement){.kind = PH_STATEMENT_BRANCH, .node = node});
    ph_statement join = {PH_STATEMENT_JOIN, node, ph_node_attribute(node, "then_branch")->graph, 0,
                         0};
    int32_t then_end = add_graph(script, region, join);
    join.graph = ph_node_attribute(node, "else_branch")->graph;
    int32_t else_end = add_graph(script, region, join);
    ph_statement *statements = script->statements.items;
    statements[branch].target = then_end + 1;
    statements[then_end].target = statements[else_end].target = else_end + 1;
}

static void add_loop(ph_script *script, ph_region *region, const ph_node *node)
{
    const ph_graph *body = ph_node_attribute(node, "body")->graph;
    ph_statement statement = {PH_STATEMENT_LOOP, node, body, 0,
                              take_slots(script, body, node->output_count + 1)};
    for (int i = 0; i < node->output_count; i++)
        if (node->outputs[i].id != PH_NO_VALUE)
            script->values[node->outputs[i].id].slot = ph_loop_output_slot(&statement, i);
    statement.target = add_node(script, region, statement);
    statement.kind = PH_STATEMENT_REPEAT;
    find_invariants(script, node, body);
    find_growth(script, body);
    int32_t repeat = add_graph(script, region, statement);
    script->statements.items[statement.target].target = repeat;
    find_collections(script, body, repeat);
}

static int32_t add_graph(ph_script *script, ph_region *region, ph_statement end)
{
    const ph_graph *graph = end.graph;
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const ph_node *node = &graph->nodes.items[i];
        if (node->op->flags & PH_BRANCHES)
            add_if(script, region, node);
        else if (node->op->flags & PH_LOOPS)
            add_loop(script, region, node);
        else
            add_node(script, region, (ph_statement){.kind = PH_STATEMENT_NODE, .node = node});
    }
    int32_t here = add_statement(script, region, end);
    for (size_t i = 0; i < graph->outputs.count; i++)
        (void)note_reading(script, graph->outputs.items[i].id, here);
    return here;
}
/* NOLINTEND(misc-no-recursion) */

void ph_script_build(ph_script *script, ph_region *region, const ph_program *program)
{
    *script = (ph_script){.program = program};
    script->values = PH_NEW_ARRAY(region, ph_value_use, program->value_count);
    for (int32_t id = 0; id < program->value_count; id++) {
        const ph_value_info *info = &program->values[id];
        ph_origin stored = info->overridable ? PH_FROM_DEFAULTS : PH_FROM_WEIGHTS;
        script->values[id] = (ph_value_use){.last_statement = -1,
                                            .slot = -1,
                                            .collected = PH_NO_VALUE,
                                            .original = id,
                                            .origin = info->initializer ? stored : PH_FROM_INPUTS};
    }
    const ph_graph *graph = program->graph;
    add_graph(script, region,
              (ph_statement){PH_STATEMENT_FINISH, NULL, graph, 0, take_slots(script, graph, 0)});
}

int32_t ph_script_slot(ph_script *script, int32_t value)
{
    _Atomic int32_t *slot = &script->values[value].slot;
    int32_t none = -1;
    if (*slot == none) /* the loser of a race wastes a slot */
        atomic_compare_exchange_strong(slot, &none, script->slot_count++);
    return *slot;
}
