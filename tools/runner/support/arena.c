#include "support/arena.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

typedef struct arena_block {
    _Alignas(max_align_t) struct arena_block *older;
} arena_block;

void *arena_resize(arena *memory, void *data, size_t count, size_t size)
{
    arena_block **link = &memory->newest;
    while (data && (void *)(*link + 1) != data)
        link = &(*link)->older;
    arena_block *old = data ? *link : NULL, *older = old ? old->older : *link;
    bool fits = !size || count <= (PTRDIFF_MAX - sizeof *old) / size;
    arena_block *block = fits ? realloc(old, sizeof *old + count * size) : NULL;
    if (!block) {
        set_failure("out of memory for %.0f bytes", (double)count * (double)size);
        return NULL;
    }
    block->older = older;
    *link = block;
    return block + 1;
}

void *arena_alloc(arena *memory, size_t count, size_t size)
{
    void *data = arena_resize(memory, NULL, count, size);
    if (!data) {
        report_failure();
        exit(EXIT_FAILURE);
    }
    return memset(data, 0, count * size);
}

char *arena_format(arena *memory, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
    va_end(arguments);
    char *text = arena_alloc(memory, size, 1);
    va_start(arguments, format);
    (void)vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

char *valid_utf8(arena *memory, const char *text)
{
    char *copy = arena_format(memory, "%s", text);
    for (char *at = copy; *at; at += utf8_length(at))
        if (!utf8_length(at))
            *at = '?';
    return copy;
}

void arena_free(arena *memory)
{
    while (memory->newest) {
        arena_block *block = memory->newest;
        memory->newest = block->older;
        free(block);
    }
}

bool buffer_reserve(buffer *bytes, arena *memory, size_t extra)
{
    if (bytes->data && extra <= bytes->capacity - bytes->size)
        return true;
    size_t capacity = bytes->size + (extra > bytes->size ? extra : bytes->size);
    char *data = arena_resize(memory, bytes->data, capacity < extra ? SIZE_MAX : capacity, 1);
    TRY(data);
    bytes->data = data;
    bytes->capacity = capacity;
    return true;
}

bool buffer_append(buffer *bytes, arena *memory, const void *more, size_t size)
{
    TRY(buffer_reserve(bytes, memory, size));
    if (size)
        memcpy(bytes->data + bytes->size, more, size);
    bytes->size += size;
    return true;
}

/* In steps, so that a header cannot claim more memory than its file fills. */
bool buffer_read(buffer *bytes, arena *memory, FILE *file, size_t limit)
{
    enum { STEP = 1 << 16 };
    size_t wanted, got;
    do {
        wanted = limit < STEP ? limit : STEP;
        TRY(buffer_reserve(bytes, memory, wanted));
        got = fread(bytes->data + bytes->size, 1, wanted, file);
        bytes->size += got;
        limit -= got;
    } while (limit && got == wanted);
    return !ferror(file) || fail("%s", strerror(errno));
}
