/* Which columns of a table are channels. */
#include <string.h>
#include <strings.h>

#include "formats/csv_layout.h"

static const char *header_cell(const csv_layout *layout, size_t row, size_t column)
{
    const char *cell = cell_at(&layout->rows[row].cells, column);
    return cell + (*cell == '\'');
}

const char *column_name(const csv_layout *layout, size_t column)
{
    /* Units stand under the names, but in a single column a title looks like a name too. */
    if (layout->first_header == layout->first_data)
        return "";
    return header_cell(layout, layout->width > 1 ? layout->first_header : layout->first_data - 1,
                       column);
}

/* Whether `name` starts with `word`, and ends there or goes on with one of `ends`. */
static bool starts_with_word(const char *name, const char *word, const char *ends)
{
    size_t length = strlen(word);
    return !strncasecmp(name, word, length) && strchr(ends, name[length]);
}

static bool is_clock(const csv_layout *layout, size_t column)
{
    static const char *const first_words[] = {"time",    "timestamp", "timestamps", "seconds",
                                              "elapsed", "date",      "datetime",   "zeit",
                                              "temps",   "tiempo",    "tempo",      "unnamed"};
    static const char *const names[] = {
        "t", "t_s",      "t_ms",         "sec",          "index",         "idx",
        "#", "sample #", "sample_index", "sample index", "sample number", "sample_number"};
    for (size_t row = layout->first_header; row < layout->first_data; row++) {
        const char *name = header_cell(layout, row, column);
        for (size_t i = 0; i < COUNT(first_words); i++)
            if (starts_with_word(name, first_words[i], " _-:([/'"))
                return true;
        for (size_t i = 0; i < COUNT(names); i++)
            if (starts_with_word(name, names[i], "(['") ||
                (starts_with_word(name, names[i], " ") && strpbrk(name, "([")))
                return true;
    }
    /* pandas writes its index first, with no name. */
    return column == 0 && layout->first_header < layout->first_data &&
           (!*column_name(layout, 0) || !strcasecmp(column_name(layout, 0), "sample"));
}

static const char *list_columns(arena *memory, const csv_layout *layout)
{
    enum { MOST_NAMES = 24 };
    if (layout->first_header == layout->first_data || layout->width > MOST_NAMES)
        return arena_format(memory, "1 to %zu", layout->width);
    const char *list = "";
    for (size_t column = 0; column < layout->width; column++)
        list =
            arena_format(memory, "%s%s'%s'", list, column ? ", " : "", column_name(layout, column));
    return list;
}

/* The name as it is, then in either case, then with a unit after it. */
static size_t count_matches(const csv_layout *layout, const char *wanted, size_t *found)
{
    size_t count = 0;
    for (int pass = 0; pass < 3 && !count; pass++) {
        for (size_t column = 0; column < layout->width; column++) {
            bool matches = false;
            for (size_t row = layout->first_header; row < layout->first_data; row++) {
                const char *name = header_cell(layout, row, column);
                matches |= pass == 0   ? !strcmp(name, wanted)
                           : pass == 1 ? !strcasecmp(name, wanted)
                                       : starts_with_word(name, wanted, " (['");
            }
            count += matches;
            *found = matches ? column : *found;
        }
    }
    return count;
}

static bool find_column(arena *memory, const csv_layout *layout, const char *wanted, size_t *found)
{
    size_t matches = count_matches(layout, wanted, found);
    int64_t number;
    if (matches > 1)
        return fail("%zu columns are named '%s'; give a column's number", matches, wanted);
    if (matches)
        return true;
    if (!parse_count(wanted, &number) || number < 1 || (size_t)number > layout->width)
        return fail("there is no column '%s'; the columns are %s", wanted,
                    list_columns(memory, layout));
    *found = (size_t)number - 1;
    return true;
}

/* A named column that starts empty is kept, so that its missing values are reported. */
static bool may_hold_numbers(const csv_layout *layout, size_t column)
{
    for (size_t i = layout->first_data; i < layout->row_count; i++)
        if (*cell_at(&layout->rows[i].cells, column))
            return layout->is_numeric[column];
    return *column_name(layout, column);
}

static size_t choose_measurements(const char *label, const csv_layout *layout, size_t *columns)
{
    size_t count = 0, measurements = 0;
    for (size_t column = 0; column < layout->width; column++)
        measurements += layout->is_numeric[column] && !is_clock(layout, column);
    for (size_t column = 0; column < layout->width; column++) {
        const char *name = column_name(layout, column);
        bool is_numeric = may_hold_numbers(layout, column);
        if (is_numeric && (!measurements || !is_clock(layout, column)))
            columns[count++] = column;
        else if (is_numeric || *cell_at(&layout->rows[layout->first_data].cells, column))
            note("%s: left out column %zu%s%s%s, which holds %s", label, column + 1,
                 *name ? " ('" : "", name, *name ? "')" : "",
                 is_numeric ? "times or row numbers" : "text");
    }
    return count;
}

bool choose_columns(arena *memory, const char *label, const csv_layout *layout,
                    const word_list *wanted, size_t **columns, size_t *count)
{
    word_list names = {0};
    for (size_t i = 0, found = 0; i < wanted->count; i++) {
        if (count_matches(layout, wanted->words[i], &found))
            add_word(memory, &names, wanted->words[i]);
        else
            split_words(memory, wanted->words[i], &names);
    }
    *columns = ARENA_NEW(memory, size_t, names.count + layout->width);
    *count = names.count ? names.count : choose_measurements(label, layout, *columns);
    for (size_t i = 0; i < names.count; i++)
        TRY(find_column(memory, layout, names.words[i], &(*columns)[i]));
    return *count || fail("no column holds numbers");
}
