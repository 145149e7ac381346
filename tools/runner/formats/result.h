/* An output on its way to a file. A stream's may be larger than memory, so writers take its
 * elements in blocks. */
#ifndef RUNNER_FORMATS_RESULT_H
#define RUNNER_FORMATS_RESULT_H

#include "formats/legend.h"

typedef struct result {
    const char *name;
    phasor_tensor tensor; /* with no data if it is spooled */
    FILE *spool;

    bool is_sequence; /* of `items`, in place of the tensor */
    const struct result *items;
    size_t item_count;

    bool is_stacked; /* its first axis counts the calls of a stream */
    bool is_signal;  /* its last axis has a value for each frame of the input */
    legend legend;
    const phasor_port *port; /* for its classes; may be NULL */
} result;

result result_from_value(arena *memory, const value *output);

/* Start as {.of = result}. */
typedef struct cursor {
    const result *of;
    size_t next;
    size_t block_start, block_end;
    union {
        char bytes[1 << 15];
        double alignment;
    } block;
} cursor;

bool next_element(cursor *at, long double *element);
/* Copies the elements' bytes to a file. */
bool write_elements(const result *output, FILE *file);
bool write_bytes(FILE *file, const void *bytes, size_t size);
/* Flushes, and fails if this or an earlier write did. */
bool check_writes(FILE *file);

#endif
