#include <inttypes.h>
#include <string.h>

#include "link/linker.h"

typedef struct job {
    ph_linker linker;
    const char *const *extra_outputs;
    ph_program *program;
} job;

static void find_definitions(const ph_graph *graph, ph_value_info *values)
{
    for (size_t i = 0; i < graph->initializers.count; i++) {
        const ph_initializer *initializer = &graph->initializers.items[i];
        values[initializer->name.id].initializer = &initializer->tensor;
    }
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const ph_node *node = &graph->nodes.items[i];
        for (int a = 0; a < node->attribute_count; a++)
            if (node->attributes[a].kind == PH_ATTRIBUTE_GRAPH)
                find_definitions(node->attributes[a].graph, values);
        for (int k = 0; k < node->output_count; k++)
            if (node->outputs[k].id != PH_NO_VALUE)
                values[node->outputs[k].id].producer = node;
    }
}

static void list_values(ph_linker *linker, const ph_graph *graph, ph_program *program)
{
    ph_value_info *values = PH_NEW_ARRAY(linker->region, ph_value_info, linker->symbols.count);
    for (size_t i = 0; i < linker->symbols.count; i++)
        values[i].name = linker->symbols.items[i]->name.text;
    find_definitions(graph, values);
    for (size_t i = 0; i < graph->inputs.count; i++) {
        ph_value_info *input = &values[graph->inputs.items[i].id];
        input->overridable = input->initializer != NULL;
    }
    program->values = values;
    program->value_count = (int32_t)linker->symbols.count;
}

static void warn_if_newer(ph_linker *linker, const ph_program *program, const char *domain,
                          int newest)
{
    int64_t used = 0;
    for (size_t i = 0; i < program->operators.count; i++)
        if (strcmp(program->operators.items[i].domain, domain) == 0)
            used = ph_max(used, program->operators.items[i].opset);
    if (used > newest)
        PH_APPEND(linker->region, linker->document->warnings,
                  ph_region_format(linker->region,
                                   "opset %" PRId64 " of %s is newer than %d, the last that is "
                                   "known; its operators run as they do there",
                                   used, *domain ? domain : "ai.onnx", newest));
}

static void link_document(void *argument)
{
    job *j = argument;
    ph_linker *linker = &j->linker;
    ph_graph *graph = &linker->document->graph;
    ph_count_operator_uses(linker);
    *graph = ph_link_graph(linker, graph, NULL, j->extra_outputs, NULL);
    if (graph->outputs.count == 0)
        ph_throwf(linker->trap, PHASOR_INVALID_MODEL, "the model has no outputs");
    *j->program = (ph_program){.graph = graph};
    list_values(linker, graph, j->program);
    ph_report_operator_uses(linker, j->program);
    ph_report_refusals(linker);
    ph_label_outputs(linker, j->program);
    ph_warn_of_exporter_faults(linker, j->program);
    warn_if_newer(linker, j->program, "", PH_NEWEST_OPSET);
    warn_if_newer(linker, j->program, PH_PHASOR_DOMAIN, PH_NEWEST_PHASOR_OPSET);
    warn_if_newer(linker, j->program, PH_ML_DOMAIN, PH_NEWEST_ML_OPSET);
}

void ph_link(ph_region *region, ph_document *document, ph_registry registry,
             const char *const *extra_outputs, ph_program *program)
{
    job j = {.linker = {.region = region,
                        .scratch = {.heap = region->heap, .trap = region->trap},
                        .trap = region->trap,
                        .document = document,
                        .registry = registry},
             .extra_outputs = extra_outputs,
             .program = program};
    phasor_status *status = ph_catch(region->trap, link_document, &j);
    ph_region_release(&j.linker.scratch);
    ph_throw_if(region->trap, status);
}
