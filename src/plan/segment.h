/* A segment is a straight run of steps from one statement to another, for all lengths that pass its
 * guards. It is immutable, and shared by a model's sessions. Its extents are its sheet's. */
#ifndef PH_PLAN_SEGMENT_H
#define PH_PLAN_SEGMENT_H

#include "lower/lower.h"
#include "plan/slot.h"

/* ---- What enters and leaves ---- */

typedef enum ph_part {
    PH_WHOLE_SLOT,
    PH_ITEM,       /* of a sequence; a negative one counts from the end */
    PH_PICKED_ITEM /* `item` is the import that holds its position */
} ph_part;

/* What a segment finds in a slot or leaves there. */
typedef struct ph_crossing {
    int32_t slot;
    ph_part part;
    int64_t item;
    bool is_sequence;
    phasor_type type, half;
    int outer_axis; /* as in ph_slot */
    /* An import's are numbers and symbols. A sequence has its length here, if that matters. */
    ph_extents shape;

    /* The rest is for exports. */
    const char *name;
    ph_hints hints;
    bool grows;      /* no step writes its start, which is the whole of import `start` */
    bool takes_over; /* and nothing needs that import afterwards */
    size_t start;
} ph_crossing;

/* A tensor that a guard reads: a constant, or else part of an import. */
typedef struct ph_source {
    ph_tensor tensor;
    bool is_imported, is_whole; /* a whole one has the import's shape */
    size_t import, offset;
} ph_source;

/* Values that tracing consulted: the bytes of a source, or else what a measure made of several. */
typedef struct ph_guard {
    const ph_source *sources;
    const void *bytes;
    ph_measure measure;
    ph_extent *results; /* numbers and symbols */
} ph_guard;

/* ---- Memory ---- */

typedef enum ph_arena {
    PH_ARENA_RUN,
    PH_ARENA_DEVICE,
    PH_ARENA_SETTLED, /* lasts until the lengths change */
    PH_ARENA_COUNT
} ph_arena;

/* A place for one tensor, and for those that are written over it. */
typedef struct ph_lot {
    ph_arena arena;
    ph_extent bytes;
} ph_lot;

typedef struct ph_stacking {
    int32_t lower, upper; /* lots that are in use at one time */
} ph_stacking;

typedef struct ph_layout {
    PH_LIST(ph_lot) lots;
    PH_LIST(ph_stacking) stackings; /* those under a lot come before those on it */
} ph_layout;

/* ---- Steps ---- */

typedef enum ph_location_kind {
    PH_NOWHERE,
    PH_AT_ADDRESS,
    PH_IN_LOT,
    PH_IN_CROSSING
} ph_location_kind;

/* A constant that its kernel packed is nowhere. */
typedef struct ph_location {
    ph_location_kind kind;
    uintptr_t at;     /* the address, the lot, or the crossing, counting the imports first */
    ph_extent offset; /* in bytes */
} ph_location;

/* For messages and profiles. */
typedef struct ph_note {
    const ph_node *node;
    uint64_t rewrites;
    int input_count, operand_count;
    bool is_on_device;
    ph_extent *operands; /* for each: its type, its rank and its dimensions */
} ph_note;

typedef struct ph_planned_step {
    const ph_step *varying; /* NULL if `kernel` serves every length */
    ph_kernel kernel;
    /* What the plan counts on from the kernel: a bit for each operand that it takes with strides,
     * and for each input that it writes over. */
    uint32_t strided_operands, overwritten_inputs;
    bool keeps_denormals;
    ph_location *locations;
} ph_planned_step;

static inline ph_planning ph_planning_for(const ph_planning *planning, const ph_planned_step *step)
{
    ph_planning own = *planning;
    if (step->keeps_denormals)
        own.processor = ph_processor_for_denormals(own.processor);
    return own;
}

typedef struct ph_segment {
    int32_t start, end;  /* statements */
    bool is_cut;         /* it stops short of `end`, rather than preparing that loop or finish */
    int32_t straightens; /* if not 0, a slot whose axes the next segment needs in their order */
    ph_hash overrides;   /* which defaults the session had replaced */
    PH_LIST(ph_crossing) imports, exports;
    PH_LIST(ph_guard) guards;
    ph_sheet sheet;

    size_t step_count;
    size_t settling_count; /* the first steps read only constants and lengths */
    ph_note *notes;
    /* Either the one binding that it needs, or what each session makes its own from. */
    const struct ph_binding *binding;
    ph_planned_step *steps;
    ph_layout layout;
    uint64_t binding_bytes;

    uint64_t serial;
    atomic_size_t holders;
    struct ph_segment *next_evicted; /* once nothing holds it */
    ph_holdings holdings;
    ph_region memory; /* holds this struct too */
} ph_segment;

/* NULL for an item that is not there. */
static inline ph_slot *ph_crossed_slot(const ph_segment *segment, const ph_crossing *crossing,
                                       ph_slot *slots)
{
    ph_slot *slot = &slots[crossing->slot];
    if (crossing->part == PH_WHOLE_SLOT)
        return slot;
    int64_t item = crossing->item;
    if (crossing->part == PH_PICKED_ITEM) {
        const ph_tensor *position = &slots[segment->imports.items[item].slot].tensor;
        item = ph_load_int(position->type, position->data, 0);
    }
    return ph_slot_item(slot, item);
}

#endif
