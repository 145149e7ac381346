/* Linking turns a document into a program that the planner can walk.
 *
 * It inlines functions, expands the operators that ask for it, turns Constant nodes into
 * initializers, sorts each graph, drops nodes that no output needs, finds each node's operator,
 * checks its numbers of inputs and outputs, and resolves names to ids. It takes linear time. */
#ifndef PH_LINK_LINK_H
#define PH_LINK_LINK_H

#include "kernel/operator.h"

typedef struct ph_value_info {
    const char *name;
    const ph_node *producer;      /* NULL for a graph's input or initializer */
    const ph_tensor *initializer; /* or NULL */
    bool overridable;             /* an initializer that is also an input of the main graph */
} ph_value_info;

/* The id of a graph's input is a new value's. That of its output is the id of the value so named,
 * which may be an input, an initializer, an outer graph's value, or another output's too.
 * A subgraph's inputs are never initializers: those that IR 3 lists there are removed. */
typedef struct ph_program {
    const ph_graph *graph;
    const ph_value_info *values;
    int32_t value_count;
    PH_LIST(phasor_operator_use) operators; /* as the document had them, sorted */
    size_t node_count;                      /* likewise */
} ph_program;

/* Works in place, in the document's region, and throws if the model is invalid. What is valid but
 * unsupported is added to document->unsupported, all of it, and then program->graph has its ports
 * but must not be planned. `extra_outputs` ends in NULL, or is NULL.
 *
 * A linked If has graphs "then_branch" and "else_branch" with no inputs and as many outputs as the
 * node. A linked Loop has 2 + N inputs, N + K outputs, and a "body" with 2 + N inputs and 1 + N + K
 * outputs. No other node has a graph. */
void ph_link(ph_region *region, ph_document *document, ph_registry registry,
             const char *const *extra_outputs, ph_program *program);

#endif
