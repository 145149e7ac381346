#include "formats/instruments/edf_header.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "support/safe_file.h"

/* Places in the first part. A part of the same size follows for each signal, field by field. */
enum {
    DATE = 168,
    TIME = 176,
    RECORDS = 236,
    SIGNALS = 252,
    FIELD = 8,
    BEFORE_SAMPLE_COUNTS = 216
};

/* A table may start with a 0 and blanks too, but has no such date and time. */
bool is_edf(const unsigned char start[EDF_HEADER_SIZE])
{
    return !memcmp(start,
                   "\xff"
                   "BIOSEMI",
                   FIELD) ||
           (!memcmp(start, "0       ", FIELD) && !memchr(start, '\n', EDF_HEADER_SIZE) &&
            start[DATE + 2] == '.' && start[TIME + 2] == '.');
}

static int64_t number_at(const char *field, int width)
{
    char text[FIELD + 1];
    (void)snprintf(text, sizeof text, "%.*s", width, field);
    return strtoll(text, NULL, 10);
}

static bool read_header(arena *memory, FILE *file, buffer *header, int64_t *record_size)
{
    rewind(file);
    TRY(buffer_read(header, memory, file, EDF_HEADER_SIZE));
    const int64_t signals =
        header->size < EDF_HEADER_SIZE ? 0 : number_at(header->data + SIGNALS, 4);
    if (signals < 1 || !is_edf((const unsigned char *)header->data))
        return fail("not an EDF or BDF file");
    TRY(buffer_read(header, memory, file, (size_t)signals * EDF_HEADER_SIZE));
    if (header->size < (size_t)(signals + 1) * EDF_HEADER_SIZE)
        return fail("it is cut short within its header");
    const char *counts = header->data + EDF_HEADER_SIZE + signals * BEFORE_SAMPLE_COUNTS;
    for (int64_t i = *record_size = 0; i < signals; i++)
        *record_size += number_at(counts + i * FIELD, FIELD) * (*header->data == '0' ? 2 : 3);
    return *record_size > 0 || fail("its header gives its signals no samples");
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

bool mend_edf(arena *memory, const input_file *input, FILE **copy)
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
    for (char *at = header.data + 1; at < header.data + header.size; at++) {
        const unsigned char letter = (unsigned char)*at, micro = 0xb5;
        *at = (char)(letter == micro ? 'u' : letter < ' ' || letter > '~' ? ' ' : letter);
    }
    return open_scratch_file(copy) && write_bytes(*copy, header.data, header.size) &&
           copy_bytes(input->file, *copy, held * record_size);
}
