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

/* Takes the store's lock, unless the run has to stop while another thread builds. */
static phasor_status *lock_store(ph_store *store, const ph_stop *stop)
{
    while (!ph_lock_try(&store->lock))
        PH_TRY(ph_check_stop(stop));
    return NULL;
}

static phasor_status *add_entry(ph_store *store, ph_hash key, construction *work)
{
    phasor_status *status = ph_catch(work->memory.trap, construct, work);
    if (status) {
        ph_region_release(&work->memory);
        return status;
    }
    work->made->key = key;
    work->made->memory = work->memory;
    ph_publish();
    *link_to(store, key) = work->made;
    return NULL;
}

const void *ph_store_hold(ph_store *store, const ph_stop *stop, ph_holdings *holdings, ph_hash key,
                          ph_heap *heap, ph_build_fn *build, void *argument)
{
    ph_region *region = holdings->memory;
    for (const ph_holdings *h = holdings; h; h = h->inherited) {
        const entry *held = ph_table_get(&h->by_key, key);
        if (held)
            return held->value;
    }
    /* The place comes first, so that nothing can fail between making an entry and holding it. */
    size_t place = holdings->entries.count;
    PH_APPEND(region, holdings->entries, NULL);
    ph_throw_if(region->trap, lock_store(store, stop));
    construction work = {
        {.heap = heap, .trap = region->trap}, build, argument, *link_to(store, key)};
    phasor_status *status = work.made ? NULL : add_entry(store, key, &work);
    if (!status)
        work.made->holders++;
    ph_lock_give(&store->lock);
    ph_throw_if(region->trap, status);
    holdings->entries.items[place] = work.made;
    ph_table_put(&holdings->by_key, region, key, work.made);
    return work.made->value;
}

void ph_store_release(ph_store *store, ph_holdings *holdings)
{
    if (holdings->entries.count == 0)
        return;
    ph_lock_take(&store->lock);
    for (size_t i = 0; i < holdings->entries.count; i++) {
        entry *held = holdings->entries.items[i];
        if (held && --held->holders == 0) {
            *link_to(store, held->key) = held->next;
            ph_publish();
            ph_region_release(&held->memory);
        }
    }
    ph_lock_give(&store->lock);
    *holdings = (ph_holdings){.memory = holdings->memory, holdings->inherited};
}
