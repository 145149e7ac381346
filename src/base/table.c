#include "base/table.h"

typedef struct ph_table_entry {
    ph_hash key;
    void *value;
} entry;

static entry *find(const ph_table *table, ph_hash key)
{
    size_t mask = table->capacity - 1, index = key.low & mask;
    while (table->entries[index].value && !ph_hash_equal(table->entries[index].key, key))
        index = (index + 1) & mask;
    return &table->entries[index];
}

static void grow(ph_table *table, ph_region *region)
{
    ph_table larger = {.count = table->count,
                       .capacity = table->capacity ? 4 * table->capacity : 16};
    larger.entries = PH_NEW_ARRAY(region, entry, larger.capacity);
    for (size_t i = 0; i < table->capacity; i++)
        if (table->entries[i].value)
            *find(&larger, table->entries[i].key) = table->entries[i];
    *table = larger;
}

void *ph_table_get(const ph_table *table, ph_hash key)
{
    return table->count ? find(table, key)->value : NULL;
}

void ph_table_put(ph_table *table, ph_region *region, ph_hash key, void *value)
{
    if (3 * table->count >= 2 * table->capacity)
        grow(table, region);
    entry *found = find(table, key);
    table->count += !found->value;
    *found = (entry){key, value};
}
