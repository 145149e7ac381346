#include "builder/builder.h"
#include "ops/ops.h"

enum { MAX_OPERANDS = 1 << 20 };

static const ph_operator *find_operator(phasor_builder *builder, const char *name)
{
    PH_EXPECT(builder, name, "a node needs an operator");
    const ph_operator *op = ph_find_operator(ph_operators(), "", name);
    if (op) {
        PH_EXPECT(builder, op->since <= builder->shop->opset,
                  "%s needs opset %d or later, but the graph has opset %d", name, op->since,
                  builder->shop->opset);
        return op;
    }
    op = ph_find_operator(ph_operators(), PH_PHASOR_DOMAIN, name);
    PH_EXPECT(builder, op, "there is no operator '%s'", name);
    builder->shop->uses_phasor_domain = true;
    return op;
}

/* The value must be of this graph or of one around it. */
static void note_use(phasor_builder *builder, const phasor_value *value, const char *op)
{
    phasor_builder *graph = builder;
    for (; graph && graph != value->builder; graph = graph->parent)
        if (graph->parent == value->builder && value->node &&
            graph->latest_capture < value->node->serial)
            graph->latest_capture = value->node->serial;
    PH_EXPECT(builder, graph, "%s: input '%s' belongs to another graph", op, value->name);
}

static void add_outputs(phasor_builder *builder, ph_built_node *node, size_t count)
{
    while (node->outputs.count < count) {
        phasor_value *value = ph_new_value(builder, ph_invent_name(builder, node->op->name), node);
        PH_APPEND(&builder->shop->region, node->outputs, value);
    }
}

phasor_value *ph_new_node(phasor_builder *builder, const char *op, phasor_value *const *inputs,
                          size_t count)
{
    ph_region *region = &builder->shop->region;
    ph_built_node *node = PH_NEW(region, ph_built_node);
    node->op = find_operator(builder, op);
    PH_EXPECT(builder, (inputs || !count) && count <= MAX_OPERANDS,
              "%s: its list of %zu inputs is not valid", op, count);
    for (size_t i = 0; i < count; i++)
        if (inputs[i])
            note_use(builder, inputs[i], op);
    node->serial = ++builder->shop->node_count;
    node->inputs = ph_region_copy(region, inputs, count * sizeof(void *));
    node->input_count = count;
    add_outputs(builder, node, 1);
    PH_APPEND(region, builder->nodes, node);
    return node->outputs.items[0];
}

phasor_value *phasor_add_node(phasor_builder *builder, const char *op, phasor_value *const *inputs,
                              size_t count)
{
    PH_BUILDING(builder, NULL);
    return ph_new_node(builder, op, inputs, count);
}

phasor_value *phasor_node_output(phasor_value *node, size_t index)
{
    if (!node)
        return NULL;
    PH_BUILDING(node->builder, NULL);
    PH_EXPECT(node->builder, node->node, "'%s' is not the output of a node", node->name);
    const ph_operator *op = node->node->op;
    PH_EXPECT(node->builder,
              index < (size_t)(op->max_outputs == PH_MANY ? MAX_OPERANDS : op->max_outputs),
              "%s has no output %zu", op->name, index);
    add_outputs(node->builder, node->node, index + 1);
    return node->node->outputs.items[index];
}
