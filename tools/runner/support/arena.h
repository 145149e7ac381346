/* Memory that is freed all at once, when a job ends. A zeroed arena is empty. */
#ifndef RUNNER_SUPPORT_ARENA_H
#define RUNNER_SUPPORT_ARENA_H

#include "support/report.h"

typedef struct arena {
    struct arena_block *newest;
} arena;

/* Zeroed. For small sizes: the program ends if there is no memory. */
void *arena_alloc(arena *memory, size_t count, size_t size);
#define ARENA_NEW(memory, type, count) ((type *)arena_alloc(memory, count, sizeof(type)))
char *arena_format(arena *memory, const char *format, ...) PRINTF_LIKE(2, 3);
/* A copy in which bytes that are not UTF-8 are "?". */
char *valid_utf8(arena *memory, const char *text);

/* For sizes that a file decides: resizes an allocation of this arena, or makes one from NULL. New
 * bytes are not zeroed. Returns NULL, with a failure, if there is no memory. */
void *arena_resize(arena *memory, void *data, size_t count, size_t size);
void arena_free(arena *memory);

/* Bytes that grow in an arena. Zeroed is empty. */
typedef struct buffer {
    char *data;
    size_t size, capacity;
} buffer;

/* Makes room for `extra` more bytes after `size`. */
bool buffer_reserve(buffer *bytes, arena *memory, size_t extra);
bool buffer_append(buffer *bytes, arena *memory, const void *more, size_t size);
/* Appends what is left of a file, up to `limit` bytes. */
bool buffer_read(buffer *bytes, arena *memory, FILE *file, size_t limit);

#endif
