/* Builders, names and constants. */
#include "builder/builder.h"

#include <string.h>

enum { OLDEST_OPSET = 7 };

typedef struct main_builder {
    phasor_builder builder;
    ph_workshop shop;
} main_builder;

static void start(phasor_builder *builder, const char *name)
{
    PH_BUILDING(builder, );
    int opset = builder->shop->opset;
    PH_EXPECT(builder, opset >= OLDEST_OPSET && opset <= PH_NEWEST_OPSET,
              "the opset is %d, but must be from %d to %d", opset, OLDEST_OPSET, PH_NEWEST_OPSET);
    PH_EXPECT(builder, name && *name, "the graph needs a name");
    builder->graph.name = ph_region_string(&builder->shop->region, name);
}

phasor_builder *phasor_builder_create(const char *name, int opset)
{
    ph_heap heap;
    ph_heap_init(&heap, NULL, 0);
    main_builder *whole = ph_alloc_zeroed(&heap, sizeof *whole);
    if (!whole)
        return NULL;
    ph_workshop *shop = &whole->shop;
    memcpy(&shop->heap, &heap, sizeof heap);
    shop->region = shop->product = (ph_region){.heap = &shop->heap, .trap = &shop->trap};
    shop->opset = opset;
    whole->builder.shop = shop;
    start(&whole->builder, name);
    return &whole->builder;
}

void phasor_builder_free(phasor_builder *builder)
{
    if (!builder || builder->parent)
        return;
    ph_workshop *shop = builder->shop;
    phasor_status_free(shop->trap.status);
    ph_region_release(&shop->product);
    ph_region_release(&shop->region);
    ph_free(&shop->heap, builder);
}

phasor_value *ph_builder_fail(phasor_builder *builder, const char *format, ...)
{
    if (!builder || builder->shop->trap.status)
        return NULL;
    va_list arguments;
    va_start(arguments, format);
    builder->shop->trap.status = ph_verror(PHASOR_INVALID_ARGUMENT, format, arguments);
    va_end(arguments);
    return NULL;
}

static void set_metadata(ph_workshop *shop, const char *key, const char *value)
{
    phasor_metadata entry = {ph_region_string(&shop->region, key),
                             ph_region_string(&shop->region, value)};
    for (size_t i = 0; i < shop->metadata.count; i++) {
        if (strcmp(shop->metadata.items[i].key, key) == 0) {
            shop->metadata.items[i] = entry;
            return;
        }
    }
    PH_APPEND(&shop->region, shop->metadata, entry);
}

void phasor_builder_metadata(phasor_builder *builder, const char *key, const char *value)
{
    PH_BUILDING(builder, );
    PH_EXPECT(builder, key && value, "metadata needs a key and a value");
    set_metadata(builder->shop, key, value);
}

phasor_builder *phasor_add_subgraph(phasor_builder *builder)
{
    PH_BUILDING(builder, NULL);
    PH_EXPECT(builder, builder->depth < PH_MAX_GRAPH_DEPTH,
              "graphs are nested deeper than the limit of %d", PH_MAX_GRAPH_DEPTH);
    phasor_builder *subgraph = PH_NEW(&builder->shop->region, phasor_builder);
    *subgraph = (phasor_builder){.graph.name = ph_invent_name(builder, "subgraph"),
                                 .shop = builder->shop,
                                 .parent = builder,
                                 .depth = builder->depth + 1};
    return subgraph;
}

/* ---- Names ---- */

const char *ph_claim_name(phasor_builder *builder, const char *name)
{
    ph_workshop *shop = builder->shop;
    ph_hash key = ph_name_key(name);
    PH_EXPECT(builder, !ph_table_get(&shop->names, key), "the name '%s' is taken", name);
    char *copy = ph_region_string(&shop->region, name);
    ph_table_put(&shop->names, &shop->region, key, copy);
    return copy;
}

const char *ph_invent_name(phasor_builder *builder, const char *stem)
{
    ph_workshop *shop = builder->shop;
    for (size_t number = shop->names.count;; number++) {
        const char *name = ph_region_format(&shop->region, "%s#%zu", stem, number);
        if (!ph_table_get(&shop->names, ph_name_key(name)))
            return ph_claim_name(builder, name);
    }
}

phasor_value *ph_new_value(phasor_builder *builder, const char *name, ph_built_node *node)
{
    PH_EXPECT(builder, !builder->is_attached,
              "'%s' cannot be added to a subgraph that is already a node's attribute", name);
    phasor_value value = {.builder = builder, .node = node, .name = name};
    return ph_region_copy(&builder->shop->region, &value, sizeof value);
}

/* ---- Constants ---- */

ph_tensor ph_copy_tensor(phasor_builder *builder, const phasor_tensor *tensor)
{
    PH_EXPECT(builder, tensor && (tensor->shape || !tensor->rank), "a tensor or its shape is NULL");
    PH_EXPECT(builder, ph_type_in(tensor->type, PH_ANY_TYPE),
              "a tensor has the unsupported type %s", phasor_type_name(tensor->type));
    PH_EXPECT(builder, tensor->rank <= PH_MAX_RANK, "a tensor has rank %zu, above the limit of %d",
              tensor->rank, PH_MAX_RANK);
    ph_shape shape = {.rank = (int)tensor->rank};
    for (int i = 0; i < shape.rank; i++)
        shape.dims[i] = tensor->shape[i];
    PH_EXPECT(builder, ph_shape_valid(&shape), "a tensor has the invalid shape %s",
              ph_shape_text(&shape).text);
    size_t size = (size_t)ph_shape_count(&shape) * phasor_type_size(tensor->type);
    PH_EXPECT(builder, tensor->data || !size, "a tensor of shape %s has no data",
              ph_shape_text(&shape).text);
    return (ph_tensor){tensor->type, shape,
                       ph_region_copy(&builder->shop->region, tensor->data, size)};
}

static phasor_value *new_constant(phasor_builder *builder, const phasor_tensor *tensor)
{
    ph_tensor copy = ph_copy_tensor(builder, tensor);
    phasor_value *value = ph_new_value(builder, ph_invent_name(builder, "constant"), NULL);
    PH_APPEND(&builder->shop->region, builder->graph.initializers,
              (ph_initializer){{value->name, PH_NO_VALUE}, copy});
    return value;
}

phasor_value *phasor_add_constant(phasor_builder *builder, const phasor_tensor *tensor)
{
    PH_BUILDING(builder, NULL);
    return new_constant(builder, tensor);
}

phasor_value *phasor_add_scalar(phasor_builder *builder, phasor_type type, double value)
{
    _Alignas(double) char element[sizeof(double)] = {0};
    if (phasor_type_size(type))
        ph_store_double(type, element, 0, value);
    return phasor_add_constant(builder, &(phasor_tensor){.type = type, .data = element});
}

phasor_value *phasor_add_ints(phasor_builder *builder, const int64_t *values, size_t count)
{
    return phasor_add_constant(
        builder, &(phasor_tensor){PHASOR_INT64, 1, (int64_t[]){(int64_t)count}, values});
}
