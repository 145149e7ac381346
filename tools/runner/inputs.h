/* From files and numbers on the command line to a model's inputs. */
#ifndef RUNNER_INPUTS_H
#define RUNNER_INPUTS_H

#include "model.h"

/* Zeroed but for the first three. */
typedef struct input_set {
    arena *memory;
    const phasor_model *model;
    const options *given;

    value *values; /* named as their inputs */
    size_t count;
    word_list paths; /* of the files that were read */
    int64_t frames;  /* of the first signal; 0 if there is none */
    bool is_audio;
    double rate; /* of that signal; 0 if unknown */
} input_set;

static inline double signal_seconds(const input_set *inputs)
{
    return inputs->rate > 0 ? (double)inputs->frames / inputs->rate : 0;
}

/* Reads every -i. */
bool add_named_inputs(input_set *inputs);
/* Gives a file to the first input that has no value yet, or its arrays to those that they name. */
bool add_bare_input(input_set *inputs, const char *path);

/* The -i values, and the files that follow the model on the command line. */
bool add_given_inputs(input_set *inputs);
/* Warns if a number such as `-i sr=16000` is not the rate of the signal. */
void warn_of_rate_input(const input_set *inputs);
bool is_rate_name(const char *name);
/* Fails if an input has no value. */
bool bind_inputs(const input_set *inputs, phasor_session *session);

const value *find_value(const input_set *inputs, const char *name);
void add_value(input_set *inputs, value input);
/* Splits NAME=REST, where the name is an input's, or fails and lists the inputs. */
bool split_input_name(arena *memory, const phasor_model *model, const char *text,
                      const phasor_port **port, const char **rest);

#endif
