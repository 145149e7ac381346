/* Lists of words, and numbers in words. */
#ifndef RUNNER_SUPPORT_WORDS_H
#define RUNNER_SUPPORT_WORDS_H

#include "support/arena.h"

typedef struct word_list {
    const char **words;
    size_t count;
} word_list;

void add_word(arena *memory, word_list *list, const char *word);
bool has_word(const word_list *list, const char *word);
/* Whether `word`, in either case, is among `words`, which blanks separate. */
bool is_listed(const char *words, const char *word);
/* Of an input, an array or a metadata key. */
bool is_rate_name(const char *name);
/* Of an axis. */
bool is_channel_name(const char *name);
/* Adds the parts of `text` between its commas. */
void split_words(arena *memory, const char *text, word_list *list);

/* Each wants all of `text`, and leaves no failure. */
bool parse_count(const char *text, int64_t *count);
bool parse_positive(const char *text, double *number);

#endif
