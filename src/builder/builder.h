/* The inside of <phasor/builder.h>. */
#ifndef PH_BUILDER_BUILDER_H
#define PH_BUILDER_BUILDER_H

#include <phasor/builder.h>

#include "base/table.h"
#include "kernel/operator.h"

/* What a graph and its subgraphs share. */
typedef struct ph_workshop {
    ph_heap heap;
    ph_trap trap; /* its status is the first failure */
    ph_region region;
    ph_region product; /* the bytes that were made last */
    int opset;
    bool uses_phasor_domain;
    ph_table names; /* ONNX wants them unique across graphs */
    size_t node_count;
    PH_LIST(phasor_metadata) metadata;
} ph_workshop;

typedef struct ph_built_node {
    const ph_operator *op;
    size_t serial; /* from 1, in order of making */
    phasor_value **inputs;
    size_t input_count;
    PH_LIST(phasor_value *) outputs;
    PH_LIST(ph_attribute) attributes;
} ph_built_node;

struct phasor_value {
    phasor_builder *builder;
    ph_built_node *node; /* NULL for an input or a constant */
    const char *name;    /* changes if it becomes an output */
    bool is_output;
};

struct phasor_builder {
    ph_graph graph; /* first, so that an attribute leads back here; its nodes are written last */
    ph_workshop *shop;
    phasor_builder *parent;
    int depth;
    bool is_attached;      /* to a node, and so finished */
    size_t latest_capture; /* the serial of the parent's last node that it reads */
    PH_LIST(ph_built_node *) nodes;
};

/* Opens a public function that allocates or rejects: it returns `otherwise` on any failure, earlier
 * or later. Such a function must not call another one. */
#define PH_BUILDING(builder, otherwise)                                                            \
    jmp_buf on_failure;                                                                            \
    if (!(builder) || (builder)->shop->trap.status)                                                \
        return otherwise;                                                                          \
    (builder)->shop->trap.target = &on_failure;                                                    \
    if (setjmp(on_failure))                                                                        \
    return otherwise

/* For helpers that are made of public calls: keeps a PHASOR_INVALID_ARGUMENT unless the builder has
 * failed before, and returns NULL. */
phasor_value *ph_builder_fail(phasor_builder *builder, const char *format, ...) PH_PRINTF(2, 3);

/* ---- These throw, so they are for use under PH_BUILDING. ---- */

#define PH_EXPECT(builder, condition, ...)                                                         \
    ((condition) ? (void)0                                                                         \
                 : ph_throwf(&(builder)->shop->trap, PHASOR_INVALID_ARGUMENT, __VA_ARGS__))

/* A copy of the caller's name, which must be new. */
const char *ph_claim_name(phasor_builder *builder, const char *name);
/* A new name that starts with `stem`. */
const char *ph_invent_name(phasor_builder *builder, const char *stem);
phasor_value *ph_new_value(phasor_builder *builder, const char *name, ph_built_node *node);
phasor_value *ph_new_node(phasor_builder *builder, const char *op, phasor_value *const *inputs,
                          size_t count);
ph_tensor ph_copy_tensor(phasor_builder *builder, const phasor_tensor *tensor);

#endif
