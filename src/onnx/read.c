#include "onnx/read.h"

#include <inttypes.h>
#include <string.h>

#include "onnx/outline.h"
#include "onnx/reader.h"

enum {
    NEWEST_IR_VERSION = 14,
    /* protobuf-c may take this much, and so many times the outline's size. */
    TREE_BASE_BYTES = 64 << 20,
    TREE_GROWTH = 16
};

typedef struct job {
    ph_reader reader;
    ph_block outline;
    size_t tree_budget;
} job;

/* May throw through protobuf-c, which holds nothing but this memory. */
static void *allocate_tree(void *context, size_t size)
{
    job *j = context;
    if (ph_size_add(j->reader.scratch.grown, size) > j->tree_budget)
        ph_throwf(j->reader.region->trap, PHASOR_LIMIT_EXCEEDED,
                  "the model's structure passes the limit of %zu bytes for a file of its size",
                  j->tree_budget);
    return ph_region_alloc(&j->reader.scratch, size);
}

static void keep_until_the_end(void *context, void *memory)
{
    (void)context;
    (void)memory;
}

static const PhasorOnnx__ModelProto *parse(job *j)
{
    ph_region *region = j->reader.region;
    size_t size = ph_outline_model(&j->reader.source, &j->outline);
    j->tree_budget = TREE_BASE_BYTES + TREE_GROWTH * size;
    ProtobufCAllocator allocator = {allocate_tree, keep_until_the_end, j};
    const PhasorOnnx__ModelProto *model =
        size ? phasor_onnx__model_proto__unpack(&allocator, size, j->outline.data) : NULL;
    ph_block_release(&j->outline, region->heap);
    if (size && !model)
        ph_throwf(region->trap, PHASOR_INVALID_MODEL,
                  "the model is damaged: a field cannot be decoded");
    if (!model || !model->graph)
        ph_throwf(region->trap, PHASOR_INVALID_MODEL, "%s: it has no graph",
                  model && model->has_ir_version ? "the model is truncated or not ONNX"
                                                 : "not an ONNX model");
    return model;
}

/* Of several imports of a domain, the highest counts. */
static ph_table read_opsets(ph_reader *reader, PhasorOnnx__OperatorSetIdProto **imports,
                            size_t count)
{
    ph_table table = {0};
    for (size_t i = 0; i < count; i++) {
        ph_hash key = ph_name_key(ph_read_domain(reader, imports[i]->domain));
        const int64_t *known = ph_table_get(&table, key);
        if (!known || *known < imports[i]->version)
            ph_table_put(&table, &reader->scratch, key, &imports[i]->version);
    }
    return table;
}

static void read_header(ph_reader *reader, const PhasorOnnx__ModelProto *model)
{
    ph_region *region = reader->region;
    ph_document *document = reader->document;
    document->ir_version = model->ir_version;
    document->producer_name = ph_read_string(reader, model->producer_name);
    document->producer_version = ph_read_string(reader, model->producer_version);
    document->domain = ph_read_string(reader, model->domain);
    document->description = ph_read_string(reader, model->doc_string);
    document->graph_description = ph_read_string(reader, model->graph->doc_string);
    document->version = model->has_model_version ? model->model_version : INT64_MAX;
    if (model->ir_version > NEWEST_IR_VERSION)
        PH_APPEND(region, document->warnings,
                  ph_region_format(
                      region, "IR version %" PRId64 " is newer than %d, the last that is known",
                      model->ir_version, NEWEST_IR_VERSION));
    for (size_t i = 0; i < model->n_opset_import; i++)
        PH_APPEND(region, document->opsets,
                  (ph_opset){ph_read_domain(reader, model->opset_import[i]->domain),
                             model->opset_import[i]->version});
    for (size_t i = 0; i < model->n_metadata_props; i++)
        PH_APPEND(region, document->metadata,
                  (phasor_metadata){ph_read_string(reader, model->metadata_props[i]->key),
                                    ph_read_string(reader, model->metadata_props[i]->value)});
}

static const char *folder_of(ph_region *region, const char *path)
{
    size_t length = strlen(path);
    while (length && !strchr(PH_PATH_SEPARATORS, path[length - 1]))
        length--;
    return length ? ph_region_format(region, "%.*s", (int)length, path) : ".";
}

static void read_model(void *argument)
{
    job *j = argument;
    ph_reader *reader = &j->reader;
    if (reader->path) {
        ph_source_open(&reader->source, &reader->scratch, reader->path);
        reader->directory = folder_of(&reader->scratch, reader->path);
    }
    const PhasorOnnx__ModelProto *model = parse(j);
    ph_document *document = reader->document = PH_NEW(reader->region, ph_document);
    read_header(reader, model);
    reader->model_opsets = read_opsets(reader, model->opset_import, model->n_opset_import);
    ph_read_graph(reader, model->graph, &document->graph);
    for (size_t i = 0; i < model->n_functions; i++) {
        const PhasorOnnx__FunctionProto *proto = model->functions[i];
        reader->function_opsets = read_opsets(reader, proto->opset_import, proto->n_opset_import);
        PH_APPEND(reader->region, document->functions, ph_read_function(reader, proto));
    }
}

static ph_document *finish(job *j, ph_region *region)
{
    j->reader.region = region;
    j->reader.scratch = (ph_region){.heap = region->heap, .trap = region->trap};
    phasor_status *status = ph_catch(region->trap, read_model, j);
    ph_source_close(&j->reader.source);
    ph_source_close(&j->reader.external);
    ph_block_release(&j->outline, region->heap);
    ph_region_release(&j->reader.scratch);
    ph_throw_if(region->trap, status);
    return j->reader.document;
}

ph_document *ph_onnx_read_bytes(ph_region *region, const void *bytes, size_t size,
                                const char *directory)
{
    job j = {.reader = {.source = ph_source_of_bytes(region, bytes, size), .directory = directory}};
    return finish(&j, region);
}

ph_document *ph_onnx_read_file(ph_region *region, const char *path)
{
    job j = {.reader.path = path};
    return finish(&j, region);
}
