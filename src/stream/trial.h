/* The runs on silence by which a new stream learns what its model's shapes do not declare. */
#ifndef PH_STREAM_TRIAL_H
#define PH_STREAM_TRIAL_H

#include "stream/stream.h"

/* Runs the first call, and leaves its outputs in the session. Caches that grow are made to start
 * empty. Both throw to the stream's region. */
void ph_try_first_call(phasor_stream *stream);

/* Of an output's frames, as the first call gave them, those that belong to the chunk and not to
 * the context. */
int64_t ph_fresh_frames(phasor_stream *stream, size_t output, const ph_frame_layout *layout);

/* Of a model that makes no pipeline: whether its outputs are the same size at every length that it
 * takes. */
bool ph_lacks_time(phasor_stream *stream);

#endif
