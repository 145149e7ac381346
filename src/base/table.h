/* A map from fingerprints, of names for instance, to pointers. It lives in a region. */
#ifndef PH_BASE_TABLE_H
#define PH_BASE_TABLE_H

#include "base/hash.h"
#include "base/region.h"

/* Zero is empty. */
typedef struct ph_table {
    struct ph_table_entry *entries;
    size_t count, capacity;
} ph_table;

/* NULL if absent. */
void *ph_table_get(const ph_table *table, ph_hash key);
/* Adds or replaces. The value must not be NULL. */
void ph_table_put(ph_table *table, ph_region *region, ph_hash key, void *value);

static inline ph_hash ph_name_key(const char *name)
{
    return ph_hash_string(ph_secret_seed(), name);
}

#endif
