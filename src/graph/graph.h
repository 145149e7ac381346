/* A model in memory, as it was read or built. All of it lives in one region.
 *
 * Nodes refer to values by name. Linking (link/link.h) fills in the fields marked "linked". */
#ifndef PH_GRAPH_GRAPH_H
#define PH_GRAPH_GRAPH_H

#include <phasor/inspect.h>

#include "base/region.h"
#include "graph/shape.h"

typedef struct ph_graph ph_graph;

/* Of subgraphs below the main graph. Code may recurse over graphs, but never over nodes. */
enum { PH_MAX_GRAPH_DEPTH = 32 };

/* Dense, row-major, and aligned for its type. */
typedef struct ph_tensor {
    phasor_type type;
    ph_shape shape;
    const void *data;
} ph_tensor;

/* Of an initializer or an attribute, which hold elements of 4 bits two to a byte, as files do. */
static inline uint64_t ph_stored_bytes(const ph_tensor *tensor)
{
    const uint64_t count = (uint64_t)ph_shape_count(&tensor->shape);
    return ph_type_in(tensor->type, PH_NIBBLES) ? (count + 1) / 2
                                                : count * phasor_type_size(tensor->type);
}

/* Linking numbers the values of all graphs of a model together, from 0. */
enum { PH_NO_VALUE = -1 };

typedef struct ph_name {
    const char *text; /* "" for an omitted input or output */
    int32_t id;       /* linked; PH_NO_VALUE if omitted */
} ph_name;

/* The numbers are ONNX's. */
typedef enum ph_attribute_kind {
    PH_ATTRIBUTE_FLOAT = 1,
    PH_ATTRIBUTE_INT = 2,
    PH_ATTRIBUTE_STRING = 3,
    PH_ATTRIBUTE_TENSOR = 4,
    PH_ATTRIBUTE_GRAPH = 5,
    PH_ATTRIBUTE_FLOATS = 6,
    PH_ATTRIBUTE_INTS = 7,
    PH_ATTRIBUTE_STRINGS = 8
} ph_attribute_kind;

typedef struct ph_attribute {
    const char *name;
    const char *reference; /* in a function's body, the caller's attribute to take; else NULL */
    ph_attribute_kind kind;
    size_t count; /* of a list */
    union {
        float f;
        int64_t i;
        const char *s;
        const ph_tensor *tensor;
        ph_graph *graph;
        const float *floats;
        const int64_t *ints;
        const char *const *strings;
    };
} ph_attribute;

typedef struct ph_node {
    const char *name; /* may be "" */
    const char *op_type;
    const char *domain;   /* "" for ONNX's own */
    int64_t opset;        /* of that domain, where the node was written; 0 if not imported */
    const char *overload; /* tells apart functions of one name; may be NULL */
    ph_name *inputs, *outputs;
    ph_attribute *attributes;
    int input_count, output_count, attribute_count;

    const struct ph_operator *op; /* linked */
} ph_node;

/* An input or output of a graph. Where nothing is declared, the rank is -1. */
typedef struct ph_port {
    phasor_port declared;
    int32_t id; /* linked */
} ph_port;

typedef struct ph_initializer {
    ph_name name;
    ph_tensor tensor;
} ph_initializer;

struct ph_graph {
    const char *name;
    PH_LIST(ph_node) nodes; /* linking sorts them */
    PH_LIST(ph_port) inputs, outputs;
    PH_LIST(ph_initializer) initializers;
};

/* A model-local function. Its body's ports have names only. */
typedef struct ph_function {
    const char *domain, *name;
    const char *overload; /* may be NULL */
    ph_graph body;
    ph_attribute *defaults;
    int default_count;
} ph_function;

typedef struct ph_opset {
    const char *domain;
    int64_t version;
} ph_opset;

typedef struct ph_document {
    int64_t ir_version;
    const char *producer_name, *producer_version;
    const char *domain, *description, *graph_description; /* may be NULL */
    int64_t version;
    ph_graph graph;
    PH_LIST(ph_opset) opsets;
    PH_LIST(ph_function) functions;
    PH_LIST(phasor_metadata) metadata;
    /* Remarks from reading and linking, a line each. Anything unsupported stops it from running. */
    PH_LIST(const char *) warnings, unsupported;
} ph_document;

/* As "a list of floats". */
const char *ph_attribute_kind_name(ph_attribute_kind kind);
/* NULL if absent. */
const ph_attribute *ph_node_attribute(const ph_node *node, const char *name);
/* Throws if absent. */
const ph_graph *ph_node_graph(ph_trap *trap, const ph_node *node, const char *name);
/* A node with no name goes by its first output. */
const char *ph_node_name(const ph_node *node);
/* As "Conv 'encoder/conv1'". */
ph_text ph_node_text(const ph_node *node);
/* Throws PHASOR_INVALID_MODEL, naming the node. */
_Noreturn void ph_reject_node(ph_trap *trap, const ph_node *node, const char *format, ...)
    PH_PRINTF(3, 4);

#endif
