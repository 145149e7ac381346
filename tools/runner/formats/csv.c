/* CSV and TSV: a row for each moment, and a column for each channel. */
#include <string.h>
#include <strings.h>

#include "formats/csv_layout.h"
#include "formats/csv_number.h"
#include "formats/formats.h"

typedef struct csv_source {
    source base;
    const char *label;
    record_reader reader;
    csv_layout layout;
    size_t *columns;
    size_t next_sampled; /* the sample's rows come first */
    size_t last_line;
    bool has_warned;
    cell_list row;
} csv_source;

/* A spreadsheet's last row, which starts with a word where the others have a time or a number. */
static bool is_summary(const csv_source *from)
{
    static const char *const words[] = {"total", "totals", "grand total", "sum", "mean", "average"};
    const cell_list *first = &from->layout.rows[from->layout.first_data].cells;
    for (size_t i = 0; from->layout.width > 1 && i < COUNT(words); i++)
        if (!strcasecmp(cell_at(&from->row, 0), words[i]))
            return strpbrk(cell_at(first, 0), "0123456789");
    return false;
}

/* The next row that is not empty, a comment or a summary. A line of 0 is the end. */
static bool next_row(csv_source *from, size_t *line)
{
    for (;;) {
        record next;
        if (from->next_sampled < from->layout.row_count)
            next = from->layout.rows[from->next_sampled++].source;
        else
            TRY(read_record(&from->reader, &next));
        *line = next.text ? next.line : 0;
        if (!next.text)
            return true;
        TRY(split_record(from->reader.memory, next.text, from->layout.delimiter, &from->row));
        if (is_summary(from))
            warn("%s: line %zu, '%s', is not a sample and is left out", from->label, *line,
                 cell_at(&from->row, 0));
        else if (from->row.count && !is_comment(next.text))
            return true;
    }
}

static bool read_cell(const csv_source *from, size_t line, size_t column, double *number)
{
    const char *cell = cell_at(&from->row, column), *name = column_name(&from->layout, column);
    char mark = from->layout.decimal_mark;
    if (parse_cell(cell, mark, number))
        return true;
    if (!*cell && !from->layout.is_numeric[column])
        set_failure("a value is missing; if the column is no channel, choose others with --column");
    else if (is_missing(cell))
        set_failure("a value is missing%s%s%s", *cell ? " ('" : "", cell, *cell ? "')" : "");
    else if (is_number(cell))
        set_failure("'%.40s' does not have the decimal %s of the rest (see --decimal)", cell,
                    mark == '.' ? "point" : "comma");
    else
        set_failure("'%.40s' is not a number", cell);
    return fail_in("line %zu, column %zu%s%.40s%s", line, column + 1, *name ? " ('" : "", name,
                   *name ? "')" : "");
}

static bool read_frames(source *self, double *frames, size_t capacity, size_t *count)
{
    csv_source *from = (csv_source *)self;
    for (*count = 0; *count < capacity; ++*count) {
        size_t line;
        TRY(next_row(from, &line));
        if (!line)
            break;
        if (from->row.count > from->layout.width)
            return fail("line %zu has %zu cells, and the table has %zu column%s", line,
                        from->row.count, from->layout.width, from->layout.width == 1 ? "" : "s");
        /* In a single column, an empty row and a missing value look alike. */
        if (from->layout.width == 1 && from->last_line && line > from->last_line + 1 &&
            !from->has_warned) {
            warn("%s: line %zu has no value; such rows are skipped, not filled in", from->label,
                 from->last_line + 1);
            from->has_warned = true;
        }
        from->last_line = line;
        for (size_t c = 0; c < self->channels; c++)
            TRY(read_cell(from, line, from->columns[c], frames++));
    }
    return true;
}

static bool open_source(arena *memory, const input_file *input, source **opened)
{
    csv_source *from = ARENA_NEW(memory, csv_source, 1);
    *from = (csv_source){.base.read = read_frames,
                         .label = input->label,
                         .reader = {.memory = memory, .file = input->file}};
    const csv_layout *layout = &from->layout;
    TRY(find_layout(&from->reader, input->decimal_mark, &from->layout) &&
        choose_columns(memory, input->label, layout, &input->columns, &from->columns,
                       &from->base.channels));
    from->next_sampled = layout->first_data;
    if (layout->first_header < layout->first_data)
        from->last_line = layout->rows[layout->first_data - 1].source.line;
    if (layout->first_data > 1)
        note("%s: the numbers start on line %zu", input->label,
             layout->rows[layout->first_data].source.line);
    if (layout->decimal_mark == ',' && layout->delimiter != ';')
        note("%s: commas are read as decimal marks", input->label);
    *opened = &from->base;
    return true;
}

typedef struct csv_sink {
    sink base;
    FILE *file;
    row_layout layout;
    char delimiter;
    size_t rows_written;
} csv_sink;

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
    if (to->layout.columns > 1)
        (void)fprintf(to->file, "[%zu]", column);
    (void)fputs(needs_quotes ? "\"" : "", to->file);
}

static bool write_rows(sink *self, const void *rows, size_t count)
{
    csv_sink *to = (csv_sink *)self;
    const row_layout *layout = &to->layout;
    for (size_t row = 0, index = 0; row < count; row++, to->rows_written++) {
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

static bool open_sink(arena *memory, const output_file *output, const row_layout *layout,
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

const format csv_format = {"csv tsv txt", .open_source = open_source, .open_sink = open_sink};
