/* Loading a model. The only place that wires operators to providers. */
#include "config.h"

#include "session/model.h"

#include "base/subset.h"
#include "base/system.h"
#include <string.h>

#include "graph/fingerprint.h"
#include "onnx/read.h"
#include "ops/ops.h"
#include "plan/rewrite/rewrite.h"
#include "providers/cpu/cpu.h"
#include "session/device.h"

const char *phasor_version(void)
{
    return PACKAGE_VERSION;
}

static phasor_status *read_options(const phasor_options *given, phasor_options *options)
{
    const unsigned known_flags =
        PHASOR_NO_OPTIMIZE | PHASOR_KEEP_DENORMALS | PHASOR_NO_OPENBLAS | PHASOR_INSPECT_ONLY;
    const size_t first_size = offsetof(phasor_options, cache_dir) + sizeof(void *);
    *options = (phasor_options)PHASOR_OPTIONS_INIT;
    if (!given)
        return NULL;
    if (given->size < first_size)
        return ph_error(PHASOR_INVALID_ARGUMENT, "options must start from PHASOR_OPTIONS_INIT");
    memcpy(options, given, given->size < sizeof *options ? given->size : sizeof *options);
    bool is_newer = options->flags & ~known_flags;
    for (size_t i = sizeof *options; i < given->size; i++)
        is_newer |= ((const char *)given)[i] != 0;
    if (is_newer)
        return ph_error(PHASOR_UNSUPPORTED, "an option is set that Phasor %s does not have",
                        phasor_version());
    if (options->allocator && (!options->allocator->allocate || !options->allocator->release))
        return ph_error(PHASOR_INVALID_ARGUMENT, "the allocator needs both of its functions");
    /* OpenBLAS maps buffers of its own, which nothing here could count. */
    if (options->allocator || options->max_memory)
        options->flags |= PHASOR_NO_OPENBLAS;
    return NULL;
}

/* NOLINTNEXTLINE(misc-no-recursion): the loader limits how deep graphs nest */
static uint64_t weight_bytes(const ph_graph *graph)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < graph->initializers.count; i++)
        bytes += ph_stored_bytes(&graph->initializers.items[i].tensor);
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const ph_node *node = &graph->nodes.items[i];
        for (int a = 0; a < node->attribute_count; a++)
            if (node->attributes[a].kind == PH_ATTRIBUTE_GRAPH && node->attributes[a].graph)
                bytes += weight_bytes(node->attributes[a].graph);
    }
    return bytes;
}

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

static void describe(phasor_model *model)
{
    const ph_document *document = model->document;
    const ph_graph *graph = model->program.graph;
    for (size_t i = 0; i < graph->inputs.count; i++) {
        const ph_port *port = &graph->inputs.items[i];
        bool has_default = port->id != PH_NO_VALUE && model->program.values[port->id].overridable;
        ph_port_list *list = has_default ? &model->optional_inputs : &model->required_inputs;
        PH_APPEND(&model->region, *list, port);
    }
    const char *name = or_empty(document->producer_name),
               *version = or_empty(document->producer_version);
    model->info = (phasor_model_info){
        .ir_version = document->ir_version,
        .producer = ph_region_format(&model->region, "%s%s%s", name, *version ? " " : "", version),
        .isa = ph_processor_name(&model->planner.processor),
        .node_count = model->program.node_count,
        .weight_bytes = weight_bytes(graph),
        .metadata = document->metadata.items,
        .metadata_count = document->metadata.count,
        .warnings = document->warnings.items,
        .warning_count = document->warnings.count,
        .unsupported = document->unsupported.items,
        .unsupported_count = document->unsupported.count,
        .producer_name = name,
        .domain = or_empty(document->domain),
        .description = or_empty(document->description),
        .graph_name = or_empty(document->graph.name),
        .graph_description = or_empty(document->graph_description),
        .version = document->version,
    };
}

phasor_status *ph_model_refusal(const phasor_model *model)
{
    const phasor_model_info *info = &model->info;
    if (info->unsupported_count == 0)
        return NULL;
    size_t size = 0;
    for (size_t i = 0; i < info->unsupported_count; i++)
        size += strlen(info->unsupported[i]) + 2;
    ph_heap *heap = model->planner.heap;
    char *list = ph_alloc(heap, size), *end = list;
    if (!list)
        return ph_out_of_memory(heap, size);
    for (size_t i = 0; i < info->unsupported_count; i++)
        end = ph_append_text(ph_append_text(end, i ? "; " : ""), info->unsupported[i]);
    phasor_status *status =
        ph_error(PHASOR_UNSUPPORTED, "not supported: %s" PH_NOT_IN_SUBSET, list);
    ph_free(heap, list);
    return status;
}

typedef struct loading {
    phasor_model *model;
    const phasor_options *options;
    ph_document_fn *read;
    const void *source;
} loading;

static int thread_count(const phasor_options *options)
{
    enum { MEMORY_FOR_EACH = 32 << 20 }; /* so that their scratch is a small part of a limit */
    if (options->threads != PHASOR_ALL_CORES)
        return options->threads;
    const int64_t most =
        options->max_memory ? (int64_t)(options->max_memory / MEMORY_FOR_EACH) : PH_MAX_THREADS;
    return (int)ph_min((int64_t)ph_core_limit(), ph_min(most, PH_MAX_THREADS));
}

static void load(void *argument)
{
    const loading *work = argument;
    const phasor_options *options = work->options;
    phasor_model *model = work->model;
    ph_region *region = &model->region;
    ph_throw_if(region->trap, ph_processor_choose(options->isa, &model->planner.processor));
    ph_throw_if(region->trap,
                ph_rewrites_named(options->disabled_rewrites, &model->planner.disabled_rewrites));
    model->planner.device = ph_open_device(region, options);
    model->document = work->read(region, options, work->source);
    model->fingerprint = ph_fingerprint(model->document);
    model->own_output_count = model->document->graph.outputs.count;
    ph_link(region, model->document, ph_operators(), options->extra_outputs, &model->program);
    describe(model);
    for (size_t i = 0; options->warn && i < model->info.warning_count; i++)
        options->warn(options->warn_context, model->info.warnings[i]);
    if (model->info.unsupported_count && options->flags & PHASOR_INSPECT_ONLY)
        return;
    ph_throw_if(region->trap, ph_model_refusal(model));
    model->planner.weight_bytes = model->info.weight_bytes;
    ph_planner_init(&model->planner, region, &model->program);
    ph_throw_if(region->trap,
                ph_pool_create(&model->heap, thread_count(options), &model->planner.pool));
    model->streams_alone = options->threads == PHASOR_ALL_CORES;
}

phasor_status *ph_model_create(ph_document_fn *read, const void *source,
                               const phasor_options *options, phasor_model **model)
{
    if (!model)
        return ph_error(PHASOR_INVALID_ARGUMENT, "the place for the model is NULL");
    *model = NULL;
    phasor_options settings;
    PH_TRY(read_options(options, &settings));
    ph_heap heap;
    ph_heap_init(&heap, settings.allocator, settings.max_memory);
    phasor_model *made = ph_alloc_zeroed(&heap, sizeof *made);
    if (!made)
        return ph_out_of_memory(&heap, sizeof *made);

    ph_trap trap = {0};
    ph_heap_init(&made->heap, &heap.hooks, heap.limit);
    atomic_init(&made->heap.used, atomic_load(&heap.used));
    atomic_init(&made->holders, 1);
    made->region = (ph_region){.heap = &made->heap, .trap = &trap};
    made->seed = settings.seed;
    made->planner.provider = ph_cpu_provider();
    made->planner.flags = settings.flags;
    made->planner.heap = &made->heap;
    phasor_status *status = ph_catch(&trap, load, &(loading){made, &settings, read, source});
    made->region.trap = NULL;
    if (status)
        phasor_model_free(made);
    else
        *model = made;
    return status;
}

static ph_document *read_file(ph_region *region, const phasor_options *options, const void *path)
{
    (void)options;
    if (!path)
        ph_throwf(region->trap, PHASOR_INVALID_ARGUMENT, "the model's path is NULL");
    return ph_onnx_read_file(region, path);
}

phasor_status *phasor_model_load(const char *path, const phasor_options *options,
                                 phasor_model **model)
{
    phasor_status *status = ph_model_create(read_file, path, options, model);
    return path ? ph_error_prefix(status, "%s", path) : status;
}

typedef struct byte_range {
    const void *bytes;
    size_t size;
} byte_range;

static ph_document *read_bytes(ph_region *region, const phasor_options *options, const void *source)
{
    const byte_range *range = source;
    if (!range->bytes && range->size)
        ph_throwf(region->trap, PHASOR_INVALID_ARGUMENT, "the model's bytes are NULL");
    return ph_onnx_read_bytes(region, range->bytes, range->size, options->external_data_dir);
}

phasor_status *phasor_model_load_bytes(const void *bytes, size_t size,
                                       const phasor_options *options, phasor_model **model)
{
    return ph_model_create(read_bytes, &(byte_range){bytes, size}, options, model);
}

void phasor_model_free(phasor_model *model)
{
    if (!model || atomic_fetch_sub(&model->holders, 1) > 1)
        return;
    ph_pool_free(model->planner.pool);
    ph_planner_release(&model->planner);
    ph_region_release(&model->region);
    ph_free(&model->heap, model);
}
