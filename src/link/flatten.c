/* Every call of a function, and every expansion, gets a scope of its own and adds its nodes to the
 * caller's draft. So nothing is renamed, and no name can be captured by mistake. */
#include "link/linker.h"

/* A node with its names resolved and its references to attributes replaced. */
typedef struct ph_call {
    ph_node node;
    const ph_scope **origins; /* for each attribute, where the names in its graph mean something */
    const ph_function *function;
} ph_call;

static void flatten(ph_linker *linker, const ph_graph *source, ph_scope *scope);

/* ---- Resolving a node ---- */

static ph_name *resolve_names(ph_linker *linker, const ph_scope *scope, const ph_node *node,
                              const ph_name *names, int count, ph_region *region)
{
    ph_name *resolved = PH_NEW_ARRAY(region, ph_name, (size_t)count);
    for (int i = 0; i < count; i++) {
        const ph_symbol *symbol = *names[i].text ? ph_lookup(linker, scope, names[i].text) : NULL;
        if (*names[i].text && !symbol)
            ph_reject_node(linker->trap, node,
                           "input '%s' is undefined: no node, input or initializer has that name",
                           names[i].text);
        resolved[i] = symbol ? symbol->name : (ph_name){"", PH_NO_VALUE};
    }
    return resolved;
}

/* The caller's attribute, else the function's default, else NULL. */
static const ph_attribute *follow_reference(const ph_call *call, const char *name,
                                            const ph_scope **origin)
{
    const ph_attribute *given = ph_node_attribute(&call->node, name);
    if (given) {
        *origin = call->origins[given - call->node.attributes];
        return given;
    }
    const ph_node defaults = {.attributes = call->function->defaults,
                              .attribute_count = call->function->default_count};
    given = ph_node_attribute(&defaults, name);
    return given && !given->reference ? given : NULL;
}

static void resolve_attributes(ph_linker *linker, const ph_scope *scope, const ph_node *source,
                               ph_call *out, ph_region *region)
{
    size_t count = (size_t)source->attribute_count;
    out->node.attributes = PH_NEW_ARRAY(region, ph_attribute, count);
    out->node.attribute_count = 0;
    out->origins = PH_NEW_ARRAY(&linker->scratch, const ph_scope *, count);
    for (size_t i = 0; i < count; i++) {
        const ph_attribute *written = &source->attributes[i], *value = written;
        const ph_scope *origin = scope;
        if (written->reference && !scope->call)
            ph_reject_node(linker->trap, source, "attribute '%s' refers to '%s' outside a function",
                           written->name, written->reference);
        if (written->reference)
            value = follow_reference(scope->call, written->reference, &origin);
        if (!value)
            continue;
        int at = out->node.attribute_count++;
        out->node.attributes[at] = *value;
        out->node.attributes[at].name = written->name;
        out->origins[at] = origin;
    }
}

static ph_call resolve_node(ph_linker *linker, const ph_scope *scope, const ph_node *source,
                            ph_region *region)
{
    ph_call call = {.node = *source};
    ph_node *node = &call.node;
    if (scope->call && !source->op)
        node->name = ph_region_format(linker->region, "%.120s/%.70s",
                                      ph_node_name(&scope->call->node), ph_node_name(source));
    node->inputs = resolve_names(linker, scope, node, source->inputs, node->input_count, region);
    node->outputs = resolve_names(linker, scope, node, source->outputs, node->output_count, region);
    resolve_attributes(linker, scope, source, &call, region);
    return call;
}

/* ---- The three things that a node can become ---- */

static void keep_node(ph_linker *linker, const ph_scope *scope, const ph_call *call)
{
    ph_draft_node *kept = PH_NEW(&linker->scratch, ph_draft_node);
    ph_node *node = &kept->node;
    *node = call->node;
    for (int i = 0; i < node->output_count; i++)
        if (node->outputs[i].id != PH_NO_VALUE)
            ph_symbol_of(linker, node->outputs[i].id)->producer = kept;
    for (int i = 0; i < node->attribute_count; i++) {
        ph_attribute *attribute = &node->attributes[i];
        if (attribute->kind != PH_ATTRIBUTE_GRAPH)
            continue;
        ph_graph graph =
            ph_link_graph(linker, attribute->graph, call->origins[i], NULL, &kept->captures);
        attribute->graph = ph_region_copy(linker->region, &graph, sizeof graph);
    }
    if (node->op)
        ph_check_subgraphs(linker, node);
    PH_APPEND(&linker->scratch, scope->draft->nodes, kept);
}

static void promise_result(ph_linker *linker, ph_scope *scope, const char *name, ph_name result)
{
    if (result.id != PH_NO_VALUE)
        ph_table_put(&scope->results, &linker->scratch, ph_name_key(name),
                     ph_symbol_of(linker, result.id));
}

/* For a function that returns one of its inputs, or one value twice. */
static void forward_result(ph_linker *linker, const ph_scope *scope, ph_name from, ph_name to)
{
    ph_call copy = {.node = {.name = scope->call->node.name,
                             .op_type = "Identity",
                             .domain = "",
                             .opset = PH_NEWEST_OPSET,
                             .inputs = ph_region_copy(linker->region, &from, sizeof from),
                             .outputs = ph_region_copy(linker->region, &to, sizeof to),
                             .input_count = 1,
                             .output_count = 1}};
    (void)ph_accept_node(linker, &copy.node, ph_find_callee(linker, &copy.node));
    keep_node(linker, scope, &copy);
}

static void inline_function(ph_linker *linker, const ph_scope *caller, const ph_call *call)
{
    const ph_node *node = &call->node;
    const ph_graph *body = &call->function->body;
    if ((size_t)node->input_count > body->inputs.count ||
        (size_t)node->output_count > body->outputs.count)
        ph_reject_node(
            linker->trap, node, "it has %d inputs and %d outputs, but the function has %zu and %zu",
            node->input_count, node->output_count, body->inputs.count, body->outputs.count);
    ph_enter_call(linker);
    ph_charge_inlining(linker, body->inputs.count);
    ph_scope scope = {.draft = caller->draft, .call = call};
    for (int i = 0; i < (int)body->inputs.count; i++)
        ph_bind(linker, &scope, body->inputs.items[i].declared.name,
                i < node->input_count ? ph_symbol_of(linker, node->inputs[i].id) : NULL);
    for (int i = 0; i < node->output_count; i++)
        promise_result(linker, &scope, body->outputs.items[i].declared.name, node->outputs[i]);
    flatten(linker, body, &scope);
    for (int i = 0; i < node->output_count; i++) {
        const char *name = body->outputs.items[i].declared.name;
        const ph_symbol *wanted = ph_symbol_of(linker, node->outputs[i].id);
        const ph_symbol *result = ph_lookup(linker, &scope, name);
        if (wanted && (!result || result->name.id == PH_NO_VALUE))
            ph_reject_node(linker->trap, node, "the function's output '%s' is undefined", name);
        if (wanted && !wanted->producer && !wanted->constant)
            forward_result(linker, &scope, result->name, wanted->name);
    }
    linker->call_depth--;
}

/* The expansion sees the node's operands under names that cannot hide what its graph reads. */
static void rename_operands(ph_linker *linker, ph_scope *scope, ph_node *node, bool has_graph)
{
    for (int i = 0; i < node->input_count; i++) {
        ph_name *input = &node->inputs[i];
        if (input->id == PH_NO_VALUE)
            continue;
        input->text = ph_region_format(linker->region, "<input %d>", i);
        ph_bind(linker, scope, input->text, ph_symbol_of(linker, input->id));
    }
    for (int i = 0; i < node->output_count; i++) {
        ph_name *output = &node->outputs[i];
        if (output->id != PH_NO_VALUE && has_graph)
            output->text = ph_region_format(linker->region, "<output %d>", i);
        promise_result(linker, scope, output->text, *output);
    }
}

static void expand_node(ph_linker *linker, const ph_scope *caller, ph_call *call)
{
    ph_node *node = &call->node;
    const ph_scope *origin = NULL;
    for (int i = 0; i < node->attribute_count; i++)
        if (node->attributes[i].kind == PH_ATTRIBUTE_GRAPH)
            origin = call->origins[i];
    ph_scope scope = {
        .parent = origin, .draft = caller->draft, .call = origin ? origin->call : NULL};
    node->name = ph_node_name(node);
    rename_operands(linker, &scope, node, origin != NULL);
    /* Room for what a Constant writes, since some models have thousands. */
    ph_initializer constant;
    ph_graph expansion = {.name = node->name, .initializers = {&constant, 0, 1}};
    node->op->expand(linker->region, node, &expansion);
    flatten(linker, &expansion, &scope);
}

static void flatten_node(ph_linker *linker, const ph_scope *scope, const ph_node *source)
{
    if (linker->call_depth)
        ph_charge_inlining(linker, ph_node_size(source));
    ph_callee *callee = source->op ? NULL : ph_find_callee(linker, source);
    bool is_call = callee && callee->function;
    ph_call call = resolve_node(linker, scope, source, is_call ? &linker->scratch : linker->region);
    if (is_call) {
        call.function = callee->function->definition;
        inline_function(linker, scope, &call);
    } else if ((!callee || ph_accept_node(linker, &call.node, callee)) && call.node.op->expand) {
        expand_node(linker, scope, &call);
    } else {
        keep_node(linker, scope, &call);
    }
}

/* ---- Graphs ---- */

static void define_initializers(ph_linker *linker, const ph_graph *source, ph_scope *scope)
{
    for (size_t i = 0; i < source->initializers.count; i++) {
        const ph_initializer *initializer = &source->initializers.items[i];
        ph_symbol *symbol = ph_define(linker, scope, initializer->name.text);
        symbol->constant =
            ph_region_copy(&linker->scratch, &initializer->tensor, sizeof(ph_tensor));
        PH_APPEND(&linker->scratch, scope->draft->constants, symbol);
    }
}

/* All names are defined before any is resolved, so the nodes may come in any order. */
static void flatten_nodes(ph_linker *linker, const ph_graph *source, ph_scope *scope)
{
    for (size_t i = 0; i < source->nodes.count; i++) {
        const ph_node *node = &source->nodes.items[i];
        for (int k = 0; k < node->output_count; k++)
            if (*node->outputs[k].text)
                (void)ph_define(linker, scope, node->outputs[k].text);
    }
    for (size_t i = 0; i < source->nodes.count; i++)
        flatten_node(linker, scope, &source->nodes.items[i]);
}

static void flatten(ph_linker *linker, const ph_graph *source, ph_scope *scope)
{
    define_initializers(linker, source, scope);
    flatten_nodes(linker, source, scope);
}

/* After the initializers. One that is also an input keeps its port in the main graph only. */
static void define_inputs(ph_linker *linker, const ph_graph *source, ph_scope *scope,
                          ph_graph *graph, bool is_main)
{
    for (size_t i = 0; i < source->inputs.count; i++) {
        ph_port port = source->inputs.items[i];
        ph_symbol *symbol = ph_table_get(&scope->symbols, ph_name_key(port.declared.name));
        bool has_default = symbol && symbol->constant && !symbol->needed;
        if (has_default && !is_main)
            continue;
        if (!has_default)
            symbol = ph_define(linker, scope, port.declared.name);
        symbol->needed = true;
        port.id = symbol->name.id;
        PH_APPEND(linker->region, graph->inputs, port);
    }
}

static void resolve_outputs(ph_linker *linker, const ph_graph *source, const ph_scope *scope,
                            ph_graph *graph)
{
    for (size_t i = 0; i < source->outputs.count; i++) {
        ph_port port = source->outputs.items[i];
        const ph_symbol *symbol = ph_lookup(linker, scope, port.declared.name);
        if (!symbol || symbol->name.id == PH_NO_VALUE)
            ph_throwf(linker->trap, PHASOR_INVALID_MODEL,
                      "output '%s' of graph '%s' is undefined: nothing produces it",
                      port.declared.name, source->name);
        port.id = symbol->name.id;
        PH_APPEND(linker->region, graph->outputs, port);
    }
}

static void add_extra_outputs(ph_linker *linker, const char *const *names, const ph_scope *scope,
                              ph_graph *graph)
{
    for (size_t i = 0; i < graph->outputs.count; i++)
        ph_symbol_of(linker, graph->outputs.items[i].id)->captured_by = names;
    for (const char *const *name = names; *name; name++) {
        ph_symbol *symbol = ph_lookup(linker, scope, *name);
        if (!symbol)
            ph_throwf(linker->trap, PHASOR_INVALID_ARGUMENT,
                      "the main graph has no tensor '%s' to add to its outputs", *name);
        if (symbol->captured_by != names)
            PH_APPEND(linker->region, graph->outputs,
                      (ph_port){{.name = symbol->name.text, .rank = -1}, symbol->name.id});
        symbol->captured_by = names;
    }
}

ph_graph ph_link_graph(ph_linker *linker, const ph_graph *source, const ph_scope *parent,
                       const char *const *extra_outputs, ph_symbols *captures)
{
    ph_enter_graph(linker);
    if (linker->call_depth)
        ph_charge_inlining(linker, PH_EMPTY_GRAPH_SIZE + source->inputs.count +
                                       source->outputs.count + source->initializers.count);
    ph_scope scope = {.parent = parent,
                      .draft = PH_NEW(&linker->scratch, ph_draft),
                      .call = parent ? parent->call : NULL};
    ph_graph graph = {.name = source->name};
    define_initializers(linker, source, &scope);
    define_inputs(linker, source, &scope, &graph, !parent);
    flatten_nodes(linker, source, &scope);
    resolve_outputs(linker, source, &scope, &graph);
    if (extra_outputs)
        add_extra_outputs(linker, extra_outputs, &scope, &graph);
    ph_finish_graph(linker, scope.draft, &graph, captures);
    linker->graph_depth--;
    return graph;
}
