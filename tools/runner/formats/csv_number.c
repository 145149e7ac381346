#include "formats/csv_number.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "support/report.h"

enum { MAX_NUMBER_LENGTH = 400 };

static size_t prefix_length(const char *text, const char *const *choices, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (*text == *choices[i] && !strncmp(text, choices[i], strlen(choices[i])))
            return strlen(choices[i]);
    return 0;
}

static size_t copy_digits(const char **text, char **out)
{
    size_t count = 0;
    for (; **text >= '0' && **text <= '9'; count++)
        *(*out)++ = *(*text)++;
    return count;
}

static void copy_sign(const char **text, char **out)
{
    static const char *const minus_signs[] = {"-", "\xe2\x88\x92", "\xe2\x80\x93"};
    size_t length = prefix_length(*text, minus_signs, COUNT(minus_signs));
    if (length)
        *(*out)++ = '-';
    *text += length ? length : **text == '+';
}

/* Returns false if thousands are grouped wrongly. */
static bool copy_whole_part(const char **text, char mark, char **out, size_t *digits)
{
    const char *const separators[] = {
        mark == '.' ? "," : ".", " ",           "'", "\xc2\xa0", "\xa0", "\xe2\x80\xaf",
        "\xe2\x80\x89",          "\xe2\x80\x99"};
    bool starts_with_zero = **text == '0';
    *digits = copy_digits(text, out);
    for (size_t length; (length = prefix_length(*text, separators, COUNT(separators)));) {
        *text += length;
        if (starts_with_zero || *digits < 1 || *digits > 3 || copy_digits(text, out) != 3)
            return false;
    }
    return true;
}

bool parse_cell(const char *cell, char mark, double *number)
{
    char plain[MAX_NUMBER_LENGTH + 1], *out = plain;
    size_t digits;
    TRY(strlen(cell) <= MAX_NUMBER_LENGTH);
    cell += *cell == '\''; /* a spreadsheet's mark for a number kept as text */
    copy_sign(&cell, &out);
    TRY(copy_whole_part(&cell, mark, &out, &digits));
    if (*cell == mark) {
        cell++;
        *out++ = '.';
        digits += copy_digits(&cell, &out);
    }
    if (*cell == 'e' || *cell == 'E') {
        *out++ = *cell++;
        copy_sign(&cell, &out);
        TRY(copy_digits(&cell, &out));
    }
    *out = '\0';
    *number = strtod(plain, NULL);
    return digits && !*cell && isfinite(*number);
}

bool is_number(const char *cell)
{
    double number;
    return parse_cell(cell, '.', &number) || parse_cell(cell, ',', &number);
}

bool is_missing(const char *cell)
{
    static const char *const words[] = {"",     "-",       "--",   "?",    ".",    "na",
                                        "n/a",  "nan",     "-nan", "null", "none", "inf",
                                        "-inf", "missing", "<na>", "\\n",  "#n/a", "#nv"};
    for (size_t i = 0; i < COUNT(words); i++)
        if (!strcasecmp(cell, words[i]))
            return true;
    return *cell == '#' && cell[1] != ' ' && strchr("!?", cell[strlen(cell) - 1]);
}
