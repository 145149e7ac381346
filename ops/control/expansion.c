#include "ops/control/expansion.h"

#include "ops/ops.h"

enum { MAX_HELPER_ATTRIBUTES = 2 };

const ph_graph *ph_user_body(const ph_expansion *e, int inputs)
{
    const ph_graph *body = ph_node_graph(e->region->trap, e->node, "body");
    /* IR 3 lists the initializers after the inputs. */
    size_t listed = body->inputs.count, wanted = (size_t)inputs;
    if (listed < wanted || listed > wanted + body->initializers.count ||
        body->outputs.count != (size_t)e->node->output_count)
        ph_reject_node(e->region->trap, e->node,
                       "'body' has %zu inputs and %zu outputs, but the node needs %d and %d",
                       listed, body->outputs.count, inputs, e->node->output_count);
    return body;
}

ph_name ph_fresh_name(ph_expansion *e)
{
    return (ph_name){ph_region_format(e->region, "<value %d>", e->names_used++), PH_NO_VALUE};
}

ph_name ph_port_name(const ph_port *port)
{
    return (ph_name){port->declared.name, PH_NO_VALUE};
}

static ph_node *write_node(ph_expansion *e, ph_graph *graph, const ph_operator *op)
{
    const ph_node *user = e->node;
    PH_APPEND(e->region, graph->nodes,
              (ph_node){.name = user->name,
                        .op_type = user->op_type,
                        .domain = user->domain,
                        .opset = user->opset,
                        .attributes = PH_NEW_ARRAY(e->region, ph_attribute, MAX_HELPER_ATTRIBUTES),
                        .op = op});
    return &graph->nodes.items[graph->nodes.count - 1];
}

ph_node *ph_write_helper(ph_expansion *e, ph_graph *graph, const ph_operator *op,
                         const ph_name *inputs, int input_count, ph_name output)
{
    ph_node *node = write_node(e, graph, op);
    node->inputs = ph_region_copy(e->region, inputs, (size_t)input_count * sizeof *inputs);
    node->input_count = input_count;
    node->outputs = ph_region_copy(e->region, &output, sizeof output);
    node->output_count = 1;
    return node;
}

void ph_set_helper_int(ph_node *helper, const char *name, int64_t value)
{
    helper->attributes[helper->attribute_count++] =
        (ph_attribute){.name = name, .kind = PH_ATTRIBUTE_INT, .i = value};
}

ph_counted_loop ph_begin_loop(ph_expansion *e, ph_name count, const ph_graph *user)
{
    ph_region *region = e->region;
    ph_counted_loop loop = {.body = PH_NEW(region, ph_graph), .iteration = ph_fresh_name(e)};
    ph_graph *body = loop.body;
    body->name = user ? user->name : e->node->name;
    for (size_t i = 0; user && i < user->nodes.count; i++)
        PH_APPEND(region, body->nodes, user->nodes.items[i]);
    for (size_t i = 0; user && i < user->initializers.count; i++)
        PH_APPEND(region, body->initializers, user->initializers.items[i]);
    ph_port condition = ph_untyped_port(ph_fresh_name(e));
    PH_APPEND(region, body->inputs, ph_untyped_port(loop.iteration));
    PH_APPEND(region, body->inputs, condition);
    PH_APPEND(region, body->outputs, condition);
    PH_APPEND(region, loop.inputs, count);
    PH_APPEND(region, loop.inputs, (ph_name){"", PH_NO_VALUE});
    return loop;
}

void ph_carry(ph_expansion *e, ph_counted_loop *loop, ph_name initial, ph_port in, ph_port out,
              ph_name result)
{
    PH_APPEND(e->region, loop->inputs, initial);
    PH_APPEND(e->region, loop->body->inputs, in);
    ph_stack(e, loop, out, result);
}

void ph_stack(ph_expansion *e, ph_counted_loop *loop, ph_port out, ph_name result)
{
    PH_APPEND(e->region, loop->body->outputs, out);
    PH_APPEND(e->region, loop->outputs, result);
}

void ph_end_loop(ph_expansion *e, const ph_counted_loop *loop, ph_graph *graph)
{
    ph_node *node = write_node(e, graph, ph_find_operator(ph_operators(), "", "Loop"));
    node->inputs = loop->inputs.items;
    node->input_count = (int)loop->inputs.count;
    node->outputs = loop->outputs.items;
    node->output_count = (int)loop->outputs.count;
    node->attributes[node->attribute_count++] =
        (ph_attribute){.name = "body", .kind = PH_ATTRIBUTE_GRAPH, .graph = loop->body};
}
