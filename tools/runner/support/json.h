/* JSON through Jansson, safe for names that are not UTF-8 and for a terminal. */
#ifndef RUNNER_SUPPORT_JSON_H
#define RUNNER_SUPPORT_JSON_H

#include <jansson.h>

#include "support/report.h"

/* Bytes that are not UTF-8 become "?". */
json_t *json_text(const char *text);
json_t *json_text_list(const char *const *texts, size_t count);
/* Both consume `root`. `print_json` indents, on stdout. */
bool write_json(FILE *file, json_t *root);
bool print_json(json_t *root);

#endif
