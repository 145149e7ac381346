/* A Constant node becomes an initializer. */
#include <string.h>

#include "ops/ops.h"

static const char *refuse_strings(const ph_node *node)
{
    bool strings =
        ph_node_attribute(node, "value_string") || ph_node_attribute(node, "value_strings");
    return strings ? "type string" : NULL;
}

static ph_tensor constant_value(ph_region *region, const ph_node *node)
{
    const ph_attribute *value = NULL;
    int count = 0;
    for (int i = 0; i < node->attribute_count; i++)
        if (strncmp(node->attributes[i].name, "value", strlen("value")) == 0) {
            value = &node->attributes[i];
            count++;
        }
    if (count != 1)
        ph_reject_node(region->trap, node, "it needs exactly one value, but has %d", count);
    const ph_shape scalar = {0}, list = PH_SHAPE((int64_t)value->count);
    switch (value->kind) {
    case PH_ATTRIBUTE_FLOAT:
        return (ph_tensor){PHASOR_FLOAT32, scalar, &value->f};
    case PH_ATTRIBUTE_FLOATS:
        return (ph_tensor){PHASOR_FLOAT32, list, value->floats};
    case PH_ATTRIBUTE_INT:
        return (ph_tensor){PHASOR_INT64, scalar, &value->i};
    case PH_ATTRIBUTE_INTS:
        return (ph_tensor){PHASOR_INT64, list, value->ints};
    default:
        return *value->tensor;
    }
}

static void expand_constant(ph_region *region, const ph_node *node, ph_graph *graph)
{
    ph_initializer initializer = {node->outputs[0], constant_value(region, node)};
    if (*initializer.name.text)
        PH_APPEND(region, graph->initializers, initializer);
}

const ph_operator ph_constant_operators[] = {
    {"Constant", 1, 0, 0, 1, PH_STORED_TYPES, .refusal = refuse_strings, .expand = expand_constant},
    {0},
};
