/* The rate at which a model takes a signal, and the rate of the sound that it gives. */
#ifndef RUNNER_RATES_H
#define RUNNER_RATES_H

#include "formats/formats.h"
#include "inputs.h"

/* An output with fewer values a second is taken as sound only for a sound file. */
enum { LOWEST_SOUND_RATE = 4000 };

/* The input that tells the model its signal's rate, or NULL. */
const phasor_port *find_rate_input(const phasor_model *model);
/* --rate, else what that input was given, else the metadata's, else the catalogue's, else 0. */
double model_rate(const input_set *inputs);
/* Refuses sound for a model that is known to take features, and says what an unknown one gets. */
bool check_signal(const input_set *inputs, const input_file *file, const source *signal);
/* Gives the signal's rate to the input that is named for it, or warns if that has another. */
bool settle_rate_input(input_set *inputs);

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
