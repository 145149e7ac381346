/* From bytes to lines, and through libcsv to cells. */
#include <errno.h>
#include <iconv.h>
#include <string.h>

#include "formats/table/table.h"
#include "support/live.h"

enum {
    SAMPLE_DATA_LINES = 200,
    SAMPLE_LINES = 2000,
    SAMPLE_BYTES = 1 << 20,
    LONGEST_ROW = 1 << 24
};

/* Other text needs nothing, as UTF-8 and Latin-1 spell numbers alike. */
static bool decode_utf16(table *from)
{
    buffer units = {0}, text = {0};
    TRY(buffer_read(&units, from->memory, from->text, SIZE_MAX) &&
        buffer_reserve(&text, from->memory, 2 * units.size));
    char *end = text.data;
    iconv_t decoder = iconv_open("UTF-8", "UTF-16");
    TRY((intptr_t)decoder != -1 || fail("cannot read UTF-16: %s", strerror(errno)));
    bool is_valid = !iconv(decoder, &units.data, &units.size, &end, &text.capacity);
    iconv_close(decoder);
    from->text = is_valid ? fmemopen(text.data, (size_t)(end - text.data), "r") : NULL;
    return from->text || fail("it starts as UTF-16, and is not that");
}

/* NULL at the end. */
static bool read_line(table *from, const char **text)
{
    enum { DOS_END_OF_FILE = 0x1a };
    buffer *line = &from->line;
    *text = from->lines_read < from->sample.count ? from->sample.words[from->lines_read] : NULL;
    if (from->lines_read++ < from->sample.count || from->stops_after_sample)
        return true;
    int byte;
    for (line->size = 0;
         (byte = getc_unlocked(from->text)) != EOF && byte != '\n' && byte != '\r';) {
        if (!byte || line->size > LONGEST_ROW)
            return fail("line %zu %s, so this is not text", from->lines_read,
                        byte ? "is over 16 MiB long" : "holds a zero byte");
        TRY(buffer_reserve(line, from->memory, 1));
        line->data[line->size++] = (char)(byte == DOS_END_OF_FILE ? ' ' : byte);
    }
    int next = byte == '\r' ? getc(from->text) : '\n';
    (void)ungetc(next == '\n' ? EOF : next, from->text);
    TRY(buffer_append(line, from->memory, "", 1));
    /* An interrupt may cut a number in two. */
    if (byte != EOF || (*line->data && !interruption()))
        *text = line->data + (strncmp(line->data, "\xef\xbb\xbf", 3) ? 0 : 3);
    return !ferror(from->text) || fail("%s", strerror(errno));
}

bool read_sample(table *from)
{
    bool has_utf16_mark = ungetc(getc(from->text), from->text) >= 0xfe;
    TRY(!has_utf16_mark || decode_utf16(from));
    for (size_t data = 0, bytes = 0; from->sample.count < SAMPLE_LINES &&
                                     data < SAMPLE_DATA_LINES && (bytes < SAMPLE_BYTES || data < 4);
         bytes += from->line.size) {
        const char *text;
        TRY(read_line(from, &text));
        if (!text)
            break;
        add_word(from->memory, &from->sample, arena_format(from->memory, "%s", text));
        data += !is_comment(text) && strpbrk(text, "0123456789");
    }
    from->sample_end = ftello(from->text);
    return true;
}

void rewind_rows(table *from, bool stops_after_sample)
{
    if (!from->input->is_pipe)
        (void)fseeko(from->text, from->sample_end, SEEK_SET);
    from->stops_after_sample = stops_after_sample;
    from->lines_read = 0;
}

static void take_cell(void *cell, size_t size, void *context)
{
    row *to = context;
    if (size || to->delimiter != ' ')
        add_word(to->memory, &to->cells,
                 size ? memcpy(arena_alloc(to->memory, size + 1, 1), cell, size) : "");
    to->count = size ? to->cells.count : to->count;
}

static void end_row(int ending, void *context)
{
    ((row *)context)->is_complete = ending != 0;
}

static bool split(struct csv_parser *parser, const char *text, row *to)
{
    return csv_parse(parser, text, strlen(text), take_cell, end_row, to) == strlen(text) &&
           csv_parse(parser, "\n", 1, take_cell, end_row, to);
}

bool read_row(table *from, arena *memory, row *next)
{
    const char *text;
    TRY(read_line(from, &text));
    /* NumPy writes a header as a comment. A stray quote, as in 5", takes a second try. */
    for (int quote = text && is_comment(text) ? 0 : '"';; quote = 0) {
        *next = (row){memory, from->delimiter, text, .line = text ? from->lines_read : 0};
        csv_fini(&from->parser, NULL, NULL, NULL);
        csv_set_delim(&from->parser, (unsigned char)from->delimiter);
        csv_set_quote(&from->parser, (unsigned char)quote);
        if (!text ||
            split(&from->parser, text + (is_comment(text) ? strspn(text, "#%/") : 0), next) ||
            !quote)
            break;
    }
    for (; text && !next->is_complete; next->text = "") {
        TRY(read_line(from, &text));
        if (!text || from->parser.entry_pos > LONGEST_ROW || !split(&from->parser, text, next))
            return fail("line %zu: a quote is never closed", next->line);
    }
    return true;
}
