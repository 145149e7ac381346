/* The values that a model's inputs have been given. */
#ifndef RUNNER_INPUTS_INPUT_SET_H
#define RUNNER_INPUTS_INPUT_SET_H

#include "formats/formats.h"
#include "model/model.h"

/* Zeroed but for the first three. */
typedef struct input_set {
    arena *memory;
    const phasor_model *model;
    const options *given;

    value *values; /* named as their inputs */
    size_t count;
    word_list paths;     /* of the files that were read */
    const value *signal; /* the first; NULL if there is none */
    int64_t frames;      /* of that signal */
    bool is_audio;
    double rate; /* of that signal; 0 if unknown */
} input_set;

static inline double signal_seconds(const input_set *inputs)
{
    return inputs->rate > 0 ? (double)inputs->frames / inputs->rate : 0;
}

/* The first input that has no value yet, or NULL. */
const phasor_port *first_missing(const input_set *inputs);
const value *find_value(const input_set *inputs, const char *name);
void add_value(input_set *inputs, value input);
/* The number fills the input's shape, with free dimensions taken as 1. */
bool add_number(input_set *inputs, const phasor_port *port, long double number);
/* Splits NAME=REST, where the name is an input's, or fails and lists the inputs. */
bool split_input_name(arena *memory, const phasor_model *model, const char *text,
                      const phasor_port **port, const char **rest);

#endif
