/* A table's rows as frames. */
#include <math.h>
#include <string.h>
#include <strings.h>

#include "formats/table/table.h"

/* The next row that is not a header, empty, a comment, or a spreadsheet's row of totals. */
static bool read_data_row(table *from, row *next, bool warns)
{
    do {
        arena_free(&from->row_memory);
        TRY(read_row(from, &from->row_memory, next));
        const char *word = cell_at(next, 0);
        if (next->line > from->data->line && *word > '9' && from->width > 1 &&
            strpbrk(cell_at(from->data, 0), "0123456789") &&
            (is_listed("total totals sum mean average", word) ||
             !strncasecmp(word, "grand total", 11))) {
            next->count = 0;
            if (warns)
                warn("%s: line %zu, '%s', is not a sample and is left out", from->input->label,
                     next->line, word);
        }
    } while (next->line &&
             (next->line < from->data->line || !next->count || is_comment(next->text)));
    return true;
}

static bool read_cell(const table *from, const char *cell, double *number)
{
    if (parse_cell(cell, from->decimal_mark, number))
        return isinf(*number) ? fail("'%.40s' is too large", cell)
                              : check_range(from->input->type, *number);
    if (is_missing(cell))
        return *cell ? fail("a value is missing ('%s')", cell) : fail("a value is missing");
    if (is_number(cell))
        return fail("'%.40s' does not have the decimal mark of the rest (see --decimal)", cell);
    return fail("'%.40s' is not a number", cell);
}

static bool read_frames(source *self, double *frames, size_t capacity, size_t *count)
{
    table *from = (table *)self;
    row next;
    for (*count = 0; *count < capacity; ++*count, from->last_data_line = next.line) {
        TRY(read_data_row(from, &next, true));
        if (!next.line)
            break;
        if (next.count > from->width)
            return fail("line %zu has %zu cells, and the table %zu", next.line, next.count,
                        from->width);
        /* In a single column, an empty row and a missing value look alike. */
        size_t due = from->last_data_line + 1;
        if (from->width == 1 && due > 1 && next.line > due && !from->gaps++)
            warn("%s: line %zu has no value; such rows are skipped", from->input->label, due);
        for (const size_t *column = from->channels; column < from->channels + self->channels;
             column++)
            if (!read_cell(from, cell_at(&next, *column), frames++))
                return fail_in("line %zu, %s", next.line, column_text(from, *column).chars);
        TRY(!from->time.period || !from->input->model_rate || add_time(from, &from->time, &next));
    }
    return true;
}

/* All of a file's times count. Of a pipe's, those of the sample must do. */
static bool find_rate(table *from)
{
    rewind_rows(from, from->input->is_pipe);
    for (row next; read_data_row(from, &next, false) && next.line;)
        (void)add_time(from, &from->time, &next);
    return settle_rate(from);
}

static void close_table(source *self)
{
    table *from = (table *)self;
    csv_free(&from->parser);
    arena_free(&from->sample_memory);
    arena_free(&from->row_memory);
    if (from->text && from->text != from->input->file)
        (void)fclose(from->text);
}

static bool open_source(arena *memory, const input_file *input, source **opened)
{
    table *from = ARENA_NEW(memory, table, 1);
    *from = (table){{read_frames, close_table, .has_picked = true},
                    memory,
                    .input = input,
                    .text = input->file,
                    .decimal_mark = input->decimal_mark,
                    .time.column = SIZE_MAX};
    csv_init(&from->parser, CSV_STRICT | CSV_REPALL_NL);
    if (!find_layout(from) || !choose_columns(from) ||
        (from->time.column != SIZE_MAX && input->rate == 0 && !find_rate(from))) {
        close_table(&from->base);
        return false;
    }
    from->base.origin = describe_columns(from);
    rewind_rows(from, false);
    from->last_data_line = from->header < from->data ? from->data[-1].line : 0;
    if (from->data > from->rows + 1)
        note("%s: the numbers start on line %zu", input->label, from->data->line);
    if (from->decimal_mark == ',' && from->delimiter != ';')
        note("%s: commas are read as decimal marks", input->label);
    *opened = &from->base;
    return true;
}

const format csv_format = {"csv tsv txt", .open_source = open_source, .open_sink = open_table_sink,
                           .shows_legend = true};
