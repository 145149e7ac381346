#include <stdlib.h>
#include <string.h>

#include "link/linker.h"

void ph_enter_graph(ph_linker *linker)
{
    if (linker->graph_depth++ > PH_MAX_GRAPH_DEPTH)
        ph_throwf(linker->trap, PHASOR_LIMIT_EXCEEDED,
                  "graphs are nested deeper than the limit of %d", PH_MAX_GRAPH_DEPTH);
}

void ph_enter_call(ph_linker *linker)
{
    if (++linker->call_depth > PH_MAX_CALL_DEPTH)
        ph_throwf(linker->trap, PHASOR_LIMIT_EXCEEDED,
                  "function calls are nested deeper than the limit of %d", PH_MAX_CALL_DEPTH);
}

void ph_charge_inlining(ph_linker *linker, size_t size)
{
    linker->inlined_size = ph_saturated_size(ph_size_add(linker->inlined_size, size));
    if (linker->inlined_size > PH_MAX_INLINED_SIZE)
        ph_throwf(linker->trap, PHASOR_LIMIT_EXCEEDED,
                  "the model's functions expand past the limit of %d nodes and operands",
                  PH_MAX_INLINED_SIZE);
}

static ph_hash function_key(const char *domain, const char *name, const char *overload)
{
    ph_hash key = ph_name_key(name);
    key = ph_hash_string(key, domain);
    return overload && *overload ? ph_hash_string(key, overload) : key;
}

ph_callee *ph_find_callee(ph_linker *linker, const ph_node *node)
{
    ph_hash name = function_key(node->domain, node->op_type, node->overload);
    ph_hash key = ph_hash_pair(name, (uint64_t)node->opset, 0);
    ph_callee *callee = ph_table_get(&linker->callees, key);
    if (callee)
        return callee;
    callee = PH_NEW(&linker->scratch, ph_callee);
    callee->use = (phasor_operator_use){node->domain, node->op_type, node->opset, 0, true};
    /* A function under the name of one of our operators is a fallback for other runtimes. */
    if (!node->overload || !*node->overload)
        callee->op = ph_find_operator(linker->registry, node->domain, node->op_type);
    if (!callee->op || node->opset < callee->op->since)
        callee->function = ph_table_get(&linker->functions, name);
    ph_table_put(&linker->callees, &linker->scratch, key, callee);
    return callee;
}

static size_t count_graph(ph_linker *linker, const ph_graph *graph);

static size_t count_function(ph_linker *linker, ph_known_function *function)
{
    if (function->state == PH_COUNTING)
        ph_throwf(linker->trap, PHASOR_INVALID_MODEL,
                  "function '%s' is recursive: it calls itself, directly or through others",
                  function->definition->name);
    if (function->state == PH_UNCOUNTED) {
        function->state = PH_COUNTING;
        ph_enter_call(linker);
        function->size = count_graph(linker, &function->definition->body);
        linker->call_depth--;
        function->state = PH_COUNTED;
    }
    return function->size;
}

/* Returns the size of the graph with its calls inlined. */
static size_t count_graph(ph_linker *linker, const ph_graph *graph)
{
    size_t size = 0;
    for (size_t i = 0; i < graph->nodes.count; i++) {
        const ph_node *node = &graph->nodes.items[i];
        ph_callee *callee = ph_find_callee(linker, node);
        if (callee->use.count++ == 0)
            PH_APPEND(&linker->scratch, linker->callees_used, callee);
        size_t inlined = callee->function ? count_function(linker, callee->function) : 0;
        if (linker->call_depth == 0)
            ph_charge_inlining(linker, inlined);
        size = ph_saturated_size(ph_size_add(size, ph_size_add(inlined, ph_node_size(node))));
        for (int a = 0; a < node->attribute_count; a++) {
            const ph_attribute *attribute = &node->attributes[a];
            if (attribute->kind != PH_ATTRIBUTE_GRAPH || attribute->reference)
                continue;
            ph_enter_graph(linker);
            size = ph_saturated_size(ph_size_add(size, count_graph(linker, attribute->graph)));
            linker->graph_depth--;
        }
    }
    return size;
}

void ph_count_operator_uses(ph_linker *linker)
{
    const ph_document *document = linker->document;
    for (size_t i = 0; i < document->functions.count; i++) {
        const ph_function *definition = &document->functions.items[i];
        ph_hash key = function_key(definition->domain, definition->name, definition->overload);
        if (ph_table_get(&linker->functions, key))
            ph_throwf(linker->trap, PHASOR_INVALID_MODEL, "function '%s' is defined twice",
                      definition->name);
        ph_known_function *function = PH_NEW(&linker->scratch, ph_known_function);
        function->definition = definition;
        ph_table_put(&linker->functions, &linker->scratch, key, function);
    }
    (void)count_graph(linker, &document->graph);
    /* That was a forecast, to refuse before spending memory. Flattening counts for itself. */
    linker->inlined_size = 0;
}

static int compare_uses(const void *first, const void *second)
{
    const phasor_operator_use *a = first, *b = second;
    int order = strcmp(a->domain, b->domain);
    if (!order)
        order = strcmp(a->name, b->name);
    return order ? order : (a->opset > b->opset) - (a->opset < b->opset);
}

void ph_report_operator_uses(ph_linker *linker, ph_program *program)
{
    for (size_t i = 0; i < linker->callees_used.count; i++) {
        phasor_operator_use use = linker->callees_used.items[i]->use;
        PH_APPEND(linker->region, program->operators, use);
        program->node_count += use.count;
    }
    if (program->operators.count)
        qsort(program->operators.items, program->operators.count, sizeof(phasor_operator_use),
              compare_uses);
}
