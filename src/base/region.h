/* Many allocations that are freed together. A failure is thrown, so none returns NULL. */
#ifndef PH_BASE_REGION_H
#define PH_BASE_REGION_H

#include "base/heap.h"
#include "base/trap.h"

/* Initialise with {.heap = ..., .trap = ...}. */
typedef struct ph_region {
    ph_heap *heap;
    ph_trap *trap;
    struct ph_region_chunk *chunks;
    char *next;
    size_t left;
    size_t grown; /* bytes in all chunks */
    size_t used;  /* of those, at most */
    struct ph_region_cleanup *cleanups;
} ph_region;

void ph_region_release(ph_region *region);
/* Forgets all that was allocated, and keeps one chunk of at least `size` bytes. A region that is
 * filled no further than that each time takes nothing more from its heap. */
void ph_region_reuse(ph_region *region, uint64_t size);
/* Has the release call `clean` first, latest first. Call this before taking what it gives back. */
void ph_region_defer(ph_region *region, void (*clean)(void *), void *argument);

/* Zeroed, and aligned for any scalar. */
void *ph_region_alloc(ph_region *region, uint64_t size);
/* Uninitialised and aligned to PH_ALIGNMENT, for tensor data. */
void *ph_region_alloc_data(ph_region *region, uint64_t size);
void *ph_region_copy(ph_region *region, const void *source, uint64_t size);
char *ph_region_string(ph_region *region, const char *text);
char *ph_region_format(ph_region *region, const char *format, ...) PH_PRINTF(2, 3);

#define PH_NEW(region, type) ((type *)ph_region_alloc(region, sizeof(type)))
#define PH_NEW_ARRAY(region, type, count)                                                          \
    ((type *)ph_region_alloc(region, ph_size_mul(count, sizeof(type))))

/* A growing array in a region. Zero is empty. */
#define PH_LIST(type)                                                                              \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

/* The item must not itself append to the list. */
#define PH_APPEND(region, list, ...)                                                               \
    do {                                                                                           \
        if ((list).count == (list).capacity)                                                       \
            (list).items = ph_region_grow(region, (list).items, &(list).capacity,                  \
                                          sizeof(__typeof__((list).items[0])));                    \
        (list).items[(list).count] = (__VA_ARGS__);                                                \
        (list).count++;                                                                            \
    } while (0)

void *ph_region_grow(ph_region *region, const void *items, size_t *capacity, size_t item_size);

#endif
