/* From the files on the command line to a stream's signals, and the values that stay bound. */
#ifndef RUNNER_STREAM_INPUTS_H
#define RUNNER_STREAM_INPUTS_H

#include "inputs/inputs.h"
#include "signal/open.h"
#include "stream/lanes.h"

typedef struct stream_signal {
    const phasor_port *port;
    input_file file;
    source *source;
    const phasor_tensor *array; /* if it was read whole, as for a run; else NULL */
    fault_trap trap;
    size_t total; /* frames that were pushed */
    bool has_ended;
} stream_signal;

/* Zeroed but for `values`. */
typedef struct stream_inputs {
    input_set values;
    stream_signal *signals; /* the first input's first */
    size_t count;
    size_t spare_channels; /* of the first, if it is sound and the model takes one; else 0 */
    double *frames, *channel;
    void *typed;
    size_t capacity; /* of those three, in values */
} stream_inputs;

bool has_free_time(const phasor_port *port);

/* Adds what the files and the catalogue say to the settings. Close them also after a failure. */
bool open_stream_inputs(stream_inputs *inputs, phasor_stream_options *settings);
/* Binds all that is no signal. */
bool bind_stream_inputs(const stream_inputs *inputs, phasor_session *session);
/* Takes the arrays beside the first input as values to bind instead. False if there are none. */
bool stop_streaming_arrays(stream_inputs *inputs);
/* Once the streams are made, and say how they take their frames. */
bool fit_stream_inputs(stream_inputs *inputs, const lane_list *lanes);
/* So many frames of the first input, and the others' share; or at its end, all that they have. */
bool push_stream_inputs(stream_inputs *inputs, const lane_list *lanes, size_t frames);
bool has_live_input(const stream_inputs *inputs);
void close_stream_inputs(stream_inputs *inputs);

#endif
