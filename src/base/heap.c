#include "base/heap.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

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

enum { OVERHEAD = PH_ALIGNMENT + sizeof(header) };

/* Faulting in small pages takes most of a first run on long audio. */
static void ask_for_huge_pages(char *memory, size_t size)
{
#ifdef MADV_HUGEPAGE
    const size_t huge_page = 2 << 20, skip = -(uintptr_t)memory % huge_page;
    if (memory && size >= 2 * huge_page)
        (void)madvise(memory + skip, (size - skip) / huge_page * huge_page, MADV_HUGEPAGE);
#else
    (void)memory;
    (void)size;
#endif
}

static void *system_allocate(void *context, size_t size)
{
    (void)context;
    char *memory = malloc(size);
    ask_for_huge_pages(memory, size);
    return memory;
}

static void system_release(void *context, void *memory, size_t size)
{
    (void)context;
    (void)size;
    free(memory);
}

static size_t machine_memory(void)
{
    long pages = sysconf(_SC_PHYS_PAGES), page_size = sysconf(_SC_PAGESIZE);
    return pages > 0 && page_size > 0 ? ph_size_mul((size_t)pages, (size_t)page_size) : SIZE_MAX;
}

void ph_heap_init(ph_heap *heap, const phasor_allocator *hooks, size_t limit)
{
    heap->hooks = hooks ? *hooks : (phasor_allocator){system_allocate, system_release, NULL};
    heap->parent = NULL;
    heap->limit = limit ? limit : machine_memory();
    if (heap->limit > PTRDIFF_MAX / 2)
        heap->limit = PTRDIFF_MAX / 2;
    atomic_init(&heap->used, 0);
}

void ph_heap_init_child(ph_heap *heap, ph_heap *parent)
{
    ph_heap_init(heap, &parent->hooks, parent->limit);
    heap->parent = parent;
}

static bool charge(ph_heap *heap, size_t size)
{
    size_t used = atomic_load_explicit(&heap->used, memory_order_relaxed);
    do {
        if (size > heap->limit - used)
            return false;
    } while (!atomic_compare_exchange_weak(&heap->used, &used, used + size));
    return true;
}

static void refund(ph_heap *heap, const ph_heap *end, size_t size)
{
    for (; heap != end; heap = heap->parent)
        atomic_fetch_sub(&heap->used, size);
}

bool ph_heap_charge(ph_heap *heap, size_t size)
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

void *ph_alloc(ph_heap *heap, size_t size)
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

void *ph_alloc_zeroed(ph_heap *heap, size_t size)
{
    void *memory = ph_alloc(heap, size);
    return memory ? memset(memory, 0, size) : NULL;
}

void ph_free(ph_heap *heap, void *memory)
{
    if (!memory)
        return;
    header found = ((header *)memory)[-1];
    ph_heap_refund(heap, found.size);
    ASAN_UNPOISON_MEMORY_REGION(found.start, found.size);
    heap->hooks.release(heap->hooks.context, found.start, found.size);
}

phasor_status *ph_out_of_memory(const ph_heap *heap, size_t size)
{
    if (size == SIZE_MAX)
        return ph_error(PHASOR_LIMIT_EXCEEDED, "a size overflows the address space");
    while (heap->parent)
        heap = heap->parent;
    size_t used = atomic_load(&heap->used);
    if (ph_size_add(size, OVERHEAD) > heap->limit - used)
        return ph_error(PHASOR_LIMIT_EXCEEDED,
                        "%zu more bytes would pass the memory limit of %zu bytes (%zu in use)",
                        size, heap->limit, used);
    return ph_error(PHASOR_OUT_OF_MEMORY, "out of memory while allocating %zu bytes", size);
}

phasor_status *ph_block_reserve(ph_block *block, ph_heap *heap, size_t size, size_t keep)
{
    if (block->data && size <= block->capacity)
        return NULL;
    if (!keep)
        ph_block_release(block, heap);
    else if (size / 2 < block->capacity)
        size = 2 * block->capacity; /* appending takes amortised constant time */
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
