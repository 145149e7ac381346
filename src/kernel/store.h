/* A model's cache of what is costly to make and does not depend on the input's length. An entry
 * lives while some plan holds it. Any thread may use it, and one at a time builds. */
#ifndef PH_KERNEL_STORE_H
#define PH_KERNEL_STORE_H

#include "base/lock.h"
#include "base/table.h"
#include "kernel/run.h"

enum { PH_STORE_BUCKETS = 512 };

/* Initialise with the two heaps. */
typedef struct ph_store {
    ph_heap *heap, *table_heap;
    ph_lock lock;
    struct ph_store_entry *buckets[PH_STORE_BUCKETS];
} ph_store;

/* The entries that something keeps alive. Initialise with {.memory = ...}. */
typedef struct ph_holdings {
    ph_region *memory;
    const struct ph_holdings *inherited; /* NULL, or others that outlive these and never change */
    ph_table by_key;
    PH_LIST(struct ph_store_entry *) entries;
} ph_holdings;

/* May throw to the region's trap, and may return NULL as a result worth remembering. */
typedef const void *ph_build_fn(ph_region *memory, void *argument);

/* Finds or builds an entry, and adds it to `holdings`. For one that is there already, this takes no
 * lock and no memory. */
const void *ph_store_hold(ph_store *store, const ph_stop *stop, ph_holdings *holdings, ph_hash key,
                          ph_heap *heap, ph_build_fn *build, void *argument);
void ph_store_release(ph_store *store, ph_holdings *holdings);

#endif
