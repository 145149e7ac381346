/* The files that --each works on. */
#ifndef RUNNER_INPUTS_FOLDERS_H
#define RUNNER_INPUTS_FOLDERS_H

#include "support/words.h"

typedef struct file_list {
    word_list paths;
    word_list stems; /* for each, the start of its outputs' paths within the output folder */
} file_list;

/* A folder gives the signals below it, in order, but for hidden ones and those in `output_dir`. */
bool list_files(arena *memory, const char *const *arguments, size_t count, const char *output_dir,
                file_list *files);

#endif
