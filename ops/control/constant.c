/* A Constant node becomes an initializer. */
#include <string.h>

#include "ops/ops.h"

static const char *refuse_strings(const ph_node *node)
{
    bool strings =
        ph_node_attribute(node, "value_string") || ph_node_attribute(node, "value_strings");
    return strings ? "type string" : NULL;
}

static bool is(const ph_attribute *attribute, const char *name, ph_attribute_kind kind)
{
    return attribute->kind == kind && strcmp(attribute->name, name) == 0;
}

static ph_tensor constant_value(ph_region *region, const ph_node *node)
{
    if (node->attribute_count != 1)
        ph_reject_node(region->trap, node, "it needs exactly one value, but has %d attributes",
                       node->attribute_count);
    const ph_attribute *value = &node->attributes[0];
    const ph_shape scalar = {0}, list = PH_SHAPE((int64_t)value->count);
    if (is(value, "value", PH_ATTRIBUTE_TENSOR))
        return *value->tensor;
    if (is(value, "value_float", PH_ATTRIBUTE_FLOAT))
        return (ph_tensor){PHASOR_FLOAT32, scalar, &value->f};
    if (is(value, "value_floats", PH_ATTRIBUTE_FLOATS))
        return (ph_tensor){PHASOR_FLOAT32, list, value->floats};
    if (is(value, "value_int", PH_ATTRIBUTE_INT))
        return (ph_tensor){PHASOR_INT64, scalar, &value->i};
    if (is(value, "value_ints", PH_ATTRIBUTE_INTS))
        return (ph_tensor){PHASOR_INT64, list, value->ints};
    ph_reject_node(region->trap, node, "attribute '%s' is unknown", value->name);
}

static void expand_constant(ph_region *region, const ph_node *node, ph_graph *graph)
{
    ph_initializer initializer = {node->outputs[0], constant_value(region, node)};
    if (*initializer.name.text)
        PH_APPEND(region, graph->initializers, initializer);
}

const ph_operator ph_constant_operators[] = {
    {"Constant", 1, 0, 0, 1, PH_ANY_TYPE, .refusal = refuse_strings, .expand = expand_constant},
    {0},
};
