/* A model's cache of what is costly to make and does not depend on the input's length. An entry
 * lives while some plan holds it. The model's planning lock guards all of this. */
#ifndef PH_KERNEL_STORE_H
#define PH_KERNEL_STORE_H

#include "base/hash.h"
#include "base/region.h"

enum { PH_STORE_BUCKETS = 512 };

/* Initialise with {.heap = ...}. */
typedef struct ph_store {
    ph_heap *heap;
    struct ph_store_entry *buckets[PH_STORE_BUCKETS];
} ph_store;

typedef PH_LIST(struct ph_store_entry *) ph_holdings;

/* May throw to the region's trap, and may return NULL as a result worth remembering. */
typedef const void *ph_build_fn(ph_region *memory, void *argument);

/* Finds or builds an entry, and adds it to `holdings`, which grows in `region`. */
const void *ph_store_hold(ph_store *store, ph_holdings *holdings, ph_region *region, ph_hash key,
                          ph_build_fn *build, void *argument);
void ph_store_release(ph_store *store, ph_holdings *holdings);

#endif
