/* How an output grows with the signal. */
#ifndef RUNNER_OUTPUTS_GROWTH_H
#define RUNNER_OUTPUTS_GROWTH_H

#include "inputs/input_set.h"

/* An output with fewer values a second is taken as sound only for a sound file. */
enum { LOWEST_SOUND_RATE = 4000 };

/* Along its longest axis. */
int64_t length_of(const phasor_tensor *tensor);
/* The first signal, else a first input that could be one. NULL if there is neither. */
const phasor_tensor *signal_of(const input_set *inputs);

/* How many more frames one more second gives, from two short runs on silence. Unlike the ratio of
 * lengths, that is not misled by padding, cropping or a tail. `along` is -1 for the longest axis.
 */
bool measure_rate(const input_set *inputs, phasor_model *model, const char *name, int along,
                  double rate, double *measured);

#endif
