/* Opening an input file, and finding its format. */
#ifndef RUNNER_INPUTS_FILES_H
#define RUNNER_INPUTS_FILES_H

#include "formats/formats.h"
#include "support/options.h"

/* The usage of --input-format, --output-format, --decimal and --header. */
bool check_format_options(arena *memory, const options *given);

/* "-" is standard input. The content decides the format, then --input-format for files that no
 * content or extension explains. Close the file also after a failure. */
bool open_input(arena *memory, const char *path, const options *given, bool may_be_live,
                input_file *input, const format **found);
void close_input(input_file *input);

#endif
