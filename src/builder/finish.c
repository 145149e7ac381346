/* A builder becomes ONNX bytes, and a model is loaded from those: what runs is what is saved. */
#include "base/system.h"
#include "builder/builder.h"
#include "link/link.h"
#include "onnx/write.h"
#include "ops/ops.h"

typedef struct product {
    phasor_builder *builder;
    bool for_others; /* it must pass ONNX's checker */
    const void *bytes;
    size_t size;
} product;

static ph_name *names_of(ph_region *region, phasor_value *const *values, size_t count)
{
    ph_name *names = PH_NEW_ARRAY(region, ph_name, count);
    for (size_t i = 0; i < count; i++)
        names[i] = (ph_name){values[i] ? values[i]->name : "", PH_NO_VALUE};
    return names;
}

static void assemble_graph(phasor_builder *builder)
{
    ph_region *region = &builder->shop->product;
    ph_graph *graph = &builder->graph;
    graph->nodes.items = PH_NEW_ARRAY(region, ph_node, builder->nodes.count);
    graph->nodes.count = graph->nodes.capacity = builder->nodes.count;
    for (size_t i = 0; i < builder->nodes.count; i++) {
        const ph_built_node *node = builder->nodes.items[i];
        graph->nodes.items[i] =
            (ph_node){.name = "",
                      .op_type = node->op->name,
                      .domain = node->op->domain ? node->op->domain : "",
                      .opset = node->op->domain ? PH_NEWEST_PHASOR_OPSET : builder->shop->opset,
                      .inputs = names_of(region, node->inputs, node->input_count),
                      .outputs = names_of(region, node->outputs.items, node->outputs.count),
                      .attributes = node->attributes.items,
                      .input_count = (int)node->input_count,
                      .output_count = (int)node->outputs.count,
                      .attribute_count = (int)node->attributes.count};
        for (size_t a = 0; a < node->attributes.count; a++)
            if (node->attributes.items[a].kind == PH_ATTRIBUTE_GRAPH)
                assemble_graph((phasor_builder *)node->attributes.items[a].graph);
    }
}

/* The oldest that has the opset, from 8 on, so that older runtimes take the file. */
static int64_t ir_version_for(int opset)
{
    static const int first_opsets[] = {19, 21, 23, 24, 25, 28};
    int64_t version = 8;
    for (size_t i = 0; i < PH_COUNT(first_opsets); i++)
        version += opset >= first_opsets[i];
    return version;
}

static ph_document assemble_document(phasor_builder *builder)
{
    ph_workshop *shop = builder->shop;
    ph_region *region = &shop->product;
    assemble_graph(builder);
    ph_document document = {.ir_version = ir_version_for(shop->opset),
                            .producer_name = "phasor",
                            .producer_version = phasor_version(),
                            .version = INT64_MAX,
                            .graph = builder->graph};
    PH_APPEND(region, document.opsets, (ph_opset){"", shop->opset});
    if (shop->uses_phasor_domain)
        PH_APPEND(region, document.opsets, (ph_opset){PH_PHASOR_DOMAIN, PH_NEWEST_PHASOR_OPSET});
    for (size_t i = 0; i < shop->metadata.count; i++)
        PH_APPEND(region, document.metadata, shop->metadata.items[i]);
    return document;
}

static void expect_declared(phasor_builder *builder, const char *role, const ph_port *ports,
                            size_t count)
{
    for (size_t i = 0; i < count; i++) {
        const phasor_port *port = &ports[i].declared;
        PH_EXPECT(builder, port->type != PHASOR_UNDEFINED && (port->rank >= 0 || port->is_sequence),
                  "%s '%s' needs a type and a shape, if the model is to be saved", role,
                  port->name);
    }
}

static void check_for_others(phasor_builder *builder, ph_document document)
{
    const ph_graph *graph = &document.graph;
    expect_declared(builder, "input", graph->inputs.items, graph->inputs.count);
    expect_declared(builder, "output", graph->outputs.items, graph->outputs.count);
    ph_program program;
    ph_link(&builder->shop->product, &document, ph_operators(), NULL, &program);
    if (document.unsupported.count)
        ph_throwf(&builder->shop->trap, PHASOR_UNSUPPORTED, "unsupported: %s",
                  document.unsupported.items[0]);
}

static void make_bytes(void *argument)
{
    product *p = argument;
    PH_EXPECT(p->builder, !p->builder->parent, "a subgraph is not a model by itself");
    ph_document document = assemble_document(p->builder);
    if (p->for_others)
        check_for_others(p->builder, document);
    p->bytes = ph_onnx_write(&p->builder->shop->product, &document, &p->size);
}

static phasor_status *finish(product *p)
{
    if (!p->builder)
        return ph_error(PHASOR_OUT_OF_MEMORY, "there is no builder: memory ran out, or it failed");
    ph_workshop *shop = p->builder->shop;
    const phasor_status *failure = shop->trap.status;
    if (failure)
        return ph_error(phasor_status_code(failure), "%s", phasor_status_message(failure));
    ph_region_release(&shop->product);
    return ph_catch(&shop->trap, make_bytes, p);
}

phasor_status *phasor_builder_load(phasor_builder *builder, const phasor_options *options,
                                   phasor_model **model)
{
    if (model)
        *model = NULL;
    product p = {.builder = builder};
    PH_TRY(finish(&p));
    return phasor_model_load_bytes(p.bytes, p.size, options, model);
}

phasor_status *phasor_builder_bytes(phasor_builder *builder, const void **bytes, size_t *size)
{
    if (!bytes || !size)
        return ph_error(PHASOR_INVALID_ARGUMENT, "there is no place for the bytes or their size");
    product p = {.builder = builder, .for_others = true};
    phasor_status *status = finish(&p);
    *bytes = p.bytes;
    *size = status ? 0 : p.size;
    return status;
}

phasor_status *phasor_builder_save(phasor_builder *builder, const char *path)
{
    if (!path)
        return ph_error(PHASOR_INVALID_ARGUMENT, "the path is NULL");
    product p = {.builder = builder, .for_others = true};
    PH_TRY(finish(&p));
    return ph_replace_file(path, p.bytes, p.size);
}
