/* The command line. */
#ifndef RUNNER_SUPPORT_OPTIONS_H
#define RUNNER_SUPPORT_OPTIONS_H

#include <math.h>

#include "support/words.h"

typedef enum command_id {
    RUN = 1 << 0,
    STREAM = 1 << 1,
    TEST = 1 << 2,
    BENCH = 1 << 3,
    INFO = 1 << 4,
    DEVICES = 1 << 5,
    MODELS = 1 << 6
} command_id;

/* A count that was not given is -1, a duration infinite, and any other option 0 or NULL. */
typedef struct options {
    word_list arguments; /* those after the command that are not options */
    command_id command;
    bool help, version, quiet;

    const char *isa, *provider;
    int64_t threads, seed, max_memory;
    double timeout;
    bool no_optimize;
    const char *no_rewrites;

    word_list inputs, outputs, shapes, columns;
    const char *input_format, *output_format, *decimal, *header, *array;
    double rate, output_rate, start, duration;
    int64_t time_axis;
    bool salvage, mono;

    bool each, skip_existing;
    const char *output_dir;
    int64_t jobs;

    int64_t chunk, context, delay;
    const char *stft;
    bool separate;
    word_list states;

    int64_t runs;
    bool json, plan, profile;
} options;

static inline bool asks_for_part(const options *given)
{
    return given->start > 0 || isfinite(given->duration);
}

bool parse_options(arena *memory, command_id command, int count, char **words, options *given);
void print_options(command_id command);

#endif
