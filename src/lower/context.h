/* The planner's side of lowering. Operators see lower.h only. */
#ifndef PH_LOWER_CONTEXT_H
#define PH_LOWER_CONTEXT_H

#include "base/table.h"
#include "kernel/provider.h"
#include "lower/lower.h"

/* A value of the graph: one of the two, or neither if omitted. */
typedef struct ph_value {
    const ph_view *view;
    const ph_sequence *sequence;
} ph_value;

/* How lowering learns what is known only at run time. Neither returns if the values have yet to be
 * computed: the planner then cuts the plan, and lowers the node again in the next segment. */
typedef struct ph_oracle {
    /* An input of the current node as a constant, which the plan is keyed on from now on. */
    const ph_view *(*reveal)(ph_lowering *l, int input);
    const int64_t *(*measure)(ph_lowering *l, const ph_measure *measure);
} ph_oracle;

struct ph_lowering {
    ph_planning *planning;
    const ph_oracle *oracle;
    bool merges_twins;
    ph_table emitted; /* the outputs of steps, by fingerprint */
    size_t step_count;
    uint64_t rewrites; /* for new steps */

    const ph_node *node;
    ph_value *inputs, *outputs;
};

/* Lowers l->node from l->inputs into l->outputs. */
void ph_lower_node(ph_lowering *l);

/* A copy in the work region. An empty one is cut loose from its buffer. */
const ph_view *ph_keep_view(ph_lowering *l, const ph_view *view);
/* All of a new buffer, which is not fixed and has no producer. */
const ph_view *ph_new_tensor(ph_lowering *l, phasor_type type, const ph_shape *shape, ph_hash id);
/* A constant whose elements stay where they are. */
const ph_view *ph_borrow(ph_lowering *l, const ph_tensor *tensor, ph_hash id);

/* What ph_reduce and the like do to each operand first. */
void ph_require_type(ph_lowering *l, const ph_view *x, ph_types allowed);
void ph_require_same_type(ph_lowering *l, const ph_view *a, const ph_view *b);

#endif
