/* Which columns of a table are channels, and which holds the time. */
#include <string.h>
#include <strings.h>

#include "formats/table/table.h"

#define TIME_WORDS "time|timestamps?|seconds|elapsed|date|datetime|zeit|tiempo"

/* The name as it is, then in either case, then with a unit after it. */
static size_t count_matches(const table *from, const char *wanted, size_t *found)
{
    size_t count = 0, length = strlen(wanted);
    for (int pass = 0; pass < 3 && !count; pass++) {
        for (size_t column = 0; column < from->width; column++) {
            for (const row *at = from->header; at < from->data; at++) {
                const char *name = cell_at(at, column) + strspn(cell_at(at, column), "' ");
                if ((pass ? strncasecmp : strncmp)(name, wanted, length) ||
                    !strchr(pass == 2 ? " (['" : "", name[length]))
                    continue;
                count += !count || *found != column;
                *found = column;
            }
        }
    }
    return count;
}

/* One name or number, or several with commas between them. */
static bool pick_columns(table *from, const char *wanted)
{
    size_t *found = &from->channels[from->base.channels],
           count = count_matches(from, wanted, found);
    int64_t number;
    word_list parts = {0};
    split_words(from->memory, wanted, &parts);
    for (size_t i = 0; !count && parts.count > 1 && i < parts.count; i++)
        TRY(pick_columns(from, parts.words[i]));
    if (!count && parse_count(wanted, &number) && number >= 1 && (size_t)number <= from->width)
        *found = (size_t)number - (count = 1);
    from->base.channels += count == 1;
    if (count || parts.count > 1)
        return count < 2 ||
               fail("%zu columns are named '%s'; give a column's number", count, wanted);
    const char *list = arena_format(from->memory, "1 to %zu", from->width);
    for (size_t i = 0; from->header < from->data && from->width <= 24 && i < from->width; i++)
        list =
            arena_format(from->memory, i ? "%s, '%s'" : "%.0s'%s'", list, cell_at(from->header, i));
    return fail("there is no column '%s'; the columns are %s", wanted, list);
}

typedef enum role { UNUSED, TEXT, ROW_NUMBERS, TIMES, CHANNEL, CHANNEL_OR_TIMES } role;

/* A short name such as T may be a channel's, so the values must bear it out. */
static role find_role(const table *from, size_t column)
{
    timeline time = {.column = column};
    bool has_cells = false, has_numbers = false;
    for (const row *at = from->data; at < from->end; at++) {
        has_cells |= *cell_at(at, column) != '\0';
        has_numbers |= is_number(cell_at(at, column));
        (void)add_time(from, &time, at);
    }
    const char *name = from->header < from->data ? cell_at(from->header, column) : NULL;
    bool rises = 10 * time.falls < time.rows && time.last > time.first,
         is_even = rises_evenly(&time);
    if (!has_cells) /* a named one is kept, so that its missing values are reported */
        return name && *name ? CHANNEL : UNUSED;
    if (!has_numbers)
        return rises || is_headed(from, column, TIME_WORDS "|t") ? TIMES : TEXT;
    if (from->width == 1 || (column && time.falls && !rises))
        return CHANNEL;
    if (is_headed(from, column, TIME_WORDS))
        return TIMES;
    if (is_headed(from, column, is_even ? "index|idx|#|samples?|frame|row|n|id" : "index|idx"))
        return ROW_NUMBERS;
    if (!column && name && (!*name || is_headed(from, 0, "unnamed"))) /* pandas' index */
        return rises && time.highest_step < 1 ? TIMES : ROW_NUMBERS;
    if (rises && name && is_headed(from, column, "t|s|sec|ms|millis|micros|temps|tempo") &&
        (!column || *name == 't'))
        return *name != 'T' || is_even ? TIMES : CHANNEL_OR_TIMES;
    return is_even && time.rows >= 10 ? CHANNEL_OR_TIMES : CHANNEL;
}

bool choose_columns(table *from)
{
    const word_list *wanted = &from->input->columns;
    size_t room = from->width, *time = &from->time.column;
    for (size_t i = 0; i < wanted->count; i++)
        room += strlen(wanted->words[i]) + 1;
    from->channels = ARENA_NEW(from->memory, size_t, room);
    for (size_t i = 0; i < wanted->count; i++)
        TRY(pick_columns(from, wanted->words[i]));
    bool may_be_time = find_role(from, 0) == CHANNEL_OR_TIMES, has_plain_channel = false;
    for (size_t i = 0; i < from->base.channels; i++)
        may_be_time &= from->channels[i] != 0;
    for (size_t column = 0; column < from->width; column++) {
        role found = find_role(from, column);
        has_plain_channel |= found == CHANNEL;
        if (found == TIMES && (*time == SIZE_MAX || is_headed(from, *time, "date") ||
                               is_headed(from, column, "m?s|seconds")))
            *time = column;
        if (!wanted->count && found >= CHANNEL)
            from->channels[from->base.channels++] = column;
        else if (!wanted->count && found != UNUSED)
            note("%s: left out %s, which holds %s", from->input->label,
                 column_text(from, column).chars, found == TEXT ? "text" : "times or row numbers");
    }
    *time = *time == SIZE_MAX && may_be_time && has_plain_channel ? 0 : *time;
    if (!*time && may_be_time && !wanted->count)
        return fail("column 1 rises steadily, so it could be the time or a channel; name the "
                    "channels with --column");
    return from->base.channels || fail("no column holds measurements; pick one with --column");
}
