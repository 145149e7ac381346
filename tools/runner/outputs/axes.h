/* An output's legend, from the model's metadata and what is known of its signal.
 * docs/reference/metadata.md defines the keys. */
#ifndef RUNNER_OUTPUTS_AXES_H
#define RUNNER_OUTPUTS_AXES_H

#include "inputs/input_set.h"

/* The axis of time has no step unless the metadata gives one. */
legend read_legend(const input_set *inputs, const phasor_port *port, size_t rank,
                   const int64_t *shape);
/* The same for a run, in which the lengths show what the metadata does not. This may take two
 * short runs of its own. */
legend legend_of_run(const input_set *inputs, phasor_model *model, const phasor_port *port,
                     const phasor_tensor *output);
/* So many steps of so many seconds, from where the signal was first read. */
legend_axis time_axis(const input_set *inputs, size_t extent, double seconds);

#endif
