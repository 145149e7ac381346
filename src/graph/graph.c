#include "graph/graph.h"

#include <stdio.h>
#include <string.h>

const char *ph_attribute_kind_name(ph_attribute_kind kind)
{
    static const char *const names[] = {
        "of an unknown kind", "a float", "an integer",       "a string",
        "a tensor",           "a graph", "a list of floats", "a list of integers",
        "a list of strings"};
    return names[(size_t)kind < PH_COUNT(names) ? kind : 0];
}

const ph_attribute *ph_node_attribute(const ph_node *node, const char *name)
{
    for (int i = 0; i < node->attribute_count; i++)
        if (strcmp(node->attributes[i].name, name) == 0)
            return &node->attributes[i];
    return NULL;
}

const ph_graph *ph_node_graph(ph_trap *trap, const ph_node *node, const char *name)
{
    const ph_attribute *attribute = ph_node_attribute(node, name);
    if (!attribute || attribute->kind != PH_ATTRIBUTE_GRAPH)
        ph_reject_node(trap, node, "attribute '%s' must be given, as a graph", name);
    return attribute->graph;
}

const char *ph_node_name(const ph_node *node)
{
    const char *name = node->name;
    for (int i = 0; !*name && i < node->output_count; i++)
        name = node->outputs[i].text;
    return name;
}

ph_text ph_node_text(const ph_node *node)
{
    ph_text out;
    (void)snprintf(out.text, sizeof out.text, "%.60s '%.200s'", node->op_type, ph_node_name(node));
    return out;
}

void ph_reject_node(ph_trap *trap, const ph_node *node, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    phasor_status *status = ph_verror(PHASOR_INVALID_MODEL, format, arguments);
    va_end(arguments);
    ph_throw(trap, ph_error_prefix(status, "%s", ph_node_text(node).text));
}
