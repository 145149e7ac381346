/* CSV and TSV, out. */
#include <inttypes.h>
#include <string.h>
#include <strings.h>

#include "formats/table/table.h"

typedef struct csv_sink {
    sink base;
    FILE *file;
    row_layout layout;
    char delimiter;
    size_t rows_written;
} csv_sink;

/* As "Fp1 beta (uV^2)", "power[62.5 Hz]" or "y[3]": labels, or else the output's name, and then one
 * number for all plain axes, and each other axis's coordinate or class. */
static const char *column_name(arena *memory, const row_layout *layout, size_t column)
{
    const char *labels = NULL, *subscripts = "";
    size_t number = 0, numbered = 1, inner = layout->columns;
    for (const legend_axis *along = layout->across.axes;
         along < layout->across.axes + layout->across.rank; along++) {
        inner /= along->extent ? along->extent : 1;
        const size_t index = along->extent ? column / inner % along->extent : 0;
        if (along->labels && along->extent) {
            labels = labels ? arena_format(memory, "%s %s", labels, along->labels[index])
                            : along->labels[index];
        } else if (along->classes) {
            subscripts = arena_format(memory, "%s[%" PRId64 "]", subscripts, along->classes[index]);
        } else if (has_coordinates(along) && along->extent > 1) {
            subscripts =
                arena_format(memory, "%s[%.12g%s%s]", subscripts, coordinate_of(along, index),
                             along->unit ? " " : "", along->unit ? along->unit : "");
        } else {
            number = number * along->extent + index;
            numbered *= along->extent;
        }
    }
    if (numbered > 1)
        subscripts = arena_format(memory, "[%zu]%s", number, subscripts);
    return with_unit(memory,
                     arena_format(memory, "%s%s", labels ? labels : layout->name, subscripts),
                     layout->across.unit);
}

/* A spreadsheet would run "=x" as a formula and turn "007" or "1-2" into a number or a date. An
 * apostrophe keeps them text. */
static void write_name(const csv_sink *to, const char *name)
{
    char first = name[strspn(name, " ")];
    bool needs_guard = first && ((unsigned char)first < ' ' || strchr("=+-@.0123456789", first));
    bool needs_quotes = strpbrk(name, ",;\t\" ");
    (void)fprintf(to->file, "%s%s", needs_quotes ? "\"" : "", needs_guard ? "'" : "");
    for (size_t length; *name; name += length ? length : 1) {
        length = printable_length(name);
        (void)fprintf(to->file, "%s%.*s",
                      *name == '"' ? "\""
                      : length     ? ""
                                   : "?",
                      (int)length, name);
    }
    (void)fputs(needs_quotes ? "\"" : "", to->file);
}

static bool write_rows(sink *self, const void *rows, size_t count)
{
    csv_sink *to = (csv_sink *)self;
    const row_layout *layout = &to->layout;
    for (size_t done = 0, index = 0; done < count; done++, to->rows_written++) {
        if (has_coordinates(&layout->down))
            (void)fprintf(to->file, "%.12g%c", coordinate_of(&layout->down, to->rows_written),
                          to->delimiter);
        for (size_t column = 0; column < layout->columns; column++) {
            (void)fputs(number_text(layout->type, get_element(layout->type, rows, index++)).chars,
                        to->file);
            (void)fputc(column + 1 < layout->columns ? to->delimiter : '\n', to->file);
        }
        if (ferror(to->file))
            return check_writes(to->file);
    }
    return true;
}

bool open_table_sink(arena *memory, const output_file *output, const row_layout *layout,
                     sink **opened)
{
    csv_sink *to = ARENA_NEW(memory, csv_sink, 1);
    *to = (csv_sink){{.write = write_rows},
                     output->file,
                     *layout,
                     strcasecmp(output->kind, "tsv") ? ',' : '\t',
                     0};
    if (has_coordinates(&layout->down)) {
        const legend_axis *down = &layout->down;
        /* Programs find the seconds by this one word. */
        write_name(to,
                   strcmp(down->name, "time") ? with_unit(memory, down->name, down->unit) : "time");
        (void)fputc(to->delimiter, to->file);
    }
    for (size_t column = 0; column < layout->columns; column++) {
        arena scratch = {0};
        write_name(to, column_name(&scratch, layout, column));
        arena_free(&scratch);
        (void)fputc(column + 1 < layout->columns ? to->delimiter : '\n', to->file);
    }
    *opened = &to->base;
    return true;
}
