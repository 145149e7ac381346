/* From a stream's rows to files. Audio and CSV are written as the rows come. Other formats begin
 * with the shape, so their rows wait in a temporary file. */
#ifndef RUNNER_STREAM_OUTPUTS_H
#define RUNNER_STREAM_OUTPUTS_H

#include "outputs/writing.h"
#include "stream/lanes.h"

/* Zeroed is closed. */
typedef struct stream_outputs {
    const input_set *inputs;
    const lane_list *lanes;
    struct stream_output *items;
    size_t count;
    buffer rows;
} stream_outputs;

/* The stream's outputs are the names of the targets, in order. With no targets they are only
 * summed up. `sound_rate` is that of sound files, or 0 for as many
 * samples as come in a second. Close them also after a failure. */
bool open_stream_outputs(const input_set *inputs, const lane_list *lanes,
                         const target_list *targets, double sound_rate, stream_outputs *outputs);
/* Takes all the rows that are ready. An output that fails gets no more, and stops no other. */
bool drain_stream(stream_outputs *outputs);
bool finish_stream_outputs(stream_outputs *outputs);
/* Finishes and publishes each target on its own, for a live take that ended early. */
bool keep_stream_outputs(stream_outputs *outputs, target_list *targets);
void close_stream_outputs(stream_outputs *outputs);

#endif
