/* For operators that expand into a Loop. The nodes that they write go by the user's node's name. */
#ifndef PH_OPS_CONTROL_EXPANSION_H
#define PH_OPS_CONTROL_EXPANSION_H

#include "lower/lower.h"

typedef struct ph_expansion {
    ph_region *region;
    const ph_node *node;
    int names_used;
} ph_expansion;

typedef PH_LIST(ph_name) ph_names;

/* A Loop that runs a given number of times. */
typedef struct ph_counted_loop {
    ph_graph *body;
    ph_name iteration;
    ph_names inputs, outputs; /* of the node */
} ph_counted_loop;

/* A record for a helper operator, which is in no table. */
#define PH_HELPER(name, function)                                                                  \
    {                                                                                              \
        name, 1, 0, PH_MANY, 1, PH_STORED_TYPES, .lower = (function), .domain = PH_PRIVATE_DOMAIN  \
    }

/* The node's "body", which must have an input for each of `inputs` and the node's outputs. */
const ph_graph *ph_user_body(const ph_expansion *e, int inputs);
ph_name ph_fresh_name(ph_expansion *e);
ph_name ph_port_name(const ph_port *port);

/* Writes `output = op(inputs)`. */
ph_node *ph_write_helper(ph_expansion *e, ph_graph *graph, const ph_operator *op,
                         const ph_name *inputs, int input_count, ph_name output);
void ph_set_helper_int(ph_node *helper, const char *name, int64_t value);

/* `user`, which may be NULL, gives the body its first nodes and initializers. */
ph_counted_loop ph_begin_loop(ph_expansion *e, ph_name count, const ph_graph *user);
/* A value that starts as `initial`, goes from `in` to `out` in the body, and ends as `result`. */
void ph_carry(ph_expansion *e, ph_counted_loop *loop, ph_name initial, ph_port in, ph_port out,
              ph_name result);
/* After all that are carried: `result` stacks each iteration's `out`. */
void ph_stack(ph_expansion *e, ph_counted_loop *loop, ph_port out, ph_name result);
void ph_end_loop(ph_expansion *e, const ph_counted_loop *loop, ph_graph *graph);

static inline ph_port ph_untyped_port(ph_name name)
{
    return (ph_port){{.name = name.text, .rank = -1}, PH_NO_VALUE};
}

#endif
