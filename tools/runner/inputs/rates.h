/* The rate at which a model takes a signal. */
#ifndef RUNNER_INPUTS_RATES_H
#define RUNNER_INPUTS_RATES_H

#include "inputs/input_set.h"

/* The input that tells the model its signal's rate, or NULL. */
const phasor_port *find_rate_input(const phasor_model *model);
/* --rate, else what that input was given, else the metadata's, else the catalogue's, else 0. */
double model_rate(const input_set *inputs);
/* Refuses sound for a model that is known to take features, and says what an unknown one gets. */
bool check_signal(const input_set *inputs, const input_file *file, const source *signal);
/* Gives the signal's rate to the input that is named for it, or warns if that has another. */
bool settle_rate_input(input_set *inputs);

#endif
