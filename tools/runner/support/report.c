#include "support/report.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <utf8proc.h>

/* Room for the library's list of all that a model needs and we lack. */
enum { MESSAGE_SIZE = 16384 };

static _Thread_local char last_failure[MESSAGE_SIZE];
static bool notes_are_off;
static bool status_line_is_shown; /* guarded by stderr's lock */

#define FORMAT_INTO(text, format)                                                                  \
    do {                                                                                           \
        va_list arguments;                                                                         \
        va_start(arguments, format);                                                               \
        (void)vsnprintf(text, sizeof(text), format, arguments);                                    \
        va_end(arguments);                                                                         \
    } while (0)

void set_failure(const char *format, ...)
{
    char text[MESSAGE_SIZE];
    FORMAT_INTO(text, format);
    memcpy(last_failure, text, strlen(text) + 1);
}

void prefix_failure(const char *format, ...)
{
    char prefix[MESSAGE_SIZE];
    FORMAT_INTO(prefix, format);
    set_failure("%s: %s", prefix, last_failure);
}

const char *failure(void)
{
    return last_failure;
}

bool succeeded(phasor_status *status)
{
    if (!status)
        return true;
    set_failure("%s", phasor_status_message(status));
    phasor_status_free(status);
    return false;
}

static size_t decode(const char *text, utf8proc_int32_t *code)
{
    const utf8proc_ssize_t length =
        utf8proc_iterate((const utf8proc_uint8_t *)text, (utf8proc_ssize_t)strnlen(text, 4), code);
    return length > 0 ? (size_t)length : 0;
}

size_t utf8_length(const char *text)
{
    return decode(text, &(utf8proc_int32_t){0});
}

size_t printable_length(const char *text)
{
    utf8proc_int32_t code;
    const size_t length = decode(text, &code);
    const utf8proc_property_t *kind = utf8proc_get_property(code);
    const bool turns_direction =
        kind->category == UTF8PROC_CATEGORY_CF && kind->bidi_class != UTF8PROC_BIDI_CLASS_BN;
    return kind->category == UTF8PROC_CATEGORY_CC || turns_direction ? 0 : length;
}

static void write_line(FILE *file, const char *prefix, const char *text)
{
    show_status_line("");
    flockfile(file);
    (void)fputs(prefix, file);
    while (*text) {
        size_t length = printable_length(text);
        if (!length) {
            (void)fprintf(file, "\\x%02x", (unsigned char)*text++);
        } else {
            (void)fwrite(text, 1, length, file);
            text += length;
        }
    }
    (void)fputc('\n', file);
    funlockfile(file);
}

void print_line(FILE *file, const char *format, ...)
{
    char text[MESSAGE_SIZE];
    FORMAT_INTO(text, format);
    write_line(file, "", text);
}

void note(const char *format, ...)
{
    char text[MESSAGE_SIZE];
    FORMAT_INTO(text, format);
    if (!notes_are_off)
        write_line(stderr, "note: ", text);
}

void warn(const char *format, ...)
{
    char text[MESSAGE_SIZE];
    FORMAT_INTO(text, format);
    write_line(stderr, "warning: ", text);
}

void set_quiet(bool quiet)
{
    notes_are_off = quiet;
}

void report_failure(void)
{
    if (*last_failure)
        write_line(stderr, "onnx-runner: ", last_failure);
}

void show_status_line(const char *text)
{
    flockfile(stderr);
    if (!notes_are_off && (*text || status_line_is_shown)) {
        (void)fprintf(stderr, "\r%s\033[K", text);
        (void)fflush(stderr);
        status_line_is_shown = *text != '\0';
    }
    funlockfile(stderr);
}

int exit_status(bool success)
{
    if (!success)
        report_failure();
    return success ? EXIT_SUCCESS : EXIT_FAILURE;
}

int usage_error(void)
{
    set_failure("%s (see 'onnx-runner --help')", failure());
    report_failure();
    return EXIT_USAGE;
}
