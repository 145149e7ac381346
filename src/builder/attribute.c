#include <string.h>

#include "builder/builder.h"

static const char *const *copy_strings(phasor_builder *builder, const ph_attribute *attribute,
                                       const char *const *strings)
{
    ph_region *region = &builder->shop->region;
    const char **copies = PH_NEW_ARRAY(region, const char *, attribute->count);
    for (size_t i = 0; i < attribute->count; i++) {
        PH_EXPECT(builder, strings[i], "string %zu of attribute '%s' is NULL", i, attribute->name);
        copies[i] = ph_region_string(region, strings[i]);
    }
    return copies;
}

static ph_graph *attach(const phasor_value *node, const char *name, phasor_builder *subgraph)
{
    phasor_builder *builder = node->builder;
    PH_EXPECT(builder, subgraph->parent == builder && !subgraph->is_attached,
              "attribute '%s' of '%s' needs a subgraph of its own, made for the node's graph", name,
              node->name);
    PH_EXPECT(
        builder, subgraph->latest_capture < node->node->serial,
        "attribute '%s' of '%s' reads a value that was made after the node; add the node last",
        name, node->name);
    subgraph->is_attached = true;
    return &subgraph->graph;
}

/* Gives the attribute its own copy of what the caller's pointer leads to. */
static void take_value(const phasor_value *node, ph_attribute *attribute, const void *value)
{
    ph_region *region = &node->builder->shop->region;
    switch (attribute->kind) {
    case PH_ATTRIBUTE_FLOAT:
        attribute->f = *(const float *)value;
        break;
    case PH_ATTRIBUTE_INT:
        attribute->i = *(const int64_t *)value;
        break;
    case PH_ATTRIBUTE_STRING:
        attribute->s = ph_region_string(region, value);
        break;
    case PH_ATTRIBUTE_TENSOR: {
        ph_tensor tensor = ph_copy_tensor(node->builder, value);
        attribute->tensor = ph_region_copy(region, &tensor, sizeof tensor);
        break;
    }
    case PH_ATTRIBUTE_GRAPH:
        attribute->graph = attach(node, attribute->name, (phasor_builder *)value);
        break;
    case PH_ATTRIBUTE_FLOATS:
        attribute->floats =
            ph_region_copy(region, value, ph_size_mul(attribute->count, sizeof(float)));
        break;
    case PH_ATTRIBUTE_INTS:
        attribute->ints =
            ph_region_copy(region, value, ph_size_mul(attribute->count, sizeof(int64_t)));
        break;
    case PH_ATTRIBUTE_STRINGS:
        attribute->strings = copy_strings(node->builder, attribute, value);
        break;
    }
}

static void add_or_replace(ph_region *region, ph_built_node *node, const ph_attribute *attribute)
{
    for (size_t i = 0; i < node->attributes.count; i++) {
        if (strcmp(node->attributes.items[i].name, attribute->name) == 0) {
            node->attributes.items[i] = *attribute;
            return;
        }
    }
    PH_APPEND(region, node->attributes, *attribute);
}

static phasor_value *set(phasor_value *node, const char *name, ph_attribute_kind kind,
                         const void *value, size_t count)
{
    if (!node)
        return NULL;
    phasor_builder *builder = node->builder;
    PH_BUILDING(builder, NULL);
    PH_EXPECT(builder, name && *name, "an attribute of '%s' has no name", node->name);
    PH_EXPECT(builder, node->node, "'%s' is not the output of a node, so it has no attribute '%s'",
              node->name, name);
    PH_EXPECT(builder, value || !count, "attribute '%s' of '%s' is NULL", name, node->name);
    ph_region *region = &builder->shop->region;
    ph_attribute attribute = {.name = ph_region_string(region, name), .kind = kind, .count = count};
    take_value(node, &attribute, value);
    add_or_replace(region, node->node, &attribute);
    return node;
}

phasor_value *phasor_set_int(phasor_value *node, const char *name, int64_t value)
{
    return set(node, name, PH_ATTRIBUTE_INT, &value, 1);
}

phasor_value *phasor_set_float(phasor_value *node, const char *name, float value)
{
    return set(node, name, PH_ATTRIBUTE_FLOAT, &value, 1);
}

phasor_value *phasor_set_string(phasor_value *node, const char *name, const char *value)
{
    return set(node, name, PH_ATTRIBUTE_STRING, value, 1);
}

phasor_value *phasor_set_ints(phasor_value *node, const char *name, const int64_t *values,
                              size_t count)
{
    return set(node, name, PH_ATTRIBUTE_INTS, values, count);
}

phasor_value *phasor_set_floats(phasor_value *node, const char *name, const float *values,
                                size_t count)
{
    return set(node, name, PH_ATTRIBUTE_FLOATS, values, count);
}

phasor_value *phasor_set_strings(phasor_value *node, const char *name, const char *const *values,
                                 size_t count)
{
    return set(node, name, PH_ATTRIBUTE_STRINGS, values, count);
}

phasor_value *phasor_set_tensor(phasor_value *node, const char *name, const phasor_tensor *value)
{
    return set(node, name, PH_ATTRIBUTE_TENSOR, value, 1);
}

phasor_value *phasor_set_graph(phasor_value *node, const char *name, phasor_builder *subgraph)
{
    return set(node, name, PH_ATTRIBUTE_GRAPH, subgraph, 1);
}
