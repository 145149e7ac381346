/* A model that was written for whole signals, cut into stages that take the signal piece by piece.
 *
 * A stage is steps that move through time together, a tick at a time. What one stage hands to
 * another lies in a line, which keeps as much of the past as its readers still need. */
#ifndef PH_PLAN_PIPELINE_PIPELINE_H
#define PH_PLAN_PIPELINE_PIPELINE_H

#include "plan/planner.h"
#include "plan/run/profile.h"

/* In lowest terms. With an `under` of 0 it is not known. */
typedef struct ph_ratio {
    int64_t over, under;
} ph_ratio;

/* An index into a pipeline's `amounts`, which follow the signal's length. */
typedef size_t ph_amount;

/* A tensor as rows along which time runs. Positions count a row's elements from the signal's start.
 * Before the start and after the end, a line holds zeros. */
typedef struct ph_line {
    const char *name; /* of the graph's tensor that it holds, or is on the way to */
    phasor_type type;
    int64_t rows;
    int64_t frame; /* of a port: a row's elements for each of its frames; else 1 */
    ph_ratio rate; /* a row's elements for each frame of the first input */
    bool is_timed, is_carried;
    int32_t slot;                          /* that it is, if it is neither timed nor written */
    int64_t start;                         /* the first position that is read, or 0 */
    int64_t kept;                          /* the most that a row keeps between two chunks */
    PH_LIST(struct ph_writing *) writings; /* in order of position */
    PH_LIST(struct ph_reading *) readings;

    char *data;
    int64_t capacity;       /* of a row */
    int64_t base;           /* the position of data[0] */
    int64_t ready, written; /* all up to the first is there, and nothing beyond the second */
    bool is_complete;
} ph_line;

/* Tick i reads from offset + i * hop + low, up to the same with `high`. */
typedef struct ph_reading {
    ph_line *line;
    struct ph_stage *stage;
    ph_amount offset;
    int64_t hop, low, high;
} ph_reading;

/* Tick i writes `hop` elements of each row, at start + i * hop. */
typedef struct ph_writing {
    ph_line *line;
    struct ph_stage *stage;
    ph_amount start;
    int64_t hop;
    const struct ph_stage *after; /* NULL, or one that has to finish first */
} ph_writing;

typedef struct ph_stage_plan {
    int64_t ticks;
    /* It imports the readings and then `done`, and exports the writings and then the carries. */
    const ph_segment *segment;
} ph_stage_plan;

typedef struct ph_stage {
    ph_amount length;   /* in ticks */
    bool is_single;     /* it has one tick */
    bool waits_for_end; /* of the signal */
    /* It only speeds another up, and its results are not saved. To make them again it goes back so
     * many ticks, and keeps the inputs for that. */
    bool is_derived;
    int64_t replayed;
    ph_ratio rate;
    PH_LIST(ph_reading *) readings;
    PH_LIST(ph_writing *) writings;
    PH_LIST(ph_line *) carries;   /* which it reads, and replaces after each run */
    PH_LIST(ph_stage_plan) plans; /* the longest first */
    int64_t done;
    bool is_marked; /* for a walk */
} ph_stage;

/* One of the graph's inputs or outputs. */
typedef struct ph_terminal {
    size_t port;
    phasor_type type;
    ph_line *line;  /* NULL for an empty output */
    ph_shape shape; /* at the example's length */
    int time_axis;  /* -1 for an output that comes whole */
    size_t symbol;  /* of an input */
    ph_ratio rate;  /* its frames for each of the first input's */
    int64_t frames; /* that were fed or taken */
    /* Of an output, in the first input's frames: the most beyond its own share of time that a frame
     * waits for, and the most by which the output trails. */
    int64_t lookahead, lag;
    uint64_t state_bytes; /* of the lines that lead to it */
} ph_terminal;

/* All that a step does but for how long, by which two traces can be compared. */
typedef struct ph_mark {
    ph_hash geometry;
    const ph_node *node;
} ph_mark;

enum { PH_MOST_SIGNALS = 32 };

typedef struct ph_pipeline {
    ph_planner *planner;
    ph_region memory;
    ph_holdings holdings;
    bool is_endless; /* else the signal's length is the example's */
    int64_t chunk;
    int64_t first_chunk; /* of a signal with an end */

    PH_LIST(ph_stage *) stages; /* each after those that it reads from */
    PH_LIST(ph_line *) lines;
    PH_LIST(ph_terminal) inputs, outputs;
    PH_LIST(ph_mark) marks;
    uint64_t state_bytes; /* the most that its lines keep between two chunks */

    ph_sheet sheet;
    PH_LIST(ph_extent) formulas; /* of the amounts */
    int64_t *values, *amounts;   /* of the sheet's formulas and of those, at the length so far */
    int64_t period;              /* in frames of the first input */
    int64_t shortest;            /* of those, before which it must not start */
    int64_t longest;             /* of those, for which no position overflows */
    bool has_ended;
    void *work; /* for one stage at a time */
    uint64_t work_bytes;
} ph_pipeline;

/* ---- Making one ---- */

typedef struct ph_pipeline_request {
    int32_t statement;
    ph_hash overrides;
    ph_heap *heap;
    const ph_stop *stop;
    const ph_slot *slots;
    size_t slot_count;

    /* For an endless one: the signals, each with its port, shape and time axis. What the other
     * input slots hold becomes constants. */
    const ph_terminal *inputs;
    size_t input_count;
    const size_t *outputs;
    size_t output_count;
    int64_t chunk;

    /* For any other: the value of the free length that is time. It gives every output. */
    int64_t length;
    bool is_early; /* its first output should come soon */
} ph_pipeline_request;

/* Fails with PHASOR_UNSUPPORTED and a node's name where that needs the whole signal. But if the
 * length is known, such steps run first. Gives NULL if no output has a time axis. */
phasor_status *ph_pipeline_create(ph_planner *planner, const ph_pipeline_request *request,
                                  ph_pipeline **pipeline);
/* Takes NULL. */
void ph_pipeline_free(ph_pipeline *pipeline);

/* Whether the guards hold for the frames that were fed, once those are reckoned. */
bool ph_pipeline_serves(ph_pipeline *pipeline);
/* Sets the amounts where they do not. It fails as a run of that length would. The request is the
 * one that made the pipeline. */
phasor_status *ph_pipeline_retrace(ph_pipeline *pipeline, const ph_pipeline_request *request);

/* ---- Running. None of these allocates. ---- */

void ph_pipeline_reset(ph_pipeline *pipeline);
/* Finds what earlier segments left. */
void ph_pipeline_import(ph_pipeline *pipeline, const ph_slot *slots);
/* Where to put so many more frames of an input, in rows that are the line's capacity apart. There
 * is room for its share of a chunk, unless it is far ahead of the others: then this gives NULL. */
char *ph_pipeline_feed(ph_pipeline *pipeline, ph_terminal *input, int64_t frames);
/* Gives each stage a turn, once the frames are reckoned. `profile` may be NULL. */
phasor_status *ph_pipeline_advance(ph_pipeline *pipeline, ph_run run, ph_profile *profile,
                                   bool *has_moved);
/* Fills the derived lines, once the others are restored. */
void ph_pipeline_replay(ph_pipeline *pipeline, ph_run run);
/* The frames that an output has gained, which must be taken after each advance. */
const char *ph_pipeline_take(ph_terminal *output, int64_t *frames);
/* Once an ended pipeline no longer moves. */
phasor_status *ph_pipeline_check_end(const ph_pipeline *pipeline);

static inline bool ph_is_imported(const ph_line *line)
{
    return !line->is_timed && !line->writings.count;
}

static inline bool ph_is_derived(const ph_line *line)
{
    return line->writings.count && line->writings.items[0]->stage->is_derived;
}

/* Whether a line holds something of the signal that cannot be made anew. */
static inline bool ph_is_state(const ph_pipeline *pipeline, const ph_line *line)
{
    return !line->writings.count ||
           (line->writings.items[0]->stage != pipeline->stages.items[0] && !ph_is_derived(line));
}

static inline uint64_t ph_line_bytes(const ph_line *line, int64_t elements)
{
    return (uint64_t)elements * phasor_type_size(line->type);
}

static inline char *ph_line_at(const ph_line *line, int64_t position)
{
    return line->data + ph_line_bytes(line, position - line->base);
}

#endif
