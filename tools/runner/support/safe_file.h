/* Output files that appear whole or not at all, whether a write fails or a signal ends us. */
#ifndef RUNNER_SUPPORT_SAFE_FILE_H
#define RUNNER_SUPPORT_SAFE_FILE_H

#include "support/arena.h"

/* Zeroed is closed. */
typedef struct safe_file {
    FILE *file;
    bool is_pipe; /* or a device: written in place */
    const char *path;
    struct temporary *temporary;
} safe_file;

/* "-" is standard output. */
bool safe_file_open(arena *memory, const char *path, safe_file *output);
/* Brings the bytes to the disk. Nothing is visible yet. */
bool safe_file_finish(safe_file *output);
bool safe_file_publish(safe_file *output);
/* Removes what was not published. */
void safe_file_close(safe_file *output);

/* A nameless file in TMPDIR, else in /var/tmp, which unlike /tmp is seldom held in memory. */
bool open_scratch_file(FILE **file);

#endif
