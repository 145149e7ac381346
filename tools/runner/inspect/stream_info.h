/* What `info` says of a model as a stream. */
#ifndef RUNNER_INSPECT_STREAM_INFO_H
#define RUNNER_INSPECT_STREAM_INFO_H

#include "support/json.h"
#include "support/options.h"

/* For each output: its name, and its rate, lookahead and state_size, or else a reason. JSON's null
 * for a model that is called chunk by chunk. */
json_t *stream_json(arena *memory, const options *given, phasor_model *model);
void print_stream(const json_t *outputs);

#endif
