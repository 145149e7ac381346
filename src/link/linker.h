/* What the stages of linking share.
 *
 * First every operator is looked up. Flattening copies each graph into a draft, with names
 * resolved and calls replaced by their bodies. Sorting turns a draft into a linked graph. */
#ifndef PH_LINK_LINKER_H
#define PH_LINK_LINKER_H

#include "base/table.h"
#include "link/link.h"

enum {
    PH_MAX_CALL_DEPTH = 64,
    /* What inlining may add, counting nodes and their inputs, outputs and attributes. */
    PH_MAX_INLINED_SIZE = 1 << 21,
    /* What a subgraph counts there, for the tables that it needs. */
    PH_EMPTY_GRAPH_SIZE = 16
};

typedef struct ph_draft ph_draft;

typedef struct ph_symbol {
    ph_name name;
    const ph_draft *home;
    struct ph_draft_node *producer;
    const ph_tensor *constant;
    bool needed;
    const void *captured_by; /* the list that took it last */
} ph_symbol;

typedef PH_LIST(ph_symbol *) ph_symbols;

typedef struct ph_draft_node {
    ph_node node;
    ph_symbols captures; /* what its subgraphs read from outside themselves */
    enum { PH_UNSORTED, PH_SORTING, PH_SORTED } state;
    size_t sorted_reads;
    struct ph_draft_node *waiting; /* the reader for whose sake it is being sorted */
} ph_draft_node;

struct ph_draft {
    PH_LIST(ph_draft_node *) nodes;
    ph_symbols constants;
};

/* The names of one graph, or of one call of a function. */
typedef struct ph_scope {
    const struct ph_scope *parent;
    ph_draft *draft;
    ph_table symbols;
    ph_table results;           /* the caller's symbols, under the names that will define them */
    const struct ph_call *call; /* the innermost, or NULL */
} ph_scope;

/* What the nodes of one domain, name, overload and opset stand for. */
typedef struct ph_callee {
    const ph_operator *op;
    struct ph_known_function *function;
    phasor_operator_use use;
    PH_LIST(const struct ph_attribute_rule *) rules; /* the operator's, once a node needs them */
} ph_callee;

typedef struct ph_known_function {
    const ph_function *definition;
    enum { PH_UNCOUNTED, PH_COUNTING, PH_COUNTED } state;
    size_t size; /* once inlined */
} ph_known_function;

typedef struct ph_linker {
    ph_region *region; /* the document's */
    ph_region scratch;
    ph_trap *trap;
    ph_document *document;
    ph_registry registry;
    ph_table functions, callees, refusals;
    PH_LIST(ph_callee *) callees_used;
    PH_LIST(struct ph_refusal *) refusal_order;
    ph_symbols symbols; /* by id */
    size_t inlined_size;
    int graph_depth, call_depth;
} ph_linker;

/* ---- operator_uses.c ---- */

/* Counts the document's nodes by operator. Recursive and oversized functions fail here. */
void ph_count_operator_uses(ph_linker *linker);
ph_callee *ph_find_callee(ph_linker *linker, const ph_node *node);
void ph_report_operator_uses(ph_linker *linker, ph_program *program);
/* Each checks its limit. The caller undoes a step down by decrementing the depth. */
void ph_enter_graph(ph_linker *linker);
void ph_enter_call(ph_linker *linker);
void ph_charge_inlining(ph_linker *linker, size_t size);

static inline size_t ph_node_size(const ph_node *node)
{
    return 1 + (size_t)node->input_count + (size_t)node->output_count +
           (size_t)node->attribute_count;
}

/* ---- scope.c ---- */

/* A new name of this scope. */
ph_symbol *ph_define(ph_linker *linker, ph_scope *scope, const char *name);
/* The name stands for a value from elsewhere; with NULL, for an omitted input. */
void ph_bind(ph_linker *linker, ph_scope *scope, const char *name, ph_symbol *symbol);
/* NULL if undefined. An omitted input has the id PH_NO_VALUE. */
ph_symbol *ph_lookup(ph_linker *linker, const ph_scope *scope, const char *name);
/* NULL for an omitted input or output. */
ph_symbol *ph_symbol_of(const ph_linker *linker, int32_t id);

/* ---- flatten.c ---- */

/* Adds the outer values that the graph reads to `captures`, which is NULL for the main graph. */
ph_graph ph_link_graph(ph_linker *linker, const ph_graph *source, const ph_scope *parent,
                       const char *const *extra_outputs, ph_symbols *captures);

/* ---- check.c ---- */

/* Whether we can run the node; if not, notes why. Sets its operator. */
bool ph_accept_node(ph_linker *linker, ph_node *node, ph_callee *callee);
/* For a node whose graphs are linked. */
void ph_check_subgraphs(ph_linker *linker, const ph_node *node);
void ph_check_initializer(ph_linker *linker, const ph_symbol *symbol);
void ph_report_refusals(ph_linker *linker);

/* ---- attributes.c ---- */

/* The first attribute or value that the operator does not know, in words; or NULL. One of the wrong
 * kind throws. For a node whose attributes are all of the kinds that we have. */
const char *ph_attribute_obstacle(ph_linker *linker, const ph_node *node, ph_callee *callee);

/* ---- exporters.c ---- */

void ph_warn_of_exporter_faults(ph_linker *linker, const ph_program *program);

/* ---- labels.c ---- */

/* Gives each output that a ZipMap makes its labels. After the refusals have been reported. */
void ph_label_outputs(ph_linker *linker, const ph_program *program);

/* ---- sort.c ---- */

/* Gives `graph`, whose ports are resolved, the nodes and constants that its outputs need. */
void ph_finish_graph(ph_linker *linker, ph_draft *draft, ph_graph *graph, ph_symbols *captures);

#endif
