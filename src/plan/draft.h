/* A segment in the making: steps that know their inputs' producers, and buffers that know how often
 * they are read. */
#ifndef PH_PLAN_DRAFT_H
#define PH_PLAN_DRAFT_H

#include "lower/context.h"

typedef enum ph_home {
    PH_HOME_PLAN, /* the arena, or for a constant the model, the plan or the store */

    PH_HOME_IMPORT,
    PH_HOME_EXPORT
} ph_home;

typedef enum ph_side { PH_SIDE_UNDECIDED, PH_SIDE_CPU, PH_SIDE_DEVICE } ph_side;

typedef struct ph_reader {
    ph_step *step;
    int input;
    const ph_view **operands; /* the step's at the time, which tells a stale entry */
} ph_reader;

typedef PH_LIST(ph_reader) ph_readers;

typedef struct ph_storage {
    ph_home home;
    size_t crossing; /* which import or export */
    int uses;        /* operands of live steps that read it; an export counts as one */
    ph_readers readers;
    unsigned visit;
    unsigned needs, met_needs; /* for needs.c */

    /* For placement.c, if there is a device. */
    ph_side side;
    bool is_transferred;
    int writer_node, crossing_node;
    struct ph_twin *twin;

    /* From here on, for after scheduling. Times are positions in the list of steps. */
    size_t first_write, last_read;
    ph_buffer *host; /* it lies inside this other buffer, `offset` bytes in */
    ph_extent offset;
    bool is_overwritten; /* by an update in place, once its readers are done */
    ph_buffer *start;    /* of an export: NULL, or the import that it starts with */
    int32_t lot;         /* for layout.c */
    const void *address; /* of a constant that the plan keeps */
} ph_storage;

typedef struct ph_draft {
    ph_lowering lowering;
    uint64_t allowed_rewrites;
    PH_LIST(ph_buffer *) exports;
    PH_LIST(ph_step *) steps; /* as last scheduled */
    PH_LIST(ph_buffer *) stack;
    unsigned visit;
} ph_draft;

ph_storage *ph_storage_of(ph_draft *draft, ph_buffer *buffer);

/* A dense copy that is made at run time, and is merged with no other. */
const ph_view *ph_draft_new_copy(ph_draft *draft, const ph_view *view, ph_hash id);
/* Has the segment write `view` to export number `crossing`, whose readers have these `needs`. */
void ph_draft_export(ph_draft *draft, const ph_view *view, size_t crossing, ph_side side,
                     unsigned needs);

/* Lists the steps that the exports need, each after those that it reads, and otherwise in the
 * graph's order. */
void ph_draft_schedule(ph_draft *draft);
static inline bool ph_is_live(const ph_step *step)
{
    return step->uses > 0;
}

/* The outermost buffer that holds `buffer`, and how many bytes in. */
ph_buffer *ph_outermost(ph_buffer *buffer, ph_extent *offset);

/* The step that computes a view's buffer on every run, or NULL. */
static inline ph_step *ph_producer(const ph_view *view)
{
    return view && !view->buffer->constant && !view->buffer->settled ? view->buffer->producer
                                                                     : NULL;
}

/* Whether a step runs only when the lengths change. */
static inline bool ph_is_settling(const ph_step *step)
{
    return ph_step_output(step, 0)->buffer->settled;
}

/* The live steps that read a buffer. None, if they cannot all be told. */
ph_readers ph_readers_of(ph_buffer *buffer);

static inline const ph_view *ph_read_view(ph_reader reader)
{
    return reader.step->operands[reader.input];
}

/* Gives a live step another primitive and other inputs. It keeps its outputs' buffers: `output` is
 * the first one under a new shape, or NULL. The emission's outputs are not read. */
void ph_draft_replace(ph_draft *draft, ph_step *step, const ph_emission *emission,
                      const ph_view *output);
void ph_draft_set_input(ph_draft *draft, ph_step *step, int index, const ph_view *view);

#endif
