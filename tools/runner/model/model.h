/* Models and sessions as the command line asks for them. */
#ifndef RUNNER_MODEL_MODEL_H
#define RUNNER_MODEL_MODEL_H

#include <phasor/stream.h>

#include "support/options.h"
#include "support/tensor.h"

/* Options that print the model's warnings. */
phasor_options load_options(const options *given);
bool open_session(phasor_model *model, const options *given, phasor_session **session);

/* Both are NULL for an unknown name. Inputs include those that have a default. */
const phasor_port *find_input(const phasor_model *model, const char *name);
const phasor_port *find_output(const phasor_model *model, const char *name);

/* The likely state pairs. Gives none if they are ambiguous, and then false. */
bool find_links(arena *memory, const phasor_model *model, phasor_stream_link **links,
                size_t *count);

/* As "'x', 'state'", where `list` is phasor_model_input or phasor_model_output. */
const char *port_names(arena *memory, const phasor_model *model,
                       const phasor_port *(*list)(const phasor_model *, size_t));
/* The port's shape with free dimensions taken as 1. Returns the rank. */
size_t smallest_shape(const phasor_port *port, int64_t shape[MAX_RANK]);

/* An output with one free axis that is longer than 1, a batch aside, follows the signal along that
 * axis. Otherwise -1. */
int free_time_axis(const phasor_port *port, size_t rank, const int64_t *shape);

/* Binds a value to the input that it names. */
bool bind_value(phasor_session *session, const value *input);
bool get_value(arena *memory, const phasor_session *session, const phasor_port *port,
               value *output);

#endif
