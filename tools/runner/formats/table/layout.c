/* Working out from the sample what separates cells, where the numbers start, and their mark. */
#include <string.h>

#include "formats/table/table.h"

static size_t count_numbers(const row *cells)
{
    size_t count = 0;
    for (size_t column = 0; column < cells->count; column++)
        count += is_number(cell_at(cells, column));
    return count;
}

/* Whether it splits most rows. Titles and headers stand at the top, so `data` is set to the last
 * rows, which are typical. A row that cannot be split is reported when it is read again. */
static bool split_sample(table *from, char delimiter)
{
    from->delimiter = delimiter;
    rewind_rows(from, true);
    arena_free(&from->sample_memory);
    row *at = from->rows = ARENA_NEW(&from->sample_memory, row, from->sample.count + 1);
    for (size_t numeric = 0; read_row(from, &from->sample_memory, at) && at->line;) {
        numeric += !is_comment(at->text) && count_numbers(at);
        at += at->count && !(numeric > 1 && is_comment(at->text));
    }
    from->end = at;
    for (from->data = from->rows + (at - from->rows) / 2;
         from->data + 1 < at && !count_numbers(from->data);)
        from->data++;
    ptrdiff_t split = 0;
    for (at = from->data; at < from->end; at++)
        split += at->cells.count > 1 && count_numbers(at);
    return split && 2 * split >= from->end - from->data;
}

/* Rows such as 12,5 are two whole numbers, or one with a decimal comma. */
static bool settle_comma(table *from)
{
    const row *first = from->end;
    bool is_fraction = false;
    double number;
    for (const row *at = from->end; at > from->rows && count_numbers(--at);) {
        if (!parse_cell(at->text, ',', &number) && at >= from->data)
            return true;
        first = parse_cell(at->text, ',', &number) ? at : first;
        is_fraction |= first == at && (!strncmp(at->text, "-0,", 3) ||
                                       (*cell_at(at, 1) == '0' && cell_at(at, 1)[1]));
    }
    const row *header = first > from->rows ? first - 1 : NULL;
    bool has_two_names =
        header && header->count == 2 && !(is_fraction && strstr(header->text, ", "));
    if (first == from->end || from->decimal_mark == '.' || (!from->decimal_mark && has_two_names))
        return true;
    bool has_name = header && header->line + 1 == first->line && !is_comment(header->text);
    if (!from->decimal_mark && !is_fraction && !has_name)
        return fail("line %zu: '%.40s' could be two columns or one number with a decimal comma; "
                    "give --decimal point or --decimal comma",
                    first->line, first->text);
    from->decimal_mark = ',';
    split_sample(from, 0);
    return true;
}

static bool find_delimiter(table *from)
{
    for (const char *choice = "\t;|"; *choice; choice++)
        if (split_sample(from, *choice))
            return true;
    /* In "1,5 2,5" the commas are decimal marks. */
    if (split_sample(from, ',') &&
        !matches("^[^,]*[0-9],[0-9][0-9e+-]*( +[0-9.e+-]+(,[0-9e+-]+)?)+ *$", from->end[-1].text))
        return settle_comma(from);
    if (!split_sample(from, ' '))
        split_sample(from, 0);
    return true;
}

typedef enum row_kind { ROW_OF_TEXT, ROW_DAMAGED, ROW_OF_DATA } row_kind;

static row_kind classify(const table *from, const row *at, const bool *is_numeric)
{
    size_t columns = 0, numbers = 0, words = 0;
    const char *word = "", *first = cell_at(at, 0);
    for (size_t column = 0; column < from->width; column++) {
        const char *cell = cell_at(at, column);
        columns += is_numeric[column];
        numbers += is_numeric[column] && is_number(cell);
        if (is_numeric[column] && !is_missing(cell) && cell[strspn(cell, "0123456789.,+-()")] &&
            !words++)
            word = cell;
    }
    /* A title such as "Sample rate,360" starts with a word, and is narrower than the table. */
    bool is_title = !is_number(first) && !is_missing(first) && at->count < from->width &&
                    (is_numeric[0] || at->count == 1);
    if (is_comment(at->text) || is_title || numbers == columns)
        return is_comment(at->text) || is_title ? ROW_OF_TEXT : ROW_OF_DATA;
    /* A sole spoilt value, as "about 0.5" or in full-width digits, is no name like "PM2.5". */
    const char *spoilt = from->width > 1 && at > from->rows && at[-1].count >= from->width
                             ? "^(\xef\xbc|[^0-9:=]* -?[0-9.,]+$)"
                             : "^(\xef\xbc|([^0-9:=]* |[^a-z:=]*)-?[0-9]+[.,][0-9]+[^.,:= ]*$)";
    bool is_spoilt = columns == 1 && matches(spoilt, word);
    return numbers || !words || is_spoilt ? ROW_DAMAGED : ROW_OF_TEXT;
}

/* pandas and others name columns 0, 1, 2... or 1, 2, 3..., and may label the row. */
static bool settle_numeric_header(table *from)
{
    const row *top = from->data;
    size_t skipped = top->count > 1 && !is_number(cell_at(top, 0));
    int64_t start = 0, number;
    bool is_numbered = parse_count(cell_at(top, skipped), &start) && start <= (top->count > 1);
    for (size_t column = skipped; is_numbered && column < top->count; column++)
        is_numbered = parse_count(cell_at(top, column), &number) && number == start++;
    bool has_label = skipped && (!*cell_at(top, 0) || is_number(cell_at(top + 1, 0)));
    bool counts_on = top->count == 1 && !strcmp(cell_at(top + 1, 0), "1");
    from->data +=
        from->input->header ? from->input->header == HEADER_PRESENT : is_numbered && has_label;
    return from->input->header || !is_numbered || has_label || counts_on ||
           fail("line %zu: '%.40s' could be a header or the first sample; give --header yes or "
                "--header no",
                top->line, top->text);
}

/* Damaged rows just above the first clean one are data too, so that their fault is reported. A
 * stray number at the end of a row is that row's fault, and no column. A remark there is one. */
static bool find_data(table *from)
{
    size_t widest = 0, numeric_columns = 0;
    for (const row *at = from->data; at < from->end; at++)
        widest = at->count > widest ? at->count : widest;
    bool *is_numeric = ARENA_NEW(from->memory, bool, widest);
    for (size_t column = 0; column < widest; column++) {
        ptrdiff_t numbers = 0, filled = 0;
        for (const row *at = from->data; at < from->end; at++) {
            numbers += is_number(cell_at(at, column));
            filled += *cell_at(at, column) != '\0';
        }
        numeric_columns += is_numeric[column] = numbers && 2 * filled >= from->end - from->data;
        from->width = is_numeric[column] || filled > numbers ? column + 1 : from->width;
    }
    if (!numeric_columns)
        return fail("no column holds numbers; line %zu is '%.60s'", from->end[-1].line,
                    from->end[-1].text);
    row *first = from->rows;
    while (first + 1 < from->end && classify(from, first, is_numeric) != ROW_OF_DATA)
        first++;
    while (first > from->rows && classify(from, first - 1, is_numeric) == ROW_DAMAGED)
        first--;
    from->data = first;
    /* A row of units may stop short. */
    from->header =
        first - (first - from->rows > 1 && from->width > 1 && first[-2].count >= from->width);
    while (from->header > from->rows && first - from->header < 3 &&
           from->header[-1].count >= from->width)
        from->header--;
    from->width =
        from->header < first && first[-1].count > from->width ? first[-1].count : from->width;
    from->header -= from->header == first && first > from->rows && first[-1].count > 1;
    return from->header < first || first + 1 == from->end || settle_numeric_header(from);
}

/* A cell that only one mark can explain settles it. 1,234 and 1.234 alone do not. */
static bool find_decimal_mark(table *from)
{
    size_t only_point = 0, only_comma = 0;
    const char usual = from->delimiter == ';' ? ',' : '.';
    bool is_clear = true;
    for (const row *at = from->data; at < from->end; at++) {
        for (size_t column = 0; column < at->count; column++) {
            const char *cell = cell_at(at, column);
            double as_point, as_comma;
            bool point = parse_cell(cell, '.', &as_point), comma = parse_cell(cell, ',', &as_comma);
            only_point += point && !comma;
            only_comma += comma && !point;
            if (is_clear && point && comma && as_point != as_comma && !strchr(cell, usual))
                is_clear = fail("line %zu: '%s' could have a decimal mark or a thousands "
                                "separator; give --decimal point or --decimal comma",
                                at->line, cell);
        }
    }
    from->decimal_mark = only_comma > only_point ? ',' : only_point ? '.' : usual;
    return only_point || only_comma || is_clear;
}

bool find_layout(table *from)
{
    return read_sample(from) && find_delimiter(from) &&
           (from->end > from->rows || fail("the file holds no rows")) && find_data(from) &&
           (from->decimal_mark || find_decimal_mark(from));
}
