/* The command line. */
#ifndef RUNNER_OPTIONS_H
#define RUNNER_OPTIONS_H

#include "support/arena.h"

typedef enum command_id {
    RUN = 1 << 0,
    STREAM = 1 << 1,
    TEST = 1 << 2,
    BENCH = 1 << 3,
    INFO = 1 << 4,
    DEVICES = 1 << 5
} command_id;

typedef struct word_list {
    const char **words;
    size_t count;
} word_list;

/* A count that was not given is -1, and any other option 0 or NULL. */
typedef struct options {
    word_list arguments; /* those after the command that are not options */
    bool help, version, quiet;

    const char *isa, *provider;
    int64_t threads, seed, max_memory;
    double timeout;
    bool no_optimize;
    const char *no_rewrites;

    word_list inputs, outputs, shapes, columns;
    const char *input_format, *output_format, *decimal, *header, *array;
    double rate, output_rate;
    int64_t time_axis;
    bool salvage;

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

bool parse_options(arena *memory, command_id command, int count, char **words, options *given);
void print_options(command_id command);

void add_word(arena *memory, word_list *list, const char *word);
bool has_word(const word_list *list, const char *word);
/* Whether `word`, in either case, is among `words`, which blanks separate. */
bool is_listed(const char *words, const char *word);
/* Of an input, an array or a metadata key. */
bool is_rate_name(const char *name);
/* Adds the parts of `text` between its commas. */
void split_words(arena *memory, const char *text, word_list *list);

/* Each wants all of `text`, and leaves no failure. */
bool parse_count(const char *text, int64_t *count);
bool parse_positive(const char *text, double *number);

#endif
