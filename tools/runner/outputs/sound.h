/* Whether an output is sound, and at which rate. */
#ifndef RUNNER_OUTPUTS_SOUND_H
#define RUNNER_OUTPUTS_SOUND_H

#include "inputs/input_set.h"

/* An output with fewer values a second is taken as sound only for a sound file. */
enum { LOWEST_SOUND_RATE = 4000 };

/* Whether frames of so many values, each of which gives `growth` samples, are features. A model's
 * rate is then that of its sound, and not theirs. */
static inline bool are_features(size_t channels, double growth)
{
    return growth > 1 && (channels > 8 || growth > 16);
}

/* Of a run's output as sound; 0 if unknown. This may take two short runs of its own. */
double sound_rate(const input_set *inputs, phasor_model *model, const result *output);
/* Whether a run's output is samples, with the input's channels or one. */
bool is_sound(const input_set *inputs, const result *output);

#endif
