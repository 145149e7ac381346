/* A model that takes one channel of sound gets each in a stream of its own. */
#ifndef RUNNER_STREAM_LANES_H
#define RUNNER_STREAM_LANES_H

#include <phasor/stream.h>

typedef struct lane {
    phasor_session *session;
    phasor_stream *stream;
} lane;

/* Sound comes from the first `channels` lanes, side by side, and any other output from the last.
 * That one has the channels' mix, unless it is the only one. */
typedef struct lane_list {
    lane *items;
    size_t count, channels;
} lane_list;

#endif
