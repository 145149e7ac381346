/* A use of a primitive, for any length. Binding it to lengths gives what a kernel is prepared for.
 */
#ifndef PH_KERNEL_STEP_H
#define PH_KERNEL_STEP_H

#include "extent/sheet.h"
#include "kernel/provider.h"
#include "kernel/view.h"

typedef struct ph_step {
    ph_primitive primitive;
    const void *params;
    size_t params_size;
    /* The last of the primitive's parameters, where those may depend on lengths. Their values
     * follow `params`, as int64. */
    const ph_extent *extents;
    size_t extent_count;
    int input_count, output_count;
    const ph_view **operands; /* the inputs, then the outputs */
    const ph_node *node;      /* where it came from, for messages; may be NULL */
    uint64_t rewrites;        /* a bit for each that shaped it, and those of rewrite/needs.h */
    size_t order;             /* in which it was emitted */
    int uses;                 /* of its outputs, by live steps and exports */
    unsigned visit;           /* for scheduling */
} ph_step;

/* PH_ASSEMBLE has no `params`, and one of these for each piece. */
typedef struct ph_place {
    ph_extent offset, strides[PH_MAX_RANK];
} ph_place;

/* PH_SCATTER has its operation as `params`, and this. PH_PAD has its mode, and all of `before`. */
typedef struct ph_scatter_walk {
    ph_extent walk[PH_MAX_RANK], index_extents[PH_MAX_RANK], index_strides[PH_MAX_RANK];
} ph_scatter_walk;

/* NULL for an optional input that is left out. */
static inline const ph_view *ph_step_input(const ph_step *step, int index)
{
    return index < step->input_count ? step->operands[index] : NULL;
}

static inline const ph_view *ph_step_output(const ph_step *step, int index)
{
    return step->operands[step->input_count + index];
}

static inline int ph_operand_count(const ph_step *step)
{
    return step->input_count + step->output_count;
}

/* Whether other lengths would bind it otherwise. */
bool ph_step_varies(const ph_step *step);

/* Room for the operands of most steps. */
enum { PH_USUAL_OPERANDS = 6 };

typedef struct ph_step_room {
    ph_array arrays[PH_USUAL_OPERANDS];
    const ph_array *operands[PH_USUAL_OPERANDS];
} ph_step_room;

/* At these values of a sheet's formulas, or with NULL the example. What `room` cannot hold goes to
 * the region. */
ph_bound_step ph_bind_step(const ph_step *step, const int64_t *values, ph_step_room *room,
                           ph_region *region);

/* Copies steps, and how to evaluate the constants that they read, out of a draft and onto a sheet.
 * Initialise with the first three fields. */
typedef struct ph_step_copier {
    ph_region *to, *work;
    ph_sheet *sheet; /* NULL to copy back from a finished plan */
    ph_table copies;
    PH_LIST(ph_buffer *) unfinished;
} ph_step_copier;

const ph_step *ph_copy_step(ph_step_copier *copier, const ph_step *step);
ph_buffer *ph_copy_constant(ph_step_copier *copier, const ph_buffer *buffer);

#endif
