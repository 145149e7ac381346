/* From files and numbers on the command line to a model's inputs. */
#ifndef RUNNER_INPUTS_INPUTS_H
#define RUNNER_INPUTS_INPUTS_H

#include "inputs/input_set.h"

/* Reads every -i. */
bool add_named_inputs(input_set *inputs);
/* Gives a file to the first input that has no value yet, or its arrays to those that they name. */
bool add_bare_input(input_set *inputs, const char *path);

/* The -i values, and the files that follow the model on the command line. */
bool add_given_inputs(input_set *inputs);
/* Fails if a part was asked for, and no file was cut to it. */
bool check_cut(const input_set *inputs);
/* Fails if an input has no value. */
bool bind_inputs(input_set *inputs, phasor_session *session);

/* Binds one of the channels that were kept, or for SIZE_MAX their mix, made in `memory`. */
bool bind_channel(const input_set *inputs, arena *memory, size_t channel, phasor_session *session);

/* As open_frames, and notes what was read. */
bool open_signal(input_set *inputs, const format *found, input_file *file, source **signal);
/* Tells a file which type and rate its signal is to have. */
void aim_file(const input_set *inputs, const phasor_port *port, input_file *file);
#endif
