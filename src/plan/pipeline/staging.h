/* A pipeline in the making: the steps of a trace, each with its stage and its way through time. */
#ifndef PH_PLAN_PIPELINE_STAGING_H
#define PH_PLAN_PIPELINE_STAGING_H

#include "plan/draft.h"
#include "plan/pipeline/pipeline.h"

/* Whether one stage is ever behind another is judged at so many lengths. */
enum { PH_PROBES = 16 };

/* A stage, with what it is made from. An input has one too, with no stage. */
typedef struct ph_crew {
    ph_stage *stage;
    int order;
    ph_extent length;
    int64_t ticks[PH_PROBES];
    bool is_ever_ready; /* it only counts time, and waits for no input */
    PH_LIST(struct ph_member *) members;
    PH_LIST(struct ph_flow *) written; /* for each of the stage's writings */
} ph_crew;

/* What becomes of a buffer. A timed one is `rows` rows of `row_length` elements. */
typedef struct ph_flow {
    const ph_view *tensor; /* all of it */
    const char *name;
    ph_crew *crew; /* NULL for a constant, or what an earlier segment left */
    bool is_timed;
    bool is_final; /* it depends on the end of the signal */
    int64_t rows;
    ph_extent row_length;
    int64_t per_tick; /* of a row's elements */
    int64_t lead;     /* those before the first tick's */
    bool is_only_line;
    struct ph_flow *padded; /* NULL, or another that it is, after `lead` zeros */
    ph_line *line;
    const ph_view *made; /* in the plan in hand */
} ph_flow;

/* A distance in a timed buffer. */
typedef struct ph_distance {
    int64_t rows, elements;
} ph_distance;

/* How a view walks a flow. */
typedef struct ph_access {
    ph_flow *flow; /* NULL for a constant that stands still */
    int axis;      /* of the view, along which time runs; or -1 */
    /* That axis may pass through the whole of time several times, this far apart. */
    int64_t passes;
    ph_distance pass;
    int64_t row;
    ph_extent offset;
    ph_distance strides[PH_MAX_RANK];
    int64_t hop, low, high; /* for each of its step's turns, as in ph_reading */
    int reading;            /* the stage's, or -1 if the flow is made there */
} ph_access;

/* A step in a stage. It moves by turns: one reads `span` positions of its first input, `stride`
 * after the turn before, and gives `spread` positions. */
typedef struct ph_member {
    const ph_step *step;
    int64_t stride, span, spread;
    int64_t passes, turns_per_tick;
    ph_access *inputs;
    ph_flow **outputs;
    int carry_count;
    ph_access carried[2]; /* what it starts each run from */
} ph_member;

typedef struct ph_staging {
    ph_draft *draft;
    const ph_segment *segment;
    const ph_pipeline_request *request;
    ph_pipeline *pipeline;
    const int64_t *frames; /* of the inputs, in the example */
    PH_LIST(ph_crew *) crews;
    ph_crew *prelude; /* which reads nothing of the signal, or all of it */
    ph_table flows;   /* by buffer */
    ph_table wholes;  /* the steps that run on the whole signal */
} ph_staging;

static inline const ph_graph *ph_graph_of(const ph_staging *s)
{
    return s->pipeline->planner->script.program->graph;
}

static inline size_t ph_output_port(const ph_staging *s, const ph_crossing *export)
{
    return (size_t) export->slot - ph_graph_of(s)->inputs.count;
}

/* ---- Views in time. None of these leaves a guard on the length, or pins it. ---- */

/* The axis whose extent follows the signal's length, or -1. With several, -2. */
int ph_time_axis(const ph_view *view);
bool ph_is_all_of_buffer(const ph_view *view);
/* As one axis, the buffer that a view of a constant lies in. */
ph_view ph_whole_constant(const ph_view *view);
/* With the example's numbers. */
const ph_view *ph_at_example(ph_lowering *l, const ph_view *view);
/* An operand of the element-wise step behind `view`, as that sees the result; or NULL. */
const ph_view *ph_operand_as_seen(ph_lowering *l, const ph_view *view, const ph_view *operand);
/* Where a PH_ASSEMBLE puts a piece, or a PH_SCATTER its updates at an index of 0. */
ph_view ph_target_of(const ph_step *step, int piece);
/* Whether a piece is all of its result for a stretch of time, and from when. */
bool ph_is_stretch(const ph_step *step, int piece, int time, ph_extent *start);

/* Throws: the current node cannot stream. So do the next two. */
_Noreturn void ph_refuse_to_stream(ph_lowering *l, const char *reason);
ph_distance ph_distance_of(ph_lowering *l, ph_extent extent, const ph_flow *flow);
/* Its `reading` is left to be found. */
ph_access ph_access_of(ph_lowering *l, const ph_view *view, ph_flow *flow);

/* ---- From a trace to plans ---- */

/* Rewrites a draft so that only these reach along time: windows and spreads with no padding, pads
 * of zeros, joins, and carries. */
void ph_use_streaming_forms(const ph_staging *s);
/* A convolution along time with a long filter, in two parts; or NULL. The steps of the older part
 * are marked as PH_REWRITE_FFT_CONVOLUTION's. */
const ph_view *ph_partition_filter(const ph_staging *s, const ph_step *step);
/* Attention under a mask that bounds its reach, as steps on that band alone; or NULL. */
const ph_view *ph_attend_in_band(ph_draft *draft, ph_step *step);
/* `length` positions of x, from -before on, with zeros where it has none. */
const ph_view *ph_zero_extended(ph_lowering *l, const ph_view *x, int axis, int64_t before,
                                ph_extent length);

/* Gives the pipeline its stages, lines and terminals. */
void ph_find_stages(ph_staging *s);

/* For so many ticks. The lines must have their capacities. */
const ph_segment *ph_plan_stage(ph_staging *s, const ph_crew *crew, int64_t ticks);

#endif
