#include "graph/fingerprint.h"

#include <string.h>

enum { MOST_SAMPLES = 256 };

static void add(uint64_t *sum, uint64_t word)
{
    uint64_t product = (*sum ^ word) * 0x9e3779b97f4a7c15;
    *sum = product ^ product >> 32;
}

static uint64_t bits_at(const void *data, size_t size, int64_t index)
{
    union {
        uint8_t u8;
        uint16_t u16;
        uint32_t u32;
        uint64_t u64;
    } bits;
    /* A size that the compiler knows makes the usual one a single load. */
    if (size == sizeof bits.u32)
        memcpy(&bits, (const char *)data + (size_t)index * size, sizeof bits.u32);
    else
        memcpy(&bits, (const char *)data + (size_t)index * size, size);
    return size == 1 ? bits.u8 : size == 2 ? bits.u16 : size == 4 ? bits.u32 : bits.u64;
}

static void add_values(uint64_t *sum, const void *data, size_t size, int64_t count)
{
    int64_t samples = data && size ? ph_min(count, MOST_SAMPLES) : 0;
    add(sum, (uint64_t)count);
    for (int64_t i = 0; i < samples; i++)
        add(sum, bits_at(data, size, count > MOST_SAMPLES ? i * count / MOST_SAMPLES : i));
}

static void add_tensor(uint64_t *sum, const ph_tensor *tensor)
{
    const size_t size = phasor_type_size(tensor->type);
    add_values(sum, tensor->data, size,
               size ? (int64_t)(ph_stored_bytes(tensor) / size) : ph_shape_count(&tensor->shape));
}

static void add_graph(uint64_t *sum, const ph_graph *graph);

static void add_attribute(uint64_t *sum, const ph_attribute *attribute)
{
    if (attribute->reference)
        return;
    if (attribute->kind == PH_ATTRIBUTE_FLOAT)
        add_values(sum, &attribute->f, sizeof attribute->f, 1);
    else if (attribute->kind == PH_ATTRIBUTE_INT)
        add_values(sum, &attribute->i, sizeof attribute->i, 1);
    else if (attribute->kind == PH_ATTRIBUTE_FLOATS)
        add_values(sum, attribute->floats, sizeof(float), (int64_t)attribute->count);
    else if (attribute->kind == PH_ATTRIBUTE_INTS)
        add_values(sum, attribute->ints, sizeof(int64_t), (int64_t)attribute->count);
    else if (attribute->kind == PH_ATTRIBUTE_TENSOR && attribute->tensor)
        add_tensor(sum, attribute->tensor);
    else if (attribute->kind == PH_ATTRIBUTE_GRAPH && attribute->graph)
        add_graph(sum, attribute->graph);
}

static void add_graph(uint64_t *sum, const ph_graph *graph)
{
    for (size_t i = 0; i < graph->initializers.count; i++)
        add_tensor(sum, &graph->initializers.items[i].tensor);
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const ph_node *node = &graph->nodes.items[i];
        add_values(sum, node->op_type, 1, (int64_t)strlen(node->op_type));
        for (int a = 0; a < node->attribute_count; a++)
            add_attribute(sum, &node->attributes[a]);
    }
}

uint64_t ph_fingerprint(const ph_document *document)
{
    uint64_t sum = 1;
    add_graph(&sum, &document->graph);
    for (size_t i = 0; i < document->functions.count; i++)
        add_graph(&sum, &document->functions.items[i].body);
    return sum;
}
