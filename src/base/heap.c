#include "base/heap.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#ifdef __linux__
#include <sys/mman.h>
#endif

#include "base/system.h"

#ifdef PH_ADDRESS_SANITIZER
#include <sanitizer/asan_interface.h>
#else
#define ASAN_POISON_MEMORY_REGION(memory, size) ((void)0)
#define ASAN_UNPOISON_MEMORY_REGION(memory, size) ((void)0)
#endif

/* Sits just below each aligned allocation. */
typedef struct header {
    void *start;
    size_t size;
} header;

/* Any two addresses in an allocation can be subtracted. */
static const size_t no_limit = PTRDIFF_MAX;

enum { OVERHEAD = PH_ALIGNMENT + sizeof(header) };

/* Faulting in pages one by one takes much of a load, and most of a first run on long audio. */
static void spare_page_faults(char *memory, size_t size)
{
#ifdef MADV_HUGEPAGE
    enum { POPULATE_WRITE = 23 }; /* older headers lack it, and older kernels ignore it */
    const bool is_huge = size >= 4 << 20;
    const size_t page = is_huge ? 2 << 20 : 4 << 10, skip = -(uintptr_t)memory % page;
    if (memory && size >= 32 << 10)
        (void)madvise(memory + skip, (size - skip) / page * page,
                      is_huge ? MADV_HUGEPAGE : POPULATE_WRITE);
#else
    (void)memory;
    (void)size;
#endif
}

static void *system_allocate(void *context, size_t size)
{
    (void)context;
    char *memory = malloc(size);
    spare_page_faults(memory, size);
    return memory;
}

static void system_release(void *context, void *memory, size_t size)
{
    (void)context;
    (void)size;
    free(memory);
}

void ph_heap_init(ph_heap *heap, const phasor_allocator *hooks, size_t limit)
{
    heap->hooks = hooks ? *hooks : (phasor_allocator){system_allocate, system_release, NULL};
    heap->parent = NULL;
    atomic_init(&heap->limit, limit < no_limit ? limit : no_limit);
    atomic_init(&heap->used, 0);
}

size_t ph_heap_limit(ph_heap *heap, uint64_t size)
{
    /* Any process may have this much, and to look up more takes as long as a small model's load. */
    const size_t granted = 16 << 20;
    size_t limit = atomic_load_explicit(&heap->limit, memory_order_relaxed);
    if (limit || size <= granted)
        return limit ? limit : granted;
    limit = ph_memory_limit();
    limit = limit < granted ? granted : limit < no_limit ? limit : no_limit;
    atomic_store_explicit(&heap->limit, limit, memory_order_relaxed);
    return limit;
}

void ph_heap_init_child(ph_heap *heap, ph_heap *parent)
{
    ph_heap_init(heap, &parent->hooks, no_limit);
    heap->parent = parent;
}

static bool charge(ph_heap *heap, uint64_t size)
{
    size_t used = atomic_load_explicit(&heap->used, memory_order_relaxed);
    do {
        if (size > ph_heap_limit(heap, ph_size_add(used, size)) - used)
            return false;
    } while (!atomic_compare_exchange_weak(&heap->used, &used, used + size));
    return true;
}

static void refund(ph_heap *heap, const ph_heap *end, size_t size)
{
    for (; heap != end; heap = heap->parent)
        atomic_fetch_sub(&heap->used, size);
}

bool ph_heap_charge(ph_heap *heap, uint64_t size)
{
    ph_heap *refusing = heap;
    while (refusing && charge(refusing, size))
        refusing = refusing->parent;
    if (refusing)
        refund(heap, refusing, size);
    return !refusing;
}

void ph_heap_refund(ph_heap *heap, size_t size)
{
    refund(heap, NULL, size);
}

void *ph_alloc(ph_heap *heap, uint64_t size)
{
    size = ph_size_add(size, OVERHEAD);
    if (!ph_heap_charge(heap, size))
        return NULL;
    char *start = heap->hooks.allocate(heap->hooks.context, size);
    if (!start) {
        ph_heap_refund(heap, size);
        return NULL;
    }
    char *memory = start + sizeof(header);
    memory += -(uintptr_t)memory % PH_ALIGNMENT;
    ((header *)memory)[-1] = (header){start, size};
    ASAN_POISON_MEMORY_REGION(memory + size - OVERHEAD, (size_t)(start + OVERHEAD - memory));
    return memory;
}

void *ph_alloc_zeroed(ph_heap *heap, uint64_t size)
{
    void *memory = ph_alloc(heap, size);
    return memory ? memset(memory, 0, size) : NULL;
}

void *ph_disown(ph_heap *heap, void *memory, size_t *size)
{
    const header found = ((header *)memory)[-1];
    ph_heap_refund(heap, found.size);
    ASAN_UNPOISON_MEMORY_REGION(found.start, found.size);
    *size = found.size;
    return found.start;
}

void ph_free(ph_heap *heap, void *memory)
{
    if (!memory)
        return;
    size_t size;
    void *start = ph_disown(heap, memory, &size);
    heap->hooks.release(heap->hooks.context, start, size);
}

phasor_status *ph_out_of_memory(ph_heap *heap, uint64_t size)
{
    if (size == UINT64_MAX)
        return ph_error(PHASOR_LIMIT_EXCEEDED, "a size overflows the address space");
    while (heap->parent)
        heap = heap->parent;
    size_t used = atomic_load(&heap->used);
    const size_t limit = ph_heap_limit(heap, SIZE_MAX);
    if (ph_size_add(size, OVERHEAD) > limit - used)
        return ph_error(PHASOR_LIMIT_EXCEEDED,
                        "%" PRIu64
                        " more bytes would pass the memory limit of %zu bytes (%zu in use)",
                        size, limit, used);
    return ph_error(PHASOR_OUT_OF_MEMORY, "out of memory while allocating %" PRIu64 " bytes", size);
}

/* With as much again to spare. */
static bool has_room(ph_heap *heap, uint64_t size)
{
    while (heap->parent)
        heap = heap->parent;
    const uint64_t wanted = ph_size_add(atomic_load(&heap->used), ph_size_mul(size, 2));
    return wanted <= ph_heap_limit(heap, wanted);
}

phasor_status *ph_block_reserve(ph_block *block, ph_heap *heap, uint64_t size, size_t keep)
{
    return ph_block_reserve_ample(block, heap, size, keep, 0);
}

phasor_status *ph_block_reserve_ample(ph_block *block, ph_heap *heap, uint64_t size, size_t keep,
                                      uint64_t ample)
{
    if (block->data && size <= block->capacity)
        return NULL;
    /* What has grown once is likely to again, and appending takes amortised constant time. */
    const uint64_t grown = keep ? 2ULL * block->capacity : block->capacity + block->capacity / 4;
    ample = grown > ample ? grown : ample;
    if (!keep)
        ph_block_release(block, heap);
    if (ample > size && has_room(heap, ample))
        size = ample;
    void *data = ph_alloc(heap, size);
    if (!data)
        return ph_out_of_memory(heap, size);
    if (keep && block->data)
        memcpy(data, block->data, keep);
    ph_free(heap, block->data);
    *block = (ph_block){data, size};
    return NULL;
}

void ph_block_release(ph_block *block, ph_heap *heap)
{
    ph_free(heap, block->data);
    *block = (ph_block){0};
}
