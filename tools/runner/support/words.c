#include "support/words.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

void add_word(arena *memory, word_list *list, const char *word)
{
    /* The capacity is the count rounded up to a power of two. */
    if (!(list->count & (list->count - 1))) {
        const char **words = ARENA_NEW(memory, const char *, 2 * list->count + 1);
        for (size_t i = 0; i < list->count; i++)
            words[i] = list->words[i];
        list->words = words;
    }
    list->words[list->count++] = word;
}

bool has_word(const word_list *list, const char *word)
{
    for (size_t i = 0; i < list->count; i++)
        if (!strcmp(list->words[i], word))
            return true;
    return false;
}

bool is_listed(const char *words, const char *word)
{
    while (*words) {
        size_t length = strcspn(words, " ");
        if (length == strlen(word) && !strncasecmp(words, word, length))
            return true;
        words += length + (words[length] == ' ');
    }
    return false;
}

bool is_rate_name(const char *name)
{
    return is_listed("sr fs srate sfreq sample_rate samplerate sampling_rate samplingrate", name);
}

bool is_channel_name(const char *name)
{
    return strstr(name, "chan") || strstr(name, "Chan") || strstr(name, "lead") ||
           !strcmp(name, "C");
}

void split_words(arena *memory, const char *text, word_list *list)
{
    do {
        size_t length = strcspn(text, ",");
        add_word(memory, list, arena_format(memory, "%.*s", (int)length, text));
        text += length;
    } while (*text++);
}

bool parse_count(const char *text, int64_t *count)
{
    char *end;
    errno = 0;
    *count = strtoll(text, &end, 10);
    return isdigit((unsigned char)*text) && !*end && !errno;
}

bool parse_positive(const char *text, double *number)
{
    char *end;
    *number = strtod(text, &end);
    return !*end && isfinite(*number) && *number > 0;
}
