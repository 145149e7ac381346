/* From files and numbers on the command line to a model's inputs. */
#ifndef RUNNER_INPUTS_H
#define RUNNER_INPUTS_H

#include "formats/formats.h"
#include "model.h"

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

/* Reads every -i. */
bool add_named_inputs(input_set *inputs);
/* Gives a file to the first input that has no value yet, or its arrays to those that they name. */
bool add_bare_input(input_set *inputs, const char *path);

/* The -i values, and the files that follow the model on the command line. */
bool add_given_inputs(input_set *inputs);
/* Fails if an input has no value. */
bool bind_inputs(input_set *inputs, phasor_session *session);

/* The first input that has no value yet, or NULL. */
const phasor_port *first_missing(const input_set *inputs);
const value *find_value(const input_set *inputs, const char *name);
void add_value(input_set *inputs, value input);
/* The number fills the input's shape, with free dimensions taken as 1. */
bool add_number(input_set *inputs, const phasor_port *port, long double number);
/* Tells a file which type and rate its signal is to have. */
void aim_file(const input_set *inputs, const phasor_port *port, input_file *file);
/* Splits NAME=REST, where the name is an input's, or fails and lists the inputs. */
bool split_input_name(arena *memory, const phasor_model *model, const char *text,
                      const phasor_port **port, const char **rest);

#endif
