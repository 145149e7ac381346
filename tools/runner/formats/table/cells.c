/* Cells as people and spreadsheets write them. */
#include <ctype.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>

#include "formats/table/table.h"

/* In these lists a bar ends each choice. No-break spaces are in UTF-8 and in Latin-1. */
#define BLANKS " |\xc2\xa0|\xa0|\xe2\x80\xaf|\xe2\x80\x89|"
#define MINUS_SIGNS "-|\xe2\x88\x92|\xe2\x80\x93|"

static bool skip(const char **text, const char *choices)
{
    for (size_t length; **text && *choices; choices += length + 1) {
        length = strcspn(choices, "|");
        if (**text == *choices && !strncmp(*text, choices, length))
            return *text += length;
    }
    return false;
}

static size_t copy_digits(const char **text, char **out)
{
    size_t count = 0;
    for (; **text >= '0' && **text <= '9'; count++)
        *(*out)++ = *(*text)++;
    return count;
}

bool parse_cell(const char *cell, char mark, double *number)
{
    char plain[400], *out = plain;
    TRY(strlen(cell) + 3 < sizeof plain);
    /* An apostrophe is a spreadsheet's mark for a number kept as text. */
    while (!isdigit((unsigned char)*cell) && *cell != '-' && skip(&cell, "'|" BLANKS)) {
    }
    *out++ = !skip(&cell, "+|") && skip(&cell, MINUS_SIGNS) ? '-' : '+';
    bool may_group = *cell != '0';
    size_t digits = copy_digits(&cell, &out);
    const char *separators = mark == '.' ? ",|'|\xe2\x80\x99|" BLANKS : ".|'|\xe2\x80\x99|" BLANKS;
    for (const char *at = cell; *at != mark && skip(&at, separators) && isdigit((unsigned char)*at);
         cell = at)
        TRY(may_group && digits >= 1 && digits <= 3 && copy_digits(&at, &out) == 3);
    *out++ = '.';
    cell += *cell == mark;
    digits += copy_digits(&cell, &out);
    if (*cell == 'e' || *cell == 'E') {
        *out++ = *cell++;
        *out++ = !skip(&cell, "+|") && skip(&cell, MINUS_SIGNS) ? '-' : '+';
        TRY(copy_digits(&cell, &out));
    }
    while (skip(&cell, BLANKS)) {
    }
    *out = '\0';
    *number = strtod(plain, NULL);
    return digits && !*cell;
}

bool is_number(const char *cell)
{
    double number;
    return parse_cell(cell, '.', &number) || parse_cell(cell, ',', &number);
}

bool is_missing(const char *cell)
{
    return !*cell ||
           is_listed("- -- ? . na n/a nan -nan null none inf -inf missing <na> \\n #n/a #nv",
                     cell) ||
           (*cell == '#' && cell[1] != ' ' && strchr("!?", cell[strlen(cell) - 1]));
}

const char *cell_at(const row *cells, size_t column)
{
    return column < cells->count ? cells->cells.words[column] : "";
}

bool is_comment(const char *text)
{
    return (*text == '#' && strchr(" ", text[1])) || *text == '%' || !strncmp(text, "//", 2);
}

bool matches(const char *pattern, const char *text)
{
    regex_t compiled;
    TRY(!regcomp(&compiled, pattern, REG_EXTENDED | REG_ICASE | REG_NOSUB));
    bool is_found = !regexec(&compiled, text, 0, NULL, 0);
    regfree(&compiled);
    return is_found;
}
