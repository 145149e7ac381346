/* Working out from a file's first records how it is laid out. */
#ifndef RUNNER_CSV_LAYOUT_H
#define RUNNER_CSV_LAYOUT_H

#include "formats/csv_records.h"

typedef struct sample_row {
    record source;
    cell_list cells;
} sample_row;

typedef struct csv_layout {
    sample_row *rows; /* those that were read to find the rest, without empty ones */
    size_t row_count;
    size_t first_header, first_data; /* rows before these are titles, and names or units */
    size_t width;
    bool *is_numeric; /* for each column: whether it holds any number */
    char delimiter, decimal_mark;
} csv_layout;

/* `decimal_mark` is 0 unless the user gave it. */
bool find_layout(record_reader *reader, char decimal_mark, csv_layout *layout);

bool is_comment(const char *text);

/* "" if it has none. */
const char *column_name(const csv_layout *layout, size_t column);
/* The columns that --column names, else all that hold measurements. */
bool choose_columns(arena *memory, const char *label, const csv_layout *layout,
                    const word_list *wanted, size_t **columns, size_t *count);

#endif
