/* Messages to the user. Names come from models and files, so control characters are escaped. */
#ifndef RUNNER_SUPPORT_REPORT_H
#define RUNNER_SUPPORT_REPORT_H

#include <phasor/phasor.h>
#include <stdio.h>

#define PRINTF_LIKE(format_index, first) __attribute__((format(printf, format_index, first)))
#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

enum { EXIT_USAGE = 2 };

/* A function that can fail returns false, and leaves the reason in its thread's `failure`. */
#define fail(...) (set_failure(__VA_ARGS__), false)
/* Puts "prefix: " before the failure. */
#define fail_in(...) (prefix_failure(__VA_ARGS__), false)
#define TRY(call)                                                                                  \
    do {                                                                                           \
        if (!(call))                                                                               \
            return false;                                                                          \
    } while (0)

void set_failure(const char *format, ...) PRINTF_LIKE(1, 2);
void prefix_failure(const char *format, ...) PRINTF_LIKE(1, 2);
const char *failure(void);
/* Consumes a status from the library, and makes it the failure. */
bool succeeded(phasor_status *status);

void print_line(FILE *file, const char *format, ...) PRINTF_LIKE(2, 3);
/* A line on stderr. `note` is silenced by `set_quiet`, and `warn` is not. */
void note(const char *format, ...) PRINTF_LIKE(1, 2);
void warn(const char *format, ...) PRINTF_LIKE(1, 2);
void set_quiet(bool quiet);
/* Prints nothing for a failure of "", which says that its cause has been told. */
void report_failure(void);
/* Both report the failure, if there is one, and return the exit status. */
int exit_status(bool success);
int usage_error(void);
/* Shows text at the foot of the terminal until the next message; "" removes it. */
void show_status_line(const char *text);

/* The length of the valid UTF-8 character at `text`, or 0. */
size_t utf8_length(const char *text);
/* The same, but 0 too for a character that controls a terminal or the direction of text. */
size_t printable_length(const char *text);

#endif
