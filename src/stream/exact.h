/* A stream whose output is that of a run on the whole signal. */
#ifndef PH_STREAM_EXACT_H
#define PH_STREAM_EXACT_H

#include "stream/stream.h"

/* The frames of one input that the pipeline has yet to take. */
typedef struct ph_inlet {
    phasor_stream_input_info info;
    uint64_t frame_size; /* in bytes */
    ph_block frames;
    int64_t first, pushed; /* it holds those from the one up to the other */
    /* Up to this it keeps them all, since a run may do such a signal otherwise. */
    int64_t short_length;
} ph_inlet;

static inline char *ph_inlet_frame(const ph_inlet *inlet, int64_t frame)
{
    return (char *)inlet->frames.data + (size_t)(frame - inlet->first) * inlet->frame_size;
}

typedef struct ph_exact {
    ph_pipeline *pipeline;
    ph_pipeline_request request;
    ph_inlet *inlets;
    bool has_carries;
    /* For each of the graph's inputs, a copy of what the pipeline was made with. */
    ph_slot *bound;
} ph_exact;

/* Gives the stream its `exact` and settles its outlets, unless it is to call the model on each
 * chunk. Throws if the model needs the whole signal. */
void ph_try_exact(phasor_stream *stream, const phasor_stream_options *settings);
void ph_exact_free(phasor_stream *stream);
/* Makes the pipeline anew if a bound input has changed. The signal goes on where it was. */
phasor_status *ph_follow_bound_inputs(phasor_stream *stream);
/* With the session's slots as they are now. */
const ph_pipeline_request *ph_exact_request(const phasor_stream *stream);

void ph_exact_reset(phasor_stream *stream);
/* A failure that leaves the stream unusable sets its `has_failed`. */
phasor_status *ph_exact_push(phasor_stream *stream, size_t input, const void *frames, size_t count);
phasor_status *ph_exact_flush(phasor_stream *stream);

/* In frames. Below it, no position overflows. */
static inline int64_t ph_longest_input(const ph_pipeline *p, size_t input)
{
    return ph_min(p->sheet.formulas.items[p->inputs.items[input].symbol]->high, p->longest);
}

/* The frames of the first input that the pipeline has taken, when the inputs have had so many. */
int64_t ph_frames_taken(const phasor_stream *stream, const int64_t *pushed);

#endif
