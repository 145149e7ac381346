/* Numbers as people and spreadsheets write them. */
#ifndef RUNNER_CSV_NUMBER_H
#define RUNNER_CSV_NUMBER_H

#include <stdbool.h>

/* `mark` is '.' or ','. The other of the two, a space or an apostrophe may group thousands. */
bool parse_cell(const char *cell, char mark, double *number);
/* With either mark. */
bool is_number(const char *cell);
/* Empty, or one of the ways to say that there is no value. */
bool is_missing(const char *cell);

#endif
