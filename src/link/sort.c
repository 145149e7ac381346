#include "link/linker.h"

static size_t read_count(const ph_draft_node *node)
{
    return (size_t)node->node.input_count + node->captures.count;
}

/* Its inputs, then what its subgraphs capture. NULL for an omitted input. */
static ph_symbol *read_at(const ph_linker *linker, const ph_draft_node *node, size_t index)
{
    size_t inputs = (size_t)node->node.input_count;
    return index < inputs ? ph_symbol_of(linker, node->node.inputs[index].id)
                          : node->captures.items[index - inputs];
}

/* The next node that must come before this one and is not yet placed, or NULL. */
static ph_draft_node *next_producer(ph_linker *linker, const ph_draft *draft, ph_draft_node *node)
{
    while (node->sorted_reads < read_count(node)) {
        const ph_symbol *symbol = read_at(linker, node, node->sorted_reads++);
        if (!symbol || symbol->home != draft || !symbol->producer)
            continue;
        if (symbol->producer->state == PH_SORTING)
            ph_reject_node(linker->trap, &node->node,
                           "the graph has a cycle: its input '%s' depends on its own output",
                           symbol->name.text);
        if (symbol->producer->state == PH_UNSORTED)
            return symbol->producer;
    }
    return NULL;
}

/* Depth first, so that nodes already in order stay so. The `waiting` links are the stack. */
static ph_draft_node **sort_nodes(ph_linker *linker, const ph_draft *draft)
{
    ph_draft_node **order = PH_NEW_ARRAY(&linker->scratch, ph_draft_node *, draft->nodes.count);
    size_t placed = 0;
    for (size_t i = 0; i < draft->nodes.count; i++) {
        ph_draft_node *node = draft->nodes.items[i];
        while (node && node->state != PH_SORTED) {
            node->state = PH_SORTING;
            ph_draft_node *producer = next_producer(linker, draft, node);
            if (producer) {
                producer->waiting = node;
                node = producer;
            } else {
                node->state = PH_SORTED;
                order[placed++] = node;
                node = node->waiting;
            }
        }
    }
    return order;
}

static void need(ph_linker *linker, const ph_draft *draft, ph_symbol *symbol, ph_symbols *captures)
{
    if (!symbol)
        return;
    if (symbol->home == draft) {
        symbol->needed = true;
    } else if (symbol->captured_by != captures) {
        symbol->captured_by = captures;
        PH_APPEND(&linker->scratch, *captures, symbol);
    }
}

static bool is_needed(const ph_linker *linker, const ph_node *node)
{
    for (int i = 0; i < node->output_count; i++) {
        const ph_symbol *symbol = ph_symbol_of(linker, node->outputs[i].id);
        if (symbol && symbol->needed)
            return true;
    }
    return false;
}

static void keep_needed_nodes(ph_linker *linker, const ph_draft *draft, ph_graph *graph,
                              ph_symbols *captures)
{
    ph_draft_node **order = sort_nodes(linker, draft);
    for (size_t i = draft->nodes.count; i-- > 0;) {
        if (!is_needed(linker, &order[i]->node)) {
            order[i] = NULL;
            continue;
        }
        graph->nodes.capacity++;
        for (size_t k = 0; k < read_count(order[i]); k++)
            need(linker, draft, read_at(linker, order[i], k), captures);
    }
    graph->nodes.items = PH_NEW_ARRAY(linker->region, ph_node, graph->nodes.capacity);
    for (size_t i = 0; i < draft->nodes.count; i++)
        if (order[i])
            graph->nodes.items[graph->nodes.count++] = order[i]->node;
}

static void keep_needed_constants(ph_linker *linker, const ph_draft *draft, ph_graph *graph)
{
    for (size_t i = 0; i < draft->constants.count; i++)
        graph->initializers.capacity += draft->constants.items[i]->needed;
    graph->initializers.items =
        PH_NEW_ARRAY(linker->region, ph_initializer, graph->initializers.capacity);
    for (size_t i = 0; i < draft->constants.count; i++) {
        const ph_symbol *symbol = draft->constants.items[i];
        if (!symbol->needed)
            continue;
        ph_check_initializer(linker, symbol);
        graph->initializers.items[graph->initializers.count++] =
            (ph_initializer){symbol->name, *symbol->constant};
    }
}

void ph_finish_graph(ph_linker *linker, ph_draft *draft, ph_graph *graph, ph_symbols *captures)
{
    for (size_t i = 0; i < graph->outputs.count; i++)
        need(linker, draft, ph_symbol_of(linker, graph->outputs.items[i].id), captures);
    keep_needed_nodes(linker, draft, graph, captures);
    keep_needed_constants(linker, draft, graph);
}
