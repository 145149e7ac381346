#include "base/region.h"

#include <stdalign.h>
#include <stdio.h>
#include <string.h>

typedef struct ph_region_chunk {
    struct ph_region_chunk *previous;
    size_t size;
    alignas(PH_ALIGNMENT) char bytes[];
} chunk;

typedef struct ph_region_cleanup {
    struct ph_region_cleanup *previous;
    void (*clean)(void *);
    void *argument;
} cleanup;

/* Chunks stay below the size at which malloc maps fresh pages, which would fault on every plan. */
enum { SMALLEST_CHUNK = 1024, LARGEST_CHUNK = 60 * 1024 };

static char *add_chunk(ph_region *region, uint64_t size)
{
    uint64_t total = ph_size_add(sizeof(chunk), size);
    chunk *added = ph_alloc(region->heap, total);
    if (!added)
        ph_throw(region->trap, ph_out_of_memory(region->heap, total));
    added->previous = region->chunks;
    added->size = size;
    region->chunks = added;
    region->grown += size;
    return added->bytes;
}

static void *take(ph_region *region, uint64_t size, size_t alignment)
{
    size_t skip = -(uintptr_t)region->next % alignment;
    region->used += size + alignment - 1;
    if (!region->next || ph_size_add(size, skip) > region->left) {
#ifdef PH_ADDRESS_SANITIZER
        return add_chunk(region, size); /* a chunk each, so that an overrun is seen */
#endif
        size_t chunk_size = (size_t)ph_clamp((int64_t)region->grown, SMALLEST_CHUNK, LARGEST_CHUNK);
        if (size > chunk_size / 2)
            return add_chunk(region, size);
        region->next = add_chunk(region, chunk_size);
        region->left = chunk_size;
        skip = 0;
    }
    char *memory = region->next + skip;
    region->next = memory + size;
    region->left -= skip + size;
    return memory;
}

void ph_region_release(ph_region *region)
{
    for (const cleanup *due = region->cleanups; due; due = due->previous)
        due->clean(due->argument);
    /* The region may live in one of its own chunks. */
    ph_heap *heap = region->heap;
    chunk *current = region->chunks;
    *region = (ph_region){.heap = heap, .trap = region->trap};
    while (current) {
        chunk *previous = current->previous;
        ph_free(heap, current);
        current = previous;
    }
}

void ph_region_reuse(ph_region *region, uint64_t size)
{
    chunk *only = region->chunks;
    if (!only || only->previous || only->size < size || region->cleanups) {
        size = region->used > size ? region->used : size;
        ph_region_release(region);
        (void)add_chunk(region, size);
        only = region->chunks;
    }
    region->next = only->bytes;
    region->left = only->size;
    region->used = 0;
}

void ph_region_defer(ph_region *region, void (*clean)(void *), void *argument)
{
    region->cleanups =
        ph_region_copy(region, &(cleanup){region->cleanups, clean, argument}, sizeof(cleanup));
}

void *ph_region_alloc(ph_region *region, uint64_t size)
{
    return memset(take(region, size, alignof(max_align_t)), 0, size);
}

void *ph_region_alloc_data(ph_region *region, uint64_t size)
{
    return take(region, size, PH_ALIGNMENT);
}

void *ph_region_copy(ph_region *region, const void *source, uint64_t size)
{
    void *copy = take(region, size, alignof(max_align_t));
    return size ? memcpy(copy, source, size) : copy;
}

char *ph_region_string(ph_region *region, const char *text)
{
    size_t size = strlen(text) + 1;
    return memcpy(take(region, size, 1), text, size);
}

char *ph_region_format(ph_region *region, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(NULL, 0, format, arguments);
    va_end(arguments);
    size_t size = length < 0 ? SIZE_MAX : (size_t)length + 1;
    char *text = take(region, size, 1);
    va_start(arguments, format);
    (void)vsnprintf(text, size, format, arguments);
    va_end(arguments);
    return text;
}

void *ph_region_grow(ph_region *region, const void *items, size_t *capacity, size_t item_size)
{
    size_t larger = *capacity ? 2 * *capacity : 4;
    void *grown = take(region, ph_size_mul(larger, item_size), alignof(max_align_t));
    if (*capacity)
        memcpy(grown, items, *capacity * item_size);
    *capacity = larger;
    return grown;
}
