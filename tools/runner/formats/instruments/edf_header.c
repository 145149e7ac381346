#include "formats/instruments/edf_header.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "support/safe_file.h"

enum { FIELD = 8 };
/* Places in the first part. */
enum { PATIENT = 8, HEADER_SIZE = 184, VARIANT = 192, RECORDS = 236, SIGNALS = 252 };
/* A part of the same size follows for each signal, field by field. Bytes of each before a field: */
enum { UNITS = 96, RANGES = 104, FILTERS = 136, SAMPLE_COUNTS = 216, RESERVED = 224 };

static int64_t number_at(const char *field, int width)
{
    char text[FIELD + 1];
    (void)snprintf(text, sizeof text, "%.*s", width, field);
    return strtoll(text, NULL, 10);
}

static bool has_signature(const char *header)
{
    return !memcmp(header, "0       ", FIELD) || !memcmp(header, "\377BIOSEMI", FIELD);
}

static bool has_sizes_that_agree(const char *header)
{
    const int64_t signals = number_at(header + SIGNALS, 4);
    return signals > 0 && number_at(header + HEADER_SIZE, FIELD) == (signals + 1) * EDF_HEADER_SIZE;
}

/* A table may start with a 0 and blanks too. */
bool is_edf(const unsigned char start[EDF_HEADER_SIZE])
{
    return has_signature((const char *)start) && has_sizes_that_agree((const char *)start);
}

static char *fields_at(const buffer *header, size_t place)
{
    return header->data + EDF_HEADER_SIZE + (header->size / EDF_HEADER_SIZE - 1) * place;
}

static bool read_header(arena *memory, FILE *file, buffer *header, int64_t *record_size)
{
    rewind(file);
    TRY(buffer_read(header, memory, file, EDF_HEADER_SIZE));
    if (header->size < EDF_HEADER_SIZE || !has_signature(header->data))
        return fail("not an EDF or BDF file");
    if (!has_sizes_that_agree(header->data))
        return fail("the size that its header states does not fit its number of signals");
    const size_t size = (size_t)number_at(header->data + HEADER_SIZE, FIELD);
    TRY(buffer_read(header, memory, file, size - EDF_HEADER_SIZE));
    if (header->size < size)
        return fail("it is cut short within its header");
    *record_size = 0;
    for (char *at = fields_at(header, SAMPLE_COUNTS); at < fields_at(header, RESERVED); at += FIELD)
        *record_size += number_at(at, FIELD) * (*header->data == '0' ? 2 : 3);
    return *record_size > 0 || fail("its header gives its signals no samples");
}

static void drop_from_field(char *field, size_t count)
{
    memmove(field, field + count, FIELD - count);
    memset(field + FIELD - count, ' ', count);
}

static void align_left(char *field)
{
    for (int i = 0; i < FIELD && *field == ' '; i++)
        drop_from_field(field, 1);
}

static void mend_unit(char *field)
{
    /* The micro sign in Latin-1, DOS and UTF-8, and Greek mu in UTF-8 and Shift JIS. */
    static const char *const micros[] = {"\xb5", "\xe6", "\xc2\xb5", "\xce\xbc", "\x83\xca"};
    align_left(field);
    for (size_t i = 0; i < COUNT(micros); i++) {
        if (!memcmp(field, micros[i], strlen(micros[i]))) {
            drop_from_field(field, strlen(micros[i]) - 1);
            *field = 'u';
        }
    }
}

static void mend_numbers(char *field, const char *end)
{
    for (; field < end; field += FIELD) {
        align_left(field);
        char text[FIELD + 1] = {0};
        const char *comma = strchr(memcpy(text, field, FIELD), ',');
        /* Before three digits it may part thousands, and is left for EDFlib to refuse. */
        if (comma && strspn(comma + 1, "0123456789") != 3)
            field[comma - text] = '.';
    }
}

static void mend_fields(arena *memory, const buffer *header)
{
    /* Nothing reads who was recorded, or when. */
    const char *nobody =
        arena_format(memory, "%-80s%-80s01.01.8500.00.00", "X X X X", "Startdate X X X X");
    memcpy(header->data + PATIENT, nobody, HEADER_SIZE - PATIENT);
    for (char *at = fields_at(header, UNITS); at < fields_at(header, RANGES); at += FIELD)
        mend_unit(at);
    /* A letter must not vanish: what is left of a unit could be another. */
    for (char *at = header->data + 1; at < header->data + header->size; at++)
        *at = (char)((unsigned char)*at > '~' ? '?' : *at < ' ' ? ' ' : *at);
    mend_numbers(header->data + RECORDS, header->data + SIGNALS);
    mend_numbers(fields_at(header, RANGES), fields_at(header, FILTERS));
    mend_numbers(fields_at(header, SAMPLE_COUNTS), fields_at(header, RESERVED));
}

static bool copy_bytes(FILE *from, FILE *to, int64_t size)
{
    char block[1 << 14];
    for (size_t got; size > 0; size -= (int64_t)got) {
        got = fread(block, 1, size < (int64_t)sizeof block ? (size_t)size : sizeof block, from);
        TRY((got || fail("%s", strerror(errno))) && write_bytes(to, block, got));
    }
    return check_writes(to);
}

bool mend_edf(arena *memory, const input_file *input, FILE **copy, bool *may_have_gaps)
{
    buffer header = {0};
    int64_t record_size;
    struct stat status;
    TRY(read_header(memory, input->file, &header, &record_size));
    if (fstat(fileno(input->file), &status))
        return fail("%s", strerror(errno));
    const int64_t held = (status.st_size - (int64_t)header.size) / record_size;
    const int64_t stated = number_at(header.data + RECORDS, FIELD);
    if (held < stated && !input->salvage)
        return fail("it is cut short: it holds %" PRId64 " of %" PRId64
                    " records; --salvage takes what can be read",
                    held, stated);
    if (held != stated && stated > 0)
        warn("%s holds %" PRId64 " records, and its header says %" PRId64, input->label, held,
             stated);
    if (!held)
        return fail("the file holds no samples");
    memcpy(header.data + RECORDS, arena_format(memory, "%-8" PRId64, held), FIELD);
    mend_fields(memory, &header);
    char *plus = header.data + VARIANT + strlen("EDF");
    *may_have_gaps = plus[0] == '+' && plus[1] == 'D';
    if (*may_have_gaps)
        plus[1] = 'C';
    return open_scratch_file(copy) && write_bytes(*copy, header.data, header.size) &&
           copy_bytes(input->file, *copy, held * record_size);
}
