#ifndef PH_STREAM_STREAM_H
#define PH_STREAM_STREAM_H

#include "base/subset.h"
#include "session/session.h"
#include "stream/outlet.h"

typedef struct ph_stream_state {
    const phasor_port *input;
    size_t slot, output; /* among the graph's inputs, and its outputs */
    ph_tensor initial;   /* with NULL data for zeros */
    ph_shape shape;
    ph_block memory;
    ph_block spare; /* if the output is written here, and the two blocks then change places */
} ph_stream_state;

struct phasor_stream {
    phasor_session *session;
    ph_region region;
    phasor_stream_info info;
    ph_stft stft;
    ph_outflow flow;

    const phasor_port *input;
    phasor_type input_type;
    ph_frame_layout layout;
    void *window; /* the input tensor: the context, then as much of the chunk as has come */
    void *bins;   /* a frame on its way there from the STFT */

    struct ph_exact *exact; /* NULL if it never is */
    phasor_stream_input_info signal;

    ph_stream_state *states;
    size_t state_count;
    ph_outlet *outlets;
    size_t outlet_count;

    int64_t pushed; /* frames from the caller */
    int64_t fed;    /* frames to the model, which are spectra after an STFT */
    bool has_ended, has_failed;
    bool is_bound; /* the session knows where the signal and the state are, and their shapes */
};

static inline uint64_t ph_state_bytes(const ph_stream_state *state, const ph_shape *shape)
{
    return (uint64_t)ph_shape_count(shape) * phasor_type_size(state->initial.type);
}

static inline uint64_t ph_window_bytes(const phasor_stream *stream)
{
    return (uint64_t)ph_shape_count(&stream->layout.shape) * phasor_type_size(stream->input_type);
}

/* In frames. Below it, no count of rows overflows. */
static inline int64_t ph_longest_signal(const phasor_stream *stream)
{
    int64_t most_rows = 1;
    for (size_t i = 0; i < stream->outlet_count; i++)
        most_rows = ph_max(most_rows, stream->outlets[i].info.rows_per_call);
    return ((int64_t)1 << 62) / most_rows;
}

/* Runs the model on the window, and feeds the state back. */
phasor_status *ph_stream_run(phasor_stream *stream);
phasor_status *ph_stream_bind(phasor_stream *stream);
/* Makes room for a state of this shape, and keeps what it holds. */
phasor_status *ph_state_reserve(phasor_stream *stream, ph_stream_state *state,
                                const ph_shape *shape);

#endif
