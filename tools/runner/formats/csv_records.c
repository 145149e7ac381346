#include "formats/csv_records.h"

#include <errno.h>
#include <string.h>

enum { MAX_RECORD_SIZE = 1 << 24, DOS_END_OF_FILE = 0x1a };

/* A byte, or a unit of UTF-16. */
static int read_unit(record_reader *reader)
{
    int first = getc_unlocked(reader->file);
    if (reader->encoding == ENCODING_UNKNOWN) {
        reader->encoding = ENCODING_BYTES;
        if (first == 0xff || first == 0xfe) {
            int second = getc_unlocked(reader->file);
            if (second == (first ^ 1)) {
                reader->encoding = first == 0xff ? ENCODING_UTF16_LE : ENCODING_UTF16_BE;
                return read_unit(reader);
            }
            (void)ungetc(second, reader->file);
        }
    }
    if (reader->encoding == ENCODING_BYTES || first == EOF)
        return first;
    int second = getc_unlocked(reader->file);
    if (second == EOF)
        return EOF;
    return reader->encoding == ENCODING_UTF16_LE ? second << 8 | first : first << 8 | second;
}

static bool append_unit(record_reader *reader, int unit)
{
    buffer *text = &reader->text;
    if (text->size > MAX_RECORD_SIZE)
        return fail("line %zu is longer than 16 MiB", reader->lines_read + 1);
    if (!unit)
        return fail("line %zu holds a zero byte, so this is not text", reader->lines_read + 1);
    TRY(buffer_reserve(text, reader->memory, 4));
    if (unit >= 0x800) {
        text->data[text->size++] = (char)(0xe0 | unit >> 12);
        text->data[text->size++] = (char)(0x80 | (unit >> 6 & 0x3f));
    } else if (unit >= 0x80 && reader->encoding != ENCODING_BYTES) {
        text->data[text->size++] = (char)(0xc0 | unit >> 6);
    } else {
        text->data[text->size++] = (char)unit;
        return true;
    }
    text->data[text->size++] = (char)(0x80 | (unit & 0x3f));
    return true;
}

bool read_record(record_reader *reader, record *next)
{
    buffer *text = &reader->text;
    text->size = 0;
    TRY(buffer_reserve(text, reader->memory, 1));
    *next = (record){.line = reader->lines_read + 1};
    bool is_quoted = false, may_open = true;
    int unit;
    while ((unit = read_unit(reader)) != EOF) {
        bool is_ignored = (unit == '\n' && reader->follows_return) || unit == DOS_END_OF_FILE;
        reader->follows_return = unit == '\r';
        if (is_ignored)
            continue;
        reader->lines_read += unit == '\n' || unit == '\r';
        if ((unit == '\n' || unit == '\r') && !is_quoted)
            break;
        if (unit == '"')
            is_quoted = !is_quoted && may_open;
        if (unit != ' ' && unit != '"')
            may_open = is_quoted || unit == ',' || unit == ';' || unit == '\t' || unit == '|';
        TRY(append_unit(reader, unit));
        if (text->size == 3 && !memcmp(text->data, "\xef\xbb\xbf", 3)) {
            text->size = 0;
            may_open = true;
        }
    }
    if (ferror(reader->file))
        return fail("%s", strerror(errno));
    if (is_quoted)
        return fail("line %zu: a quote is never closed", next->line);
    text->data[text->size] = '\0';
    next->text = unit == EOF && !text->size ? NULL : text->data;
    return true;
}

/* The bytes of a blank at `text`, or 0. No-break spaces count, in UTF-8 and in Latin-1. */
static size_t blank_length(const char *text, char delimiter)
{
    if (*text == ' ' || (*text == '\t' && delimiter != '\t') || *text == '\xa0')
        return 1;
    return text[0] == '\xc2' && text[1] == '\xa0' ? 2 : 0;
}

static const char *skip_blanks(const char *text, char delimiter)
{
    while (blank_length(text, delimiter))
        text += blank_length(text, delimiter);
    return text;
}

/* Copies a cell to `*out`, and returns where it ends. */
static const char *copy_cell(const char *text, char delimiter, char **out)
{
    text = skip_blanks(text, delimiter);
    bool is_quoted = *text == '"';
    char *next = *out, *end = next;
    text = skip_blanks(text + is_quoted, is_quoted ? 0 : delimiter);
    while (*text &&
           (is_quoted || !(delimiter == ' ' ? blank_length(text, ' ') : *text == delimiter))) {
        if (is_quoted && *text == '"' && *++text != '"') {
            is_quoted = false;
            continue;
        }
        size_t blank = blank_length(text, 0), length = utf8_length(text);
        for (length = length ? length : 1; length; length--)
            *next++ = *text++;
        end = blank ? end : next;
    }
    *end = '\0';
    *out = end + 1;
    return text;
}

bool split_record(arena *memory, const char *text, char delimiter, cell_list *row)
{
    row->pointers.size = row->count = 0;
    TRY(buffer_reserve(&row->text, memory, strlen(text) + 1));
    char *out = row->text.data;
    size_t count = 0;
    do {
        TRY(buffer_reserve(&row->pointers, memory, sizeof *row->cells));
        row->pointers.size += sizeof *row->cells;
        row->cells = (const char **)row->pointers.data;
        row->cells[count] = out;
        text = copy_cell(text, delimiter, &out);
        if (*row->cells[count++])
            row->count = count;
    } while (delimiter == ' ' ? *text : *text++);
    return true;
}
