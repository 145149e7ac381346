#include "formats/channels.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

/* As Fp1 is of "EEG Fp1-REF" and of "Fp1.". */
static bool is_word_of(const char *name, const char *word)
{
    const size_t length = strlen(word);
    for (const char *at = name; length && *at; at++)
        if ((at == name || !isalnum((unsigned char)at[-1])) && !strncasecmp(at, word, length) &&
            !isalnum((unsigned char)at[length]))
            return true;
    return false;
}

static size_t count_named(const word_list *names, const char *wanted, bool is_whole, size_t *found)
{
    size_t count = 0;
    for (size_t i = 0; i < names->count; i++) {
        if (is_whole ? !strcasecmp(names->words[i], wanted) : is_word_of(names->words[i], wanted)) {
            *found = i;
            count++;
        }
    }
    return count;
}

static bool find_channel(arena *memory, const word_list *names, size_t count, const char *wanted,
                         size_t *found)
{
    int64_t number;
    size_t matches = count_named(names, wanted, true, found);
    if (!matches && parse_count(wanted, &number)) {
        *found = (size_t)number - 1;
        matches = number >= 1 && (uint64_t)number <= count;
    } else if (!matches) {
        matches = count_named(names, wanted, false, found);
    }
    if (matches == 1)
        return true;
    const char *list = arena_format(memory, "1 to %zu", count);
    for (size_t i = 0; i < names->count; i++)
        list = arena_format(memory, "%s%s'%s'", list, i ? ", " : ": ", names->words[i]);
    return fail("--column %s: %sthe channels are %s", wanted,
                matches ? "several go by that, and " : "", list);
}

bool find_channels(arena *memory, const input_file *input, const word_list *names, size_t count,
                   channel_list *picked)
{
    word_list wanted = {0};
    for (size_t i = 0; i < input->columns.count; i++)
        split_words(memory, input->columns.words[i], &wanted);
    *picked = (channel_list){ARENA_NEW(memory, size_t, wanted.count), wanted.count};
    for (size_t i = 0; i < wanted.count; i++) {
        TRY(find_channel(memory, names, count, wanted.words[i], &picked->numbers[i]));
        const size_t found = picked->numbers[i];
        note("%s: took channel %zu of %zu%s", input->label, found + 1, count,
             names->count ? arena_format(memory, ", '%s'", names->words[found]) : "");
    }
    return true;
}
