/* Paths, and what lies at them. */
#ifndef RUNNER_SUPPORT_PATHS_H
#define RUNNER_SUPPORT_PATHS_H

#include "support/arena.h"

bool is_folder(const char *path);
bool is_file(const char *path);
/* With those above it. */
bool make_folders(arena *memory, const char *path);
/* A path's last part. */
const char *name_of(const char *path);
/* What follows the last dot of a path's last part, or "". */
const char *extension_of(const char *path);

#endif
