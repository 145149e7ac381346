#include "graph/graph.h"

#include <stdio.h>
#include <string.h>

const ph_attribute *ph_node_attribute(const ph_node *node, const char *name)
{
    for (int i = 0; i < node->attribute_count; i++)
        if (strcmp(node->attributes[i].name, name) == 0)
            return &node->attributes[i];
    return NULL;
}

ph_text ph_node_text(const ph_node *node)
{
    const char *name = node->name;
    for (int i = 0; !*name && i < node->output_count; i++)
        name = node->outputs[i].text;
    ph_text out;
    (void)snprintf(out.text, sizeof out.text, "%.60s '%.200s'", node->op_type, name);
    return out;
}
