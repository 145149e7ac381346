/* The values that a model's inputs have been given. */
#ifndef RUNNER_INPUTS_INPUT_SET_H
#define RUNNER_INPUTS_INPUT_SET_H

#include "formats/formats.h"
#include "model/model.h"

/* Zeroed but for the first three, and perhaps the next two. */
typedef struct input_set {
    arena *memory;
    const phasor_model *model;
    const options *given;
    const struct input_set *shared; /* what -i gave, if that has been read already */
    bool keeps_channels;            /* of sound for a first input that takes one */

    value *values; /* named as their inputs */
    size_t count;
    word_list paths; /* of the files that were read */
    bool has_cut;    /* some file, to the part that the options pick */

    const value *signal; /* the first input's, else the first; NULL if there is none */
    int64_t frames;      /* of that signal */
    bool is_audio;
    double rate;    /* 0 if unknown */
    origin *origin; /* may be NULL */
    /* If its channels were kept: [frames, channels], and its file. `signal` holds one of them. */
    phasor_tensor channels;
    const char *label;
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
