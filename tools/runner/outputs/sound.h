/* Whether an output is sound, and at which rate. */
#ifndef RUNNER_OUTPUTS_SOUND_H
#define RUNNER_OUTPUTS_SOUND_H

#include "outputs/growth.h"

/* Whether frames of so many values, each of which gives `growth` samples, are features. A model's
 * rate is then that of its sound, and not theirs. */
static inline bool are_features(size_t channels, double growth)
{
    return growth > 1 && (channels > 8 || growth > 16);
}

/* 0 if unknown. */
typedef struct sound_rates {
    double given;         /* by the model */
    double written;       /* to the file */
    const origin *origin; /* whose length a filter's sound keeps, or NULL */
} sound_rates;

/* For a model whose sound comes at this rate. A filter's goes back to the rate of its file. */
sound_rates settle_sound_rates(const input_set *inputs, double rate);
/* The same for a run's output. This may take two short runs of its own. */
sound_rates sound_rates_of(const input_set *inputs, phasor_model *model, const result *output);
/* Whether a run's output is samples, with the input's channels or one. */
bool is_sound(const input_set *inputs, const result *output);

#endif
