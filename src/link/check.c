#include <inttypes.h>
#include <string.h>

#include "link/linker.h"

/* ---- Refusals, a line for each reason ---- */

enum { NAMES_PER_REFUSAL = 8 };

typedef struct ph_refusal {
    const char *reason, *subject, *names;
    size_t count;
} refusal;

static void refuse(ph_linker *linker, const char *reason, const char *subject, const char *name)
{
    ph_region *scratch = &linker->scratch;
    ph_hash key = ph_name_key(reason);
    refusal *r = ph_table_get(&linker->refusals, key);
    if (!r) {
        r = ph_region_copy(scratch, &(refusal){reason, subject, "", 0}, sizeof *r);
        ph_table_put(&linker->refusals, scratch, key, r);
        PH_APPEND(scratch, linker->refusal_order, r);
    }
    if (r->count++ < NAMES_PER_REFUSAL)
        r->names = ph_region_format(scratch, "%s%s'%.200s'", r->names, *r->names ? ", " : "", name);
}

void ph_report_refusals(ph_linker *linker)
{
    for (size_t i = 0; i < linker->refusal_order.count; i++) {
        const refusal *r = linker->refusal_order.items[i];
        const char *more =
            r->count > NAMES_PER_REFUSAL
                ? ph_region_format(&linker->scratch, " and %zu more", r->count - NAMES_PER_REFUSAL)
                : "";
        PH_APPEND(linker->region, linker->document->unsupported,
                  ph_region_format(linker->region, "%s (%s%s %s%s)", r->reason, r->subject,
                                   r->count > 1 ? "s" : "", r->names, more));
    }
}

void ph_check_initializer(ph_linker *linker, const ph_symbol *symbol)
{
    phasor_type type = symbol->constant->type;
    if (ph_onnx_type_supported(type))
        return;
    const char *name = type == PHASOR_UNDEFINED ? "sparse tensor" : ph_onnx_type_name(type);
    refuse(linker, ph_region_format(&linker->scratch, "type %s", name), "initializer",
           symbol->name.text);
}

static const char *foreign_attribute(const ph_attribute *attribute)
{
    static const char *const later_kinds[] = {
        "list of tensors",        "list of graphs", "sparse tensor",
        "list of sparse tensors", "type",           "list of types"};
    if (attribute->kind == PH_ATTRIBUTE_TENSOR && !ph_onnx_type_supported(attribute->tensor->type))
        return ph_onnx_type_name(attribute->tensor->type);
    if (attribute->kind >= PH_ATTRIBUTE_FLOAT && attribute->kind <= PH_ATTRIBUTE_STRINGS)
        return NULL;
    size_t later = (size_t)attribute->kind - PH_ATTRIBUTE_STRINGS - 1;
    return later < PH_COUNT(later_kinds) ? later_kinds[later] : "unknown";
}

/* What to add to the operator's name to say why we cannot run the node, or NULL if we can. */
static const char *obstacle(ph_linker *linker, const ph_node *node, ph_callee *callee)
{
    ph_region *scratch = &linker->scratch;
    const ph_operator *op = callee->op;
    if (!op || (callee->use.count && strcmp(node->domain, PH_PRIVATE_DOMAIN) == 0))
        return "";
    if (node->opset <= 0)
        ph_reject_node(linker->trap, node,
                       "the model imports no opset for the domain '%s'; is it truncated?",
                       *node->domain ? node->domain : "ai.onnx");
    if (node->opset < op->since)
        return ph_region_format(scratch, " at opset %" PRId64 ", as it needs %d or later",
                                node->opset, op->since);
    for (int i = 0; i < node->attribute_count; i++) {
        const char *foreign = foreign_attribute(&node->attributes[i]);
        if (foreign)
            return ph_region_format(scratch, " with attribute '%.100s' of type %s",
                                    node->attributes[i].name, foreign);
    }
    const char *reason = op->refusal ? op->refusal(node) : NULL;
    if (!reason)
        reason = ph_attribute_obstacle(linker, node, callee);
    return reason ? ph_region_format(scratch, " with %s", reason) : NULL;
}

/* ---- Numbers of inputs and outputs ---- */

static void check_count(ph_linker *linker, const ph_node *node, const char *noun, int count,
                        int least, int most)
{
    if (count >= least && (most == PH_MANY || count <= most))
        return;
    const char *bound = count < least ? "at least " : "at most ";
    ph_reject_node(linker->trap, node, "it has %d %s%s, but takes %s%d", count, noun,
                   count == 1 ? "" : "s", least == most ? "" : bound, count < least ? least : most);
}

static void pad_inputs(ph_linker *linker, ph_node *node, int count)
{
    ph_name *inputs = PH_NEW_ARRAY(linker->region, ph_name, (size_t)count);
    for (int i = 0; i < count; i++)
        inputs[i] = i < node->input_count ? node->inputs[i] : (ph_name){"", PH_NO_VALUE};
    node->inputs = inputs;
    node->input_count = count;
}

static void check_operands(ph_linker *linker, ph_node *node)
{
    const ph_operator *op = node->op;
    while (node->input_count > op->min_inputs &&
           node->inputs[node->input_count - 1].id == PH_NO_VALUE)
        node->input_count--;
    while (op->max_outputs != PH_MANY && node->output_count > op->max_outputs &&
           node->outputs[node->output_count - 1].id == PH_NO_VALUE)
        node->output_count--;
    if (op->flags & PH_LOOPS && node->input_count < 2)
        pad_inputs(linker, node, 2);
    check_count(linker, node, "input", node->input_count, op->min_inputs, op->max_inputs);
    check_count(linker, node, "output", node->output_count, 1, op->max_outputs);
}

/* What ONNX Runtime's last level of optimisation writes, for the machine that it runs on. */
static bool is_tied_to_a_processor(const ph_node *node)
{
    if (strcmp(node->domain, PH_MICROSOFT_DOMAIN) == 0)
        return strncmp(node->op_type, "Nhwc", strlen("Nhwc")) == 0 ||
               strcmp(node->op_type, "EPContext") == 0;
    return strcmp(node->domain, "com.microsoft.nchwc") == 0 ||
           strcmp(node->domain, "com.ms.internal.nhwc") == 0;
}

static const char *reason_to_refuse(ph_linker *linker, const ph_node *node, const ph_callee *callee,
                                    const char *detail)
{
    if (!callee->op && is_tied_to_a_processor(node))
        return ph_region_format(&linker->scratch,
                                "operators of %s that ONNX Runtime laid out for one processor: use "
                                "the original .onnx file, or optimise that at ORT_ENABLE_EXTENDED "
                                "at most",
                                node->domain);
    return ph_region_format(&linker->scratch, "operator %.100s%s%.100s%s", node->domain,
                            *node->domain ? "." : "", node->op_type, detail);
}

bool ph_accept_node(ph_linker *linker, ph_node *node, ph_callee *callee)
{
    if (!*node->op_type)
        ph_reject_node(linker->trap, node, "the node names no operator");
    /* It has but one opset, which ONNX Runtime's transformer optimiser does not always import. */
    if (node->opset <= 0 && strcmp(node->domain, PH_MICROSOFT_DOMAIN) == 0)
        node->opset = 1;
    const char *detail = obstacle(linker, node, callee);
    if (detail) {
        callee->use.supported = false;
        refuse(linker, reason_to_refuse(linker, node, callee, detail), "node", ph_node_name(node));
        return false;
    }
    node->op = callee->op;
    check_operands(linker, node);
    return true;
}

/* ---- Subgraphs ---- */

static void check_subgraph(ph_linker *linker, const ph_node *node, const char *name, int inputs,
                           int outputs)
{
    const ph_graph *graph = ph_node_graph(linker->trap, node, name);
    if (graph->inputs.count != (size_t)inputs || graph->outputs.count != (size_t)outputs)
        ph_reject_node(linker->trap, node,
                       "'%s' has %zu inputs and %zu outputs, but the node needs %d and %d", name,
                       graph->inputs.count, graph->outputs.count, inputs, outputs);
}

static void require_input(ph_linker *linker, const ph_node *node, int index)
{
    if (node->inputs[index].id == PH_NO_VALUE)
        ph_reject_node(linker->trap, node, "input %d must not be omitted", index);
}

void ph_check_subgraphs(ph_linker *linker, const ph_node *node)
{
    int unexpected = 0;
    for (int i = 0; i < node->attribute_count; i++)
        unexpected += node->attributes[i].kind == PH_ATTRIBUTE_GRAPH;
    if (node->op->flags & PH_BRANCHES) {
        require_input(linker, node, 0);
        check_subgraph(linker, node, "then_branch", 0, node->output_count);
        check_subgraph(linker, node, "else_branch", 0, node->output_count);
        unexpected -= 2;
    } else if (node->op->flags & PH_LOOPS) {
        for (int i = 2; i < node->input_count; i++)
            require_input(linker, node, i);
        check_count(linker, node, "output", node->output_count, node->input_count - 2, PH_MANY);
        check_subgraph(linker, node, "body", node->input_count, 1 + node->output_count);
        unexpected -= 1;
    }
    if (unexpected)
        ph_reject_node(linker->trap, node, "it has a graph for an attribute that takes none");
}
