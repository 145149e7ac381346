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

/* A column goes by its label, after the row's number if a stream's call gives several. */
static void write_index(const csv_sink *to, size_t column)
{
    const phasor_port *port = to->layout.port;
    const size_t labels = port ? port->label_count : 0;
    if (to->layout.columns > (labels ? labels : 1))
        (void)fprintf(to->file, "[%zu]", labels ? column / labels : column);
    if (labels)
        (void)fprintf(to->file, "[%" PRId64 "]", port->labels[column % labels]);
}

/* A spreadsheet would run "=x" as a formula and turn "007" or "1-2" into a number or a date. An
 * apostrophe keeps them text. */
static void write_name(const csv_sink *to, const char *name, size_t column)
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
    write_index(to, column);
    (void)fputs(needs_quotes ? "\"" : "", to->file);
}

static bool write_rows(sink *self, const void *rows, size_t count)
{
    csv_sink *to = (csv_sink *)self;
    const row_layout *layout = &to->layout;
    for (size_t done = 0, index = 0; done < count; done++, to->rows_written++) {
        if (layout->is_stream)
            (void)fprintf(to->file, "%.12g%c",
                          (double)to->rows_written / (layout->rate > 0 ? layout->rate : 1),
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
    if (layout->is_stream)
        (void)fprintf(to->file, "%s%c", layout->rate > 0 ? "time" : "index", to->delimiter);
    for (size_t column = 0; column < layout->columns; column++) {
        write_name(to, layout->name, column);
        (void)fputc(column + 1 < layout->columns ? to->delimiter : '\n', to->file);
    }
    *opened = &to->base;
    return true;
}
