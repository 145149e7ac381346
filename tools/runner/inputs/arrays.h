/* An array goes to a model as it is, unless it is a signal that has another rate or other axes. */
#ifndef RUNNER_INPUTS_ARRAYS_H
#define RUNNER_INPUTS_ARRAYS_H

#include "formats/formats.h"

bool has_shape_of(const phasor_port *port, const phasor_tensor *tensor);

/* Replaces the tensor if need be. `*frames` is its length if it was taken as a signal, or else 0.
 * `*known` is NULL unless it was converted. */
bool fit_array(arena *memory, const input_file *file, const phasor_port *port,
               phasor_tensor *tensor, int64_t *frames, origin **known);

#endif
