/* The planner's side of lowering. Operators see lower.h only. */
#ifndef PH_LOWER_CONTEXT_H
#define PH_LOWER_CONTEXT_H

#include "lower/lower.h"

/* A value of the graph: one of the two, or neither if omitted. */
typedef struct ph_value {
    const ph_view *view;
    const ph_sequence *sequence; /* with a count of -1 and no items until it is opened */
    int32_t import;              /* of one that is not */
    /* The graph's type for it, if the elements are wider: float for a half, or bytes for 4 bits. */
    phasor_type half;
} ph_value;

/* With the items of a sequence at hand. */
ph_value ph_open_value(ph_lowering *l, ph_value value);
/* With halves as float. */
ph_value ph_widen_value(ph_lowering *l, ph_value value);
/* With halves rounded to the graph's type. */
ph_value ph_narrow_value(ph_lowering *l, ph_value value);

/* How lowering learns what is known only at run time. Neither returns if the values have yet to be
 * computed: the planner then cuts the plan, and lowers the node again in the next segment. */
typedef struct ph_oracle {
    /* An input of the current node as a literal. The plan is keyed on its elements from now on, or
     * with `as_lengths` takes those that it can as free lengths. */
    const ph_view *(*reveal)(ph_lowering *l, int input, bool as_lengths);
    const ph_extent *(*measure)(ph_lowering *l, const ph_measure *measure);
    /* Of an unopened sequence. The last gives NULL if the position is out of range. */
    const ph_sequence *(*open)(ph_lowering *l, int32_t import);
    ph_extent (*length)(ph_lowering *l, int32_t import);
    const ph_view *(*item)(ph_lowering *l, int32_t import, const ph_view *position);
} ph_oracle;

struct ph_lowering {
    ph_planning *planning;
    const ph_oracle *oracle;
    ph_algebra algebra;
    bool merges_twins;
    ph_table emitted; /* the outputs of steps, by fingerprint */
    size_t step_count;
    uint64_t rewrites; /* for new steps */

    const ph_node *node;
    ph_value *inputs, *outputs;
    phasor_type half; /* what its float outputs stand for; or its bytes, if it is of 4 bits */
    bool widens, grows_by_turns;
};

/* Lowers l->node from l->inputs into l->outputs. */
void ph_lower_node(ph_lowering *l);

/* A copy in the work region. An empty one is cut loose from its buffer. */
const ph_view *ph_keep_view(ph_lowering *l, const ph_view *view);
/* All of a new buffer, which is not fixed and has no producer. */
const ph_view *ph_new_tensor(ph_lowering *l, phasor_type type, const ph_extents *shape, ph_hash id);
/* As ph_emit, but always gives a step. */
const ph_view *const *ph_record_step(ph_lowering *l, const ph_emission *emission);
/* A constant whose elements stay where they are. */
const ph_view *ph_borrow(ph_lowering *l, const ph_tensor *tensor, ph_hash id);

/* ---- Small tensors of extents. Those of real types hold the bits of doubles. ---- */

enum { PH_MOST_TRACED_ELEMENTS = 64 };

const ph_view *ph_traced_literal(ph_lowering *l, phasor_type type, const ph_shape *shape,
                                 const ph_extent *elements);
/* Row-major; NULL unless the view is small, and is a constant or is such a tensor. */
const ph_extent *ph_traced_elements(ph_lowering *l, const ph_view *x);
/* The result of a step on such tensors, or NULL if it takes a run. */
const ph_view *ph_trace_step(ph_lowering *l, const ph_emission *emission);

/* Element [0, 0...] of a fixed view. This pins whatever that depends on. */
const void *ph_first_element(ph_lowering *l, const ph_view *x);
bool ph_is_iota(const ph_step *step);

/* What ph_reduce and the like do to each operand first. */
void ph_require_type(ph_lowering *l, const ph_view *x, ph_types allowed);
void ph_require_same_type(ph_lowering *l, const ph_view *a, const ph_view *b);

#endif
