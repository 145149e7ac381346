/* A program as one flat list of statements, in which If and Loop are jumps. A plan may start at
 * any. */
#ifndef PH_PLAN_TRACE_SCRIPT_H
#define PH_PLAN_TRACE_SCRIPT_H

#include "link/link.h"

typedef enum ph_statement_kind {
    PH_STATEMENT_NODE,
    PH_STATEMENT_BRANCH, /* an If; `target` starts its else branch */
    PH_STATEMENT_JOIN,   /* the end of a branch; `target` follows the If */
    PH_STATEMENT_LOOP,   /* `target` is its PH_STATEMENT_REPEAT */
    PH_STATEMENT_REPEAT, /* the end of a body; `target` is its PH_STATEMENT_LOOP */
    PH_STATEMENT_FINISH
} ph_statement_kind;

typedef struct ph_statement {
    ph_statement_kind kind;
    const ph_node *node;
    const ph_graph *graph; /* that ends here, or the loop's body */
    int32_t target;
    /* Consecutive slots for the graph's inputs, then for its outputs. A loop goes on with one for
     * each of the node's outputs, and one for the trip count. */
    int32_t first_slot;
} ph_statement;

/* What a value is computed from. */
typedef enum ph_origin { PH_FROM_WEIGHTS, PH_FROM_DEFAULTS, PH_FROM_INPUTS } ph_origin;

typedef struct ph_value_use {
    int32_t last_statement; /* that reads it */
    _Atomic int32_t slot;   /* -1 until some plan has to hand it on */
    int32_t readers;
    /* For a sequence that a loop's body only appends to: the item, which the body gives in its
     * place. So the loop takes linear time, and one plan serves every length. */
    int32_t collected;
    /* Itself; or for what a loop passes through unchanged, the value that it was given. */
    int32_t original;
    bool grows; /* a loop carries it, and each turn joins more to it */
    ph_origin origin;
} ph_value_use;

typedef struct ph_script {
    const ph_program *program;
    PH_LIST(ph_statement) statements;
    ph_value_use *values;
    _Atomic int32_t slot_count; /* the main graph's inputs and outputs come first */
} ph_script;

void ph_script_build(ph_script *script, ph_region *region, const ph_program *program);
/* Assigns one on first use. Nothing else in a script changes, and any thread may call this. */
int32_t ph_script_slot(ph_script *script, int32_t value);

/* Whether a loop's body passes this carried value through, so that it needs no slot. */
static inline bool ph_is_invariant(const ph_script *script, const ph_statement *loop, int carried)
{
    const int32_t id = loop->graph->inputs.items[2 + carried].id;
    return script->values[id].original != id;
}

static inline int32_t ph_result_slot(const ph_statement *statement, size_t output)
{
    return statement->first_slot + (int32_t)(statement->graph->inputs.count + output);
}

static inline int32_t ph_loop_output_slot(const ph_statement *statement, int output)
{
    return ph_result_slot(statement, statement->graph->outputs.count) + output;
}

static inline int32_t ph_trip_count_slot(const ph_statement *statement)
{
    return ph_loop_output_slot(statement, statement->node->output_count);
}

#endif
