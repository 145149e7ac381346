/* Libraries that take too long to load for every run to pay for them. */
#ifndef RUNNER_SUPPORT_LATE_LIBRARY_H
#define RUNNER_SUPPORT_LATE_LIBRARY_H

#include "support/report.h"

/* A list of functions, as a macro that takes a macro, gives a struct's fields and their names. */
#define LATE_FIELD(name) __typeof__(name) *name; /* NOLINT(bugprone-macro-parentheses) */
#define LATE_NAME(name) #name,

typedef struct late_library {
    const char *file;
    const char *const *names; /* ending in NULL; they may be in libraries that it needs */
    void *functions;          /* a struct with a pointer for each name */
    bool is_loaded;
} late_library;

/* Any thread may call it, any number of times. */
bool load_library(late_library *library);

#endif
