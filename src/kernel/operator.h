/* The registry's record of an operator. */
#ifndef PH_KERNEL_OPERATOR_H
#define PH_KERNEL_OPERATOR_H

#include "graph/graph.h"

/* The newest opsets that we know, of ONNX's domains and of ours. A later one gets a warning. */
enum { PH_NEWEST_OPSET = 29, PH_NEWEST_ML_OPSET = 5, PH_NEWEST_PHASOR_OPSET = 1 };

#define PH_PHASOR_DOMAIN "ai.phasor"
#define PH_MICROSOFT_DOMAIN "com.microsoft"
#define PH_ML_DOMAIN "ai.onnx.ml"
/* For nodes that expansions write. A model cannot use it. */
#define PH_PRIVATE_DOMAIN "ai.phasor.private"

typedef struct ph_lowering ph_lowering;

enum {
    /* Halves among the inputs arrive as float, and if the first was one, float outputs stand for
     * its type. */
    PH_WIDENS = 1 << 0,
    PH_RANDOM = 1 << 1,   /* its outputs are not a function of its inputs */
    PH_BRANCHES = 1 << 2, /* If and Loop, which the planner carries out itself */
    PH_LOOPS = 1 << 3,
    PH_APPENDS = 1 << 4,   /* given two inputs, it adds the second to the end of the first */
    PH_PASSES_ON = 1 << 5, /* its output is its input */
    PH_JOINS = 1 << 6      /* its output starts with its first input, along some axis */
};

enum { PH_MANY = -1 };

typedef struct ph_operator {
    const char *name; /* NULL ends a table */
    int since;        /* the first opset for which this record is right */
    int min_inputs, max_inputs, max_outputs;
    /* Of the first input, checked before lowering; with no inputs, of the output. */
    ph_types types;
    unsigned flags;
    /* Validates the node for its inputs' shapes, emits primitives, and sets its outputs. */
    void (*lower)(ph_lowering *lowering);
    int variant;        /* tells apart the rows that share a function */
    const char *domain; /* NULL for ONNX's own */
    /* Optional: why this node cannot run whatever its inputs are (as "training mode"), or NULL. */
    const char *(*refusal)(const ph_node *node);
    /* In place of `lower`: appends to `graph` nodes and initializers that do this one's work. Names
     * that they define, but for the node's outputs, are local. A node may come with its `op`,
     * such as a copy of this record that has only its `lower`. */
    void (*expand)(ph_region *region, const ph_node *node, ph_graph *graph);
} ph_operator;

/* Tables of operators, ending in NULL. */
typedef const ph_operator *const *ph_registry;

/* By domain and name, whatever the opset; NULL if unknown. */
const ph_operator *ph_find_operator(ph_registry registry, const char *domain, const char *name);

#endif
