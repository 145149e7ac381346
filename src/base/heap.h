/* Counted memory from the host's allocator. Safe to use from several threads. */
#ifndef PH_BASE_HEAP_H
#define PH_BASE_HEAP_H

#include <stdatomic.h>

#include "base/status.h"

typedef struct ph_heap {
    phasor_allocator hooks;
    struct ph_heap *parent; /* charged too: a session's memory counts against its model's limit */
    atomic_size_t limit;    /* 0 until the process's own has been looked up */
    atomic_size_t used;
} ph_heap;

/* NULL hooks mean malloc, and a limit of 0 the machine's memory. */
void ph_heap_init(ph_heap *heap, const phasor_allocator *hooks, size_t limit);
void ph_heap_init_child(ph_heap *heap, ph_heap *parent);

/* What it may hold, as far as that matters to a use of `size` bytes. */
size_t ph_heap_limit(ph_heap *heap, uint64_t size);

/* Uninitialised and aligned to PH_ALIGNMENT, or NULL. */
void *ph_alloc(ph_heap *heap, uint64_t size);
void *ph_alloc_zeroed(ph_heap *heap, uint64_t size);
/* Takes NULL. The memory may hold the heap itself. */
void ph_free(ph_heap *heap, void *memory);
/* Stops counting an allocation, and gives what the hooks must be told to release it. */
void *ph_disown(ph_heap *heap, void *memory, size_t *size);

/* Counts memory that is held elsewhere, on a device, against the limit. False if it would pass. */
bool ph_heap_charge(ph_heap *heap, uint64_t size);
void ph_heap_refund(ph_heap *heap, size_t size);

/* The status for an allocation of `size` that failed. */
phasor_status *ph_out_of_memory(ph_heap *heap, uint64_t size);

/* Memory that only grows, so that repeated work stops allocating. Zero is empty. */
typedef struct ph_block {
    void *data;
    size_t capacity;
} ph_block;

/* Makes room for `size` bytes, of which the first `keep` stay as they are. */
phasor_status *ph_block_reserve(ph_block *block, ph_heap *heap, uint64_t size, size_t keep);
/* The same. If it has to grow, then to `ample` bytes where the limit leaves plenty of room. */
phasor_status *ph_block_reserve_ample(ph_block *block, ph_heap *heap, uint64_t size, size_t keep,
                                      uint64_t ample);
void ph_block_release(ph_block *block, ph_heap *heap);

#endif
