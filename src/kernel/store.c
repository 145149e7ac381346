#include "kernel/store.h"

typedef struct ph_store_entry {
    struct ph_store_entry *next;
    ph_hash key;
    size_t holders;
    ph_region memory; /* holds this entry too */
    const void *value;
} entry;

typedef struct construction {
    ph_region memory;
    ph_build_fn *build;
    void *argument;
    entry *made;
} construction;

static void construct(void *argument)
{
    construction *work = argument;
    work->made = PH_NEW(&work->memory, entry);
    work->made->value = work->build(&work->memory, work->argument);
}

static entry **link_to(ph_store *store, ph_hash key)
{
    entry **link = &store->buckets[key.low % PH_STORE_BUCKETS];
    while (*link && !ph_hash_equal((*link)->key, key))
        link = &(*link)->next;
    return link;
}

const void *ph_store_hold(ph_store *store, ph_holdings *holdings, ph_region *region, ph_hash key,
                          ph_build_fn *build, void *argument)
{
    /* The place comes first, so that nothing can fail between making an entry and holding it. */
    size_t place = holdings->count;
    PH_APPEND(region, *holdings, NULL);
    entry *found = *link_to(store, key);
    if (!found) {
        construction work = {{.heap = store->heap, .trap = region->trap}, build, argument, NULL};
        phasor_status *status = ph_catch(region->trap, construct, &work);
        if (status) {
            ph_region_release(&work.memory);
            ph_throw(region->trap, status);
        }
        found = work.made;
        found->key = key;
        found->memory = work.memory;
        *link_to(store, key) = found;
    }
    found->holders++;
    holdings->items[place] = found;
    return found->value;
}

void ph_store_release(ph_store *store, ph_holdings *holdings)
{
    for (size_t i = 0; i < holdings->count; i++) {
        entry *held = holdings->items[i];
        if (held && --held->holders == 0) {
            *link_to(store, held->key) = held->next;
            ph_region_release(&held->memory);
        }
    }
    holdings->count = 0;
}
