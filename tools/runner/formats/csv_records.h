/* A delimited text file as records of UTF-8, whatever its byte order mark and line ends. */
#ifndef RUNNER_CSV_RECORDS_H
#define RUNNER_CSV_RECORDS_H

#include "options.h"

/* Zeroed but for the first two. */
typedef struct record_reader {
    arena *memory;
    FILE *file;

    enum { ENCODING_UNKNOWN, ENCODING_BYTES, ENCODING_UTF16_LE, ENCODING_UTF16_BE } encoding;
    bool follows_return;
    size_t lines_read;
    buffer text;
} record_reader;

typedef struct record {
    char *text;  /* NULL at the end of the file */
    size_t line; /* where it starts: a quoted cell may span lines */
} record;

/* The text is valid until the next call. */
bool read_record(record_reader *reader, record *next);

/* Zeroed is empty. It can be reused, and then allocates only to grow. */
typedef struct cell_list {
    const char **cells;
    size_t count; /* without empty ones at the end */
    buffer pointers, text;
} cell_list;

/* Takes off quotes and padding. A delimiter of ' ' is any run of blanks, and 0 is none. */
bool split_record(arena *memory, const char *text, char delimiter, cell_list *row);

static inline const char *cell_at(const cell_list *row, size_t column)
{
    return column < row->count ? row->cells[column] : "";
}

#endif
