/* Tables as instruments and spreadsheets save them: a row for each moment, and a column for each
 * channel. A sample of the first lines settles the layout, and the rest must keep to it. */
#ifndef RUNNER_FORMATS_TABLE_TABLE_H
#define RUNNER_FORMATS_TABLE_TABLE_H

#include <csv.h>

#include "formats/formats.h"

typedef struct row {
    arena *memory;
    char delimiter;
    const char *text; /* of its line */
    size_t line;      /* where it starts; 0 at the end of the file */
    word_list cells;
    size_t count; /* without empty cells at the end */
    bool is_complete;
} row;

/* How the times in a column go on. A tick is a row whose time is later than the last one's. */
typedef struct timeline {
    size_t column, rows, stamps, ticks, falls, jump_line, first_tick_row, last_tick_row;
    double first, first_tick, last, least_rise, highest_step;
    double period, longest_step; /* once they are settled, and 0 before */
} timeline;

typedef struct table {
    source base;
    arena *memory, sample_memory, row_memory;
    const input_file *input;
    FILE *text;
    struct csv_parser parser;
    word_list sample; /* its lines */
    off_t sample_end;
    buffer line;
    size_t lines_read, last_data_line, gaps;
    bool stops_after_sample;

    char delimiter, decimal_mark;    /* a delimiter of ' ' is any run of blanks, and 0 is none */
    row *rows, *header, *data, *end; /* of the sample: titles, names and units, and numbers */
    size_t width, *channels;
    timeline time; /* its column is SIZE_MAX if there is none */
} table;

bool read_sample(table *from);
/* Goes back to the top, which a pipe cannot once it has been read past the sample. */
void rewind_rows(table *from, bool stops_after_sample);
bool read_row(table *from, arena *memory, row *next);

const char *cell_at(const row *cells, size_t column);
bool is_comment(const char *text);
/* With an extended regular expression, in either case. */
bool matches(const char *pattern, const char *text);
/* The mark is '.' or ','. The other, a space or an apostrophe may group thousands. */
bool parse_cell(const char *cell, char mark, double *number);
bool is_number(const char *cell);
bool is_missing(const char *cell);

bool find_layout(table *from);
/* The channels are those that --column names, else all that hold measurements. */
bool choose_columns(table *from);
/* The names of those, and a unit in brackets after them. NULL unless each has a name. */
origin *describe_columns(const table *from);
/* As "column 2 ('Fp1')". */
short_text column_text(const table *from, size_t column);
/* Whether a column's name or unit has one of these words, which bars separate. */
bool is_headed(const table *from, size_t column, const char *words);

/* Once the rate is settled, a row that is out of step is a failure. */
bool add_time(const table *from, timeline *time, const row *next);
bool rises_evenly(const timeline *time);
bool settle_rate(table *from);

bool open_table_sink(arena *memory, const output_file *output, const row_layout *layout,
                     sink **opened);

#endif
