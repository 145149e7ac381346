#include "formats/csv_layout.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "formats/csv_number.h"

/* The sample ends after so many rows that look like data, or so many of any kind. */
enum { SAMPLE_DATA_ROWS = 200, SAMPLE_ROWS = 2000, SAMPLE_BYTES = 1 << 20 };

bool is_comment(const char *text)
{
    return (*text == '#' && (text[1] == ' ' || !text[1])) || *text == '%' ||
           !strncmp(text, "//", 2);
}

static bool is_mostly_digits(const char *text)
{
    size_t digits = 0, letters = 0;
    for (; *text; text++) {
        digits += isdigit((unsigned char)*text) != 0;
        letters += isalpha((unsigned char)*text) != 0;
    }
    return digits > letters;
}

static bool read_sample(record_reader *reader, csv_layout *layout)
{
    layout->rows = ARENA_NEW(reader->memory, sample_row, SAMPLE_ROWS);
    for (size_t data_rows = 0, bytes = 0; layout->row_count < SAMPLE_ROWS &&
                                          data_rows < SAMPLE_DATA_ROWS &&
                                          (bytes < SAMPLE_BYTES || data_rows < 4);) {
        record next;
        TRY(read_record(reader, &next));
        if (!next.text)
            break;
        const char *text = next.text + (*next.text == '"');
        if (!layout->row_count && !strncasecmp(text, "sep=", 4) && strlen(text) <= 6) {
            layout->delimiter = text[4];
        } else if (next.text[strspn(next.text, " \t,;|\"")] &&
                   !(data_rows > 1 && is_comment(text))) {
            data_rows += !is_comment(text) && is_mostly_digits(text);
            bytes += strlen(text);
            next.text = arena_format(reader->memory, "%s", next.text);
            layout->rows[layout->row_count++].source = next;
        }
    }
    return layout->row_count || fail("the file holds no rows");
}

/* Titles and headers stand at the top, so the last rows are taken as typical. */
static size_t first_typical(const csv_layout *layout)
{
    size_t first = layout->row_count / 2;
    for (size_t i = first; i + 1 < layout->row_count; i++)
        if (!strpbrk(layout->rows[i].source.text, "0123456789") && i - first < 3)
            first = i + 1;
    return first;
}

static bool split_rows(arena *memory, csv_layout *layout, char delimiter)
{
    layout->delimiter = delimiter;
    for (sample_row *row = layout->rows; row < layout->rows + layout->row_count; row++) {
        const char *text = row->source.text;
        /* NumPy writes a header as a comment. */
        TRY(split_record(memory, text + (is_comment(text) ? strspn(text, "#%/") : 0), delimiter,
                         &row->cells));
    }
    return true;
}

static size_t count_numbers(const cell_list *row)
{
    size_t count = 0;
    for (size_t column = 0; column < row->count; column++)
        count += is_number(row->cells[column]);
    return count;
}

static bool delimiter_fits(const csv_layout *layout)
{
    size_t first = first_typical(layout), fitting = 0;
    for (size_t i = first; i < layout->row_count; i++) {
        const cell_list *row = &layout->rows[i].cells;
        bool is_split = row->pointers.size > sizeof *row->cells;
        fitting += is_split && count_numbers(row) > 0;
    }
    return 2 * fitting >= layout->row_count - first;
}

static bool is_digits(const char *text)
{
    return *text && !text[strspn(text, "0123456789")];
}

/* Rows such as 12,5 are two whole numbers, or one with a decimal comma. */
static bool settle_comma(arena *memory, csv_layout *layout, char stated_mark)
{
    const sample_row *header = NULL, *first = NULL;
    bool is_fraction = false;
    for (const sample_row *row = layout->rows; row < layout->rows + layout->row_count; row++) {
        const char *whole = cell_at(&row->cells, 0), *rest = cell_at(&row->cells, 1);
        double number;
        if (!first && !count_numbers(&row->cells)) {
            header = row;
        } else if (parse_cell(row->source.text, ',', &number)) {
            first = first ? first : row;
            is_fraction |= (*rest == '0' && rest[1] && is_digits(rest)) || !strcmp(whole, "-0");
        } else if (first && count_numbers(&row->cells)) {
            return true;
        }
    }
    if (!first || stated_mark == '.' ||
        (!stated_mark && header && header->cells.count == 2 &&
         !(is_fraction && strstr(header->source.text, ", "))))
        return true;
    bool has_name =
        header && header->source.line + 1 == first->source.line && !is_comment(header->source.text);
    if (stated_mark || is_fraction || has_name) {
        layout->decimal_mark = ',';
        return split_rows(memory, layout, 0);
    }
    return fail("line %zu: '%.40s' could be two columns or one number with a decimal comma; give "
                "--decimal point or --decimal comma",
                first->source.line, first->source.text);
}

static bool find_delimiter(arena *memory, csv_layout *layout, char stated_mark)
{
    if (layout->delimiter)
        return split_rows(memory, layout, layout->delimiter);
    for (const char *choice = "\t;|, "; *choice; choice++) {
        TRY(split_rows(memory, layout, *choice));
        if (!delimiter_fits(layout))
            continue;
        /* In "1,5 2,5" the commas are decimal. */
        const cell_list *last = &layout->rows[layout->row_count - 1].cells;
        if (*choice == ',' && is_digits(cell_at(last, last->count - 1)) &&
            strchr(cell_at(last, 1), ' ') &&
            !cell_at(last, 1)[strspn(cell_at(last, 1), "0123456789+- ")] &&
            !strchr(layout->rows[layout->row_count - 1].source.text, '"'))
            continue;
        return *choice != ',' || settle_comma(memory, layout, stated_mark);
    }
    return split_rows(memory, layout, 0);
}

/* Marks the columns that hold numbers in most typical rows, and returns how many there are. */
static size_t find_main_columns(const csv_layout *layout, bool *is_main)
{
    size_t first = first_typical(layout), count = 0;
    for (size_t column = 0; column < layout->width; column++) {
        size_t numbers = 0;
        for (size_t i = first; i < layout->row_count; i++)
            numbers += is_number(cell_at(&layout->rows[i].cells, column));
        is_main[column] = 2 * numbers >= layout->row_count - first;
        count += is_main[column];
    }
    return count;
}

/* pandas and others name columns 0, 1, 2... */
static bool is_numbered_header(const csv_layout *layout, size_t index)
{
    const cell_list *row = &layout->rows[index].cells;
    bool has_label = !is_number(cell_at(row, 0));
    int64_t start, number;
    if (index > 0 || row->count < (*cell_at(row, 0) ? 3U : 2U) ||
        !parse_count(row->cells[has_label], &start) || start > 1)
        return false;
    for (size_t column = has_label; column < row->count; column++)
        if (!parse_count(row->cells[column], &number) || number != start++)
            return false;
    /* Among whole numbers, such a row may well be data. */
    return has_label || strpbrk(layout->rows[layout->row_count - 1].source.text,
                                layout->delimiter == ',' ? "." : ".,");
}

/* In a single column, a spoilt first value such as "about 0.5" or "(0.5)" would pass for a name.
 * Names such as "PM2.5" and titles such as "Rate: 360.0" do not look like one. */
static bool is_spoilt_value(const csv_layout *layout, size_t index)
{
    const char *cell = cell_at(&layout->rows[index].cells, 0);
    const char *digits = cell + strcspn(cell, "0123456789");
    const char *mark = digits + strspn(digits, "0123456789");
    bool is_full_width = !*digits && !strncmp(cell, "\xef\xbc", 2) && strstr(cell, "\xef\xbc\x8e");
    if (layout->width > 1 || strpbrk(cell, ":=") || (!index && isalpha((unsigned char)*cell)))
        return false;
    return is_full_width ||
           (*mark && strchr(".,", *mark) && isdigit((unsigned char)mark[1]) &&
            !strpbrk(mark + 1, "., ") && (digits == cell || !isalpha((unsigned char)digits[-1])));
}

typedef enum row_kind { ROW_OF_TEXT, ROW_DAMAGED, ROW_OF_DATA } row_kind;

static row_kind classify(const csv_layout *layout, size_t index, const bool *is_main)
{
    const sample_row *row = &layout->rows[index];
    if (is_comment(row->source.text) || is_numbered_header(layout, index))
        return ROW_OF_TEXT;
    size_t columns = 0, numbers = 0, words = 0, damaged = 0;
    for (size_t column = 0; column < layout->width; column++) {
        const char *cell = cell_at(&row->cells, column);
        if (!is_main[column])
            continue;
        columns++;
        if (is_number(cell))
            numbers++;
        else if (is_missing(cell) || !cell[strspn(cell, "0123456789.,+-")])
            damaged += *cell || !words;
        else
            words++;
    }
    if (numbers == columns)
        return ROW_OF_DATA;
    if (is_spoilt_value(layout, index))
        return ROW_DAMAGED;
    /* A title such as "Sample rate,360" starts with a word, and is no wider than that. */
    bool is_title = !is_number(cell_at(&row->cells, 0)) && is_main[0] && words && columns > 2 &&
                    row->cells.count < columns;
    bool is_blank_beside_text = !numbers && row->cells.count == 1 && !is_main[0];
    return !is_title && !is_blank_beside_text && (numbers || (damaged && !words)) ? ROW_DAMAGED
                                                                                  : ROW_OF_TEXT;
}

/* A stray number at the end of a row is that row's fault, and no column. A remark there is one. */
static size_t find_width(const csv_layout *layout)
{
    size_t first = first_typical(layout), width = 0;
    for (size_t i = first; i < layout->row_count; i++) {
        const cell_list *row = &layout->rows[i].cells;
        size_t as_wide = 0;
        for (size_t k = first; row->count > width && k < layout->row_count; k++)
            as_wide += layout->rows[k].cells.count >= row->count;
        if (as_wide &&
            (2 * as_wide >= layout->row_count - first || !is_number(row->cells[row->count - 1])))
            width = row->count;
    }
    return width;
}

/* Damaged rows just above the first clean one are data too, so that their fault is reported. */
static bool find_data(arena *memory, csv_layout *layout)
{
    layout->width = find_width(layout);
    bool *is_main = ARENA_NEW(memory, bool, layout->width);
    size_t first = 0;
    if (!find_main_columns(layout, is_main)) {
        const record *last = &layout->rows[layout->row_count - 1].source;
        return fail("no column holds numbers; line %zu is '%.60s'", last->line, last->text);
    }
    while (first + 1 < layout->row_count && classify(layout, first, is_main) != ROW_OF_DATA)
        first++;
    while (first > 0 && classify(layout, first - 1, is_main) == ROW_DAMAGED)
        first--;
    layout->first_header = layout->first_data = first;
    while (layout->first_header > 0 && first - layout->first_header < 3 &&
           layout->rows[layout->first_header - 1].cells.count >= layout->width)
        layout->first_header--;
    if (layout->first_header < first)
        layout->width = layout->rows[first - 1].cells.count;
    else if (first > 0 && layout->rows[first - 1].cells.count > 1)
        layout->first_header--;

    layout->is_numeric = ARENA_NEW(memory, bool, layout->width);
    for (size_t i = first; i < layout->row_count; i++)
        for (size_t column = 0; column < layout->width; column++)
            layout->is_numeric[column] |= is_number(cell_at(&layout->rows[i].cells, column));
    return true;
}

/* A cell that only one mark can explain settles it. 1,234 and 1.234 alone do not. */
static bool find_decimal_mark(csv_layout *layout)
{
    size_t only_point = 0, only_comma = 0, line = 0;
    const char *unclear = NULL;
    for (size_t i = layout->first_data; i < layout->row_count; i++) {
        const cell_list *row = &layout->rows[i].cells;
        for (size_t column = 0; column < row->count; column++) {
            const char *cell = row->cells[column];
            double with_point, with_comma;
            bool point = parse_cell(cell, '.', &with_point),
                 comma = parse_cell(cell, ',', &with_comma);
            only_point += point && !comma;
            only_comma += comma && !point;
            bool is_usual = strchr(cell, layout->delimiter == ';' ? ',' : '.');
            if (point && comma && with_point != with_comma && !is_usual && !unclear) {
                unclear = cell;
                line = layout->rows[i].source.line;
            }
        }
    }
    bool is_comma = only_point || only_comma ? only_comma > only_point : layout->delimiter == ';';
    layout->decimal_mark = is_comma ? ',' : '.';
    return only_point || only_comma || !unclear ||
           fail("line %zu: '%s' could have a decimal mark or a thousands separator; give --decimal "
                "point or --decimal comma",
                line, unclear);
}

bool find_layout(record_reader *reader, char decimal_mark, csv_layout *layout)
{
    *layout = (csv_layout){.decimal_mark = decimal_mark};
    return read_sample(reader, layout) && find_delimiter(reader->memory, layout, decimal_mark) &&
           find_data(reader->memory, layout) && (layout->decimal_mark || find_decimal_mark(layout));
}
